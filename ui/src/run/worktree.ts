// What becomes of a worktree once its run has ended.

import type { RunState, WorktreeEnd } from "../generated/engine.ts";
import { type Child, h } from "../lib/dom.ts";
import { attemptOf } from "../race/names.ts";
import { isLive } from "../store.ts";
import { actionButtons, worktreeActions } from "./controls.ts";
import { succeeded } from "./status.ts";

const ENDED: Record<WorktreeEnd, string> = {
  merge: "The work was merged into your branch.",
  squash: "The work landed on your branch as one commit.",
  keep: "The worktree is removed, and its branch is kept.",
  discard: "The worktree and its branch were discarded.",
};

export function worktreeChoices(run: RunState): Child {
  if (isLive(run)) return null;
  if (run.shelf || (run.spec.options?.task && run.worktreeEnd === "discard"))
    return h(
      "p",
      "note worktree",
      "This task's work is set aside. It comes back if you resume the run, overrule a call or follow up.",
    );
  if (!run.spec.options?.worktree) return null;
  if (run.worktreeEnd) return h("p", "note worktree", ENDED[run.worktreeEnd]);
  const attempt = attemptOf(run.id);
  if (attempt)
    return h(
      "p",
      "note worktree",
      "The work is on ",
      h("code", {}, run.branch),
      ". ",
      h("a", { href: `#/run/${attempt.race}` }, "Its race"),
      " compares the attempts, and lands the one that you pick.",
    );
  return h(
    "div",
    "card stack request worktree",
    h(
      "p",
      "finding",
      "The work is on ",
      h("code", {}, run.branch),
      ", in a worktree of its own.",
      succeeded(run) && " Before it lands, the tests run on the merged tree.",
    ),
    h("div", "row", actionButtons(worktreeActions(run))),
  );
}
