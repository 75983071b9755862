/** Tells listeners of news until the screen that they belong to is closed. */
export class Emitter<News = void> {
  #listeners = new Set<(news: News) => void>();

  listen(lifetime: AbortSignal | null, listener: (news: News) => void): void {
    if (lifetime?.aborted) return;
    this.#listeners.add(listener);
    lifetime?.addEventListener("abort", () => this.#listeners.delete(listener));
  }

  emit(news: News): void {
    for (const listener of [...this.#listeners]) listener(news);
  }
}

/** Runs `work` one at a time. Calls made meanwhile share one more run, so the last answer is the newest. */
export function coalesced(work: () => Promise<void>): () => Promise<void> {
  let last = Promise.resolve();
  let queued: Promise<void> | null = null;
  return () => {
    if (!queued) {
      queued = last.then(() => {
        queued = null;
        return work();
      });
      last = queued.catch(() => {});
    }
    return queued;
  };
}

/** The user may have changed things elsewhere, such as in a terminal. */
export function onReturn(lifetime: AbortSignal, look: () => unknown): void {
  window.addEventListener("focus", look, { signal: lifetime });
}

export function every(milliseconds: number, lifetime: AbortSignal, tick: () => void): void {
  if (lifetime.aborted) return;
  const timer = setInterval(tick, milliseconds);
  lifetime.addEventListener("abort", () => clearInterval(timer));
}
