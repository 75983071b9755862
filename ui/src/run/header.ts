import { call } from "../backend.ts";
import type { RunState, TreeUsage, Work } from "../generated/engine.ts";
import { type Child, h, joined, redraw, setChildren } from "../lib/dom.ts";
import { dollars, duration, mebibytes } from "../lib/format.ts";
import { every } from "../lib/signal.ts";
import { attemptOf } from "../race/names.ts";
import { isLive } from "../store.ts";
import { isOfChallenge } from "./challenge.ts";
import { actionButtons, mainActions, stopTaken } from "./controls.ts";
import { statusSign, statusTone, statusWords, turnName, verdictWords } from "./status.ts";
import { challengeUsages, total, usages, usageWords } from "./usage.ts";

const WAY_NAMES: Record<Work["type"], string> = {
  repair: "Repair",
  pair: "Ping-pong",
  race: "Race",
  plan: "The plan's loop",
  planning: "Planning",
};

/** The time at work, without pauses and waits for the user. */
export function elapsed({ workedMs, isWorking, updatedAt }: RunState): string {
  return duration(workedMs + (isWorking ? Date.now() - updatedAt : 0));
}

function spending(run: RunState, attempts: RunState[]): Child[] {
  const { maxCostUsd = null, maxMinutes = null } = run.spec.options ?? {};
  const { cost } = usageWords(usages(run, attempts));
  const challengers = total(challengeUsages(run, attempts), "costUsd");
  const spent = cost === "unknown" ? (maxCostUsd !== null || challengers !== null) && "cost unknown" : cost;
  return [
    elapsed(run) + (maxMinutes ? ` of ${maxMinutes} min` : ""),
    spent && spent + (maxCostUsd ? ` of ${dollars(maxCostUsd)}` : ""),
    challengers !== null && `challenger's share ${dollars(challengers)}`,
  ];
}

function challengeStage(run: RunState): string | null {
  const last = run.turns.at(-1);
  return isLive(run) && last && isOfChallenge(last) ? `${turnName(last)}: ${verdictWords(last)}` : null;
}

function wayOfWorking({ id, spec: { work } }: RunState): Child {
  const attempt = attemptOf(id);
  if (attempt) return [attempt.name, " of ", h("a", { href: `#/run/${attempt.race}` }, "a race")];
  return work.type === "repair" && work.team ? "Team" : WAY_NAMES[work.type];
}

export interface RunHeader {
  element: HTMLElement;
  /** `attempts` are the runs of a race, whose cost and processes are the race's. */
  update(run: RunState, attempts?: RunState[]): void;
}

export function runHeader(lifetime: AbortSignal): RunHeader {
  const [title, facts, meter, actions] = [h("h1"), h("span"), h("span"), h("div", "row")];
  let shown: RunState | undefined;
  let children: RunState[] = [];
  let isStopping = false;

  function update(run: RunState, attempts = children): void {
    [shown, children] = [run, attempts];
    isStopping &&= isLive(run);
    const status = isStopping ? "Stopping…" : statusWords(run);
    title.textContent = title.title = run.title;
    const { testCommand } = run.spec;
    const [stage, spent] = [challengeStage(run), spending(run, attempts)];
    redraw(facts, [status, run.situation, attemptOf(run.id), stage, testCommand, run.branch, spent], () =>
      joined(
        [
          h("span", `status ${statusTone(run)}`, statusSign(run), " ", status),
          wayOfWorking(run),
          stage,
          testCommand && h("code", {}, testCommand),
          run.branch && ["branch ", h("code", {}, run.branch)],
          ...spent,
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
    const runs = [shown, ...children.filter(isLive)];
    const used = await Promise.all(runs.map(({ id }) => call("usage", { run: id })));
    const sum = (figure: keyof TreeUsage) => used.reduce((all, one) => all + one[figure], 0);
    setChildren(
      meter,
      sum("processes") > 0 && ` · CPU ${Math.round(sum("cpuPercent"))}% · ${mebibytes(sum("memoryBytes"))}`,
    );
    update(shown);
  });

  return {
    element: h("header", "page-header", h("div", "titles", title, h("p", "dim", facts, meter)), actions),
    update,
  };
}
