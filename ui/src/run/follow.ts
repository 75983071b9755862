import { call } from "../backend.ts";
import type { RunState } from "../generated/engine.ts";
import { coalesced } from "../lib/signal.ts";
import { feed, lookAgain } from "../store.ts";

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
