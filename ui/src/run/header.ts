import { call } from "../backend.ts";
import type { RunState, Work } from "../generated/engine.ts";
import { type Child, h, joined, redraw, setChildren } from "../lib/dom.ts";
import { dollars, duration, mebibytes } from "../lib/format.ts";
import { every } from "../lib/signal.ts";
import { isLive } from "../store.ts";
import { actionButtons, mainActions, stopTaken } from "./controls.ts";
import { statusSign, statusTone, statusWords } from "./status.ts";
import { total, usages } from "./usage.ts";

const WAY_NAMES: Record<Work["type"], string> = {
  repair: "Repair",
  pair: "Ping-pong",
  plan: "The plan's loop",
  planning: "Planning",
};

export function elapsed(run: RunState): string {
  return duration((isLive(run) ? Date.now() : run.updatedAt) - run.startedAt);
}

function spending(run: RunState): Child[] {
  const { maxCostUsd = null, maxMinutes = null } = run.spec.options ?? {};
  const cost = total(usages(run), "costUsd");
  const spent = cost === null ? maxCostUsd !== null && "cost unknown" : dollars(cost);
  return [
    elapsed(run) + (maxMinutes ? ` of ${maxMinutes} min` : ""),
    spent && spent + (maxCostUsd ? ` of ${dollars(maxCostUsd)}` : ""),
  ];
}

export function runHeader(lifetime: AbortSignal): { element: HTMLElement; update(run: RunState): void } {
  const [title, facts, meter, actions] = [h("h1"), h("span"), h("span"), h("div", "row")];
  let shown: RunState | undefined;
  let isStopping = false;

  function update(run: RunState): void {
    shown = run;
    isStopping &&= isLive(run);
    const status = isStopping ? "Stopping…" : statusWords(run);
    title.textContent = title.title = run.title;
    const { work, testCommand } = run.spec;
    redraw(facts, [status, run.status, run.outcome, testCommand, run.branch, spending(run)], () =>
      joined(
        [
          h("span", `status ${statusTone(run)}`, statusSign(run), " ", status),
          work.type === "repair" && work.team ? "Team" : WAY_NAMES[work.type],
          testCommand && h("code", {}, testCommand),
          run.branch && ["branch ", h("code", {}, run.branch)],
          ...spending(run),
        ],
        " · ",
      ),
    );
    const offered = mainActions(run);
    redraw(actions, offered, () => actionButtons(offered));
    if (!isLive(run)) setChildren(meter);
  }

  stopTaken.listen(lifetime, (id) => {
    if (shown?.id !== id) return;
    isStopping = true;
    update(shown);
  });
  every(3000, lifetime, async () => {
    if (!shown || !isLive(shown)) return;
    const { processes, cpuPercent, memoryBytes } = await call("usage", { run: shown.id });
    setChildren(meter, processes > 0 && ` · CPU ${Math.round(cpuPercent)}% · ${mebibytes(memoryBytes)}`);
    update(shown);
  });

  return {
    element: h("header", "page-header", h("div", "titles", title, h("p", "dim", facts, meter)), actions),
    update,
  };
}
