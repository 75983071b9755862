// Shows what went wrong, with the next step where there is one.

import type { UmpireError } from "../generated/engine.ts";
import { type Child, h } from "./dom.ts";

function asProblem(thrown: unknown): Pick<UmpireError, "message" | "nextStep"> {
  const known: Partial<UmpireError> = typeof thrown === "object" && thrown !== null ? thrown : {};
  return { message: known.message ?? String(thrown), nextStep: known.nextStep ?? null };
}

/** The engine's messages put commands and names in backticks. */
export function withCode(text: string): Child[] {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

export function problem(thrown: unknown): HTMLElement {
  const { message, nextStep } = asProblem(thrown);
  return h(
    "div",
    { class: "note bad", role: "alert" },
    h("p", "as-typed", h("strong", {}, withCode(message))),
    nextStep && h("p", "as-typed", withCode(nextStep)),
  );
}

export const toasts = h("div", { class: "toasts", "aria-live": "polite" });

/** Apart from the others, so that none appears over the list that the user is clicking in. */
export const offers = h("div", { class: "toasts offers", "aria-live": "polite" });

export function showNote(note: HTMLElement, among: HTMLElement = toasts): void {
  const dismiss = h(
    "button",
    { class: "quiet dismiss", "aria-label": "Dismiss", onclick: () => note.remove() },
    "✕",
  );
  note.append(dismiss);
  [...among.children].find((shown) => shown.textContent === note.textContent)?.remove();
  among.append(note);
}

const causes = new WeakMap<Element, string>();

/** Stays until it is dismissed, the user goes to another screen, or its `cause` is withdrawn. */
export function reportProblem(thrown: unknown, cause?: string): void {
  const note = problem(thrown);
  if (cause) causes.set(note, cause);
  showNote(note);
}

/** Without a `cause`, all of them. */
export function withdrawProblems(cause?: string): void {
  for (const note of toasts.querySelectorAll(".bad")) if (!cause || causes.get(note) === cause) note.remove();
}

export function toast(message: string): void {
  const note = h("div", "note", h("p", {}, withCode(message)));
  showNote(note);
  setTimeout(() => note.remove(), 5000);
}
