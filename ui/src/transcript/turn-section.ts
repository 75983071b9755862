// One turn of the transcript. It shows one page of entries, and the newest page grows as they arrive.

import { call } from "../backend.ts";
import type { Entry, PageRequest, RunState } from "../generated/engine.ts";
import { h, setChildren } from "../lib/dom.ts";
import { problem } from "../lib/problem.ts";
import { button } from "../lib/widgets.ts";
import { hasOwnName, turnName } from "../run/status.ts";
import { Passages } from "./passages.ts";

const PAGE = 500;

export class TurnSection {
  readonly element: HTMLElement;
  #body = h("div");
  #passages: Passages | null = null;
  /** Entries that arrive while a page is loading. */
  #held: Entry[] | null = [];
  #first = 0;
  #last = 0;
  #earlier = button("Show earlier", () => this.load({ before: this.#first }), "quiet");
  #later = button("Show later", () => this.load({ after: this.#last }), "quiet");

  constructor(
    private run: RunState,
    private number: number,
    private showCall: () => void,
  ) {
    const turn = run.turns[number - 1];
    const what = turn && (hasOwnName(turn) ? turnName(turn).toLowerCase() : `turn ${number} · ${turn.kind}`);
    const speaker = turn && h("p", "speaker", h("strong", {}, turn.player), " ", h("span", "dim", what));
    this.#earlier.hidden = this.#later.hidden = true;
    this.element = h(
      "div",
      { class: "turn", "data-turn": number },
      speaker,
      this.#earlier,
      this.#body,
      this.#later,
    );
  }

  /** Without a range, the newest page. */
  async load(range: Pick<PageRequest, "before" | "after"> = {}): Promise<void> {
    this.#held ??= [];
    const request = { turn: this.number, limit: PAGE, ...range };
    const entries = await call("page", { run: this.run.id, request }).catch((thrown) =>
      setChildren(this.#body, problem(thrown)),
    );
    const held = this.#held ?? [];
    this.#held = null;
    if (!entries) return;
    const [full, forwards] = [entries.length === PAGE, range.after !== undefined];
    if (!entries.length && forwards) return this.load();
    this.#earlier.hidden = !forwards && !full;
    if (!entries.length && range.before !== undefined) return;
    const { run, showCall } = this;
    this.#passages = new Passages({ run, kind: run.turns[this.number - 1]?.kind, showCall });
    [this.#first, this.#last, this.#later.hidden] = [entries[0]?.seq ?? 0, 0, true];
    const hasLater = forwards ? full : range.before !== undefined;
    this.take(hasLater ? entries : [...entries, ...held]);
    this.#later.hidden = !hasLater;
    setChildren(this.#body, this.#passages.element);
    this.draw();
  }

  take(entries: Entry[]): void {
    if (this.#held) this.#held = this.#held.concat(entries);
    if (this.#held || !this.#later.hidden) return;
    for (const entry of entries) {
      if (entry.seq <= this.#last) continue;
      this.#last = entry.seq;
      this.#passages?.take(entry);
    }
    const first = this.#passages?.trim();
    if (first) [this.#first, this.#earlier.hidden] = [first, false];
  }

  draw(): void {
    this.#passages?.draw();
  }
}
