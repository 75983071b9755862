import type { RunState } from "../generated/engine.ts";
import { type Child, h } from "../lib/dom.ts";
import { progressBar, sign } from "../lib/widgets.ts";
import { isLive } from "../store.ts";
import { actionButtons, matchActions } from "./controls.ts";

export function checklist(run: RunState): Child {
  const { items } = run;
  if (!items.length) return null;
  const done = items.filter((item) => item.closed).length;
  const current = isLive(run) ? items.findIndex((item) => !item.closed) : -1;
  const rows = items.map(({ title, closed, skipped }, index) => {
    if (index === current)
      return h("li", { "aria-current": "step" }, sign("●", "accent", "In progress"), title);
    if (skipped) return h("li", "dim", sign("–", "dim", "Skipped"), title);
    return closed
      ? h("li", {}, sign("✓", "green", "Done"), title)
      : h("li", "dim", sign("○", "dim", "To do"), title);
  });
  return [
    h("div", "line", h("h2", {}, "Checklist"), h("span", "end dim", `${done} of ${items.length}`)),
    progressBar("Checklist", done, items.length),
    h("ol", "bare", rows),
    run.refactorRequested
      ? h("p", "hint", "A refactor follows the next green.")
      : actionButtons(matchActions(run)),
  ];
}
