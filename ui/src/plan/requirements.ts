import { call } from "../backend.ts";
import { type Child, h } from "../lib/dom.ts";
import { markdown } from "../lib/markdown.ts";
import { button } from "../lib/widgets.ts";
import { editText } from "./editor.ts";

export function editRequirements(folder: string, text: string): void {
  editText({ folder, title: "The requirements", text }, (revision) => call("save_prd", { folder, revision }));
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
