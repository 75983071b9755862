// The review of a run or a plan: what needs a person, what is proved, and where the work is.

import { call } from "../backend.ts";
import type { Review, ReviewOf } from "../generated/engine.ts";
import { type Child, h, redraw } from "../lib/dom.ts";
import { problem, reportProblem, withCode } from "../lib/problem.ts";
import { coalesced, every } from "../lib/signal.ts";
import { button, waiting } from "../lib/widgets.ts";
import { offerActions } from "../shell/actions.ts";
import { feed, lookAgain } from "../store.ts";
import type { Desk } from "./decisions.ts";
import { itemList } from "./items.ts";
import { placeActions, placeView } from "./place.ts";
import { taskList } from "./tasks.ts";

/** Git and the command line change a review without a word in the journal. */
const LOOK_AGAIN_MS = 3000;
/** A longer review shows its top first, and the rest a frame later. */
const [LONG_TASKS, TOP] = [24, 3];

const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 20)));

export interface ReviewView {
  element: HTMLElement;
  refresh(): Promise<void>;
}

/** `more` goes at the foot of the page. */
export function reviewView(of: ReviewOf, lifetime: AbortSignal, more?: Child): ReviewView {
  let review: Review | undefined;
  const [top, trouble, busy] = [h("header", "review-top"), h("div"), h("div")];
  const foot = h("section", { class: "stack tight", "aria-label": "Where the work is" });
  const desk: Desk = {
    of,
    async doing(words, work) {
      redraw(busy, words, () => words && waiting(words));
      try {
        return await work();
      } finally {
        redraw(busy, null, () => null);
        await refresh();
        lookAgain.emit();
      }
    },
  };
  const items = itemList(desk, lifetime);
  const [proved, others] = [taskList("Proved", desk), taskList("The other work", desk)];
  const page = h("div", "stack review", trouble, items.element, proved.element, others.element, foot, more);
  const element = h(
    "div",
    "fill",
    top,
    h("div", "review-busy", busy),
    h("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": "Review" }, page),
  );
  redraw(trouble, "first", () => waiting("Reading the review…"));

  function draw(shown: Review): void {
    const { headline, figures, place, actions, target, obstacles, checks, pullRequest } = shown;
    const isFresh = checks.length > 0 && checks.every(({ passed }) => passed);
    redraw(top, [headline, figures, place, actions, target, obstacles, isFresh], () => [
      h(
        "div",
        "grow",
        h("h2", "headline", headline),
        h(
          "p",
          "dim",
          withCode([...figures, place].join(" · ")),
          isFresh && h("span", "green", " It passes in a fresh checkout."),
        ),
      ),
      h(
        "div",
        "row",
        placeActions(shown, desk)
          .filter(({ isMain }) => isMain)
          .map(({ title, perform }, index) =>
            button(title, perform, index === 0 && !shown.items.some(isOpen) ? "primary" : ""),
          ),
      ),
    ]);
    items.update(shown.items);
    proved.update(shown.tasks.filter(({ standing }) => standing === "proved"));
    others.update(shown.tasks.filter(({ standing }) => standing !== "proved"));
    redraw(foot, [place, actions, obstacles, checks, pullRequest], () => placeView(shown, desk));
  }

  const refresh = coalesced(async () => {
    if (lifetime.aborted) return;
    try {
      const isFirst = !review;
      review = await call("review", { of });
      redraw(trouble, null, () => null);
      if (isFirst && review.tasks.length > LONG_TASKS) {
        draw({ ...review, items: review.items.slice(0, TOP), tasks: review.tasks.slice(0, TOP) });
        await painted();
      }
      draw(review);
    } catch (thrown) {
      redraw(trouble, thrown, () => problem(thrown));
    }
  });

  const look = () => element.offsetParent && !document.hidden && refresh().catch(reportProblem);
  // A turn's own steps change nothing here.
  feed.listen(lifetime, ({ entries }) => {
    if (entries.some(({ event }) => ["finished", "settled", "started", "resumed"].includes(event.type)))
      look();
  });
  every(LOOK_AGAIN_MS, lifetime, look);
  offerActions(lifetime, () => (review && element.isConnected ? placeActions(review, desk) : []));
  void refresh();
  return { element, refresh };
}

const isOpen = ({ state }: Review["items"][number]) => state !== "approved";
