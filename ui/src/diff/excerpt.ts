// A few lines of one file's diff, in a box of their own.

import type { FileChange, FileDiff } from "../generated/engine.ts";
import { type Child, h } from "../lib/dom.ts";
import { count } from "../lib/format.ts";
import { drawLine, lineNumber, type Marks, markOn, matched } from "./line.ts";
import { whyNoLines } from "./rows.ts";

const MOST_LINES = 300;
const AROUND = 2;

export function tally({
  added,
  removed,
  binary,
}: Pick<FileChange, "added" | "removed" | "binary">): HTMLElement {
  return h(
    "span",
    "tally",
    binary
      ? h("span", "dim", "binary")
      : [h("span", "green", `+${added}`), " ", h("span", "red", `−${removed}`)],
  );
}

export function fileName({ path, oldPath, kind }: FileChange): Child {
  const name = oldPath ? `${oldPath} → ${path}` : path;
  return [h("code", { class: "clip", title: name }, name), kind !== "modified" && h("span", "tag dim", kind)];
}

/** Shows the lines around those that are marked or, with none, the start. */
export function excerpt(file: FileDiff, marks: Marks = new Map(), action?: Child): HTMLElement {
  const all = file.hunks.flatMap(matched);
  const isMarked = all.map((shown) => markOn(marks, file.path, shown) !== undefined);
  const near = all.filter((_, index) =>
    isMarked.slice(Math.max(0, index - AROUND), index + AROUND + 1).includes(true),
  );
  const chosen = near.length ? near : all;
  const lines = chosen.slice(0, MOST_LINES).map((shown, index) => {
    const before = chosen[index - 1]?.line;
    const skips = before?.new && shown.line.new && lineNumber(shown.line) > before.new + 1;
    return [
      skips ? h("div", "diff-gap", "⋯") : null,
      drawLine(file.path, shown, markOn(marks, file.path, shown)),
    ];
  });
  const note =
    whyNoLines(file) ??
    (chosen.length > MOST_LINES && `And ${count(chosen.length - MOST_LINES, "more line")}.`);
  return h(
    "div",
    "excerpt",
    h("div", "line", fileName(file), h("span", "end fixed", action ?? tally(file))),
    h(
      "div",
      { class: "lines code", tabindex: 0, role: "group", "aria-label": `Changes to ${file.path}` },
      lines,
      note && h("div", "diff-note", note),
    ),
  );
}
