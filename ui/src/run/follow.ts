// Keeps the runs that are on screen current. Each comes whole once, and after that only what has changed.

import { call } from "../backend.ts";
import type { RunChange, RunState } from "../generated/engine.ts";
import type { Child } from "../lib/dom.ts";
import { coalesced, Emitter } from "../lib/signal.ts";
import { feed, isLive, lookAgain, situationChanged } from "../store.ts";

/** What a run's screen holds. It depends on the way of working. */
export interface RunView {
  content: Child;
  update(run: RunState): void;
}

/** What has not changed stays the same object. */
function changed(run: RunState | undefined, { isWhole, fields, lists }: RunChange): RunState {
  const next: Record<string, unknown> = { ...(isWhole ? {} : run), ...fields };
  for (const [name, { length = 0, items = [] } = {}] of Object.entries(lists)) {
    const list = ((next[name] ?? []) as unknown[]).slice(0, length);
    for (const [index, item] of items) list[index] = item;
    next[name] = list;
  }
  return next as RunState;
}

class Followed {
  readonly news = new Emitter<RunState>();
  readonly left = new AbortController();
  followers = 0;
  run: RunState | undefined;
  #revision: number | null = null;

  constructor(private id: string) {
    const { signal } = this.left;
    // A run that has been pruned keeps its last state.
    const refresh = () => void this.refresh().catch(() => {});
    feed.listen(signal, (batch) => batch.changed.includes(id) && refresh());
    lookAgain.listen(signal, refresh);
    // What can be done with a run that has ended depends on the others: its loop, or one that holds its folder.
    situationChanged.listen(signal, () => this.run && !isLive(this.run) && refresh());
  }

  readonly refresh = coalesced(async () => {
    const change = await call("run_change", { run: this.id, since: this.#revision });
    this.#revision = change.revision;
    if (!Object.keys({ ...change.fields, ...change.lists }).length) return;
    this.run = changed(this.run, change);
    this.news.emit(this.run);
  });
}

const followed = new Map<string, Followed>();

/** Gives a run's state now, and again whenever it changes. Rejects if the first look fails. */
export async function followRun(
  id: string,
  lifetime: AbortSignal,
  update: (run: RunState) => void,
): Promise<void> {
  if (lifetime.aborted) return;
  const one = followed.get(id) ?? new Followed(id);
  followed.set(id, one);
  one.followers++;
  lifetime.addEventListener("abort", () => {
    if (--one.followers > 0) return;
    one.left.abort();
    followed.delete(id);
  });
  // A run that does not exist yet is given once it does.
  await one.refresh().finally(() => one.news.listen(lifetime, update));
  if (one.run && !lifetime.aborted) update(one.run);
}

/** Closes the dialog once the run no longer allows what it is about. */
export function closeUnless(dialog: HTMLDialogElement, id: string, holds: (run: RunState) => boolean): void {
  void followRun(id, whileOpen(dialog), (run) => holds(run) || dialog.close());
}

export function whileOpen(dialog: HTMLDialogElement): AbortSignal {
  const open = new AbortController();
  dialog.addEventListener("close", () => open.abort());
  return open.signal;
}
