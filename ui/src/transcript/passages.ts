// Turns entries into passages. Taking an entry is cheap; drawing happens once for all that came together.

import type { Entry } from "../generated/engine.ts";
import { h, setChildren } from "../lib/dom.ts";
import { markdown } from "../lib/markdown.ts";
import { APPROVAL_WORDS, drawEvent, type Setting } from "./events.ts";
import { ToolCall } from "./tool.ts";

/** A growing reply is split, so that drawing its newest words costs the same however long it gets. */
const SPLIT_AT_PARAGRAPH = 2000;
const SPLIT_ANYWHERE = 8000;
const MOST_PASSAGES = 400;
const MOST_CHARACTERS = 200_000;

class Prose {
  text = "";
  readonly element: HTMLElement;
  #body = h("div", "prose");

  constructor(readonly type: "text" | "thought") {
    this.element =
      type === "text" ? this.#body : h("details", "thought dim", h("summary", {}, "Thinking"), this.#body);
  }

  /** Where the text leaves off inside a code block, the next passage must open one. */
  get inCode(): boolean {
    return (this.text.match(/^ *```/gm)?.length ?? 0) % 2 === 1;
  }

  get isFull(): boolean {
    return (
      this.text.length > SPLIT_ANYWHERE ||
      (this.text.length > SPLIT_AT_PARAGRAPH && this.text.endsWith("\n\n") && !this.inCode)
    );
  }

  draw(): void {
    setChildren(this.#body, markdown(this.text));
  }
}

interface Passage {
  seq: number;
  part: Prose | ToolCall | { element: HTMLElement; draw?: undefined };
}

export class Passages {
  readonly element = h("div", "passages");
  #all: Passage[] = [];
  #tools = new Map<string, ToolCall>();
  #changed = new Set<Passage["part"]>();

  constructor(private setting: Setting) {}

  #add<Part extends Passage["part"]>(seq: number, part: Part): Part {
    this.#all.push({ seq, part });
    this.#changed.add(part);
    return part;
  }

  take({ seq, event }: Entry): void {
    if (event.type === "text" || event.type === "thought") {
      const last = this.#all.at(-1)?.part;
      const before = last instanceof Prose && last.type === event.type ? last : null;
      const prose = before && !before.isFull ? before : this.#add(seq, new Prose(event.type));
      prose.text += (prose !== before && before?.inCode ? "```\n" : "") + event.text;
      this.#changed.add(prose);
    } else if (event.type === "tool") {
      const tool =
        this.#tools.get(event.update.id) ??
        this.#add(seq, new ToolCall(event.update, this.setting.run.folder));
      this.#tools.set(event.update.id, tool);
      tool.take(event.update);
      this.#changed.add(tool);
    } else {
      const asker =
        event.type === "approvalSettled" &&
        [...this.#tools.values()].findLast((tool) =>
          tool.claim(event.title, APPROVAL_WORDS[event.outcome], event.reason),
        );
      const element = asker ? null : drawEvent(event, this.setting);
      if (asker) this.#changed.add(asker);
      if (element) this.#add(seq, { element });
    }
  }

  /** Drops the oldest passages past the limits. If there were any, gives the first entry that is left. */
  trim(): number | null {
    let characters = 0;
    const tooOld = this.#all.findLastIndex(({ part }, index) => {
      const over = characters > MOST_CHARACTERS || this.#all.length - index > MOST_PASSAGES;
      characters += part instanceof Prose ? part.text.length : 0;
      return over;
    });
    if (tooOld < 0) return null;
    const dropped = new Set(this.#all.splice(0, tooOld + 1).map(({ part }) => part));
    for (const part of dropped) {
      part.element.remove();
      this.#changed.delete(part);
    }
    for (const [id, tool] of this.#tools) if (dropped.has(tool)) this.#tools.delete(id);
    return this.#all[0]?.seq ?? null;
  }

  draw(): void {
    for (const part of this.#changed) {
      part.draw?.();
      if (!part.element.parentNode) this.element.append(part.element);
    }
    this.#changed.clear();
  }
}
