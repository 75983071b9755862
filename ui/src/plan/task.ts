// One task: its details, and the dialogs that add, retry and annotate it.

import { call } from "../backend.ts";
import type { Task, TaskAttempt, TaskResult, TaskStatus } from "../generated/engine.ts";
import { ask, formDialog, openDialog } from "../lib/dialog.ts";
import { type Child, h, joined } from "../lib/dom.ts";
import { dollars, duration, lines, moment } from "../lib/format.ts";
import { markdown } from "../lib/markdown.ts";
import { withCode } from "../lib/problem.ts";
import { button, codeInput, field, loadInto, sign } from "../lib/widgets.ts";
import { resume } from "../new-run/checkup.ts";
import { succeeded } from "../run/status.ts";
import { isLive } from "../store.ts";
import { editText } from "./editor.ts";
import { changing, current } from "./store.ts";

type Look = [glyph: string, tone: string, words: string];

export const TASK_LOOKS: Record<TaskStatus, Look> = {
  pending: ["○", "dim", "Waiting"],
  in_progress: ["●", "blue", "Running"],
  completed: ["✓", "green", "Done"],
  failed: ["✕", "amber", "Failed"],
};
const RESULT_LOOKS: Record<TaskResult, Look> = {
  verified: ["✓", "green", "Verified"],
  review: ["◇", "purple", "For review"],
  failed: ["✕", "red", "Failed"],
  parked: ["!", "amber", "Parked"],
};

export function taskFacts(task: Task): HTMLElement {
  const code = (all: string[] = []) =>
    all.length > 0 &&
    joined(
      all.map((text) => h("code", {}, text)),
      ", ",
    );
  const facts: [string, Child][] = [
    [
      "Done when",
      task.acceptanceCriteria.length > 0 &&
        h(
          "ul",
          "criteria",
          task.acceptanceCriteria.map((text) => h("li", {}, withCode(text))),
        ),
    ],
    ["Needs", code(task.dependencies)],
    ["Verified by", task.verify && code([task.verify])],
    ["May change", code(task.changesTests)],
    ["Kind", task.kind],
  ];
  return h(
    "dl",
    "facts",
    facts.map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]),
  );
}

function attempt({ run, startedAt, endedAt, end }: TaskAttempt): HTMLElement {
  const spent = joined(
    [
      moment(startedAt),
      endedAt !== null && duration(endedAt - startedAt),
      end && `cost ${end.costUsd === null ? "unknown" : dollars(end.costUsd)}`,
    ],
    " · ",
  );
  const words = h("span", "grow", withCode(end?.summary ?? "In progress"), h("span", "hint", spent));
  return h(
    "li",
    {},
    sign(...(end ? RESULT_LOOKS[end.result] : TASK_LOOKS.in_progress)),
    words,
    run && h("a", { class: "fixed", href: `#/run/${run}` }, "Open run"),
  );
}

export function retryTask(folder: string, id: string): void {
  const hint = h("textarea", { name: "hint", rows: 3, autofocus: true });
  const loop = current.plan?.activity.loopRun;
  // A loop that the user stopped stays stopped.
  const goesOn = loop && !succeeded(loop) && loop.outcome?.result !== "stopped";
  const next = goesOn
    ? "The loop takes the task up again."
    : "The task goes back to Waiting. Start the loop to have it played.";
  const retry = async () => {
    await call("retry_task", { folder, id, hint: hint.value.trim() || null });
    const ended = goesOn && !isLive(await call("run_summary", { run: loop.id }));
    await changing(ended ? resume(loop.id) : Promise.resolve());
  };
  formDialog(`Retry ${id}`, "Retry", retry, field("A hint for the agent", hint, next));
}

export function addNote(folder: string, id: string | null): HTMLDialogElement {
  const text = h("textarea", { name: "note", rows: 3, required: true, autofocus: true });
  return formDialog(
    "Add a note",
    "Add note",
    () => changing(call("add_note", { folder, id, text: text.value })),
    field("Note", text, "Agents get the notes with their tasks."),
  );
}

const LAST_PRIORITY = 10;

export function addTask(folder: string): void {
  const id = codeInput({ name: "id", required: true, autofocus: true, placeholder: "payments.refund" });
  const description = h("input", { type: "text", name: "description", required: true });
  const criteria = h("textarea", { name: "criteria", rows: 3 });
  const [needs, verify] = [codeInput({ name: "needs" }), codeInput({ name: "verify" })];
  const create = () => {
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
    return changing(call("create_task", { folder, task }));
  };
  formDialog(
    "Add a task",
    "Add task",
    create,
    field("Id", id, "Its module, a dot, and its name."),
    field("What to do", description),
    field("Done when", criteria, "One criterion a line."),
    h("div", "columns", field("Tasks that it needs", needs), field("Its own verify command", verify)),
  );
}

export function showTask(folder: string, id: string): void {
  const body = h("div");
  const dialog = openDialog(id, "form", body);
  const leaving = (action: () => unknown) => () => {
    dialog.close();
    return action();
  };
  const remove = async () => {
    if (
      await ask(
        `Remove ${id}?`,
        h("p", {}, "Its file moves to .hermes-coding/removed. A task that others need cannot be removed."),
        "Remove the task",
      )
    )
      await changing(call("remove_task", { folder, id }));
  };
  loadInto(body, "Reading the task…", async () => {
    const { task, text, notes, attempts } = await call("task", { folder, id });
    const look = TASK_LOOKS[task.status];
    const stuck =
      task.status === "failed" || (task.status !== "completed" && attempts.at(-1)?.end?.result === "parked");
    const edit = () => editText(id, text, (revision) => call("save_task", { folder, id, revision }));
    return h(
      "div",
      "stack",
      h(
        "div",
        {},
        h("h3", "as-typed", task.description),
        h("p", "dim", sign(...look), ` ${look[2]} · priority ${task.priority}`),
      ),
      taskFacts(task),
      [task.notes, notes].some(Boolean) && [
        h("h3", "caption", "Notes"),
        h("div", "prose", markdown([task.notes, notes].filter(Boolean).join("\n\n"))),
      ],
      attempts.length > 0 && [h("h3", "caption", "Runs"), h("ul", "list bare", attempts.map(attempt))],
      h(
        "div",
        "row",
        stuck &&
          button(
            "Retry with a hint",
            leaving(() => retryTask(folder, id)),
            "primary",
          ),
        button("Edit", leaving(edit)),
        button(
          "Add a note",
          leaving(() => addNote(folder, id)),
        ),
        button("Remove", leaving(remove), "end"),
      ),
    );
  });
}
