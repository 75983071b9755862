// The cards for what a run waits for. Each stays as it is until it is answered, so typing is never lost.

import type { Question, Reply, RunState } from "../generated/engine.ts";
import { h } from "../lib/dom.ts";
import { clipped } from "../lib/format.ts";
import { hold } from "../lib/hold.ts";
import { forgetKept, kept } from "../lib/kept.ts";
import { markdown } from "../lib/markdown.ts";
import { withCode } from "../lib/problem.ts";
import { button, field, form } from "../lib/widgets.ts";
import { markKeyedCard } from "../shell/answer-keys.ts";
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
  const answer = async (reply: Reply) => {
    await send(run, { type: "answerQuestion", id, answer: { reply, text: offered && input.value } });
    forgetKept(card);
  };
  const [usual, ...others] = choices;
  const card: HTMLElement = form(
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
      "row answers",
      usual && h("button", { type: "submit", class: "primary weighty" }, usual.label),
      others.map(({ reply, label }) => button(label, () => answer(reply), "weighty")),
    ),
  );
  // A run that is resumed asks again under another id.
  return kept(`question.${run.id}.${title}.${clipped(detail, 500)}`, card);
}

export function requests(): { element: HTMLElement; update(run: RunState): void } {
  const element = h("div", { class: "requests stack", "aria-live": "assertive" });
  const cards = new Map<number, { card: HTMLElement; request: AbortController }>();
  return {
    element,
    update(run) {
      const waiting = [...run.approvals, ...(run.question ? [run.question] : [])];
      const gone = [...cards].filter(([id]) => !waiting.some((request) => request.id === id));
      const fresh = waiting.filter(({ id }) => !cards.has(id));
      // A new card pushes the others aside, as one that goes lets them move up.
      if (gone.length || (fresh.length && element.isConnected && document.querySelector(".request"))) hold();
      for (const [id, { card, request }] of gone) {
        card.remove();
        request.abort();
        cards.delete(id);
      }
      for (const asked of fresh) {
        const request = new AbortController();
        const card = "topic" in asked ? questionCard(run, asked) : approvalCard(run, asked, request.signal);
        // A click anywhere in it makes it the one that keys answer.
        card.tabIndex = -1;
        cards.set(asked.id, { card, request });
        element.append(card);
      }
      if (gone.length || fresh.length) setTimeout(markKeyedCard);
    },
  };
}
