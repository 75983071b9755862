// The turns from left to right, in one lane for each player. Only those in view are drawn.

import type { RunState, Turn } from "../generated/engine.ts";
import { h, redraw, styled, svg } from "../lib/dom.ts";
import { isLive } from "../store.ts";
import { isOfChallenge } from "./challenge.ts";
import { isAccepted, shotLabel, turnName, turnTone, verdictWords } from "./status.ts";

const SPARE = 6;

export function rally(choose: (turn: number) => void): {
  element: HTMLElement;
  update(run: RunState, chosen: number): void;
} {
  const [names, court] = [h("div", "lane-names"), h("div", "court")];
  const scroller = h("div", "court-scroll", court);
  const element = h("section", { class: "rally", "aria-label": "Turns" }, names, scroller);
  let run: RunState | undefined;
  let chosen = 0;
  let revealed = 0;
  let hasLongLabels = false;

  const step = () => (hasLongLabels ? 164 : 122);

  function shot(turn: Turn): HTMLElement {
    const state = turn.rewound
      ? "rewound"
      : isAccepted(turn)
        ? "accepted"
        : (turn.call?.verdict ?? (turn.stage === "settled" ? "" : "open"));
    const title = `${turnName(turn)}: ${turn.player}, ${turn.kind}, ${turn.rewound ? "rewound" : verdictWords(turn)}`;
    const attributes = {
      class: `shot ${state} ${turnTone(turn)}`,
      title,
      "data-key": turn.number,
      "aria-pressed": turn.number === chosen,
    };
    return h("button", { ...attributes, onclick: () => choose(turn.number) }, shotLabel(turn));
  }

  function draw(): void {
    if (!run) return;
    const { turns, players, spec } = run;
    const lane = (turn?: Turn) =>
      Math.max(
        0,
        players.findIndex(({ name }) => name === turn?.player),
      );
    const last = turns.at(-1);
    const repairing =
      spec.work.type === "repair" &&
      isLive(run) &&
      spec.testCommand &&
      last?.kind !== "closing" &&
      last?.kind !== "strengthen" &&
      !(last && (isAccepted(last) || isOfChallenge(last)));
    const latest = turns.findLast(({ kind }) => kind === "repair");
    const unplayed = repairing ? Math.min(Math.max(0, spec.rounds - (latest?.attempt ?? 0)), 8) : 0;
    styled(court, { width: `${(turns.length + unplayed) * step()}px` });
    if (revealed !== chosen && scroller.clientWidth > 0) {
      const edge = chosen * step();
      scroller.scrollLeft = Math.min(
        Math.max(scroller.scrollLeft, edge + step() / 2 - scroller.clientWidth),
        edge - step(),
      );
      revealed = chosen;
    }
    const first = Math.max(0, Math.floor(scroller.scrollLeft / step()) - SPARE);
    const visible = turns.slice(first, first + Math.ceil(scroller.clientWidth / step()) + 2 * SPARE);
    const placed = (pill: HTMLElement, column: number, row: number) =>
      styled(pill, { left: `${(column + 0.5) * step()}px`, top: `calc(${row + 0.5} * var(--lane))` });
    redraw(
      court,
      [
        visible.map((turn) => [shotLabel(turn), turn.stage, turn.rewound]),
        first,
        chosen,
        unplayed,
        players.length,
      ],
      () => {
        const points = visible.map((turn) => `${(turn.number - 0.5) * step()},${lane(turn) + 0.5}`).join(" ");
        const width = Math.max(1, turns.length * step());
        const path = svg(
          "svg",
          {
            width,
            viewBox: `0 0 ${width} ${players.length}`,
            preserveAspectRatio: "none",
            "aria-hidden": true,
          },
          svg("polyline", { points }),
        );
        const toCome = Array.from({ length: unplayed }, (_, index) =>
          placed(
            h("span", "shot unplayed dim", `Round ${(latest?.round ?? 0) + index + 1}`),
            turns.length + index,
            0,
          ),
        );
        return [path, visible.map((turn) => placed(shot(turn), turn.number - 1, lane(turn))), toCome];
      },
    );
  }

  scroller.addEventListener("scroll", draw, { passive: true });
  new ResizeObserver(draw).observe(scroller);

  return {
    element,
    update(state, number) {
      [run, chosen] = [state, number];
      hasLongLabels = state.spec.work.type === "repair" || state.turns.some(isOfChallenge);
      element.hidden = state.players.length === 0;
      element.dataset.lanes = String(state.players.length);
      styled(element, { "--lanes": String(state.players.length) });
      const lanes = state.players.map(({ name, label }) => [name, label]);
      redraw(names, lanes, () =>
        lanes.map(([name, label]) =>
          h(
            "div",
            {},
            h("strong", "clip", name),
            name !== label && h("span", { class: "dim clip", title: label }, label),
          ),
        ),
      );
      draw();
    },
  };
}
