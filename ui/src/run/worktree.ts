// What becomes of a worktree once its run has ended.

import { call } from "../backend.ts";
import type { RunState, WorktreeEnd } from "../generated/engine.ts";
import { ask } from "../lib/dialog.ts";
import { type Child, h } from "../lib/dom.ts";
import { button } from "../lib/widgets.ts";
import { attemptOf } from "../race/names.ts";
import { isLive } from "../store.ts";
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
  const choice = (label: string, end: WorktreeEnd, look = "") =>
    button(label, () => call("end_worktree", { run: run.id, end }), look);
  const discard = async () => {
    const detail = h(
      "p",
      {},
      "Its folder and its branch are removed. The work stays under ",
      h("code", {}, "refs/umpire/"),
      ".",
    );
    if (await ask("Discard this worktree?", detail, "Discard the worktree"))
      await call("end_worktree", { run: run.id, end: "discard" });
  };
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
    h(
      "div",
      "row",
      succeeded(run) && [choice("Merge", "merge", "primary"), choice("Squash", "squash")],
      choice("Keep branch", "keep"),
      button("Discard", discard, "end"),
    ),
  );
}
