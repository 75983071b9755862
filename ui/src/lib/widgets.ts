// Small controls that several screens share.

import { type Attributes, type Child, h, setChildren, styled, uniqueId } from "./dom.ts";
import { forgetKept } from "./kept.ts";
import { problem, reportProblem, toast, withdrawProblems } from "./problem.ts";
import { ensureValid } from "./validity.ts";

const LONG_COMMAND = 60;

/** A button that ignores further presses while its action runs, and reports its failure until it is tried again. */
export function button(
  label: Child,
  action: () => unknown,
  attributes: Attributes | string = {},
): HTMLButtonElement {
  const element = h("button", attributes, label);
  element.type = "button";
  element.addEventListener("click", () => {
    const cause = `button ${element.getAttribute("aria-label") ?? element.textContent}`;
    withdrawProblems(cause);
    whileBusy(element, action).catch((thrown) => reportProblem(thrown, cause));
  });
  return element;
}

async function whileBusy(control: HTMLElement, action: () => unknown): Promise<void> {
  if (control.hasAttribute("aria-busy")) return;
  control.setAttribute("aria-busy", "true");
  try {
    await action();
  } finally {
    control.removeAttribute("aria-busy");
  }
}

/**
 * A form that shows its failure in place and keeps what was typed. Ctrl+Enter submits it from any field.
 * `submit` gives `false` if it did nothing, and what is `kept` for the form then stays.
 */
export function form(className: string, submit: () => unknown, ...children: Child[]): HTMLFormElement {
  const failure = h("div", "failure");
  const element = h("form", { class: className || null, novalidate: true }, children, failure);
  const attempt = async () => {
    ensureValid(element);
    if ((await submit()) !== false) forgetKept(element);
  };
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    setChildren(failure);
    whileBusy(element, attempt).catch((thrown) => {
      setChildren(failure, problem(thrown));
      failure.scrollIntoView({ block: "nearest" });
    });
  });
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    pressSubmit(element);
  });
  return element;
}

/** Through its button, so that whatever holds the button back holds the keys back too. */
function pressSubmit(form: HTMLFormElement | null): void {
  const submit = form?.querySelector<HTMLElement>("[type=submit]");
  if (submit) submit.click();
  else form?.requestSubmit();
}

export function submitRow(label: string, ...others: Child[]): HTMLElement {
  return h("div", "row", h("button", { type: "submit", class: "primary" }, label), others);
}

export function field(label: string, control: HTMLElement, hint?: Child): HTMLElement {
  control.id ||= uniqueId();
  const described = hint ? h("p", { class: "hint", id: uniqueId() }, hint) : null;
  if (described) control.setAttribute("aria-describedby", described.id);
  return h("div", "field", h("label", { for: control.id }, label), control, described);
}

export function codeInput(attributes: Attributes = {}): HTMLInputElement {
  return h("input", {
    type: "text",
    class: "code",
    spellcheck: "false",
    autocapitalize: "off",
    ...attributes,
  });
}

/** For a command, which may have line breaks. Enter submits one that has none, and Shift+Enter adds one. */
export function codeLines(value: string, attributes: Attributes = {}): HTMLTextAreaElement {
  const area = h("textarea", { spellcheck: "false", autocapitalize: "off", ...attributes });
  area.classList.add("code", "lines");
  area.value = value;
  const fit = () => {
    const isLong = area.value.length > LONG_COMMAND;
    area.rows = Math.min(8, area.value.split("\n").length + Number(isLong));
  };
  area.addEventListener("input", fit);
  area.addEventListener("keydown", (event) => {
    const isPlain = !(event.shiftKey || event.ctrlKey || event.metaKey || event.isComposing);
    if (event.key !== "Enter" || !isPlain || area.value.includes("\n")) return;
    event.preventDefault();
    pressSubmit(area.form);
  });
  fit();
  return area;
}

export function tick(
  label: string,
  checked: boolean,
  hint?: string,
): { element: HTMLElement; box: HTMLInputElement } {
  const box = h("input", { type: "checkbox", checked });
  return { box, element: h("label", "tick", box, h("span", {}, label, hint && h("span", "hint", hint))) };
}

export function select<Value extends string>(
  options: [Value, string][],
  attributes: Attributes = {},
): HTMLSelectElement & { value: Value } {
  const drawn = options.map(([value, label]) => h("option", { value }, label));
  return h("select", attributes, drawn) as HTMLSelectElement & { value: Value };
}

export interface Tabs<Name extends string> {
  element: HTMLElement;
  mark(name: Name): void;
}

/** Arrow keys move between the tabs. `mark` shows the chosen one without choosing it again. */
export function tabs<Name extends string>(
  label: string,
  names: readonly Name[],
  choose: (name: Name) => void,
): Tabs<Name> {
  const buttons = names.map((name) =>
    h("button", { type: "button", role: "tab", "data-tab": name, onclick: () => choose(name) }, name),
  );
  const element = h("div", { class: "tabs", role: "tablist", "aria-label": label }, buttons);
  element.addEventListener("keydown", (event) => {
    const step = event.key === "ArrowRight" ? 1 : event.key === "ArrowLeft" ? -1 : 0;
    if (!step) return;
    const shown = buttons.filter((tab) => tab.offsetParent);
    const next = shown.at((shown.indexOf(event.target as HTMLButtonElement) + step) % shown.length);
    next?.focus();
    next?.click();
  });
  const mark = (chosen: Name) => {
    for (const tab of buttons) {
      tab.setAttribute("aria-selected", String(tab.dataset.tab === chosen));
      tab.tabIndex = tab.dataset.tab === chosen ? 0 : -1;
    }
  };
  return { element, mark };
}

export function progressBar(label: string, done: number, total: number): HTMLElement {
  const values = { "aria-valuemin": 0, "aria-valuemax": total, "aria-valuenow": done };
  const filled = styled(h("i"), { width: `${total ? (100 * done) / total : 0}%` });
  return h("div", { class: "bar", role: "progressbar", "aria-label": label, ...values }, filled);
}

/** A coloured sign whose meaning is also given by its shape and its label. */
export function sign(glyph: string, tone: string, meaning: string): HTMLElement {
  return h("span", { class: `sign ${tone}`, role: "img", "aria-label": meaning, title: meaning }, glyph);
}

export function emptyState(title: string, advice: Child, ...actions: Child[]): HTMLElement {
  const buttons = actions.some(Boolean) && h("div", "row", actions);
  return h("div", "empty", h("p", "title", title), h("p", "dim", advice), buttons);
}

export function waiting(text: string): HTMLElement {
  return h("p", { class: "waiting dim", role: "status" }, h("span", "spinner"), text);
}

/** Fills `host` with what `load` gives, or with its failure and a way to try again. */
export function loadInto(host: HTMLElement, text: string, load: () => Promise<Child>): HTMLElement {
  const placeholder = waiting(text);
  const settle = (content: Child) => placeholder.parentNode === host && setChildren(host, content);
  setChildren(host, placeholder);
  load().then(settle, (thrown) =>
    settle(
      h(
        "div",
        "stack padded",
        problem(thrown),
        h(
          "div",
          "row",
          button("Try again", () => loadInto(host, text, load)),
        ),
      ),
    ),
  );
  return host;
}

export function copyable(command: string): HTMLElement {
  const copy = async () => {
    await navigator.clipboard.writeText(command);
    toast("Copied.");
  };
  return h(
    "div",
    "copyable",
    h("code", {}, command),
    button("Copy", copy, { class: "quiet", "aria-label": `Copy ${command}` }),
  );
}

export function pageHeader(title: Child, subtitle?: Child, ...actions: Child[]): HTMLElement {
  const titles = h("div", "titles", h("h1", {}, title), subtitle && h("p", "dim", subtitle));
  return h("header", "page-header", titles, h("div", "row", actions));
}
