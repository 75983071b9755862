// What the user has typed or chosen and not yet submitted. It outlives Escape, other screens, errors and restarts.

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;
type Value = string | boolean;

const PREFIX = "kept.";
const CONTROLS = "input:not([type=file], [type=password]), textarea, select";
const KEPT_FOR_MS = 30 * 24 * 3600 * 1000;
/** The storage holds about 5 MB, and one large image must not take it all. */
const LONGEST_STORED = 1_000_000;

/** What the storage does not take lasts until the window closes. */
const unsaved = new Map<string, unknown>();
const resets = new WeakMap<Element, () => void>();

function stored(item: string): { at?: number; value?: unknown } {
  try {
    return JSON.parse(localStorage.getItem(item) ?? "{}") ?? {};
  } catch {
    return {};
  }
}

/** For what no control holds, such as pasted images. */
export function keptValue<Kept>(key: string): Kept | undefined {
  return (unsaved.get(key) ?? stored(PREFIX + key).value) as Kept | undefined;
}

/** `undefined` forgets it. */
export function keepValue(key: string, value: unknown): void {
  unsaved.delete(key);
  localStorage.removeItem(PREFIX + key);
  if (value === undefined) return;
  const text = JSON.stringify({ at: Date.now(), value });
  try {
    if (text.length > LONGEST_STORED) unsaved.set(key, value);
    else localStorage.setItem(PREFIX + key, text);
  } catch {
    unsaved.set(key, value);
  }
}

const isTicked = (control: Control): control is HTMLInputElement => /^(checkbox|radio)$/.test(control.type);
const shownBy = (control: Control): Value => (isTicked(control) ? control.checked : control.value);

function namedControls(element: Element): [string, Control][] {
  const controls = element.matches(CONTROLS) ? [element] : element.querySelectorAll(CONTROLS);
  const seen = new Map<string, number>();
  return ([...controls] as Control[]).map((control) => {
    const name =
      control.name || control.getAttribute("aria-label") || control.closest("label")?.textContent || "";
    seen.set(name, (seen.get(name) ?? 0) + 1);
    return [`${name}.${seen.get(name)}`, control];
  });
}

function put(control: Control, value: Value | undefined): void {
  if (value === undefined || value === shownBy(control) || control.disabled) return;
  const isGone = "options" in control && ![...control.options].some((option) => option.value === value);
  if (isGone) return;
  if (isTicked(control)) control.checked = value === true;
  else control.value = String(value);
  if (control.type === "radio" && !value) return;
  for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, { bubbles: true }));
}

/**
 * Keeps what the user changes in `element`, which is one control or holds several, and gives it back:
 * `field("Why", kept("send-back." + id, h("textarea")))`, or `kept("rule." + project.id, form(…))`.
 *
 * Call it once the controls have their usual values and their listeners. It fills in what was kept under
 * `key`, and each control that changes gets `input` and `change`. Code that sets a value sends `input` too.
 *
 * A `form` or `formDialog` forgets it once its `submit` has succeeded, unless that gives `false`, and so does
 * a dialog's Cancel. Anything else calls `forgetKept`.
 */
export function kept<Made extends HTMLElement>(key: string, element: Made): Made {
  const controls = namedControls(element);
  const usual = controls.map(([, control]) => shownBy(control));
  // Only changes, so that a usual value that has changed since is not hidden by the old one.
  const changes = () =>
    controls.flatMap(([name, control], index) =>
      shownBy(control) === usual[index] ? [] : [[name, shownBy(control)]],
    );
  const values = keptValue<Record<string, Value>>(key);
  for (const [name, control] of controls) put(control, values?.[name]);
  let saved = JSON.stringify(changes());
  const save = () => {
    const now = changes();
    // A field that was submitted still sends `change` when it loses the focus.
    if (JSON.stringify(now) === saved) return;
    saved = JSON.stringify(now);
    keepValue(key, now.length ? Object.fromEntries(now) : undefined);
  };
  element.dataset.kept = key;
  element.addEventListener("input", save);
  element.addEventListener("change", save);
  resets.set(element, () => {
    for (const [index, [, control]] of controls.entries()) put(control, usual[index]);
  });
  return element;
}

/** Forgets what is kept for `element`, and for anything in it or around it. What it shows stays. */
export function forgetKept(element: Element): void {
  const holders = [element.closest<HTMLElement>("[data-kept]"), ...holdersIn(element)];
  for (const holder of holders) {
    const key = holder?.dataset.kept;
    if (!holder || key === undefined) continue;
    // A copy that was drawn during the submission would otherwise offer the same text again.
    for (const copy of holdersIn(document))
      if (copy !== holder && copy.dataset.kept === key) resets.get(copy)?.();
    keepValue(key, undefined);
  }
}

function holdersIn(parent: ParentNode): HTMLElement[] {
  return [...parent.querySelectorAll<HTMLElement>("[data-kept]")];
}

/** Drops what has not been touched for a month, such as the answer to a question that is long gone. */
export function dropOldKept(): void {
  for (const item of Object.keys(localStorage))
    if (item.startsWith(PREFIX) && (stored(item).at ?? 0) < Date.now() - KEPT_FOR_MS)
      localStorage.removeItem(item);
}
