// What needs a person. A key acts on the one card that is marked.

import type { ItemAction, ReviewItem, ReviewLine } from "../generated/engine.ts";
import { type Child, h, redraw } from "../lib/dom.ts";
import { count } from "../lib/format.ts";
import { hold } from "../lib/hold.ts";
import { withCode } from "../lib/problem.ts";
import { button, sign } from "../lib/widgets.ts";
import { type Desk, decide, isStopped } from "./decisions.ts";

const AT_A_TIME = 20;
const ACTIONS: Record<ItemAction, [label: string, key: string]> = {
  approve: ["Approve", "A"],
  takeBack: ["Take back", "T"],
  sendBack: ["Send back", "S"],
  revert: ["Revert", "R"],
};
const STEPS: Record<string, number> = { J: 1, K: -1 };
const SIGNS: Record<ReviewLine["kind"], string> = { added: "+", removed: "−", context: " " };

function lines({ lines: all, test, file, line }: ReviewItem): Child {
  const place = test ?? (file && (line ? `${file}:${line}` : file));
  const row = ({ kind, text }: ReviewLine) => h("div", kind, h("span", "sign", SIGNS[kind]), text);
  return all.length > 0
    ? h("div", "review-lines code", place && h("div", "dim", place), all.map(row))
    : place && h("code", "dim", place);
}

function card(item: ReviewItem, desk: Desk): Child {
  const { title, task, run, detail, reason, answer, state, actions } = item;
  const isApproved = state === "approved";
  const act = (action: ItemAction) => {
    const [label, key] = ACTIONS[action];
    const words = action === "sendBack" && isStopped(item) ? "Retry with a hint" : label;
    return button(words, () => decide(desk, item, action), {
      class: "weighty",
      "data-action": action,
      "aria-keyshortcuts": key,
    });
  };
  const mark = isApproved
    ? sign("✓", "green", "Approved")
    : item.kind === "failed"
      ? sign("✕", "red", "Failed")
      : sign("◆", "amber", "Needs you");
  const isElsewhere = run && !(desk.of.type === "run" && desk.of.run === run);
  return [
    h(
      "div",
      "review-heading",
      h("h4", "grow", mark, " ", withCode(title), " ", task !== run && h("code", "dim", task)),
      h(
        "div",
        "row",
        isElsewhere && h("a", { href: `#/run/${run}` }, "Open run"),
        isApproved && h("span", "green", "Approved"),
        actions.map(act),
      ),
    ),
    !isApproved && [
      detail && h("p", "dim as-typed", withCode(detail)),
      lines(item),
      reason && h("p", "dim as-typed", `The agent says: "${reason}"`),
      answer && h("p", "as-typed", answer.words, " ", h("a", { href: `#/run/${answer.run}` }, "Its run")),
      state === "lapsed" && h("p", "amber", "You approved it, and its lines have changed since."),
    ],
  ];
}

export function itemList(desk: Desk, lifetime: AbortSignal) {
  const element = h("section", { class: "stack review-list", "aria-label": "Needs you" });
  const cards = new Map<string, HTMLElement>();
  let [items, shown, current] = [[] as ReviewItem[], AT_A_TIME, ""];

  function mark(id: string): void {
    current = id;
    for (const [own, drawn] of cards) drawn.setAttribute("aria-current", String(own === id));
  }

  /** A card keeps its place when it is approved, so that no other slides under the pointer. */
  function update(latest: ReviewItem[]): void {
    const places = new Map(items.map(({ id }, index) => [id, index]));
    const isSame = latest.every(({ id }) => places.has(id));
    const outline = (all: ReviewItem[]) =>
      all
        .map(({ id, state }) => id + state)
        .toSorted()
        .join();
    if (items.length > 0 && outline(latest) !== outline(items)) hold();
    const was = items.find(({ id }) => id === current);
    items = isSame ? latest.toSorted((a, b) => (places.get(a.id) ?? 0) - (places.get(b.id) ?? 0)) : latest;
    const visible = items.slice(0, shown);
    for (const id of cards.keys()) if (!visible.some((item) => item.id === id)) cards.delete(id);
    for (const item of visible) {
      const made = () =>
        h("article", { class: "card stack review-item", tabindex: 0, onfocusin: () => mark(item.id) });
      const drawn = cards.get(item.id) ?? made();
      cards.set(item.id, drawn);
      Object.assign(drawn.dataset, { key: item.id, state: item.state });
      drawn.setAttribute("aria-label", item.title);
      redraw(drawn, item, () => card(item, desk));
    }
    const now = visible.find(({ id }) => id === current);
    const movesOn = !now || (now.state === "approved" && was?.state !== "approved");
    mark((movesOn && visible.find(({ state }) => state !== "approved")?.id) || (now?.id ?? ""));
    const [rest, isSettled] = [
      items.length - visible.length,
      items.every(({ state }) => state === "approved"),
    ];
    const more = () => {
      shown += 5 * AT_A_TIME;
      update(items);
    };
    redraw(element, [visible.map(({ id }) => id), rest, isSettled], () => [
      items.length > 0 && h("h3", "caption", isSettled ? "Approved" : "Needs you"),
      visible.map(({ id }) => cards.get(id)),
      rest > 0 && button(count(rest, "more", "more"), more, "link"),
    ]);
  }

  function onKey(event: KeyboardEvent): void {
    const isTyping = (event.target as Element).closest?.("input, textarea, select, dialog");
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
    if (isTyping || !isPlain || !element.offsetParent || document.querySelector("dialog[open]")) return;
    const [key, ids] = [event.key.toUpperCase(), [...cards.keys()]];
    const order = items.map(({ id }) => id).filter((id) => ids.includes(id));
    const step = STEPS[key];
    if (step) return void cards.get(order[order.indexOf(current) + step] ?? "")?.focus();
    const drawn = cards.get(current);
    const control = [...(drawn?.querySelectorAll("button") ?? [])].find(
      (one) => one.getAttribute("aria-keyshortcuts") === key,
    );
    if (!drawn || !control) return;
    event.preventDefault();
    // Nobody decides on a card that they cannot see.
    const [box, view] = [drawn.getBoundingClientRect(), drawn.closest(".scroll")?.getBoundingClientRect()];
    if (view && (box.bottom < view.top + 24 || box.top > view.bottom - 24)) drawn.focus();
    else control.click();
  }

  document.addEventListener("keydown", onKey, { signal: lifetime });
  return { element, update };
}
