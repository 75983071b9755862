// Why a run is not going on, and what to do about it.

import type { Intervention, RunState, Situation } from "../generated/engine.ts";
import { type Child, h } from "../lib/dom.ts";
import { moment } from "../lib/format.ts";
import { withCode } from "../lib/problem.ts";
import { isLive } from "../store.ts";
import { offers } from "./controls.ts";
import { outcomeWords, statusWords, turnInWords } from "./status.ts";

const TONES: Partial<Record<Situation, string>> = { passed: "good", failed: "bad", notAccepted: "bad" };

function note(tone: string, title: string, ...lines: (string | null | false)[]): HTMLElement {
  const [first = "", ...rest] = lines.filter((line) => typeof line === "string");
  const opening = first.startsWith(title)
    ? [h("strong", {}, title), withCode(first.slice(title.length))]
    : [h("strong", {}, `${title}. `), withCode(first)];
  return h(
    "div",
    `note outcome ${tone}`,
    h("p", "as-typed", opening),
    rest.map((line) => h("p", "as-typed", withCode(line))),
  );
}

function intervention(run: RunState, { type, turn: number }: Intervention): HTMLElement {
  const turn = run.turns[number - 1];
  const name = turn ? turnInWords(turn) : `turn ${number}`;
  const what = type === "rewind" ? `The rewind to before ${name}` : `The overruling of ${name}`;
  return h(
    "p",
    "note caution intervention",
    h("strong", {}, "In progress. "),
    isLive(run) ? `${what} is being carried out.` : `${what} is not finished. Resume finishes it.`,
  );
}

function undelivered(run: RunState): Child {
  const { messages, status } = run;
  if (status !== "finished" || !messages.length) return null;
  const mayGoOn = offers(run, "resume") || offers(run, "followUp");
  return h(
    "div",
    { class: "note caution undelivered", tabindex: 0 },
    h(
      "p",
      {},
      h("strong", {}, "Not delivered. "),
      `The run ended before an agent read ${messages.length > 1 ? "these" : "this"}.`,
      mayGoOn && " If it goes on, the next one does.",
    ),
    messages.map((text) => h("p", "as-typed", "“", withCode(text), "”")),
  );
}

/** What `runNotice` is drawn from. */
export function noticeInputs(run: RunState): unknown {
  const { status, outcome, pausedBecause, stalled, stuck, interventions, messages } = run;
  const ended = status === "finished" ? [messages, run.actions] : status === "interrupted";
  return [ended, outcome, run.advice, run.pausedUntil, pausedBecause, stalled, stuck, interventions];
}

export function runNotice(run: RunState): Child {
  return [standstill(run), run.interventions.map((asked) => intervention(run, asked)), undelivered(run)];
}

function standstill(run: RunState): Child {
  const { outcome, pausedBecause, pausedUntil } = run;
  if (outcome)
    return note(TONES[run.situation] ?? "caution", statusWords(run), outcomeWords(outcome), run.advice);
  if (run.status === "interrupted")
    return note(
      "caution",
      "Interrupted",
      `Umpire ended while this run was working. ${run.advice ?? "Resume goes on from where it was, and repeats no accepted turn."}`,
    );
  if (pausedBecause !== null)
    return note(
      "caution",
      "Paused",
      pausedBecause,
      pausedUntil !== null && `It goes on at ${moment(pausedUntil)}.`,
    );
  if (run.stalled)
    return note(
      "caution",
      "Stalled",
      "The agent has been silent for a while. Wait for it, or stop the run and resume it.",
    );
  return (
    run.stuck &&
    note(
      "caution",
      "Stuck",
      "The same change has failed in the same way three times. Send the agent a hint below, or stop the run.",
    )
  );
}
