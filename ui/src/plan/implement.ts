import { call } from "../backend.ts";
import type { PlanView, TakenBack, TaskCounts } from "../generated/engine.ts";
import { type Child, h, redraw } from "../lib/dom.ts";
import { markdown } from "../lib/markdown.ts";
import { withCode } from "../lib/problem.ts";
import { button, emptyState, loadInto, progressBar, tabs } from "../lib/widgets.ts";
import { waitingRuns } from "../screens/needs-you.ts";
import { store } from "../store.ts";
import { board } from "./board.ts";
import { graph } from "./graph.ts";
import { editRequirements, requirements } from "./requirements.ts";
import { changing, type PhaseView, type Plan } from "./store.ts";
import { addNote, addTask, editTask } from "./task-actions.ts";

const TABS = ["Board", "Dependencies", "Requirements", "Notes"] as const;
const MOST_MODULES = 40;

export function progressBars({ overall, modules }: PlanView): Child {
  const bar = (name: string, { completed, total }: TaskCounts) =>
    h(
      "div",
      "stack tight",
      h("div", "line", h("strong", "clip", name), h("span", "end dim fixed", `${completed} of ${total}`)),
      progressBar(name, completed, total),
    );
  const hidden = modules.length - MOST_MODULES;
  return [
    bar("All tasks", overall),
    modules.slice(0, MOST_MODULES).map((counts) => bar(counts.module, counts)),
    hidden > 0 && h("p", "dim", `and ${hidden} more modules`),
  ];
}

function takenBackNote(folder: string, { task: id, kept }: TakenBack, { cards }: PlanView): HTMLElement {
  const canEdit = kept && cards.some((card) => card.id === id && card.actions.includes("edit"));
  return h(
    "div",
    "note caution line taken-back",
    h(
      "p",
      "grow as-typed",
      "The loop took back a change to ",
      h("code", {}, id),
      ", since it cannot tell your editor from an agent.",
      kept && !canEdit && [" The edited text is in ", h("code", {}, kept), "."],
    ),
    canEdit && button("Open that edit", () => editTask(folder, id, true)),
    button("Dismiss", () => changing(call("dismiss_taken_back", { folder, id })), "quiet"),
  );
}

const searchTexts = ({ cards }: PlanView) => cards.map(({ id, title }) => `${id} ${title}`.toLowerCase());

export function implement(first: Plan, lifetime: AbortSignal): PhaseView {
  const { folder } = first;
  let plan = first;
  let searched = searchTexts(first.view);
  let tab: (typeof TABS)[number] = "Board";
  const tasks = board(folder);
  const [bars, ending] = [
    h("div", { class: "modules", tabindex: 0, role: "group", "aria-label": "Progress" }),
    h("div"),
  ];
  const other = h("div", { class: "scroll", tabindex: 0 });
  const filter = h("input", {
    type: "search",
    name: "filter",
    class: "end",
    placeholder: "Filter…",
    "aria-label": "Filter the tasks",
    oninput: draw,
  });
  const bar = tabs("Views", TABS, (chosen) => {
    tab = chosen;
    draw();
  });

  async function prd(): Promise<Child> {
    const text = await call("prd", { folder });
    return text === null
      ? emptyState(
          "No requirements",
          "Agents get them with every task.",
          button("Write them", () => editRequirements(folder, "")),
        )
      : requirements(folder, text);
  }

  async function notes(): Promise<Child> {
    const [text, add] = [
      await call("plan_notes", { folder }),
      button("Add a note", () => addNote(folder, null)),
    ];
    return text
      ? [h("div", "row", add), h("div", "card prose", markdown(text))]
      : emptyState("No notes yet", "What is learnt in one task is noted here, and goes to the next.", add);
  }

  function draw(): void {
    const { view, activity } = plan;
    const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    const cards = view.cards.filter((_, index) => words.every((word) => searched[index]?.includes(word)));
    const showsBoard = tab === "Board" && cards.length > 0;
    [tasks.element.hidden, other.hidden, filter.hidden] = [
      !showsBoard,
      showsBoard,
      tab === "Requirements" || tab === "Notes",
    ];
    bar.mark(tab);
    redraw(bars, [view.overall, view.modules], () => progressBars(view));
    const { loopEnding, takenBack } = view;
    redraw(ending, [loopEnding, takenBack, takenBack.length && view.stamp], () => [
      loopEnding &&
        h("p", "note caution as-typed ending", h("strong", {}, "The loop ended. "), withCode(loopEnding)),
      takenBack.map((one) => takenBackNote(folder, one, view)),
    ]);
    if (showsBoard) {
      tasks.show(cards, activity.running);
      return;
    }
    redraw(other, [tab, view.stamp, words], () => {
      if (tab === "Requirements" || tab === "Notes")
        return loadInto(h("div", "page"), "Reading…", tab === "Notes" ? notes : prd);
      if (cards.length) return h("div", "stack padded", graph(folder, cards));
      if (view.cards.length)
        return emptyState("No task matches", "The filter looks at ids and titles. Try fewer words.");
      return emptyState(
        "No tasks yet",
        "Have an agent draft them under Breakdown, or add one yourself.",
        view.actions.includes("addTask") && button("Add a task", () => addTask(folder)),
      );
    });
  }

  const asking = waitingRuns(
    lifetime,
    (run) => run.project === store.project?.id && run.status === "needsYou",
  );
  return {
    element: h(
      "div",
      "fill",
      bars,
      h("div", "attention", ending, asking),
      h("div", "toolbar plan-tabs", bar.element, filter),
      h("div", { class: "fill", role: "tabpanel", "aria-label": "Tasks" }, tasks.element, other),
    ),
    update(latest) {
      if (latest.view !== plan.view) searched = searchTexts(latest.view);
      plan = latest;
      draw();
    },
  };
}
