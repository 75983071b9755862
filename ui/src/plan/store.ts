// The open project's plan. People and agents edit its files, so it is looked at again and again.

import { call } from "../backend.ts";
import type { PlanActivity, PlanView } from "../generated/engine.ts";
import { coalesced, Emitter, every } from "../lib/signal.ts";
import { feed, isLive, lookAgain, refreshStore, store, storeChanged } from "../store.ts";

const LOOK_AGAIN_MS = 400;
const LOOK_AT_OPEN_TASKS_MS = 2000;

export interface Plan {
  folder: string;
  view: PlanView;
  activity: PlanActivity;
}

/** One phase's part of the screen. */
export interface PhaseView {
  element: HTMLElement;
  update(plan: Plan): void;
}

export const current: { plan: Plan | null; failure: unknown } = { plan: null, failure: null };
export const planChanged = new Emitter();
let runsChanged = false;

export const refreshPlan = coalesced(async () => {
  if (!store.project) return;
  const { id: project, root: folder } = store.project;
  const known = current.plan?.folder === folder && !current.failure ? current.plan : null;
  try {
    const sameFiles = known && known.view.stamp === (await call("plan_stamp", { project, folder }));
    if (sameFiles && !runsChanged) return;
    runsChanged = false;
    const [view, activity] = await Promise.all([
      sameFiles ? known.view : call("plan_view", { folder }),
      call("plan_activity", { folder }),
    ]);
    Object.assign(current, { plan: { folder, view, activity }, failure: null });
  } catch (failure) {
    current.failure = failure;
  }
  planChanged.emit();
});

/** Runs a change to the plan, and shows its effect at once. */
export async function changing(change: Promise<unknown>): Promise<void> {
  try {
    await change;
  } finally {
    // A refusal often means that the page was behind.
    runsChanged = true;
    await Promise.all([refreshPlan(), refreshStore()]);
  }
}

export function followPlan(): void {
  feed.listen(null, ({ runs }) => {
    runsChanged ||= runs.some((run) => run.parent || run.kind.startsWith("plan") || !isLive(run));
  });
  lookAgain.listen(null, () => {
    runsChanged = true;
  });
  storeChanged.listen(null, refreshPlan);
  // A run that the user went on with moves its task only after its last event.
  setInterval(() => {
    if (!document.hidden && current.plan?.view.cards.some((card) => card.status === "in_progress"))
      refreshPlan();
  }, LOOK_AT_OPEN_TASKS_MS);
}

export function watchPlanFiles(lifetime: AbortSignal): void {
  let looking = false;
  every(LOOK_AGAIN_MS, lifetime, async () => {
    if (looking || document.hidden) return;
    looking = true;
    await refreshPlan();
    looking = false;
  });
}
