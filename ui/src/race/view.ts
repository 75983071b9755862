// A race: its attempts as they run, then their ranking and their diffs side by side.

import type { RunState, UmpireError } from "../generated/engine.ts";
import { h, redraw } from "../lib/dom.ts";
import { reportProblem } from "../lib/problem.ts";
import { button } from "../lib/widgets.ts";
import { exportReview } from "../review/place.ts";
import { composer } from "../run/composer.ts";
import { actionButtons, mainActions, runActions, showLog } from "../run/controls.ts";
import { followRun, type RunView } from "../run/follow.ts";
import { runHeader } from "../run/header.ts";
import { noticeInputs, runNotice } from "../run/notice.ts";
import { offerActions } from "../shell/actions.ts";
import { feed } from "../store.ts";
import { TurnSection } from "../transcript/turn-section.ts";
import { type AttemptView, attemptView } from "./attempt.ts";
import { attemptActions } from "./choices.ts";
import { noteAttempts } from "./names.ts";
import { nameOf, ranking } from "./table.ts";

const endings = (run: RunState) => runActions(run, "keep", "discard");

/** The sentence on why the first won stands over the table, for as long as it is true. */
function withoutWhy(run: RunState): RunState {
  const { outcome, race } = run;
  if (race?.isOutdated && outcome) return { ...run, outcome: { ...outcome, message: "" } };
  if (!race?.why || !outcome?.message.startsWith(race.why)) return run;
  return { ...run, outcome: { ...outcome, message: outcome.message.slice(race.why.length).trimStart() } };
}

export function raceView(first: RunState, lifetime: AbortSignal): RunView {
  const { id } = first;
  const [header, message] = [runHeader(lifetime), composer(id)];
  const journal = new TurnSection(first, 0, () => {});
  const [asking, table, columns] = [h("div", "stack"), h("div", "stack"), h("div", "attempts")];
  const [notice, ending] = [h("div", { class: "stack", role: "status" }), h("div", "row")];
  const views = new Map<string, AttemptView>();
  const followed = new Map<string, RunState | undefined>();
  let run = first;
  let attempts: RunState[] = [];

  function draw(): void {
    const { race } = run;
    header.update(run, attempts);
    message.update(run);
    redraw(notice, [noticeInputs(run), race?.why], () => runNotice(withoutWhy(run)));
    const offered = endings(run);
    redraw(ending, offered, () => [
      actionButtons(offered),
      button("Export as HTML", () => exportReview({ type: "run", run: id }), "quiet end"),
      button("Log", () => showLog(id), "quiet"),
    ]);
    if (!race) return;
    redraw(table, [race, attempts.map(({ situation }) => situation)], () => ranking(race, attempts));
    for (const attempt of race.attempts) {
      const view = views.get(attempt.run) ?? attemptView(attempt);
      if (!views.has(attempt.run)) asking.append(view.asking);
      views.set(attempt.run, view);
      const own = attempts.find((state) => state.id === attempt.run);
      view.update(run, own);
    }
    asking.hidden = [...views.values()].every((view) => view.asking.hidden);
    const order = (race.ranking.length ? race.ranking : race.attempts).map((attempt) => attempt.run);
    columns.dataset.count = String(run.players.length);
    redraw(columns, order, () => order.map((attempt) => views.get(attempt)?.element));
  }

  function followAttempt(attempt: string): void {
    followed.set(attempt, undefined);
    const update = (state: RunState) => {
      followed.set(attempt, state);
      attempts = [...followed.values()].filter((known) => known !== undefined);
      draw();
    };
    // An attempt is entered before its run begins, and that run may have been pruned since.
    followRun(attempt, lifetime, update).catch(
      (thrown: UmpireError) => thrown.code === "notFound" || reportProblem(thrown),
    );
  }

  feed.listen(lifetime, ({ entries }) => {
    journal.take(entries.filter((entry) => entry.run === id));
    journal.draw();
  });
  void journal.load();

  offerActions(lifetime, () => [
    ...mainActions(run),
    ...attempts.flatMap((attempt) =>
      attemptActions(run, attempt.id).map(({ title, perform }) => ({
        title: `${title} ${run.race && nameOf(run.race, attempt.id)}`,
        perform,
      })),
    ),
    ...endings(run),
    { title: "Show the log", perform: () => showLog(id) },
    { title: "Export the review as HTML", perform: () => exportReview({ type: "run", run: id }) },
  ]);

  const body = h(
    "div",
    "stack race-body",
    notice,
    asking,
    table,
    ending,
    columns,
    h("section", "stack tight", h("h2", "caption", "Transcript"), journal.element),
  );
  return {
    content: [
      header.element,
      h("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": "Race" }, body),
      h("div", "dock race-dock", message.element),
    ],
    update(state) {
      run = state;
      noteAttempts(state);
      draw();
      for (const attempt of state.race?.attempts ?? [])
        if (!followed.has(attempt.run)) followAttempt(attempt.run);
    },
  };
}
