import { call } from "../backend.ts";
import type { TaskDraft } from "../generated/engine.ts";
import { type Child, h, redraw } from "../lib/dom.ts";
import { count } from "../lib/format.ts";
import { withCode } from "../lib/problem.ts";
import { coalesced } from "../lib/signal.ts";
import { button } from "../lib/widgets.ts";
import { isLive } from "../store.ts";
import { editText } from "./editor.ts";
import { type Asking, planningRun } from "./planning-run.ts";
import { changing, type PhaseView, type Plan } from "./store.ts";
import { taskFacts } from "./task.ts";

const FIRST: Asking = {
  command: "break_down",
  label: "Wishes for the tasks, if you have any",
  placeholder: "Keep each task under half an hour.",
  start: "Draft the tasks",
  primary: true,
};
const AGAIN: Asking = {
  ...FIRST,
  label: "Have the agent revise them",
  placeholder: "Split the largest task in two.",
  start: "Draft again",
  primary: false,
};

function draftCard(folder: string, { name, text, task, problems }: TaskDraft): HTMLElement {
  const edit = () => editText(name, text, (revision) => call("save_draft", { folder, name, revision }));
  const remove = () => changing(call("remove_draft", { folder, name }));
  const tools = [
    button("Edit", edit, { class: "quiet end", "aria-label": `Edit ${name}` }),
    button("Remove", remove, { class: "quiet", "aria-label": `Remove ${name}` }),
  ];
  return h(
    "li",
    { class: "card stack tight draft", "data-draft": task?.id ?? name },
    h("div", "line", h("code", "dim clip", task?.id ?? name), tools),
    task && [h("h3", "as-typed", task.description), taskFacts(task)],
    problems.map((why) => h("p", "note bad", withCode(why))),
  );
}

function draftList(folder: string, drafts: TaskDraft[], live: boolean): Child {
  const invalid = drafts.filter(({ problems }) => problems.length).length;
  const approve = button(
    `Approve ${count(drafts.length, "task")}`,
    () => changing(call("approve_drafts", { folder })),
    { class: "primary end", disabled: invalid > 0 || live },
  );
  const advice = invalid
    ? `Mend or remove ${count(invalid, "draft")} first. Nothing is created until all are valid.`
    : "Approving fixes each task's criteria and commands.";
  return [
    h("div", "row", h("h2", {}, "Drafts"), h("span", "dim", advice), approve),
    h(
      "ul",
      "stack bare",
      drafts.map((draft) => draftCard(folder, draft)),
    ),
  ];
}

export function breakdown(first: Plan, lifetime: AbortSignal): PhaseView {
  const { folder } = first;
  const [list, talk] = [h("div", "stack"), planningRun(folder, lifetime)];
  let plan = first;

  const draw = coalesced(async () => {
    const drafts = await call("drafts", { folder });
    const { planningRun: run } = plan.activity;
    const live = run !== null && isLive(run);
    const approved = plan.view.phase !== null && plan.view.phase !== "clarify";
    const advice = approved
      ? "An agent drafts tasks from the requirements. You edit and approve them before any work starts."
      : "Approve the requirements under Clarify first.";
    redraw(list, [drafts, live, advice], () =>
      drafts.length ? draftList(folder, drafts, live) : h("p", "dim", advice),
    );
    talk.element.hidden = !approved;
    talk.update(run, drafts.length ? AGAIN : FIRST);
  });

  return {
    element: h("div", "scroll", h("div", "page", list, talk.element)),
    update(latest) {
      plan = latest;
      void draw();
    },
  };
}
