// Approvals, questions and runs that could not go on, from all projects.

import type { RunState, RunSummary } from "../generated/engine.ts";
import { h, redraw } from "../lib/dom.ts";
import { hold } from "../lib/hold.ts";
import { withCode } from "../lib/problem.ts";
import { button, emptyState, pageHeader } from "../lib/widgets.ts";
import { listedTitle } from "../race/names.ts";
import { actionButtons, runActions } from "../run/controls.ts";
import { followRun } from "../run/follow.ts";
import { requests } from "../run/requests.ts";
import { statusSign } from "../run/status.ts";
import { openRun } from "../shell/projects.ts";
import type { Screen } from "../shell/router.ts";
import { dismiss, isLive, store, storeChanged } from "../store.ts";

function waitingRun(summary: RunSummary): { element: HTMLElement; update(run: RunState): void } {
  const project = store.projects.find(({ id }) => id === summary.project);
  const heading = h("div", "stack tight");
  const cards = requests();
  const update = (run: RunState) => {
    redraw(
      heading,
      [run.situation, run.outcome, run.advice, run.actions, isLive(run) || run.updatedAt],
      () => [
        h(
          "div",
          "line",
          statusSign(run),
          h("h2", "clip", listedTitle(summary)),
          h("span", "dim fixed", project?.name),
          button("Open run", () => openRun(summary), "end"),
          actionButtons(runActions(run, "resume", "giveUp")),
          run.status === "finished" && button("Dismiss", () => dismiss(run), "quiet"),
        ),
        !isLive(run) &&
          h(
            "p",
            "dim as-typed",
            withCode(run.outcome?.message ?? "Interrupted. Umpire ended while this run was working."),
          ),
        run.advice && h("p", "dim as-typed", withCode(run.advice)),
      ],
    );
    cards.update(run);
  };
  return { element: h("section", "stack", heading, cards.element), update };
}

/** The cards of the waiting runs that `wanted` picks, kept current. */
export function waitingRuns(lifetime: AbortSignal, wanted: (run: RunSummary) => boolean): HTMLElement {
  const list = h("div", "stack waiting-runs");
  const shown = new Map<string, { element: HTMLElement; left: AbortController }>();
  const draw = () => {
    const waiting = store.needsYou.filter(wanted);
    for (const [id, { element, left }] of shown) {
      if (waiting.some((run) => run.id === id)) continue;
      element.remove();
      left.abort();
      hold();
      shown.delete(id);
    }
    for (const summary of waiting.filter(({ id }) => !shown.has(id))) {
      const [{ element, update }, left] = [waitingRun(summary), new AbortController()];
      lifetime.addEventListener("abort", () => left.abort(), { signal: left.signal });
      shown.set(summary.id, { element, left });
      list.append(element);
      void followRun(summary.id, left.signal, update);
    }
  };
  storeChanged.listen(lifetime, draw);
  draw();
  return list;
}

export const needsYouScreen: Screen = {
  path: "needs-you",
  title: "Needs you",
  key: "j",
  needsProject: false,
  sidebar: () => store.needsYou.length > 0 && h("span", "badge", store.needsYou.length),
  draw({ lifetime }) {
    const nothing = emptyState(
      "Nothing needs you",
      "Approvals, questions and runs that could not go on gather here, from all your projects. You get a notification when one arrives.",
    );
    const draw = () => nothing.toggleAttribute("hidden", store.needsYou.length > 0);
    storeChanged.listen(lifetime, draw);
    draw();
    return [
      pageHeader("Needs you", "From all projects"),
      h(
        "div",
        "scroll",
        h(
          "div",
          "page",
          waitingRuns(lifetime, () => true),
        ),
        nothing,
      ),
    ];
  },
};
