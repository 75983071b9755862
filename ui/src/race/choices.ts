// What the user can do with a race's attempts once it has ended.

import { call } from "../backend.ts";
import type { Landing, RunState } from "../generated/engine.ts";
import { ask } from "../lib/dialog.ts";
import { h } from "../lib/dom.ts";
import { succeeded } from "../run/status.ts";
import type { Action } from "../shell/actions.ts";
import { isLive } from "../store.ts";

/** The user's pick, or else the winner. */
export function favourite({ race }: RunState): string | undefined {
  return race?.landed ?? race?.pick ?? (race?.why ? race.ranking[0]?.run : undefined);
}

/** `attempts` holds those that have a run. */
export function attemptActions(run: RunState, attempt: RunState, attempts: RunState[]): Action[] {
  const isOpen = run.race?.ranking.length && !isLive(run) && !attempts.some(({ landed }) => landed);
  if (!isOpen || !succeeded(attempt) || attempt.worktreeEnd) return [];
  const pick = (title: string, landing: Landing | null) => ({
    title,
    perform: () => call("pick", { run: run.id, attempt: attempt.id, landing }),
  });
  return [
    pick("Merge", "merge"),
    pick("Squash", "squash"),
    ...(favourite(run) === attempt.id ? [] : [pick("Pick", null)]),
  ];
}

export function worktreeActions(run: RunState, attempts: RunState[]): Action[] {
  if (isLive(run) || attempts.every(({ worktreeEnd }) => worktreeEnd)) return [];
  const discard = async () => {
    const detail = h(
      "p",
      {},
      "Their folders and their branches are removed. The work stays under ",
      h("code", {}, "refs/umpire/"),
      ".",
    );
    if (await ask("Discard every attempt?", detail, "Discard the attempts"))
      await call("end_worktree", { run: run.id, end: "discard" });
  };
  return [
    { title: "Keep all branches", perform: () => call("end_worktree", { run: run.id, end: "keep" }) },
    { title: "Discard all", perform: discard },
  ];
}
