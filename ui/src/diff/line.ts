// One line of a diff, with its syntax colours, changed words and the referee's mark.

import { diffWordsWithSpace } from "diff";
import type { Call, DiffLine, Hunk } from "../generated/engine.ts";
import { type Child, h } from "../lib/dom.ts";
import { clipped } from "../lib/format.ts";
import { coloured } from "./syntax.ts";

export const LONGEST_LINE = 1000;
const SIGNS = { added: "+", removed: "−", context: "" };

/** A line with the one that it replaced, or that replaced it. */
export interface Matched {
  line: DiffLine;
  partner?: DiffLine;
}

/** Pairs each run of removed lines with the added ones that follow it. */
export function matched({ lines }: Hunk): Matched[] {
  const all: Matched[] = lines.map((line) => ({ line }));
  let removed: Matched[] = [];
  let taken = 0;
  all.forEach((current, index) => {
    const { kind } = current.line;
    if (kind === "context" || (kind === "removed" && lines[index - 1]?.kind !== "removed"))
      [removed, taken] = [[], 0];
    if (kind === "removed") removed.push(current);
    const earlier = kind === "added" ? removed[taken++] : undefined;
    if (earlier) [earlier.partner, current.partner] = [current.line, earlier.line];
  });
  return all;
}

/** For each file, the referee's word on a line. */
export type Marks = Map<string, Map<number, string>>;

export function marksOf(call: Call | null | undefined): Marks {
  const marks: Marks = new Map();
  const mark = (file: string | null, line: number | null, word: string) =>
    file && line && marks.set(file, (marks.get(file) ?? new Map()).set(line, word));
  for (const { file, line } of call?.mutants.alive ?? []) mark(file, line, "unnoticed");
  for (const { file, line } of call?.doubts ?? []) mark(file, line, "doubt");
  for (const { file, line } of call?.warnings ?? []) mark(file, line, "review");
  for (const { file, line } of call?.fouls ?? []) mark(file, line, "foul");
  for (const { file, lines } of call?.untested ?? []) for (const line of lines) mark(file, line, "untested");
  return marks;
}

export function lineNumber(line: DiffLine): number {
  return line.new ?? line.old ?? 0;
}

/** A removed line's number may be that of another line in the new file, so only a foul can mean it. */
export function markOn(marks: Marks, path: string, { line, partner }: Matched): string | undefined {
  const word = marks.get(path)?.get(lineNumber(line));
  return line.kind !== "removed" || (word === "foul" && !partner) ? word : undefined;
}

/** Where the changed words start and end. Lines that have little in common have none. */
function changedSpans({ line, partner }: Matched): [number, number][] {
  if (!partner || line.text.length + partner.text.length > LONGEST_LINE) return [];
  const spans: [number, number][] = [];
  let at = 0;
  for (const part of diffWordsWithSpace(partner.text, line.text)) {
    if (part.added) spans.push([at, at + part.value.length]);
    if (!part.removed) at += part.value.length;
  }
  const changed = spans.reduce((sum, [start, end]) => sum + end - start, 0);
  return changed > 0.6 * line.text.trim().length ? [] : spans;
}

function code(path: string, shown: Matched): Child[] {
  const edges = changedSpans(shown).flat();
  let start = 0;
  return coloured(path, clipped(shown.line.text, LONGEST_LINE)).map(({ text, colour }) => {
    const from = start;
    start += text.length;
    const cuts = [from, ...edges.filter((edge) => edge > from && edge < start), start];
    return cuts.slice(0, -1).map((cut, index) => {
      const words = text.slice(cut - from, (cuts[index + 1] ?? start) - from);
      const changed = edges.filter((edge) => edge <= cut).length % 2 === 1;
      return changed ? h("mark", {}, words) : colour ? h("span", colour, words) : words;
    });
  });
}

export function drawLine(
  path: string,
  shown: Matched,
  mark?: string,
  number = lineNumber(shown.line),
): HTMLElement {
  return h(
    "div",
    `diff-line ${shown.line.kind}${mark ? " marked" : ""}`,
    h("span", "number", number),
    h("span", "side", SIGNS[shown.line.kind]),
    h("span", "text", code(path, shown)),
    mark && h("span", "why amber", mark),
  );
}
