// One task's details.

import { call } from "../backend.ts";
import type { Task, TaskAttempt, TaskDetails, TaskResult, TaskState } from "../generated/engine.ts";
import { openDialog } from "../lib/dialog.ts";
import { type Child, h, joined, redraw } from "../lib/dom.ts";
import { dollars, duration, moment } from "../lib/format.ts";
import { markdown } from "../lib/markdown.ts";
import { problem, withCode } from "../lib/problem.ts";
import { coalesced } from "../lib/signal.ts";
import { loadInto, sign, waiting } from "../lib/widgets.ts";
import { current, planChanged } from "./store.ts";
import { taskButton } from "./task-actions.ts";

type Look = [glyph: string, tone: string, words: string];

export const TASK_LOOKS: Record<TaskState, Look> = {
  waiting: ["○", "dim", "Waiting"],
  ready: ["○", "dim", "Ready"],
  started: ["◐", "blue", "Started"],
  running: ["●", "blue", "Running"],
  asking: ["?", "amber", "Asking"],
  stopped: ["■", "amber", "Stopped"],
  crashed: ["!", "amber", "Crashed"],
  parked: ["!", "amber", "Parked"],
  failed: ["✕", "red", "Failed"],
  broken: ["✕", "red", "Broken"],
  done: ["✓", "green", "Done"],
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

function attempt({ run, startedAt, endedAt, end }: TaskAttempt, open: Look): HTMLElement {
  const spent = joined(
    [
      moment(startedAt),
      endedAt !== null && duration(endedAt - startedAt),
      end && `cost ${end.costUsd === null ? "unknown" : dollars(end.costUsd)}`,
    ],
    " · ",
  );
  const words = h("span", "grow", withCode(end?.summary ?? open[2]), h("span", "hint", spent));
  return h(
    "li",
    {},
    sign(...(end ? RESULT_LOOKS[end.result] : open)),
    words,
    run && h("a", { class: "fixed", href: `#/run/${run}` }, "Open run"),
  );
}

/** As it is, since Markdown would hide parts of what the agent reads. */
export function wholeFile(text: string): HTMLElement {
  return h("pre", "block whole-file", text.trimEnd());
}

function described({ card, task, text, notes, attempts }: TaskDetails): Child {
  const look = TASK_LOOKS[card.state];
  const allNotes = [task?.notes, notes].filter(Boolean).join("\n\n");
  return [
    h(
      "div",
      {},
      task && h("h3", "as-typed", task.description),
      h(
        "p",
        "dim standing",
        sign(...look),
        " ",
        joined([look[2], task && `priority ${task.priority}`], " · "),
      ),
    ),
    card.state !== "ready" && h("p", "as-typed", withCode(card.line)),
    task && taskFacts(task),
    allNotes && [h("h3", "caption", "Notes"), h("div", "prose", markdown(allNotes))],
    attempts.length > 0 && [
      h("h3", "caption", "Runs"),
      h(
        "ul",
        "list bare",
        attempts.map((one) => attempt(one, look)),
      ),
    ],
    h("details", {}, h("summary", {}, "The whole file"), wholeFile(text)),
  ];
}

/** It follows the task for as long as it is open. */
export function showTask(folder: string, id: string): void {
  const body = h("div", "stack", waiting("Reading the task…"));
  const [dialog, open] = [openDialog(id, "form", body), new AbortController()];
  dialog.addEventListener("close", () => open.abort());
  const buttons = ({ card }: TaskDetails) =>
    h(
      "div",
      "row",
      card.actions.map((action) => taskButton(folder, card, action, () => dialog.close())),
    );
  const draw = coalesced(() =>
    call("task", { folder, id }).then(
      (details) => redraw(body, details, () => [described(details), buttons(details)]),
      (thrown) => redraw(body, thrown, () => problem(thrown)),
    ),
  );
  let drawn = current.plan?.view;
  planChanged.listen(open.signal, () => {
    if (drawn !== current.plan?.view) void draw();
    drawn = current.plan?.view;
  });
  void draw();
}

export function showArchivedTask(folder: string, name: string, id: string): void {
  const load = async () => described(await call("archived_task", { folder, name, id }));
  openDialog(id, "form", loadInto(h("div", "stack"), "Reading the task…", load));
}
