import { type Child, h, redraw } from "../lib/dom.ts";
import { count } from "../lib/format.ts";
import { loadInto } from "../lib/widgets.ts";
import { archiveButton, archiveList } from "./archives.ts";
import type { PhaseView, Plan } from "./store.ts";

function standing(plan: Plan): Child {
  const { view } = plan;
  if (view.phase === null)
    return h(
      "div",
      "note line",
      h("p", "grow", "No plan is under way."),
      h("a", { class: "button primary", href: "#/plan" }, "Start a new plan"),
    );
  const done = view.archiveWarnings.length === 0;
  const words = done
    ? `The plan is complete, with ${count(view.overall.completed, "task")} delivered. Archiving it makes room for the next.`
    : view.archiveWarnings.join(" ");
  return h("div", `note line ${done ? "good" : ""}`, h("p", "grow", words), archiveButton(plan));
}

export function complete(): PhaseView {
  const page = h("div", "page");
  return {
    element: h("div", "scroll", page),
    update: (plan) =>
      redraw(page, plan.view.stamp, () => [
        standing(plan),
        loadInto(h("section", "stack tight"), "Reading…", () => archiveList(plan.folder)),
      ]),
  };
}
