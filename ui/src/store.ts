// What the whole window shares: the open project, its runs and rules, and the journal's feed.

import { call, onEvent } from "./backend.ts";
import type { FeedBatch, Project, RunSummary, SavedRule } from "./generated/engine.ts";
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
/** Time to look again for what the journal cannot report, such as a run whose process died. */
export const lookAgain = new Emitter();

const LOOK_AGAIN_MS = 3000;

/** A run that ends again after it was dismissed is listed again. */
const isDismissed = (run: RunSummary) => remembered(`dismissed-${run.id}`) === String(run.updatedAt);

export function dismiss(run: Pick<RunSummary, "id" | "updatedAt">): Promise<void> {
  remember(`dismissed-${run.id}`, String(run.updatedAt));
  return refreshStore();
}

export const refreshStore = coalesced(async () => {
  const project = store.project?.id;
  const [projects, needsYou, runs, rules] = await Promise.all([
    call("projects"),
    call("needs_you"),
    project === undefined ? [] : call("runs", { project }),
    project === undefined ? [] : call("rules", { project }),
  ]);
  await learnAttempts([...runs, ...needsYou]);
  if (project !== store.project?.id) return;
  // A race that was interrupted resumes its attempts, so it stands for them.
  const isCovered = (run: RunSummary) =>
    !isLive(run) && needsYou.some(({ id }) => id === attemptOf(run.id)?.race);
  const waiting = needsYou.filter((run) => !isDismissed(run) && !isCovered(run));
  Object.assign(store, { projects, needsYou: waiting, runs, rules });
  storeChanged.emit();
});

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
  const refresh = () => void refreshStore().catch(reportProblem);
  await onEvent("feed", (batch) => {
    feed.emit(batch);
    if (batch.changed.length) refresh();
  });
  lookAgain.listen(null, refresh);
  window.addEventListener("focus", () => lookAgain.emit());
  setInterval(() => [...store.runs, ...store.needsYou].some(isLive) && lookAgain.emit(), LOOK_AGAIN_MS);
}
