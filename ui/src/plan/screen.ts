// The plan. `#/plan` shows its phase, and `#/plan/PHASE` another one.

import type { PlanPhase, PlanView, Project } from "../generated/engine.ts";
import { type Child, h, joined, redraw, setChildren } from "../lib/dom.ts";
import { capitalised } from "../lib/format.ts";
import { problem, withCode } from "../lib/problem.ts";
import { sign, waiting } from "../lib/widgets.ts";
import { reviewView } from "../review/view.ts";
import { offerActions } from "../shell/actions.ts";
import type { Screen } from "../shell/router.ts";
import { isLive, store } from "../store.ts";
import { breakdown } from "./breakdown.ts";
import { clarify } from "./clarify.ts";
import { complete } from "./complete.ts";
import { implement } from "./implement.ts";
import { planActions, planControls } from "./loop.ts";
import { current, type PhaseView, type Plan, planChanged, refreshPlan, watchPlanFiles } from "./store.ts";

/** It is there from the first task on, so a plan that is half done has it too. */
function deliver({ folder }: Plan, lifetime: AbortSignal): PhaseView {
  const { element, refresh } = reviewView({ type: "plan", folder }, lifetime);
  let stamp: string | undefined;
  return {
    element,
    update({ view }) {
      if (stamp !== undefined && stamp !== view.stamp) void refresh();
      stamp = view.stamp;
    },
  };
}

const PHASES: Record<PlanPhase, (plan: Plan, lifetime: AbortSignal) => PhaseView> = {
  clarify,
  breakdown,
  implement,
  deliver,
  complete,
};
const ORDER = Object.keys(PHASES) as PlanPhase[];

function phaseOf({ phase, cards }: PlanView): PlanPhase {
  return phase ?? (cards.length ? "implement" : "clarify");
}

/** A loop has left work behind, and none is at it now. */
function waitsForReview({ view, activity: { loopRun } }: Plan): boolean {
  const hasEnded = loopRun !== null && !isLive(loopRun);
  return view.phase === "implement" && hasEnded && view.cards.some(({ run }) => run);
}

function steps(reached: PlanPhase, shown: PlanPhase): Child {
  const step = (phase: PlanPhase, index: number) => [
    index < ORDER.indexOf(reached) && [sign("✓", "green", "Done"), " "],
    h(
      "a",
      {
        href: phase === reached && shown !== "deliver" ? "#/plan" : `#/plan/${phase}`,
        class: phase === reached ? "reached" : null,
        "aria-current": phase === shown ? "step" : null,
      },
      phase === "deliver" ? "Review" : capitalised(phase),
    ),
  ];
  return joined(ORDER.map(step), " › ");
}

function problems({ problems: all }: PlanView): Child {
  const lines = all.map(({ message }) => h("p", {}, withCode(message)));
  return (
    all.length > 0 &&
    h(
      "div",
      { class: "note bad", role: "alert", tabindex: 0 },
      h("strong", {}, "The plan's files need fixing."),
      lines.slice(0, 50),
    )
  );
}

function planOf(project: Project | null): Plan | null {
  return current.plan?.folder === project?.root ? current.plan : null;
}

export const planScreen: Screen = {
  path: "plan",
  title: "Plan",
  needsProject: true,
  sidebar() {
    const counts = planOf(store.project)?.view.overall;
    return counts?.total ? `${counts.completed}/${counts.total}` : null;
  },
  draw({ argument, lifetime }, project) {
    const [title, trail, actions] = [
      h("h1", {}, "Plan"),
      h("nav", { class: "steps dim", "aria-label": "Phases" }),
      h("div", "row"),
    ];
    const [trouble, body] = [h("div", "trouble"), h("div", "fill", waiting("Reading the plan…"))];
    let shown: { phase: PlanPhase; view: PhaseView; leave: AbortController } | undefined;
    lifetime.addEventListener("abort", () => shown?.leave.abort());

    function draw(): void {
      const plan = planOf(project);
      redraw(trouble, [current.failure, plan?.view.problems], () =>
        current.failure ? problem(current.failure) : plan && problems(plan.view),
      );
      if (!plan) {
        if (current.failure) setChildren(body);
        return;
      }
      const reached = phaseOf(plan.view);
      // The review stays open when a decision on it takes the plan back to implement.
      const staysOpen = reached === "implement" && (shown ? shown.phase === "deliver" : waitsForReview(plan));
      const phase = ORDER.find((known) => known === argument) ?? (staysOpen ? "deliver" : reached);
      title.textContent = plan.view.title ?? "Plan";
      redraw(trail, [reached, phase], () => steps(reached, phase));
      redraw(actions, [phase, plan.view.actions, plan.view.minutesLeft, plan.activity.jobs], () =>
        planControls(plan, phase === "deliver" && reached === "implement" ? reached : phase),
      );
      if (shown?.phase !== phase) {
        shown?.leave.abort();
        const leave = new AbortController();
        shown = { phase, leave, view: PHASES[phase](plan, leave.signal) };
        setChildren(body, shown.view.element);
      }
      shown.view.update(plan);
    }

    offerActions(lifetime, () => (current.plan && shown ? planActions(current.plan, shown.phase) : []));
    planChanged.listen(lifetime, draw);
    watchPlanFiles(lifetime);
    void refreshPlan();
    draw();
    return [h("header", "page-header", h("div", "titles", title, trail), actions), trouble, body];
  },
};
