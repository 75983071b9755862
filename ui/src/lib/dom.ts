// Builds elements. Strings always become text nodes, so nothing here can parse markup.

import { afterPress } from "./press.ts";

export type Child = Node | string | number | false | null | undefined | Child[];

type Handlers = {
  [Name in keyof HTMLElementEventMap as `on${Name}`]?: (event: HTMLElementEventMap[Name]) => void;
};
export type Attributes = Handlers & Record<string, unknown>;

export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes | string = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Attributes | string = {},
  ...children: Child[]
): SVGElementTagNameMap[Tag] {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** A string in place of the attributes is the class. */
function fill<Made extends Element>(element: Made, attributes: Attributes | string, children: Child[]): Made {
  const named = typeof attributes === "string" ? { class: attributes || null } : attributes;
  for (const [name, value] of Object.entries(named)) {
    if (value === null || value === undefined) continue;
    if (typeof value === "function") element.addEventListener(name.slice(2), value as EventListener);
    else if (typeof value === "boolean" && !name.startsWith("aria-")) element.toggleAttribute(name, value);
    else element.setAttribute(name, String(value));
  }
  setChildren(element, children);
  return element;
}

export function setChildren(parent: Element, ...children: Child[]): void {
  const fragment = document.createDocumentFragment();
  const add = (child: Child): void => {
    if (Array.isArray(child)) child.forEach(add);
    else if (child instanceof Node) fragment.append(child);
    else if (child || child === 0) fragment.append(String(child));
  };
  add(children);
  parent.replaceChildren(fragment);
}

export function joined(parts: Child[], separator: string): Child[] {
  return parts.filter(Boolean).map((part, index) => [index > 0 && separator, part]);
}

/** The content security policy forbids style attributes, but not this. */
export function styled<Made extends HTMLElement | SVGElement>(
  element: Made,
  styles: Record<string, string>,
): Made {
  for (const [name, value] of Object.entries(styles)) element.style.setProperty(name, value);
  return element;
}

const drawnFrom = new WeakMap<Element, string>();
const FOCUSABLE = "a[href], button, input, select, textarea, summary, [tabindex]";

/**
 * Draws `host` again if `inputs` differ from last time, and gives the focus back to the control that had
 * it. Leaving the rest alone keeps selections, typed text and clicks in flight.
 */
export function redraw(host: Element, inputs: unknown, draw: () => Child): void {
  const key = JSON.stringify(inputs) ?? "";
  afterPress(host, () => redrawNow(host, key, draw));
}

function redrawNow(host: Element, key: string, draw: () => Child): void {
  if (drawnFrom.get(host) === key) return;
  drawnFrom.set(host, key);
  const focused = host.contains(document.activeElement) ? document.activeElement : null;
  setChildren(host, draw());
  if (!focused || focused === host) return;
  const identity = (control: Element) =>
    control.getAttribute("data-key") ?? control.getAttribute("aria-label") ?? control.textContent;
  const controls = [...host.querySelectorAll<HTMLElement>(FOCUSABLE)];
  controls.find((control) => identity(control) === identity(focused))?.focus({ preventScroll: true });
}

let lastId = 0;

export function uniqueId(): string {
  return `id-${++lastId}`;
}
