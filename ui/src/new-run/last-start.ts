// A form is emptied when its run starts. If an error ends that run, what was typed comes back for another try.

import { call } from "../backend.ts";
import { keepValue, keptValue } from "../lib/kept.ts";

interface Start {
  run: string;
  values: unknown;
}

/** `key` is the one that the form is kept under. Call it before the form forgets. */
export function noteStart(key: string, run: string): void {
  keepValue(`started.${key}`, { run, values: keptValue(key) } satisfies Start);
}

/** Call it before the form is drawn. What was typed since comes first. */
export async function recoverFailedStart(key: string): Promise<void> {
  const start = keptValue<Start>(`started.${key}`);
  if (!start) return;
  const run = await call("run_summary", { run: start.run }).catch(() => null);
  if (run && !run.outcome) return;
  keepValue(`started.${key}`, undefined);
  const { result, error } = run?.outcome ?? {};
  const hasFailed = result === "failed" || (result !== "stopped" && error);
  if (hasFailed && keptValue(key) === undefined) keepValue(key, start.values);
}
