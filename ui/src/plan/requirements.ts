import { call } from "../backend.ts";
import { formDialog } from "../lib/dialog.ts";
import { type Child, h } from "../lib/dom.ts";
import { markdown } from "../lib/markdown.ts";
import { button } from "../lib/widgets.ts";
import { changing } from "./store.ts";

/** Edits a whole file of the plan. A refusal leaves the text in place. */
export function editText(title: string, text: string, save: (text: string) => Promise<unknown>): void {
  const area = h("textarea", {
    class: "code",
    name: "text",
    rows: 20,
    spellcheck: "false",
    autofocus: true,
    "aria-label": title,
  });
  area.value = text;
  formDialog(title, "Save", () => changing(save(area.value)), area);
}

export function editRequirements(folder: string, text: string): void {
  editText("The requirements", text, (edited) => call("save_prd", { folder, text: edited }));
}

export function requirements(folder: string, text: string, ...actions: Child[]): HTMLElement {
  const heading = h(
    "div",
    "row",
    h("h2", {}, "Requirements"),
    h("code", "dim", "prd.md"),
    button("Edit", () => editRequirements(folder, text), "end"),
    actions,
  );
  return h("section", "stack", heading, h("div", "card prose requirements", markdown(text)));
}
