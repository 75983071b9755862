// One run. Its address is `#/run/ID`, or `#/run/ID/TURN` to start at a turn.

import type { RunState } from "../generated/engine.ts";
import { h, redraw, setChildren } from "../lib/dom.ts";
import { problem } from "../lib/problem.ts";
import { button } from "../lib/widgets.ts";
import { raceView } from "../race/view.ts";
import { offerActions } from "../shell/actions.ts";
import { go, type Screen } from "../shell/router.ts";
import { isLive } from "../store.ts";
import { transcript } from "../transcript/view.ts";
import { checklist } from "./checklist.ts";
import { composer } from "./composer.ts";
import { mainActions, matchActions, showLog, turnActions } from "./controls.ts";
import { followRun, type RunView } from "./follow.ts";
import { runHeader } from "./header.ts";
import { inspector, TABS } from "./inspector.ts";
import { noticeInputs, runNotice } from "./notice.ts";
import { rally } from "./rally.ts";
import { requests } from "./requests.ts";
import { teamTree } from "./team.ts";

/** The turn to show until the user picks one: while a player works, the call that it is answering. */
function turnOfInterest({ turns }: RunState): number {
  return (turns.findLast((turn) => turn.call && !turn.rewound) ?? turns.at(-1))?.number ?? 0;
}

function turnsView(id: string, startAt: string | undefined, lifetime: AbortSignal): RunView {
  let run: RunState | undefined;
  let picked = Number(startAt) || null;

  const header = runHeader(lifetime);
  const court = rally(pick);
  const talk = transcript(id, lifetime, pick);
  const team = teamTree(id, lifetime, talk.showOnly);
  const [cards, message] = [requests(), composer(id)];
  const details = inspector(id, lifetime, message.comment);
  const list = h("aside", { class: "checklist", "aria-label": "Checklist", tabindex: 0 });
  const notice = h("div", { class: "stack tight", role: "status" });
  const conversation = h(
    "section",
    { class: "conversation fill", "aria-label": "Conversation" },
    talk.element,
    h("div", "dock", notice, cards.element, message.element),
  );
  const content = [
    header.element,
    court.element,
    h("div", "run-body", list, team.element, conversation, details.element),
  ];

  /** Picking the picked turn again goes back to following the run. */
  function pick(turn: number): void {
    picked = picked === turn && run && isLive(run) ? null : turn;
    talk.showTurn(picked);
    if (run) update(run);
  }

  function update(state: RunState): void {
    const isFirst = !run;
    run = state;
    const turn = picked ?? turnOfInterest(state);
    for (const part of [header, talk, team, cards, message]) part.update(state);
    if (isFirst && picked) talk.showTurn(picked);
    court.update(state, turn);
    details.update(state, turn, picked !== null);
    redraw(list, [state.items, isLive(state), state.refactorRequested, matchActions(state)], () =>
      checklist(state),
    );
    redraw(notice, noticeInputs(state), () => runNotice(state));
  }

  offerActions(lifetime, () => {
    const state = run;
    if (!state) return [];
    const turn = state.turns[(picked ?? turnOfInterest(state)) - 1];
    return [
      ...mainActions(state),
      ...matchActions(state),
      ...(turn ? turnActions(state, turn) : []),
      ...TABS.map((tab) => ({ title: `Show the ${tab.toLowerCase()}`, perform: () => details.open(tab) })),
      { title: "Show the log", perform: () => showLog(id) },
    ];
  });

  return { content, update };
}

export const runScreen: Screen = {
  path: "run",
  needsProject: false,
  draw({ argument, lifetime }) {
    const [id = "", startAt] = argument.split("/");
    const page = h("div", "fill");
    let view: RunView | undefined;

    function update(run: RunState): void {
      if (!view) {
        view = run.spec.work.type === "race" ? raceView(run, lifetime) : turnsView(id, startAt, lifetime);
        setChildren(page, view.content);
      }
      view.update(run);
    }

    followRun(id, lifetime, update).catch((thrown) =>
      setChildren(
        page,
        h(
          "div",
          "page",
          problem(thrown),
          h(
            "div",
            "row",
            button("Try again", () => go(location.hash)),
          ),
        ),
      ),
    );
    return page;
  },
};
