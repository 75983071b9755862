import { call } from "../backend.ts";
import type { RunState } from "../generated/engine.ts";
import type { Child } from "../lib/dom.ts";
import { coalesced } from "../lib/signal.ts";
import { feed, lookAgain } from "../store.ts";

/** What a run's screen holds. It depends on the way of working. */
export interface RunView {
  content: Child;
  update(run: RunState): void;
}

/** Gives a run's state now, and again whenever it changes. Rejects if the first look fails. */
export function followRun(id: string, lifetime: AbortSignal, update: (run: RunState) => void): Promise<void> {
  const refresh = coalesced(async () => {
    const run = await call("run_state", { run: id });
    if (!lifetime.aborted) update(run);
  });
  feed.listen(lifetime, ({ changed }) => changed.includes(id) && refresh());
  lookAgain.listen(lifetime, refresh);
  return refresh();
}
