// The tasks from left to right, each after all that it needs.

import type { TaskCard } from "../generated/engine.ts";
import { type Child, h, styled, svg } from "../lib/dom.ts";
import { sign } from "../lib/widgets.ts";
import { showTask, TASK_LOOKS } from "./task.ts";

const MOST_DRAWN = 300;
const [WIDTH, HEIGHT, COLUMN, ROW] = [190, 48, 250, 62];

function positions(cards: TaskCard[]): Map<string, { x: number; y: number }> {
  const byId = new Map(cards.map((card) => [card.id, card]));
  const depths = new Map<string, number>();
  const depthOf = (id: string): number => {
    const card = byId.get(id);
    if (!card) return -1;
    if (!depths.has(id)) {
      // Set first, so that a cycle ends here.
      depths.set(id, 0);
      depths.set(id, 1 + Math.max(-1, ...card.dependencies.map(depthOf)));
    }
    return depths.get(id) ?? 0;
  };
  const filled: number[] = [];
  return new Map(
    cards.map(({ id }) => {
      const depth = depthOf(id);
      const row = filled[depth] ?? 0;
      filled[depth] = row + 1;
      return [id, { x: depth * COLUMN, y: row * ROW }];
    }),
  );
}

export function graph(folder: string, all: TaskCard[]): Child {
  const cards = all.slice(0, MOST_DRAWN);
  const places = positions(cards);
  const far = (axis: "x" | "y") => Math.max(0, ...[...places.values()].map((place) => place[axis]));
  const size = { width: `${far("x") + WIDTH}px`, height: `${far("y") + HEIGHT}px` };
  const edges = cards.flatMap(({ id, dependencies }) =>
    dependencies.map((needed) => {
      const [from, to] = [places.get(needed), places.get(id)];
      if (!from || !to) return null;
      const [x, y, endY] = [from.x + WIDTH, from.y + HEIGHT / 2, to.y + HEIGHT / 2];
      return svg("path", {
        d: `M${x} ${y}C${x + 34} ${y} ${to.x - 34} ${endY} ${to.x} ${endY}l-6 -4m6 4l-6 4`,
      });
    }),
  );
  const nodes = cards.map(({ id, title, state, dependencies }) => {
    const needs = dependencies.length > 0 && h("span", "unseen", `Needs ${dependencies.join(", ")}`);
    const node = h(
      "button",
      { class: "node", title, onclick: () => showTask(folder, id) },
      h("span", "line", sign(...TASK_LOOKS[state]), h("code", "clip", id)),
      h("span", "dim clip", title),
      needs,
    );
    return styled(node, {
      left: `${places.get(id)?.x}px`,
      top: `${places.get(id)?.y}px`,
      width: `${WIDTH}px`,
      height: `${HEIGHT}px`,
    });
  });
  return [
    all.length > MOST_DRAWN &&
      h("p", "dim", `The ${MOST_DRAWN} most urgent tasks are drawn. Filter to see others.`),
    styled(h("div", "graph", svg("svg", { ...size, "aria-hidden": true }, edges), nodes), size),
  ];
}
