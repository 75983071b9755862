// An attempt's run has its race's title. Only the race knows what the attempt is called.

import { call } from "../backend.ts";
import type { RunState, RunSummary } from "../generated/engine.ts";

const attempts = new Map<string, { race: string; name: string }>();
/** The child runs whose parent has been read. A name never changes. */
const lookedUp = new Set<string>();

export const attemptOf = (run: string) => attempts.get(run);

export function noteAttempts({ id, race }: RunState): void {
  for (const { run, name } of race?.attempts ?? []) attempts.set(run, { race: id, name });
}

export async function learnAttempts(runs: RunSummary[]): Promise<void> {
  const others = new Set(runs.filter(({ kind }) => kind !== "race").map(({ id }) => id));
  const fresh = runs.filter(({ id, parent }) => parent && !others.has(parent) && !lookedUp.has(id));
  const parents = new Set(fresh.flatMap(({ parent }) => parent ?? []));
  // A parent that was pruned leaves its runs with their own titles.
  await Promise.all([...parents].map((run) => call("run_state", { run }).then(noteAttempts, () => {})));
  for (const { id } of fresh) lookedUp.add(id);
}

/** For a list in which a race and its attempts stand among other runs. */
export function listedTitle({ id, kind, title }: RunSummary): string {
  const prefix = kind === "race" ? "Race" : attemptOf(id)?.name;
  return prefix ? `${prefix}: ${title}` : title;
}
