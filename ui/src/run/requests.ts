// The cards for what a run waits for. Each stays as it is until it is answered, so typing is never lost.

import type { Question, Reply, RunState } from "../generated/engine.ts";
import { h } from "../lib/dom.ts";
import { markdown } from "../lib/markdown.ts";
import { withCode } from "../lib/problem.ts";
import { button, field, form } from "../lib/widgets.ts";
import { approvalCard } from "./approval-card.ts";
import { send } from "./controls.ts";

function questionCard(
  run: RunState,
  { id, title, detail, choices, field: offered, topic }: Question,
): HTMLElement {
  const input = offered?.multiline
    ? h("textarea", { rows: Math.min(8, offered.text.split("\n").length + 2) })
    : h("input", { type: "text" });
  input.value = offered?.text ?? "";
  const answer = (reply: Reply) =>
    send(run, { type: "answerQuestion", id, answer: { reply, text: offered && input.value } });
  const [usual, ...others] = choices;
  return form(
    `card stack request question about-${topic}`,
    () => usual && answer(usual.reply),
    h("h2", {}, title),
    detail &&
      h(
        "div",
        { class: "prose detail", tabindex: 0 },
        topic === "interview" ? markdown(detail) : h("p", "as-typed", withCode(detail)),
      ),
    offered && field(offered.label, input),
    h(
      "div",
      "row",
      usual && h("button", { type: "submit", class: "primary" }, usual.label),
      others.map(({ reply, label }) => button(label, () => answer(reply))),
    ),
  );
}

export function requests(): { element: HTMLElement; update(run: RunState): void } {
  const element = h("div", { class: "requests stack", "aria-live": "assertive" });
  const cards = new Map<number, HTMLElement>();
  return {
    element,
    update(run) {
      const waiting = [...run.approvals, ...(run.question ? [run.question] : [])];
      for (const [id, card] of cards) {
        if (waiting.some((request) => request.id === id)) continue;
        card.remove();
        cards.delete(id);
      }
      for (const request of waiting.filter(({ id }) => !cards.has(id))) {
        const card = "topic" in request ? questionCard(run, request) : approvalCard(run, request);
        cards.set(request.id, card);
        element.append(card);
      }
    },
  };
}

/** Alt with a letter answers the first card. A key that is held down does not answer the next one too. */
export function answerByKey(event: KeyboardEvent): void {
  if (
    !event.altKey ||
    event.ctrlKey ||
    event.metaKey ||
    event.repeat ||
    document.querySelector("dialog[open]")
  )
    return;
  const choices = document.querySelector(".approval")?.querySelectorAll<HTMLElement>("[data-shortcut]") ?? [];
  const chosen = [...choices].find((choice) => choice.dataset.shortcut === event.code);
  if (!chosen) return;
  event.preventDefault();
  chosen.click();
}
