import { type Child, h, uniqueId } from "./dom.ts";
import { forgetKept } from "./kept.ts";
import { button, form, submitRow } from "./widgets.ts";

/** Opens a modal dialog. Escape closes it, and the focus goes back to where it was. */
export function openDialog(title: string, className: string, ...content: Child[]): HTMLDialogElement {
  const heading = h("h2", { id: uniqueId() }, title);
  const close = h(
    "button",
    { class: "quiet dismiss", "aria-label": "Close", onclick: () => dialog.close() },
    "✕",
  );
  const dialog = h("dialog", { class: className, "aria-labelledby": heading.id }, heading, content, close);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** A dialog around one form. It closes once `submit` has succeeded, unless that gives `false`. */
export function formDialog(
  title: string,
  label: string,
  submit: () => Promise<unknown>,
  ...fields: Child[]
): HTMLDialogElement {
  const discard = () => {
    forgetKept(dialog);
    dialog.close();
  };
  const cancel = button("Cancel", discard, "end");
  const dialog = openDialog(
    title,
    "form",
    form(
      "stack",
      () => submit().then((done) => done !== false && dialog.close()),
      fields,
      submitRow(label, cancel),
    ),
  );
  return dialog;
}

/** Gives the label that the user chose, or `null` if they went back. The first choice is the usual one. */
export function ask<Label extends string>(
  title: string,
  detail: Child,
  ...choices: Label[]
): Promise<Label | null> {
  return new Promise((resolve) => {
    const choice = (label: Label, index: number) =>
      h("button", { class: index ? null : "primary", onclick: () => dialog.close(label) }, label);
    const cancel = h("button", { class: "end", onclick: () => dialog.close() }, "Cancel");
    const dialog = openDialog(
      title,
      "ask",
      h("div", "stack", detail),
      h("div", "row", choices.map(choice), cancel),
    );
    dialog.addEventListener("close", () =>
      resolve(choices.find((label) => label === dialog.returnValue) ?? null),
    );
  });
}
