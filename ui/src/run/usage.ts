// Tokens and cost. What an agent does not report stays unknown, and never counts as zero.

import type { RunState, Turn, TurnUsage } from "../generated/engine.ts";
import { count, dollars } from "../lib/format.ts";
import { isUmpires } from "./status.ts";

/** Less reads "under $0.01", which says nothing as a lower bound. */
const LEAST_CENT = 0.005;

export const isPaid = (turn: Turn) => (turn.after !== null && !isUmpires(turn)) || turn.usage !== null;

/**
 * One for each turn that was played and, in a loop, for each task that ran. A race has its attempts' only
 * once they are ranked, unless their runs are given.
 */
export function usages({ turns, tasks, race }: RunState, attempts: RunState[] = []): (TurnUsage | null)[] {
  if (attempts.length) return attempts.flatMap((attempt) => usages(attempt));
  const played = turns.filter(isPaid);
  return [
    ...played.map(({ usage }) => usage),
    ...(race?.ranking ?? []).flatMap(({ usage, challengeUsage }) => withUnreported(usage, challengeUsage)),
    ...tasks.flatMap(({ run, end }) => (run && end ? withUnreported(end, end.challengeUsage) : [])),
  ];
}

/** A run's sum in which only the challenger has a cost is a lower bound. */
export function withUnreported(sum: TurnUsage, challengers: TurnUsage | null): TurnUsage[] {
  const isChallengers = sum.costUsd !== null && sum.costUsd === challengers?.costUsd;
  return isChallengers ? [sum, { inputTokens: 0, outputTokens: 0, costUsd: null }] : [sum];
}

/** The challenger's share of those. Empty if none has played. */
export function challengeUsages(run: RunState, attempts: RunState[] = []): TurnUsage[] {
  return (attempts.length ? attempts : [run]).flatMap(({ challengeUsage }) => challengeUsage ?? []);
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
    cost:
      cost === null || (cost > 0 && cost < LEAST_CENT && atLeast("costUsd"))
        ? "unknown"
        : atLeast("costUsd") + dollars(cost),
  };
}
