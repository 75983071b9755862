// The words, signs and colours for a run and its turns.

import type {
  Outcome,
  RunResult,
  RunSummary,
  Situation,
  Turn,
  TurnKind,
  Verdict,
} from "../generated/engine.ts";
import { capitalised } from "../lib/format.ts";
import { sign } from "../lib/widgets.ts";
import { challengeResult, MISHAPS } from "./challenge.ts";

type Standing = Pick<RunSummary, "situation" | "situationWords">;

const LOOKS: Record<Situation, [glyph: string, tone: string]> = {
  running: ["●", "blue"],
  paused: ["‖", "dim"],
  needsYou: ["◆", "amber"],
  rewinding: ["●", "blue"],
  overruling: ["●", "blue"],
  interrupted: ["!", "amber"],
  passed: ["✓", "green"],
  overruled: ["!", "purple"],
  review: ["◇", "purple"],
  notVerified: ["?", "dim"],
  notAccepted: ["✕", "red"],
  needsPerson: ["!", "amber"],
  stopped: ["■", "dim"],
  failed: ["✕", "red"],
};

export const statusWords = (run: Standing) => capitalised(run.situationWords);
export const statusTone = (run: Standing) => LOOKS[run.situation][1];
export const statusSign = (run: Standing) => sign(...LOOKS[run.situation], statusWords(run));

export function stands(result: RunResult | undefined): boolean {
  return result === "passed" || result === "review" || result === "notVerified";
}

export const succeeded = ({ outcome }: Pick<RunSummary, "outcome">) => stands(outcome?.result);

/** A review's reasons follow its first line, and the review draws them itself. */
export function outcomeWords({ result, message }: Outcome): string {
  return result === "review" ? message.replace(/ For review, with .*(\n(- | {4}).*)+/, "") : message;
}

const KIND_TONES: Partial<Record<TurnKind, string>> = {
  red: "red",
  green: "green",
  repair: "green",
  closing: "dim",
  mend: "green",
  withdrawal: "dim",
  conclusion: "green",
};

/** Whether its work stands. An extra turn, for stronger tests or a challenge, may not bring a review on. */
export function isAccepted(turn: Turn): boolean {
  return turn.overruled || turn.call?.verdict === "accepted" || isForReview(turn);
}

export function isForReview({ call, kind }: Turn): boolean {
  return call?.verdict === "review" && kind !== "strengthen" && kind !== "challenge";
}

/** Umpire plays some turns itself, with no prompt and at no cost. */
export const isUmpires = ({ player }: Turn) => player === "Umpire";

export function kindOf(turn: Turn): TurnKind {
  return turn.call?.phase === "pin" ? "pin" : turn.kind;
}

const EXTRA_NAMES: Partial<Record<TurnKind, string>> = {
  closing: "Last message",
  strengthen: "Stronger tests",
  challenge: "Challenge",
  withdrawal: "Withdrawal",
  conclusion: "Whole work",
};

/** The others go by their numbers. */
export function hasOwnName({ kind }: Turn): boolean {
  return kind === "repair" || kind === "mend" || kind in EXTRA_NAMES;
}

export function turnName(turn: Turn): string {
  if (turn.kind === "mend") return `Fix ${turn.round}`;
  return turn.kind === "repair" ? `Round ${turn.round}` : (EXTRA_NAMES[turn.kind] ?? `Turn ${turn.number}`);
}

/** Its name within a sentence. */
export function turnInWords(turn: Turn): string {
  const name = turnName(turn).toLowerCase();
  if (turn.kind === "conclusion") return "the call on the whole work";
  return turn.kind in EXTRA_NAMES ? `the ${name}` : name;
}

export const VERDICTS: Record<Verdict, [tone: string, words: string]> = {
  accepted: ["green", "accepted"],
  review: ["purple", "for review"],
  notYet: ["dim", "not yet"],
  foul: ["amber", "foul"],
};

export function verdictWords(turn: Turn): string {
  if (turn.overruled) return "accepted by you";
  const challenged = turn.kind === "challenge" && challengeResult(turn);
  if (challenged) return challenged[1];
  if (turn.kind === "withdrawal" && turn.keeping) return "test taken out";
  if (turn.kind === "qa" && turn.call?.verdict === "notYet") return "found a bug";
  if (turn.handedOff && !turn.call) return "delegated";
  if (turn.call?.checks.some(({ id }) => id === "asked")) return "asked";
  if (turn.kind === "mend" && turn.signals.dispute !== null && turn.call && !isAccepted(turn))
    return "disputed";
  if (turn.kind === "strengthen" && turn.call && !isAccepted(turn)) return "undone";
  if (turn.call) return VERDICTS[turn.call.verdict][1];
  if (turn.mishap) return MISHAPS[turn.mishap];
  if (turn.stage === "settled") return turn.uncharged ? "not counted" : "done";
  return turn.stage === "playing" ? "playing" : "testing";
}

export function turnTone(turn: Turn): string {
  if (turn.rewound || ((turn.uncharged || turn.handedOff) && !turn.call)) return "dim";
  if (turn.kind === "challenge") return challengeResult(turn)?.[0] ?? "blue";
  if (turn.call && !isAccepted(turn)) return turn.call.verdict === "foul" ? "amber" : "dim";
  return isForReview(turn) || turn.overruled ? "purple" : (KIND_TONES[kindOf(turn)] ?? "blue");
}

/** What a turn's pill in the rally says. */
export function shotLabel(turn: Turn): string {
  const dots = turn.stage !== "settled" && !turn.call ? "…" : "";
  if (turn.kind === "closing") return `Closing${dots}`;
  if (turn.kind === "strengthen") return `${turnName(turn)}${dots}`;
  if (turn.kind === "challenge" || turn.kind === "withdrawal") {
    const result = verdictWords(turn);
    const hasResult = turn.kind === "challenge" ? challengeResult(turn) : turn.keeping;
    if (dots || !hasResult) return `${turnName(turn)}${dots}`;
    return result === "foul" ? "Challenge · foul" : capitalised(result);
  }
  const isPlain = isAccepted(turn) && !isForReview(turn) && !turn.overruled;
  const words = turn.overruled ? "overruled" : verdictWords(turn);
  if (hasOwnName(turn))
    return `${turnName(turn)}${dots || (turn.call || turn.handedOff ? ` · ${isPlain ? "passed" : words}` : "")}`;
  const word = turn.call && !isPlain ? words : kindOf(turn);
  return `${turn.number} ${word === "qa" ? "QA" : capitalised(word)}${dots}`;
}
