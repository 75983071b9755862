// The tasks in four columns. A long column draws only the cards in view.

import type { BoardColumn, RunningTask, TaskCard } from "../generated/engine.ts";
import { h, redraw } from "../lib/dom.ts";
import { virtualList } from "../lib/virtual-list.ts";
import { showTask, TASK_LOOKS } from "./task.ts";
import { taskButton } from "./task-actions.ts";

const TITLES: Record<BoardColumn, string> = {
  waiting: "Waiting",
  running: "Running",
  needsYou: "Needs you",
  done: "Done",
};
/** Beyond this many, a column's cards are equally tall, and so cut their text. */
const MOST_WHOLE = 60;
const CUT_HEIGHT = 90;
/** These are never cut. */
const MOST_NEEDING_YOU = 200;

function card(folder: string, task: TaskCard, running: RunningTask | undefined): HTMLElement {
  const [glyph, tone, word] = TASK_LOOKS[task.state];
  const line = (running?.line ?? task.line).replaceAll("`", "");
  const [needsYou, best] = [task.column === "needsYou", task.actions[0]];
  const words = [task.column !== "waiting" && `${glyph} `, needsYou && h("strong", {}, `${word}. `), line];
  return h(
    "div",
    { "data-task": task.id, "data-state": task.state },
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
        ? h("a", { class: `${tone} clip state`, href: `#/run/${running.run.id}` }, words)
        : h("p", { class: `${tone} clip state`, title: line }, words),
      needsYou &&
        h(
          "div",
          "row",
          best && taskButton(folder, task, best),
          task.run && best !== "answer" && h("a", { class: "button", href: `#/run/${task.run}` }, "Open run"),
        ),
    ),
  );
}

function column(folder: string, name: BoardColumn) {
  const [amount, cut] = [h("span", "dim"), virtualList(TITLES[name], CUT_HEIGHT)];
  const whole = h("div", { class: "scroll whole", tabindex: 0, role: "group", "aria-label": TITLES[name] });
  let drawn: TaskCard[] = [];
  return {
    element: h(
      "section",
      { class: "fill", "data-column": name },
      h("h2", {}, TITLES[name], " ", amount),
      cut.element,
      whole,
    ),
    show(cards: TaskCard[], running: Map<string, RunningTask>) {
      const own = cards.filter((task) => task.column === name);
      const draw = (task?: TaskCard) =>
        task ? card(folder, task, task.state === "running" ? running.get(task.id) : undefined) : h("div");
      const isWhole = name === "needsYou" || own.length <= MOST_WHOLE;
      const [inWhole, inCut] = isWhole ? [own.slice(0, MOST_NEEDING_YOU), []] : [[], own];
      const more = own.length - inWhole.length - inCut.length;
      amount.textContent = own.length.toLocaleString("en");
      [whole.hidden, cut.element.hidden] = [!isWhole, isWhole];
      redraw(whole, [inWhole, more, inWhole.map(({ id }) => running.get(id)?.line)], () => [
        inWhole.map(draw),
        more > 0 && h("p", "dim", `and ${more} more. Filter to see them.`),
      ]);
      if (
        inCut.length === drawn.length &&
        inCut.every((task, index) => task === drawn[index] && !running.has(task.id))
      )
        return;
      drawn = inCut;
      cut.setRows(inCut.length, (index) => draw(inCut[index]));
    },
  };
}

export function board(folder: string): {
  element: HTMLElement;
  show(cards: TaskCard[], running: RunningTask[]): void;
} {
  const columns = (Object.keys(TITLES) as BoardColumn[]).map((name) => column(folder, name));
  return {
    element: h(
      "div",
      "board",
      columns.map(({ element }) => element),
    ),
    show(cards, running) {
      const runningAt = new Map(running.map((one) => [one.task, one]));
      for (const { show } of columns) show(cards, runningAt);
    },
  };
}
