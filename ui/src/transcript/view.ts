// A run's transcript. It holds a few turns at a time, and stays at the end unless the user scrolls away.

import type { RunState } from "../generated/engine.ts";
import { h } from "../lib/dom.ts";
import { count } from "../lib/format.ts";
import { button } from "../lib/widgets.ts";
import { feed } from "../store.ts";
import { TurnSection } from "./turn-section.ts";

const AT_A_TIME = 4;
const NEAR_END_PX = 40;
const GESTURE_MS = 400;

export interface Transcript {
  element: HTMLElement;
  update(run: RunState): void;
  /** `null` goes back to the end. */
  showTurn(turn: number | null): void;
  /** `null` shows every player. */
  showOnly(player: string | null): void;
}

export function transcript(id: string, lifetime: AbortSignal, showCall: (turn: number) => void): Transcript {
  const sections = new Map<number, TurnSection>();
  let run: RunState | undefined;
  let only: string | null = null;
  /** Indexes into the turns that can be shown. Without an end, new turns join. */
  let range: { start: number; end?: number } = { start: 0 };
  let following = true;
  let frame = 0;

  const move = (start: number, end?: number) => {
    range = { start: Math.max(0, start), end: end !== undefined && end < numbers().length ? end : undefined };
    setFollowing(false);
    return arrange();
  };
  const earlier = button("", () => move(range.start - AT_A_TIME, range.start + AT_A_TIME), "quiet");
  const later = button("", () => move((range.end ?? 0) - AT_A_TIME, (range.end ?? 0) + AT_A_TIME), "quiet");
  const newest = button("Newest ↓", () => showTurn(null), { class: "newest", hidden: true });
  const turns = h("div", "turns");
  const content = h("div", "transcript", earlier, turns, later);
  const scroller = h(
    "div",
    { class: "scroll", tabindex: 0, role: "group", "aria-label": "Transcript" },
    content,
  );
  earlier.hidden = later.hidden = true;

  /** Turn 0 is what happened before the first. */
  function numbers(): number[] {
    const played = (run?.turns ?? [])
      .filter((turn) => only === null || turn.player === only)
      .map((turn) => turn.number);
    return only === null ? [0, ...played] : played;
  }

  function setFollowing(follows: boolean): void {
    following = newest.hidden = follows;
  }

  function keepAtEnd(): void {
    if (following) scroller.scrollTop = scroller.scrollHeight;
  }

  async function arrange(): Promise<void> {
    const state = run;
    if (!state) return;
    const all = numbers();
    if (following) range = { start: Math.max(0, all.length - AT_A_TIME) };
    const wanted = all.slice(range.start, range.end);
    for (const [number, section] of sections) {
      if (wanted.includes(number)) continue;
      section.element.remove();
      sections.delete(number);
    }
    const loading = wanted.toReversed().map((number, index, reversed) => {
      if (sections.has(number)) return null;
      const section = new TurnSection(state, number, () => showCall(number));
      turns.insertBefore(section.element, sections.get(reversed[index - 1] ?? -1)?.element ?? null);
      sections.set(number, section);
      return section.load();
    });
    const [before, after] = [
      all.slice(0, range.start).filter(Boolean).length,
      all.length - range.start - wanted.length,
    ];
    [earlier.hidden, earlier.textContent] = [
      range.start === 0,
      before ? `▸ ${count(before, "earlier turn")}` : "▸ Before the first turn",
    ];
    [later.hidden, later.textContent] = [after === 0, `▸ ${count(after, "later turn")}`];
    await Promise.all(loading);
  }

  async function showTurn(turn: number | null): Promise<void> {
    const index = numbers().indexOf(turn ?? -1);
    if (turn === null || index < 0) {
      setFollowing(true);
      await arrange();
      return keepAtEnd();
    }
    await move(index, index + AT_A_TIME);
    scroller.scrollTop = sections.get(turn)?.element.offsetTop ?? 0;
  }

  // Only the user's own scrolling counts: the view also moves when passages come and go.
  let touchedAt = Number.NEGATIVE_INFINITY;
  for (const type of ["wheel", "keydown", "touchmove", "pointerdown", "pointermove"]) {
    const note = (event: Event) => {
      if (type !== "pointermove" || (event as PointerEvent).buttons) touchedAt = event.timeStamp;
    };
    scroller.addEventListener(type, note, { passive: true });
  }
  scroller.addEventListener("scroll", (event) => {
    if (event.timeStamp - touchedAt > GESTURE_MS) return;
    const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END_PX;
    setFollowing(atEnd && range.end === undefined);
  });
  const resized = new ResizeObserver(keepAtEnd);
  resized.observe(content);
  resized.observe(scroller);

  feed.listen(lifetime, ({ entries }) => {
    const own = entries.filter((entry) => entry.run === id);
    if (!own.length) return;
    for (const [number, section] of sections) section.take(own.filter((entry) => entry.turn === number));
    if (frame) return;
    frame = requestAnimationFrame(() => {
      frame = 0;
      for (const section of sections.values()) section.draw();
    });
  });

  return {
    element: h("div", "fill talk", scroller, newest),
    showTurn,
    update(state) {
      run = state;
      void arrange();
    },
    showOnly(player) {
      only = player;
      void showTurn(null);
    },
  };
}
