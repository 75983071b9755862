// One tool call, folded. Its contents are drawn only while it is open.

import { structuredPatch } from "diff";
import { excerpt, tally } from "../diff/excerpt.ts";
import type {
  DiffLine,
  FileDiff,
  ProposedEdit,
  ToolKind,
  ToolStatus,
  ToolUpdate,
} from "../generated/engine.ts";
import { type Child, h, redraw, setChildren } from "../lib/dom.ts";
import { clipped } from "../lib/format.ts";

const KEPT_OUTPUT = 30_000;
const VERBS: Record<ToolKind, string> = {
  read: "Read",
  edit: "Edit",
  command: "Run",
  search: "Search",
  fetch: "Fetch",
  subagent: "Subagent",
  other: "Tool",
};
const STATUS: Record<ToolStatus, string> = { running: "working…", done: "", failed: "failed", ended: "" };

function asDiff({ path, old, new: now }: ProposedEdit, folder: string): FileDiff {
  const patch = structuredPatch("", "", old ?? "", now, "", "", { context: 2, timeout: 50 });
  const hunks = (patch?.hunks ?? []).map(({ oldStart, newStart, lines }) => {
    const next = { old: oldStart, new: newStart };
    const line = (text: string): DiffLine => ({
      kind: text[0] === "+" ? "added" : text[0] === "-" ? "removed" : "context",
      old: text[0] === "+" ? null : next.old++,
      new: text[0] === "-" ? null : next.new++,
      text: text.slice(1),
    });
    return { header: "", lines: lines.filter((text) => text[0] !== "\\").map(line) };
  });
  const sum = (kind: DiffLine["kind"]) =>
    hunks.flatMap(({ lines }) => lines).filter((line) => line.kind === kind).length;
  const name = path.startsWith(folder) ? path.slice(folder.length + 1) : path;
  return {
    path: name,
    oldPath: null,
    kind: "modified",
    added: sum("added"),
    removed: sum("removed"),
    binary: false,
    tooLarge: !patch,
    hunks,
  };
}

export class ToolCall {
  readonly element: HTMLDetailsElement;
  #summary = h("summary");
  #body = h("div", "stack");
  #folder: string;
  #latest: ToolUpdate;
  #diffs: FileDiff[] = [];
  #output = "";
  #approval: { words: string; reason: string } | null = null;

  constructor(first: ToolUpdate, folder: string) {
    [this.#latest, this.#folder] = [first, folder];
    this.element = h(
      "details",
      { class: first.parent ? "tool nested" : "tool", ontoggle: () => this.draw() },
      this.#summary,
      this.#body,
    );
  }

  take(update: ToolUpdate): void {
    this.#latest = update;
    if (update.edits.length) this.#diffs = update.edits.map((edit) => asDiff(edit, this.#folder));
    this.#output += update.output ?? "";
    if (this.#output.length > 2 * KEPT_OUTPUT)
      this.#output = `[Only the end is shown]\n${this.#output.slice(-KEPT_OUTPUT)}`;
  }

  /** Takes the answer to a request with this title, if the request was this call's. */
  claim(title: string, words: string, reason: string): boolean {
    const mine = !this.#approval && title === `${this.#verb()} ${this.#subject()}`;
    if (mine) this.#approval = { words, reason };
    return mine;
  }

  #verb(): string {
    return this.#latest.deletes ? "Delete" : VERBS[this.#latest.kind];
  }

  #subject(): string {
    const { command, title, kind } = this.#latest;
    // Agents start the title with a verb of their own.
    const named =
      kind === "edit" || kind === "read"
        ? title.replace(/^(write|edit|patch|read|delete)\b:? */i, "")
        : title;
    return (
      command ?? (this.#diffs.map(({ path }) => path).join(", ") || named.replaceAll(`${this.#folder}/`, ""))
    );
  }

  draw(): void {
    const { status, command } = this.#latest;
    const [diff] = this.#diffs;
    const state = (status !== "running" && this.#approval?.words) || STATUS[status];
    redraw(this.#summary, [this.#verb(), this.#subject(), state, diff?.added, diff?.removed], () => [
      h("span", "dim fixed", this.#verb()),
      h("code", "clip", clipped(this.#subject(), 300)),
      h(
        "span",
        "end line",
        state && h("span", status === "failed" ? "red" : "dim", state),
        diff && tally(diff),
      ),
    ]);
    if (!this.element.open) return;
    const block = (text: string | null): Child => text && h("pre", { class: "block", tabindex: 0 }, text);
    const parts = [
      block(command),
      this.#approval && h("p", "hint", this.#approval.reason),
      ...this.#diffs.map((file) => excerpt(file)),
      block(this.#output),
    ];
    setChildren(this.#body, parts.some(Boolean) ? parts : h("p", "dim", "The agent reported nothing more."));
  }
}
