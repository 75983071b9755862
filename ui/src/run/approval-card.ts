import { excerpt } from "../diff/excerpt.ts";
import type { Approval, ApprovalAnswer, RunState } from "../generated/engine.ts";
import { type Child, h, joined } from "../lib/dom.ts";
import { withCode } from "../lib/problem.ts";
import { button, codeInput, form } from "../lib/widgets.ts";
import { altShortcut } from "../shell/actions.ts";
import { send } from "./controls.ts";

const WISHES = { command: "run a command", edit: "edit", other: "use a tool" };

function subject({ action, diffs, title }: Approval, folder: string): Child {
  if (action.type === "edit" && diffs.length) return diffs.map((file) => excerpt(file));
  const elsewhere =
    action.type === "command" &&
    action.cwd &&
    action.cwd !== folder &&
    h("p", "hint", "In ", h("code", {}, action.cwd));
  return [
    h("pre", { class: "block detail", tabindex: 0 }, action.type === "command" ? action.command : title),
    elsewhere,
  ];
}

function countdown(expiresAt: number): HTMLElement {
  const element = h("span", "end dim fixed");
  const draw = () => {
    element.textContent = `waits ${Math.max(0, Math.round((expiresAt - Date.now()) / 1000))} s more`;
  };
  const timer = setInterval(() => (element.isConnected ? draw() : clearInterval(timer)), 1000);
  draw();
  return element;
}

export function approvalCard(run: RunState, approval: Approval): HTMLElement {
  const { id, action, judgement, suggested, expiresAt } = approval;
  const answer = (given: ApprovalAnswer) => send(run, { type: "answerApproval", id, answer: given });
  const patterns = suggested.map((rule) =>
    codeInput({ value: rule.pattern, "aria-label": "The rule to save" }),
  );
  const always = () =>
    answer({
      type: "always",
      rules: suggested.map((rule, index) => ({ ...rule, pattern: patterns[index]?.value ?? rule.pattern })),
    });
  const allowed = judgement.parts
    .filter((part) => part.rule && part.decision === "allow")
    .map((part) => h("code", {}, part.text));
  const keyed = (key: string) => ({
    "data-shortcut": `Key${key}`,
    "aria-keyshortcuts": `Alt+${key}`,
    title: altShortcut(key),
  });
  const hint = (key: string) => h("kbd", { "aria-hidden": true }, altShortcut(key));
  const offersRule = suggested.length > 0;
  return form(
    "card stack request approval",
    () => offersRule && always(),
    h(
      "div",
      "line",
      h("h2", {}, `${approval.player} asks to ${WISHES[action.type]}`),
      expiresAt !== null && countdown(expiresAt),
    ),
    subject(approval, run.folder),
    allowed.length > 0 &&
      h("p", "dim", joined(allowed, ", "), allowed.length > 1 ? " are" : " is", " already allowed."),
    offersRule
      ? h(
          "div",
          "saves dim",
          action.type === "edit" ? "Always allow covers edits to" : "Always allow saves",
          patterns,
        )
      : h("p", "dim", withCode(judgement.reason), " No rule can safely cover it."),
    h(
      "div",
      "row",
      offersRule &&
        h(
          "button",
          { type: "submit", class: "primary", ...keyed("A") },
          "Always allow for this project",
          hint("A"),
        ),
      button(["Allow once", hint("O")], () => answer({ type: "once" }), {
        class: offersRule ? null : "primary",
        ...keyed("O"),
      }),
      button(["Deny", hint("D")], () => answer({ type: "deny", reason: null }), {
        class: "end",
        ...keyed("D"),
      }),
    ),
  );
}
