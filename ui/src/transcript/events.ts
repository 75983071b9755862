// The journal's events that read as one line or two.

import type { ApprovalOutcome, RunEvent, RunState, TurnKind } from "../generated/engine.ts";
import { type Child, h } from "../lib/dom.ts";
import { count } from "../lib/format.ts";
import { withCode } from "../lib/problem.ts";
import { challengeCall, provisionalWords } from "../run/challenge.ts";
import { VERDICTS } from "../run/status.ts";

export const APPROVAL_WORDS: Record<ApprovalOutcome, string> = {
  allowedByRule: "allowed by your rule",
  allowedByAllowAll: "allowed, as no rule denies it",
  allowedAlways: "always allowed",
  allowedOnce: "allowed once",
  deniedByRule: "denied by your rule",
  deniedByUser: "denied",
  deniedUnattended: "denied: no rule covers it",
  expired: "expired: the agent stopped waiting",
};

function line(...content: Child[]): HTMLElement {
  return h("p", "event dim as-typed", content);
}

function names(all: string[]): string {
  return all.slice(0, 10).join(", ") + (all.length > 10 ? ` and ${all.length - 10} more` : "");
}

/** The turn that an event belongs to. Before the first there is no `kind`. */
export interface Setting {
  run: RunState;
  kind: TurnKind | undefined;
  showCall(): void;
}

/** `null` for an event that is not shown, such as one that only a newer Umpire knows. */
export function drawEvent(event: RunEvent, { run, kind, showCall }: Setting): HTMLElement | null {
  switch (event.type) {
    case "called": {
      const [tone, words] = kind === "challenge" ? challengeCall(event.call) : VERDICTS[event.call.verdict];
      const heading = h(
        "p",
        {},
        h("strong", tone, "Umpire"),
        " ",
        h("button", { class: "link", onclick: showCall }, words),
      );
      return h("div", "umpire", heading, h("p", "as-typed", withCode(event.call.summary)));
    }
    case "replied": {
      const { concedes, dependencies } = event.signals;
      const lines = [
        ...dependencies.map((words) => line(h("strong", {}, "New dependency: "), withCode(words))),
        ...(concedes ? [line("The challenger concedes.")] : []),
      ];
      return lines.length ? h("div", {}, lines) : null;
    }
    case "userMessage":
    case "followUp": {
      const images = event.images?.length ?? 0;
      return h(
        "p",
        "said as-typed event",
        h("strong", {}, "You "),
        withCode(event.text),
        images > 0 && h("span", "dim", ` (${count(images, "image")})`),
      );
    }
    case "delegated":
      return line(
        h("strong", {}, `To ${{ research: "Research", coder: "Coder", qa: "QA" }[event.role]}: `),
        event.task,
      );
    case "approvalSettled":
      return line(h("code", {}, event.title), ` · ${APPROVAL_WORDS[event.outcome]}`);
    case "taskStarted":
      return h(
        "p",
        "event",
        h("strong", {}, "Task "),
        event.run ? h("a", { href: `#/run/${event.run}` }, event.task) : event.task,
      );
    case "taskEnded":
      return line(h("code", {}, event.task), ": ", withCode(event.end.summary));
    case "testsStarted":
      return line("Umpire runs ", h("code", {}, event.command));
    case "baselineTaken": {
      const { passed, failing } = event.baseline;
      return passed
        ? line("Before the start, it passes.")
        : failing.length
          ? line(`Failing before the start: ${names(failing)}`)
          : null;
    }
    case "settled":
      if (event.isProvisional) return kind === "repair" ? line(provisionalWords(run)) : null;
      return (
        event.commit &&
        line("Committed ", h("code", {}, event.commit.id.slice(0, 7)), ` ${event.commit.subject}`)
      );
    case "uncharged":
      return line(
        kind === "challenge" ? "The challenge was given up. " : "This turn uses up no round. ",
        withCode(event.reason),
      );
    case "workSetAside":
      return line(withCode(event.aside.reason), ` Set aside: ${names(event.aside.files)}`);
    case "userEdited":
      return event.files.length ? line(`Your own changes are kept: ${names(event.files)}`) : null;
    case "leftOut":
      return line(`Tested, but left out of the commit: ${names(Object.keys(event.files))}`);
    case "knownFailuresAccepted":
      return line(`Known failures: ${names(event.tests)}`);
    case "overruled":
      return line(`You overruled the call on turn ${event.turn}.`);
    case "rewound":
      return line(`Rewound to before turn ${event.turn}.`);
    case "paused":
      return line("Paused. ", withCode(event.reason));
    case "notice":
      return line(withCode(event.text));
    default:
      return null;
  }
}
