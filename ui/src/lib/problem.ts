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

export function showNote(note: HTMLElement): void {
  const dismiss = h(
    "button",
    { class: "quiet dismiss", "aria-label": "Dismiss", onclick: () => note.remove() },
    "✕",
  );
  note.append(dismiss);
  [...toasts.children].find((shown) => shown.textContent === note.textContent)?.remove();
  toasts.append(note);
}

/** Stays until it is dismissed. */
export function reportProblem(thrown: unknown): void {
  showNote(problem(thrown));
}

export function toast(message: string): void {
  const note = h("div", "note", h("p", {}, withCode(message)));
  showNote(note);
  setTimeout(() => note.remove(), 5000);
}
