// What the turns of a challenge came to, in words.

import type { Call, Mishap, RunState, Turn, TurnKind } from "../generated/engine.ts";

/** The seat joins a run's players only when it first plays. */
export const CHALLENGER = "Challenger";

const KINDS: TurnKind[] = ["challenge", "mend", "withdrawal", "conclusion"];

export const MISHAPS: Record<Mishap, string> = {
  agentFailed: "agent failed",
  outOfTime: "out of time",
  capReached: "cap reached",
};

export const isOfChallenge = ({ kind }: Turn) => KINDS.includes(kind);

/** Of the call on a challenger's turn. */
export const exposes = (call: Call | null) => call?.phase === "red" && call.verdict === "accepted";

export function exposingTests({ newTests, failing }: Call): string[] {
  const failed = newTests.filter((test) => failing.includes(test));
  return failed.length ? failed : newTests;
}

/** What the call on a challenger's turn says by itself. An accepted one is no good news for the work. */
export function challengeCall(call: Call): [tone: string, words: string] {
  if (call.verdict === "foul") return ["amber", "foul"];
  if (exposes(call)) return ["red", "exposed a fault"];
  return call.verdict === "accepted" ? ["blue", "test kept"] : ["dim", "test dropped"];
}

/** `null` until the challenger's turn has come to something. One that wrote nothing gets no call. */
export function challengeResult(turn: Turn): [tone: string, words: string] | null {
  const { call, mishap, signals, stage, after } = turn;
  if (mishap) return ["dim", MISHAPS[mishap]];
  if (!call) {
    if (stage !== "settled" || after === null) return null;
    return signals.concedes ? ["blue", "conceded"] : ["dim", "exposed nothing"];
  }
  const [tone, words] = challengeCall(call);
  const concedes = signals.concedes && call.verdict !== "foul" && !exposes(call);
  return concedes ? ["blue", `conceded, ${words}`] : [tone, words];
}

/** Whether a later call on the work as a whole has taken this turn in. */
export function isConcluded({ turns }: RunState, { keeping, number }: Turn): boolean {
  return (
    keeping === "provisional" &&
    turns.slice(number).some((later) => !later.rewound && later.keeping === "final")
  );
}

/** Its work was accepted, and still waits for the call on the whole. */
export function isPending(run: RunState, turn: Turn): boolean {
  return turn.keeping === "provisional" && !turn.rewound && !isConcluded(run, turn);
}

export function provisionalWords({ spec: { work, options } }: RunState): string {
  const commits = work.type !== "repair" || work.commit || options?.worktree;
  return `Not ${commits ? "committed" : "final"} yet: that waits for the call on the work as a whole.`;
}

/** What a reader needs to know beside the call. */
export function challengeRemark(turn: Turn): string | null {
  if (turn.kind === "withdrawal")
    return "The agent disputes the challenger's test, so Umpire set it aside. The work is for review, and you decide.";
  if (turn.kind === "conclusion")
    return "Umpire calls the work, with any test and answer that the challenge brought, as one change.";
  if (turn.kind !== "challenge") return null;
  if (turn.mishap) return `The challenge was given up, which costs the work nothing. ${turn.uncharged ?? ""}`;
  if (turn.call?.verdict === "foul")
    return "The challenger broke a rule, so its turn is undone. That costs the work nothing.";
  if (exposes(turn.call))
    return "The work fails the challenger's test. The first agent fixes it, or disputes the test.";
  return turn.signals.concedes ? "The challenger found no test that the work fails." : null;
}
