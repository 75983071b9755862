// Tokens and cost. What an agent does not report stays unknown, and never counts as zero.

import type { RunState, TurnUsage } from "../generated/engine.ts";
import { count, dollars } from "../lib/format.ts";

/** One for each turn that was played and, in a loop, for each task that ran. */
export function usages({ turns, tasks }: RunState): (TurnUsage | null)[] {
  const played = turns.filter((turn) => (turn.after && turn.kind !== "merge") || turn.usage);
  return [...played.map((turn) => turn.usage), ...tasks.flatMap(({ run, end }) => (run && end) || [])];
}

export function total(all: (TurnUsage | null)[], figure: keyof TurnUsage): number | null {
  const known = all.flatMap((usage) => usage?.[figure] ?? []);
  return known.length ? known.reduce((sum, value) => sum + value) : null;
}

export function usageWords(all: (TurnUsage | null)[]): { tokens: string; cost: string } {
  const [input, output, cost] = [
    total(all, "inputTokens"),
    total(all, "outputTokens"),
    total(all, "costUsd"),
  ];
  const atLeast = (figure: keyof TurnUsage) =>
    all.some((usage) => usage?.[figure] == null) ? "at least " : "";
  return {
    tokens:
      input === null && output === null
        ? "unknown"
        : `${atLeast("inputTokens")}${count(input ?? 0, "in", "in")}, ${count(output ?? 0, "out", "out")}`,
    cost: cost === null ? "unknown" : atLeast("costUsd") + dollars(cost),
  };
}
