// The tasks in four columns. Each column draws only the cards in view.

import type { BoardColumn, RunningTask, TaskCard } from "../generated/engine.ts";
import { h } from "../lib/dom.ts";
import { virtualList } from "../lib/virtual-list.ts";
import { button } from "../lib/widgets.ts";
import { retryTask, showTask } from "./task.ts";

const COLUMNS: Record<BoardColumn, { title: string; tone: string; glyph: string; height: number }> = {
  waiting: { title: "Waiting", tone: "dim", glyph: "", height: 90 },
  running: { title: "Running", tone: "blue", glyph: "● ", height: 90 },
  needsYou: { title: "Needs you", tone: "amber", glyph: "", height: 124 },
  done: { title: "Done", tone: "green", glyph: "✓ ", height: 90 },
};

function card(folder: string, task: TaskCard, running: RunningTask | undefined): HTMLElement {
  const { tone, glyph } = COLUMNS[task.column];
  const line = (running?.line ?? task.line).replaceAll("`", "");
  const run = running?.run.id ?? task.run;
  const words = [line && glyph, line];
  return h(
    "div",
    { "data-task": task.id },
    h(
      "div",
      "card task",
      h("code", "dim clip", task.id),
      h(
        "button",
        { class: "title clip", title: task.title, onclick: () => showTask(folder, task.id) },
        task.title,
      ),
      running
        ? h("a", { class: `${tone} clip state`, href: `#/run/${run}` }, words)
        : h("p", { class: `${tone} clip state`, title: line }, words),
      task.column === "needsYou" &&
        h(
          "div",
          "line",
          !running && button("Retry with a hint", () => retryTask(folder, task.id)),
          run && h("a", { class: "button", href: `#/run/${run}` }, "Open run"),
        ),
    ),
  );
}

export function board(folder: string): {
  element: HTMLElement;
  show(cards: TaskCard[], running: RunningTask[]): void;
} {
  const columns = Object.entries(COLUMNS).map(([name, { title, height }]) => {
    const [amount, list] = [h("span", "dim"), virtualList(title, height)];
    return {
      name,
      amount,
      list,
      drawn: [] as TaskCard[],
      element: h(
        "section",
        { class: "fill", "data-column": name },
        h("h2", {}, title, " ", amount),
        list.element,
      ),
    };
  });
  let drawnRunning = new Map<string, RunningTask>();
  return {
    element: h(
      "div",
      "board",
      columns.map(({ element }) => element),
    ),
    show(cards, running) {
      const runningAt = new Map(running.map((one) => [one.task, one]));
      for (const column of columns) {
        const own = cards.filter((task) => task.column === column.name);
        const isAsDrawn = (task: TaskCard, index: number) =>
          task === column.drawn[index] && runningAt.get(task.id)?.line === drawnRunning.get(task.id)?.line;
        column.amount.textContent = own.length.toLocaleString("en");
        if (own.length === column.drawn.length && own.every(isAsDrawn)) continue;
        column.drawn = own;
        column.list.setRows(own.length, (index) => {
          const task = own[index];
          return task ? card(folder, task, runningAt.get(task.id)) : h("div");
        });
      }
      drawnRunning = runningAt;
    },
  };
}
