import { call } from "../backend.ts";
import type { PlanArchive } from "../generated/engine.ts";
import { ask, openDialog } from "../lib/dialog.ts";
import { type Child, h, redraw } from "../lib/dom.ts";
import { count } from "../lib/format.ts";
import { markdown } from "../lib/markdown.ts";
import { button, loadInto, sign } from "../lib/widgets.ts";
import { listed } from "../run/call-view.ts";
import { go } from "../shell/router.ts";
import { progressBars } from "./implement.ts";
import { changing, type PhaseView, type Plan } from "./store.ts";
import { TASK_LOOKS } from "./task.ts";

function showArchive(folder: string, { name, title }: PlanArchive): void {
  const page = loadInto(h("div", "page"), "Reading the archive…", async () => {
    const { view, prd, notes } = await call("archived_plan", { folder, name });
    const text = (caption: string, source: string | null) =>
      source && h("section", "stack tight", h("h3", "caption", caption), h("div", "prose", markdown(source)));
    const tasks = listed("Tasks", view.cards, (card) => [
      sign(...TASK_LOOKS[card.status]),
      h("code", "dim", card.id),
      card.title,
    ]);
    return [h("div", "columns", progressBars(view)), tasks, text("Requirements", prd), text("Notes", notes)];
  });
  openDialog(title ?? name, "large", h("div", { class: "scroll", tabindex: 0 }, page));
}

async function archiveList(folder: string): Promise<Child> {
  const row = (archive: PlanArchive) =>
    h(
      "li",
      "archive",
      button(archive.title ?? archive.name, () => showArchive(folder, archive), "link"),
      h("code", "end dim", archive.name),
    );
  const archives = await call("archives", { folder });
  return [
    h("h2", {}, "Archives"),
    archives.length
      ? h("ul", "list bare", archives.map(row))
      : h("p", "dim", "Plans that you archive are kept here."),
  ];
}

function standing({ folder, view }: Plan): Child {
  if (view.phase === null)
    return h(
      "div",
      "note line",
      h("p", "grow", "No plan is under way."),
      h("a", { class: "button primary", href: "#/plan" }, "Start a new plan"),
    );
  const done = view.phase === "complete";
  const archive = async () => {
    const detail = h("p", {}, "Its files move to the archive, and its open tasks stay open there.");
    if (!done && !(await ask("Archive a plan that is not finished?", detail, "Archive anyway"))) return;
    await changing(call("archive_plan", { folder, force: !done }));
    go("#/plan/complete");
  };
  const words = done
    ? `The plan is complete, with ${count(view.overall.completed, "task")} delivered. Archiving it makes room for the next.`
    : "This plan is not finished yet.";
  return h(
    "div",
    `note line ${done ? "good" : ""}`,
    h("p", "grow", words),
    button("Archive the plan", archive, done ? "primary" : ""),
  );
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
