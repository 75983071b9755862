// A team as a tree: the Lead, its workers, and the subagents that any of them reports.

import { call } from "../backend.ts";
import type { Entry, RunState, ToolUpdate, Turn } from "../generated/engine.ts";
import { type Child, h, redraw } from "../lib/dom.ts";
import { capitalised, count } from "../lib/format.ts";
import { sign } from "../lib/widgets.ts";
import { feed, isLive } from "../store.ts";
import { CHALLENGER, MISHAPS } from "./challenge.ts";
import { verdictWords } from "./status.ts";

/** For a member that is not at work, by its last turn. */
function markOf(last: Turn | undefined): HTMLElement {
  if (!last) return sign("○", "dim", "Not asked yet");
  if (last.mishap) return sign("✕", "red", capitalised(MISHAPS[last.mishap]));
  if (last.rewound) return sign("○", "dim", "Rewound");
  if (last.after === null || last.stage !== "settled") return sign("!", "amber", "Cut short");
  if (last.overruled) return sign("!", "purple", "Overruled");
  if (last.call?.verdict === "foul") return sign("✕", "amber", "Foul");
  // A test of QA's that fails is its job done.
  if (last.call?.verdict === "notYet" && last.kind !== "qa") return sign("–", "dim", "Not yet");
  return sign("✓", "green", "Done");
}

export function teamTree(id: string, lifetime: AbortSignal, showOnly: (player: string | null) => void) {
  const element = h("aside", { class: "checklist team", "aria-label": "Team", tabindex: 0 });
  const subagents = new Map<string, { turn: number; update: ToolUpdate }>();
  let run: RunState | undefined;
  let chosen: string | null = null;

  function choice(player: string | null, ...content: Child[]): HTMLElement {
    const choose = () => {
      chosen = player;
      showOnly(player);
      draw();
    };
    return h(
      "button",
      { class: "quiet member", "data-key": player, "aria-pressed": chosen === player, onclick: choose },
      content,
    );
  }

  function member(state: RunState, name: string, label: string, workers: Child): HTMLElement {
    const turns = state.turns.filter((turn) => turn.player === name);
    const last = turns.at(-1);
    const working =
      isLive(state) && last !== undefined && last === state.turns.at(-1) && last.stage !== "settled";
    const mark = working ? sign("●", "blue", "Working") : markOf(last);
    const own = [...subagents.values()].filter(({ turn }) => state.turns[turn - 1]?.player === name);
    const subagent = ({ update }: { update: ToolUpdate }) =>
      h(
        "li",
        "subagent dim",
        update.status === "running" && working ? sign("●", "blue", "Working") : sign("✓", "dim", "Ended"),
        " ",
        update.title,
      );
    const words = last ? `${count(turns.length, "turn")} · ${verdictWords(last)}` : "not asked yet";
    const below = [own.slice(-8).map(subagent), workers];
    return h(
      "li",
      {},
      choice(
        name,
        mark,
        h("span", {}, h("strong", {}, name), h("span", "hint", label), h("span", "hint", words)),
      ),
      (own.length > 0 || workers) && h("ul", "bare", below),
    );
  }

  function draw(): void {
    const state = run;
    const challenger = state?.players.find(({ name }) => name === CHALLENGER);
    const [lead, ...workers] = state?.players.filter((player) => player !== challenger) ?? [];
    if (!state || !lead || state.spec.work.type === "pair" || (!workers.length && !subagents.size)) return;
    const inputs = [
      chosen,
      state.status,
      state.turns.map((turn) => [turn.stage, turn.rewound, turn.overruled]),
      [...subagents.values()].map(({ update }) => [update.title, update.status]),
    ];
    redraw(element, inputs, () => [
      h("div", "line", h("h2", {}, "Team"), h("span", "end"), choice(null, "Everyone")),
      h(
        "ul",
        "bare",
        member(
          state,
          lead.name,
          lead.label,
          workers.length > 0 && workers.map(({ name, label }) => member(state, name, label, null)),
        ),
        challenger && member(state, challenger.name, challenger.label, null),
      ),
    ]);
  }

  function note(entries: Entry[]): void {
    for (const { run: owner, turn, event } of entries) {
      if (owner !== id || event.type !== "tool" || event.update.kind !== "subagent") continue;
      subagents.set(`${turn}/${event.update.id}`, { turn, update: event.update });
      draw();
    }
  }

  feed.listen(lifetime, ({ entries }) => note(entries));
  // A run that cannot be read is reported by its screen.
  call("subagents", { run: id }).then(note, () => {});

  return {
    element,
    update(state: RunState) {
      run = state;
      draw();
    },
  };
}
