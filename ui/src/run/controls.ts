// Carries out what the engine offers for a run and its turns. Nothing here decides what can be done.

import { call } from "../backend.ts";
import type {
  Control,
  RunAction,
  RunOffer,
  RunState,
  Turn,
  TurnAction,
  UmpireError,
  WorktreeEnd,
} from "../generated/engine.ts";
import { ask, openDialog } from "../lib/dialog.ts";
import { type Child, h } from "../lib/dom.ts";
import { count } from "../lib/format.ts";
import { coalesced, Emitter } from "../lib/signal.ts";
import { textView } from "../lib/text-view.ts";
import { button } from "../lib/widgets.ts";
import { resume } from "../new-run/checkup.ts";
import type { Action } from "../shell/actions.ts";
import { go } from "../shell/router.ts";
import { feed } from "../store.ts";
import { closeUnless, whileOpen } from "./follow.ts";
import { turnInWords } from "./status.ts";

export function send(run: Pick<RunState, "id">, control: Control): Promise<null> {
  return call("control", { run: run.id, control });
}

export function offers({ actions }: RunState, wanted: RunAction): boolean {
  return actions.some(({ action }) => action === wanted);
}

/** The engine has taken a run's Stop. Its processes may need a second more to end. */
export const stopTaken = new Emitter<string>();

/** The question goes away, unanswered, if the run moves on so that `holds` no longer does. */
async function confirm(
  run: RunState,
  holds: (run: RunState) => boolean,
  [title, detail, label]: [string, Child, string],
): Promise<boolean> {
  const answer = ask(title, h("p", {}, detail), label);
  const dialog = [...document.querySelectorAll("dialog")].at(-1);
  if (dialog) closeUnless(dialog, run.id, holds);
  return (await answer) !== null;
}

const endWorktree = (end: WorktreeEnd) => (run: RunState) => call("end_worktree", { run: run.id, end });

async function discard(run: RunState): Promise<void> {
  const kept = ["The work stays under ", h("code", {}, "refs/umpire/"), "."];
  const question: [string, Child, string] = run.race
    ? [
        "Discard every attempt?",
        ["Their folders and their branches are removed. ", kept],
        "Discard the attempts",
      ]
    : ["Discard this worktree?", ["Its folder and its branch are removed. ", kept], "Discard the worktree"];
  if (await confirm(run, (now) => offers(now, "discard"), question)) await endWorktree("discard")(run);
}

/** The actions that take one press. The others have a card, a field or a list of their own. */
const PRESSES = {
  resume: (run) => resume(run.id),
  giveUp: (run) => send(run, { type: "stop" }),
  pause: (run) => send(run, { type: "pause" }),
  unpause: (run) => send(run, { type: "unpause" }),
  stop: (run) => send(run, { type: "stop" }).then(() => stopTaken.emit(run.id)),
  refactor: (run) => send(run, { type: "requestRefactor" }),
  waiveDebts: (run) => send(run, { type: "waiveDebts" }),
  merge: endWorktree("merge"),
  squash: endWorktree("squash"),
  keep: endWorktree("keep"),
  discard,
  showParent: (_, { run }) => go(`#/run/${run}`),
  showPlan: () => go("#/plan"),
  newRun: () => go("#/new"),
} satisfies Partial<Record<RunAction, (run: RunState, offer: RunOffer) => unknown>>;

/** Those of `wanted` that the run offers now. */
export function runActions(run: RunState, ...wanted: (keyof typeof PRESSES)[]): Action[] {
  return wanted.flatMap((name) => {
    const offer = run.actions.find(({ action }) => action === name);
    return offer ? { title: offer.label, perform: () => PRESSES[name](run, offer) } : [];
  });
}

/** The ones that the header shows. */
export function mainActions(run: RunState): Action[] {
  const steering = runActions(run, "resume", "giveUp", "pause", "unpause", "stop");
  return steering.length ? steering : runActions(run, "showParent", "showPlan", "newRun");
}

export const matchActions = (run: RunState) => runActions(run, "refactor");
export function turnActions(run: RunState, turn: Turn): Action[] {
  const [name, { number }] = [turnInWords(turn), turn];
  const countLater = ({ turns }: RunState) => turns.slice(number).filter(({ rewound }) => !rewound).length;
  const later = countLater(run);
  const confirmed = async (
    control: Control & { type: TurnAction },
    ...question: [string, string, string]
  ) => {
    const holds = ({ turns }: RunState) => turns[number - 1]?.actions.includes(control.type) ?? false;
    if (await confirm(run, holds, question)) await send(run, control);
  };
  // A run that is at work goes on while the question is open, so no number would stay true.
  const aside = (turns: number) => (run.isWorking ? "its later turns" : count(turns, "later turn"));
  const overrule = () =>
    confirmed(
      { type: "overrule", turn: number },
      `Accept ${name} despite the call?`,
      `Its work goes back into the tree, and the record says that you overruled the call.${later || run.isWorking ? ` The work of ${aside(later)} is set aside.` : ""}`,
      "Overrule",
    );
  const rewindAnyway = async (refusal: UmpireError) => {
    if (refusal.code !== "needsPerson") throw refusal;
    const control = { type: "rewind", turn: number, force: true } as const;
    await confirmed(control, "Rewind past your own commits?", refusal.message, "Rewind anyway");
  };
  const rewind = () =>
    confirmed(
      { type: "rewind", turn: number, force: false },
      `Rewind to before ${name}?`,
      `Its work${later || run.isWorking ? `, with that of ${aside(later)},` : ""} is set aside. Nothing is lost: you can bring it back.`,
      "Rewind",
    ).catch(rewindAnyway);
  const all: Record<TurnAction, Action> = {
    overrule: { title: "Overrule and accept", perform: overrule },
    rewind: { title: "Rewind to before this turn", perform: rewind },
  };
  return turn.actions.map((action) => all[action]);
}

const LOG_PAUSE_MS = 1000;

export async function showLog(run: string): Promise<void> {
  const cut = h("span", "dim", "Only the end is shown.");
  const view = textView(
    "the log",
    cut,
    button("Open in your own program ↗", () => call("open_log", { run }), "quiet"),
  );
  const load = async () => {
    const log = await call("log", { run });
    cut.hidden = !log.cut;
    view.setText(log.text);
  };
  await load();
  const again = coalesced(() => new Promise((resolve) => setTimeout(resolve, LOG_PAUSE_MS)).then(load));
  const open = whileOpen(openDialog("Collaboration log", "large", view.element));
  feed.listen(open, ({ entries }) => entries.some((entry) => entry.run === run) && again());
}

export function actionButtons(actions: Action[]): HTMLElement[] {
  return actions.map(({ title, perform }) => button(title, perform));
}
