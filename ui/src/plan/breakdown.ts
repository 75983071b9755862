import { call } from "../backend.ts";
import type { TaskDraft } from "../generated/engine.ts";
import { type Child, h, redraw } from "../lib/dom.ts";
import { count } from "../lib/format.ts";
import { withCode } from "../lib/problem.ts";
import { coalesced } from "../lib/signal.ts";
import { offerUndo } from "../lib/undo.ts";
import { button } from "../lib/widgets.ts";
import { editText } from "./editor.ts";
import { type Asking, planningRun } from "./planning-run.ts";
import { changing, type PhaseView, type Plan } from "./store.ts";
import { taskFacts, wholeFile } from "./task.ts";
import { showWhatIsNext } from "./task-actions.ts";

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
  const edit = () =>
    editText({ folder, title: name, text }, (revision) => call("save_draft", { folder, name, revision }));
  const remove = async () => {
    await changing(call("remove_draft", { folder, name }));
    offerUndo(`Removed the draft \`${task?.id ?? name}\`.`, () =>
      changing(call("restore_draft", { folder, name })),
    );
  };
  const tools = [
    button("Edit", edit, { class: "quiet end", "aria-label": `Edit ${name}` }),
    button("Remove", remove, { class: "quiet", "aria-label": `Remove ${name}` }),
  ];
  return h(
    "li",
    { class: "card stack tight draft", "data-draft": task?.id ?? name },
    h("div", "line", h("code", "dim clip", task?.id ?? name), tools),
    task && [h("h3", "as-typed", task.description), taskFacts({ ...task, acceptanceCriteria: [] })],
    problems.map((why) => h("p", "note bad", withCode(why))),
    wholeFile(text),
  );
}

function draftList(folder: string, drafts: TaskDraft[], isOffered: boolean): Child {
  const invalid = drafts.filter(({ problems }) => problems.length).length;
  const approveThese = async () => {
    await changing(call("approve_drafts", { folder, seen: drafts.map(({ text }) => text) }));
    showWhatIsNext();
  };
  const approve = button(`Approve ${count(drafts.length, "task")}`, approveThese, {
    class: "primary end",
    disabled: !isOffered,
  });
  const advice = invalid
    ? `Fix or remove ${count(invalid, "draft")} first. Nothing is created until all are valid.`
    : "An agent gets each draft whole, as it stands here.";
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
    const { actions } = plan.view;
    const [canApprove, canDraft] = [actions.includes("approveDrafts"), actions.includes("breakDown")];
    const advice = canDraft
      ? "An agent drafts tasks from the requirements. You edit and approve them before any work starts."
      : !plan.activity.planningRun && [
          "Write and approve the requirements under ",
          h("a", { href: "#/plan/clarify" }, "Clarify"),
          " first.",
        ];
    redraw(list, [drafts, canApprove, canDraft, !advice], () =>
      drafts.length ? draftList(folder, drafts, canApprove) : h("p", "dim", advice),
    );
    talk.update(plan.activity.planningRun, canDraft ? (drafts.length ? AGAIN : FIRST) : null);
  });

  return {
    element: h("div", "scroll", h("div", "page", list, talk.element)),
    update(latest) {
      plan = latest;
      void draw();
    },
  };
}
