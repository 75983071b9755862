// Why a run is not going on, and what to do about it.

import type { RunResult, RunState } from "../generated/engine.ts";
import { type Child, h } from "../lib/dom.ts";
import { moment } from "../lib/format.ts";
import { withCode } from "../lib/problem.ts";
import { outcomeWords, statusWords, succeeded } from "./status.ts";

const TONES: Partial<Record<RunResult, string>> = { passed: "good", failed: "bad", notAccepted: "bad" };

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

export function runNotice(run: RunState): Child {
  const { outcome, pausedBecause, pausedUntil } = run;
  if (outcome) {
    const tone = TONES[outcome.result] ?? "caution";
    // After these, the engine's next step is a command for what the window has a button for.
    const hasButton = succeeded(run) || outcome.result === "stopped";
    return note(tone, statusWords(run), outcomeWords(outcome), !hasButton && outcome.nextStep);
  }
  if (run.status === "interrupted")
    return note(
      "caution",
      "Interrupted",
      "Umpire ended while this run was working. Resume goes on from where it was, and repeats no accepted turn.",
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
