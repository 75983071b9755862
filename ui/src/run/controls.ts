// What the user can do to a run. The header, the inspector and the command list share these.

import { call } from "../backend.ts";
import type { Control, RunState, SetAside, Turn, TurnKind, UmpireError } from "../generated/engine.ts";
import { ask, openDialog } from "../lib/dialog.ts";
import { h } from "../lib/dom.ts";
import { count } from "../lib/format.ts";
import { toast } from "../lib/problem.ts";
import { Emitter } from "../lib/signal.ts";
import { textView } from "../lib/text-view.ts";
import { button } from "../lib/widgets.ts";
import { resume } from "../new-run/checkup.ts";
import type { Action } from "../shell/actions.ts";
import { isLive } from "../store.ts";
import { isAccepted, succeeded, turnInWords } from "./status.ts";

export function send(run: Pick<RunState, "id">, control: Control): Promise<null> {
  return call("control", { run: run.id, control });
}

/** The engine has taken a run's Stop. Its processes may need a second more to end. */
export const stopTaken = new Emitter<string>();

async function stop(run: RunState): Promise<void> {
  await send(run, { type: "stop" });
  stopTaken.emit(run.id);
}

/** The ones that the header shows. */
export function mainActions(run: RunState): Action[] {
  if (!isLive(run)) {
    if (succeeded(run) && !run.interventions.length) return [];
    const title = run.outcome?.result === "notAccepted" ? "Try again" : "Resume";
    const giveUp = { title: "Give up", perform: () => send(run, { type: "stop" }) };
    return [{ title, perform: () => resume(run.id) }, ...(run.status === "interrupted" ? [giveUp] : [])];
  }
  const pause =
    run.pauseRequested || run.status === "paused"
      ? {
          title: run.status === "paused" ? "Go on" : "Do not pause",
          perform: () => send(run, { type: "unpause" }),
        }
      : { title: "Pause after this turn", perform: () => send(run, { type: "pause" }) };
  // A race's pause does not reach its attempts.
  const canPause = run.spec.work.type !== "race" || run.pauseRequested || run.status === "paused";
  return [...(canPause ? [pause] : []), { title: "Stop", perform: () => stop(run) }];
}

export function matchActions(run: RunState): Action[] {
  if (run.spec.work.type !== "pair" || !isLive(run) || run.refactorRequested) return [];
  return [{ title: "Ask for a refactor", perform: () => send(run, { type: "requestRefactor" }) }];
}

/** A worker's part, an extra turn or a move of Umpire's is no whole piece of work that could be committed. */
const NEVER_OVERRULED: TurnKind[] = [
  "research",
  "code",
  "qa",
  "merge",
  "strengthen",
  "challenge",
  "withdrawal",
  "conclusion",
];

export function turnActions(run: RunState, turn: Turn): Action[] {
  if (isLive(run) && run.interventions.some((asked) => asked.turn === turn.number)) return [];
  const name = turnInWords(turn);
  const later = run.turns.filter(({ number, rewound }) => number > turn.number && !rewound).length;
  const confirmed = (title: string, detail: string, label: string, control: Control) => async () => {
    if (await ask(title, h("p", {}, detail), label)) await send(run, control);
  };
  const overrule = confirmed(
    `Accept ${name} despite the call?`,
    `Its work goes back into the tree, and the record says that you overruled the call.${later ? ` The work of ${count(later, "later turn")} is set aside.` : ""}`,
    "Overrule",
    { type: "overrule", turn: turn.number },
  );
  const rewindAnyway = async (refusal: UmpireError) => {
    if (refusal.code !== "needsPerson") throw refusal;
    await confirmed("Rewind past your own commits?", refusal.message, "Rewind anyway", {
      type: "rewind",
      turn: turn.number,
      force: true,
    })();
  };
  const rewind = () =>
    confirmed(
      `Rewind to before ${name}?`,
      `The work of ${count(later + 1, "turn")} is set aside. Nothing is lost: you can bring it back from the summary.`,
      "Rewind",
      { type: "rewind", turn: turn.number, force: false },
    )().catch(rewindAnyway);
  const isWhole = !NEVER_OVERRULED.includes(turn.kind) && !turn.handedOff;
  return [
    ...(isWhole && turn.call && !isAccepted(turn)
      ? [{ title: "Overrule and accept", perform: overrule }]
      : []),
    ...(turn.rewound || turn.kind === "closing"
      ? []
      : [{ title: "Rewind to before this turn", perform: rewind }]),
  ];
}

export async function bringBack(run: RunState, { reference, files: wanted }: SetAside): Promise<void> {
  const files = await call("bring_back", { run: run.id, reference });
  const done = `Brought back ${count(wanted.length, "file")}, as edits of your own.`;
  // A conflict, or the place where a replaced file is kept, must not fade away unread.
  const remarks = files.filter((line) => !wanted.includes(line));
  if (remarks.length === 0) return toast(done);
  const view = textView("what was brought back");
  openDialog(done, "large", view.element);
  view.setText(remarks.join("\n"));
}

export async function showLog(run: string): Promise<void> {
  const log = await call("log", { run });
  const view = textView(
    "the log",
    log.cut && h("span", "dim", "Only the end is shown."),
    button("Open in your own program ↗", () => call("open_log", { run }), "quiet"),
  );
  openDialog("Collaboration log", "large", view.element);
  view.setText(log.text);
}

export function actionButtons(actions: Action[]): HTMLElement[] {
  return actions.map(({ title, perform }) => button(title, perform));
}
