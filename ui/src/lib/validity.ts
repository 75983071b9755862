// The browser's own check refuses a form in silence when the field at fault is out of sight.

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

/** Unfolds what is around it, and gives it the focus. */
export function reveal(control: HTMLElement): void {
  for (const details of document.querySelectorAll("details")) details.open ||= details.contains(control);
  control.focus();
}

/** Brings the first invalid field into view, and throws with its name. One that does not apply is passed over. */
export function ensureValid(form: HTMLFormElement): void {
  const invalid = form.querySelectorAll<Control>(":is(input, textarea, select):invalid");
  const control = [...invalid].find((one) => !one.closest("[hidden]"));
  if (!control) return;
  reveal(control);
  const name = control.labels?.[0]?.textContent ?? control.getAttribute("aria-label") ?? control.name;
  throw new Error(`${name}: ${control.validationMessage}`);
}
