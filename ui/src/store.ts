// What the whole window shares: the open project, its runs and rules, and the journal's feed.

import { call, onEvent } from "./backend.ts";
import type { FeedBatch, Project, RunSummary, SavedRule, Situation } from "./generated/engine.ts";
import { remember, remembered } from "./lib/preferences.ts";
import { reportProblem } from "./lib/problem.ts";
import { coalesced, Emitter } from "./lib/signal.ts";
import { attemptOf, learnAttempts } from "./race/names.ts";

export const store = {
  project: null as Project | null,
  /** Most recently opened first. */
  projects: [] as Project[],
  runs: [] as RunSummary[],
  rules: [] as SavedRule[],
  /** Across all projects. */
  needsYou: [] as RunSummary[],
};

export const storeChanged = new Emitter();
export const feed = new Emitter<FeedBatch>();
/** Time to look again for what the journal cannot report, such as a rule that was saved in a terminal. */
export const lookAgain = new Emitter();
/** Some run has begun, ended, died, or begun or ceased to wait. */
export const situationChanged = new Emitter();

/** A run that ends again after it was dismissed is listed again. */
const isDismissed = (run: RunSummary) => remembered(`dismissed-${run.id}`) === String(run.updatedAt);

export function dismiss(run: Pick<RunSummary, "id" | "updatedAt">): Promise<void> {
  remember(`dismissed-${run.id}`, String(run.updatedAt));
  return refreshStore();
}

/** The rows that the feed has brought, and that the lists do not have yet. */
const fresh = new Map<string, RunSummary>();
const stale = { runs: false, others: false };

function withRows(runs: RunSummary[], rows: RunSummary[]): RunSummary[] {
  const all = new Map([...runs, ...rows].map((run) => [run.id, run]));
  return [...all.values()].sort((one, other) => other.startedAt - one.startedAt);
}

const catchUp = coalesced(async () => {
  const [project, rows, asks] = [store.project?.id, [...fresh.values()], { ...stale }];
  fresh.clear();
  stale.runs = stale.others = false;
  const own = rows.filter((row) => row.project === project);
  const [projects, needsYou, runs, rules] = await Promise.all([
    asks.others ? call("projects") : store.projects,
    asks.others ? call("needs_you") : store.needsYou,
    project === undefined ? [] : asks.runs ? call("runs", { project }) : withRows(store.runs, own),
    project === undefined ? [] : asks.others ? call("rules", { project }) : store.rules,
  ]);
  await learnAttempts([...runs, ...needsYou]);
  if (project !== store.project?.id) return;
  Object.assign(store, { projects, needsYou: needsYou.filter((run) => !isDismissed(run)), runs, rules });
  storeChanged.emit();
});

export function refreshStore(): Promise<void> {
  stale.runs = stale.others = true;
  return catchUp();
}

export async function setProject(project: Project | null): Promise<void> {
  Object.assign(store, { project, runs: [], rules: [] });
  await refreshStore();
}

/** The project's runs, newest first, with no attempt apart from its race. */
export function wholeRuns(): RunSummary[] {
  return store.runs.filter(({ id }) => !attemptOf(id));
}

export function isLive({ status }: Pick<RunSummary, "status">): boolean {
  return status !== "finished" && status !== "interrupted";
}

export async function followJournal(): Promise<void> {
  const situations = new Map<string, Situation>();
  await onEvent("feed", (batch) => {
    const hasMoved = batch.runs.some((run) => !isLive(run) || situations.get(run.id) !== run.situation);
    for (const run of batch.runs) {
      fresh.set(run.id, run);
      if (isLive(run)) situations.set(run.id, run.situation);
      else situations.delete(run.id);
    }
    feed.emit(batch);
    if (hasMoved) situationChanged.emit();
    // An answer may have saved a rule.
    stale.others ||=
      hasMoved ||
      batch.entries.some(
        ({ event }) => event.type === "approvalSettled" && event.outcome === "allowedAlways",
      );
    if (batch.runs.length) catchUp().catch(reportProblem);
  });
  lookAgain.listen(null, () => void refreshStore().catch(reportProblem));
  window.addEventListener("focus", () => lookAgain.emit());
}
