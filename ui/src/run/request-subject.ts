// All that an agent's request would do. Nothing is cut, and nothing in it is invisible.

import { fileName, tally } from "../diff/excerpt.ts";
import { drawLine, LONGEST_LINE, type Matched, matched } from "../diff/line.ts";
import type { Approval, FileDiff } from "../generated/engine.ts";
import { type Child, h } from "../lib/dom.ts";

/** Later lines are plain text, which costs far less to draw. */
const MOST_COLOURED = 1000;
const SIGNS = { added: "+", removed: "−", context: " " };
/** Controls, and the marks that reorder text or take no room. */
const UNSEEN = /(?![\t\n]|\r\n)[\p{Cc}\u200b\u202a-\u202e\u2066-\u2069]/gu;

function visible(text: string): string {
  return text.replace(UNSEEN, (mark) => `\\u{${mark.charCodeAt(0).toString(16)}}`);
}

function wholeLine(path: string, shown: Matched): HTMLElement {
  const element = drawLine(path, shown);
  const text = visible(shown.line.text);
  if (text !== shown.line.text || text.length > LONGEST_LINE)
    element.querySelector(".text")?.replaceChildren(text);
  return element;
}

function whyNoLines({ kind, tooLarge }: FileDiff): string {
  if (kind === "deleted") return "It is deleted, with all that is in it.";
  if (tooLarge) return "Too large to compare. Its new text is below.";
  return kind === "added" ? "An empty file." : "No line changes.";
}

function wholeFile(file: FileDiff): HTMLElement {
  let room = MOST_COLOURED;
  const hunks = file.hunks.map((hunk, index) => {
    const lines = matched(hunk);
    const plain = lines.splice(room).map(({ line }) => `${SIGNS[line.kind]} ${visible(line.text)}`);
    room -= lines.length;
    return [
      index > 0 && h("div", "diff-gap", "⋯"),
      lines.map((shown) => wholeLine(file.path, shown)),
      plain.length > 0 && h("pre", {}, plain.join("\n")),
    ];
  });
  return h(
    "div",
    "excerpt",
    h("div", "line", fileName(file), h("span", "end fixed", tally(file))),
    h("div", "code", hunks.length ? hunks : h("div", "diff-note", whyNoLines(file))),
  );
}

/** What follows "asks to". */
export function wish({ action, diffs }: Approval): Child {
  if (action.type === "command") return "run a command";
  if (action.type === "other") return ["use ", h("code", {}, visible(action.name))];
  const deleted = diffs.filter(({ kind }) => kind === "deleted").length;
  return deleted === 0 ? "edit" : deleted < action.paths.length ? "edit and delete" : "delete";
}

/** `folder` is where the run works. */
export function subject({ action, diffs, details, title }: Approval, folder: string): HTMLElement {
  const block = (text: string) => h("pre", "block", visible(text));
  const lacksDiffs =
    action.type === "edit" && new Set(diffs.map(({ path }) => path)).size < action.paths.length;
  return h(
    "div",
    { class: "subject stack tight", tabindex: 0, role: "group", "aria-label": "The request" },
    action.type === "command" && [
      action.cwd && action.cwd !== folder && h("p", "hint", "In ", h("code", {}, visible(action.cwd))),
      block(action.command),
    ],
    lacksDiffs && block(title),
    diffs.map(wholeFile),
    details.map(({ name, text }) => h("div", "argument", h("p", "hint", visible(name)), block(text))),
    action.type === "other" && !details.length && h("p", "dim", "The agent names no arguments."),
  );
}
