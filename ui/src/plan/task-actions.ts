// What the buttons of a task do. The engine says which it has.

import { call } from "../backend.ts";
import type { TaskAction, TaskCard } from "../generated/engine.ts";
import { formDialog } from "../lib/dialog.ts";
import { h } from "../lib/dom.ts";
import { lines } from "../lib/format.ts";
import { kept } from "../lib/kept.ts";
import { offerUndo } from "../lib/undo.ts";
import { button, codeInput, field } from "../lib/widgets.ts";
import { resume } from "../new-run/checkup.ts";
import { go } from "../shell/router.ts";
import { editText } from "./editor.ts";
import { changing, current } from "./store.ts";

const LAST_PRIORITY = 10;

/** After a loop the plan opens on its review, but tasks that are still to do are on the board. */
export function showWhatIsNext(): void {
  const { view, activity } = current.plan ?? {};
  go(view?.phase === "implement" && activity?.loopRun ? "#/plan/implement" : "#/plan");
}

function retryTask(folder: string, id: string): void {
  const hint = kept(`hint.${folder}.${id}`, h("textarea", { name: "hint", rows: 3, autofocus: true }));
  const view = current.plan?.view;
  const next =
    view?.loopForRetry || view?.actions.includes("stopLoop")
      ? "The loop takes the task up again."
      : "The task goes back to Waiting. Start the loop to have it done.";
  const retry = async () => {
    await changing(call("retry_task", { folder, id, hint: hint.value.trim() || null }));
    const loop = current.plan?.view.loopForRetry;
    if (loop) await changing(resume(loop));
  };
  formDialog(`Retry ${id}`, "Retry", retry, field("A hint for the agent", hint, next));
}

export function addNote(folder: string, id: string | null): void {
  const text = h("textarea", { name: "note", rows: 3, required: true, autofocus: true });
  formDialog(
    "Add a note",
    "Add note",
    () => changing(call("add_note", { folder, id, text: text.value })),
    field("Note", kept(`note.${folder}.${id ?? ""}`, text), "Agents get the notes with their tasks."),
  );
}

export function addTask(folder: string): void {
  const id = codeInput({ name: "id", required: true, autofocus: true, placeholder: "payments.refund" });
  const description = h("input", { type: "text", name: "description", required: true });
  const criteria = h("textarea", { name: "criteria", rows: 3 });
  const [needs, verify] = [codeInput({ name: "needs" }), codeInput({ name: "verify" })];
  const create = async () => {
    const task = {
      id: id.value.trim(),
      module: id.value.trim().split(".")[0] ?? "",
      description: description.value,
      priority: Math.min((current.plan?.view.overall.total ?? 0) + 1, LAST_PRIORITY),
      estimatedMinutes: 30,
      criteria: lines(criteria.value).filter((line) => line.trim()),
      dependencies: needs.value.split(/[\s,]+/).filter(Boolean),
      verify: verify.value.trim() || undefined,
      changesTests: [],
    };
    await changing(call("create_task", { folder, task }));
    if (current.plan?.view.phase === "implement") showWhatIsNext();
  };
  const fields = h(
    "div",
    "stack",
    field("Id", id, "Its module, a dot, and its name."),
    field("What to do", description),
    field("Done when", criteria, "One criterion a line."),
    h("div", "columns", field("Tasks that it needs", needs), field("Its own verify command", verify)),
  );
  formDialog("Add a task", "Add task", create, kept(`new-task.${folder}`, fields));
}

/** With `takenBack`, the form starts from the edit that a loop took back. */
export async function editTask(folder: string, id: string, takenBack = false): Promise<void> {
  const details = await call("task", { folder, id });
  const file = { folder, title: id, text: details.text, proposed: takenBack ? details.takenBack : null };
  editText(file, (revision) => call("save_task", { folder, id, revision }));
}

async function markDone(folder: string, { id }: TaskCard): Promise<void> {
  await changing(call("mark_task_done", { folder, id }));
  offerUndo(`Marked \`${id}\` as done.`, () => changing(call("reopen_task", { folder, id })));
}

async function remove(folder: string, { id }: TaskCard): Promise<void> {
  await changing(call("remove_task", { folder, id }));
  offerUndo(`Removed \`${id}\`.`, () => changing(call("restore_task", { folder, id })));
}

const ACTIONS: Record<TaskAction, [label: string, perform: (folder: string, card: TaskCard) => unknown]> = {
  answer: ["Answer", (_, { run }) => go(`#/run/${run}`)],
  resume: ["Resume", (_, { run }) => run && changing(resume(run))],
  retry: ["Retry with a hint", (folder, { id }) => retryTask(folder, id)],
  stop: ["Stop", (_, { run }) => run && changing(call("control", { run, control: { type: "stop" } }))],
  markDone: ["Mark as done", markDone],
  reopen: ["Mark as not done", (folder, { id }) => changing(call("reopen_task", { folder, id }))],
  edit: ["Edit", (folder, { id }) => editTask(folder, id)],
  addNote: ["Add a note", (folder, { id }) => addNote(folder, id)],
  remove: ["Remove", remove],
};

/** `first` runs before the action, as to close the dialog that holds the button. */
export function taskButton(
  folder: string,
  card: TaskCard,
  action: TaskAction,
  first?: () => void,
): HTMLElement {
  const [label, perform] = ACTIONS[action];
  const act = () => {
    first?.();
    return perform(folder, card);
  };
  return button(label, act, { class: action === "remove" ? "end" : null, "data-action": action });
}
