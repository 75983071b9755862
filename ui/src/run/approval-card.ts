import type { Approval, ApprovalAnswer, RunState } from "../generated/engine.ts";
import { openDialog } from "../lib/dialog.ts";
import { h, joined } from "../lib/dom.ts";
import { forgetKept, kept } from "../lib/kept.ts";
import { withCode } from "../lib/problem.ts";
import { button, codeLines, form } from "../lib/widgets.ts";
import { altShortcut } from "../shell/actions.ts";
import { send } from "./controls.ts";
import { subject, wish } from "./request-subject.ts";

function countdown(expiresAt: number): HTMLElement {
  const element = h("span", "dim fixed");
  const draw = () => {
    element.textContent = `waits ${Math.max(0, Math.round((expiresAt - Date.now()) / 1000))} s more`;
  };
  const timer = setInterval(() => (element.isConnected ? draw() : clearInterval(timer)), 1000);
  draw();
  return element;
}

/** `lifetime` ends with the request. */
export function approvalCard(run: RunState, approval: Approval, lifetime: AbortSignal): HTMLElement {
  const { id, action, judgement, suggested, expiresAt, player } = approval;
  const patterns = suggested.map((rule) => codeLines(rule.pattern, { "aria-label": "The rule to save" }));
  let isAnswered = false;

  async function answer(given: ApprovalAnswer): Promise<void> {
    if (isAnswered) return;
    isAnswered = true;
    await send(run, { type: "answerApproval", id, answer: given }).catch((thrown) => {
      isAnswered = false;
      throw thrown;
    });
    forgetKept(card);
  }

  function enlarge(): void {
    const dialog = openDialog(`${player}'s request`, "large", subject(approval, run.folder));
    lifetime.addEventListener("abort", () => dialog.close());
  }

  const [asked, showAll] = [subject(approval, run.folder), button("Show all", enlarge, "link fixed")];
  // A scroll bar may be invisible, so this is also the sign that there is more.
  new ResizeObserver(() =>
    showAll.toggleAttribute("hidden", asked.scrollHeight <= asked.clientHeight + 1),
  ).observe(asked);

  const always = () =>
    answer({
      type: "always",
      rules: suggested.map((rule, index) => ({ ...rule, pattern: patterns[index]?.value ?? rule.pattern })),
    });
  const allowed = judgement.parts
    .filter((part) => part.rule && part.decision === "allow")
    .map((part) => h("code", {}, part.text));
  const keyed = (key: string, className: string) => ({
    class: `weighty ${className}`,
    "data-shortcut": `Key${key}`,
    "aria-keyshortcuts": `Alt+${key}`,
    title: altShortcut(key),
  });
  const hint = (key: string) => h("kbd", { "aria-hidden": true }, altShortcut(key));
  const offersRule = suggested.length > 0;
  const card = form(
    "card stack request approval",
    () => offersRule && always(),
    h(
      "div",
      "line",
      h("h2", "grow", `${player} asks to `, wish(approval)),
      expiresAt !== null && countdown(expiresAt),
      showAll,
    ),
    asked,
    allowed.length > 0 &&
      h("p", "dim", joined(allowed, ", "), allowed.length > 1 ? " are" : " is", " already allowed."),
    offersRule
      ? h(
          "div",
          "saves dim",
          action.type === "edit" ? "Always allow covers edits and deletions in" : "Always allow saves",
          patterns,
        )
      : h("p", "dim", withCode(judgement.reason), " No rule can safely cover it."),
    h(
      "div",
      "row answers",
      offersRule &&
        h(
          "button",
          { type: "submit", ...keyed("A", "primary") },
          "Always allow",
          h("span", "scope", " for this project"),
          hint("A"),
        ),
      button(
        ["Allow once", hint("O")],
        () => answer({ type: "once" }),
        keyed("O", offersRule ? "" : "primary"),
      ),
      button(["Deny", hint("D")], () => answer({ type: "deny", reason: null }), keyed("D", "end")),
    ),
  );
  return kept(`request.${run.id}.${id}`, card);
}
