// What the engine offers for each of a race's attempts.

import { call } from "../backend.ts";
import type { RunState } from "../generated/engine.ts";
import type { Action } from "../shell/actions.ts";

/** The user's pick, or else the winner. */
export function favourite({ race }: RunState): string | undefined {
  return race?.landed ?? race?.pick ?? (race?.why ? race.ranking[0]?.run : undefined);
}

export function attemptActions(race: RunState, attempt: string): Action[] {
  return race.attemptActions
    .filter(({ run }) => run === attempt)
    .map(({ action, label }) => {
      const landing = action === "merge" || action === "squash" ? action : null;
      return { title: label, perform: () => call("pick", { run: race.id, attempt, landing }) };
    });
}
