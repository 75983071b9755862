// The form that edits a whole file of the plan.

import type { Revision, Saved } from "../generated/engine.ts";
import { formDialog } from "../lib/dialog.ts";
import { h, setChildren } from "../lib/dom.ts";
import { toast } from "../lib/problem.ts";
import { changing } from "./store.ts";

type Conflict = Extract<Saved, { type: "conflict" }>;

function conflictNote({ current, kept }: Conflict): HTMLElement {
  const [what, next] =
    current === null
      ? ["The file was removed while you were editing it.", "Save again to bring it back."]
      : [
          "The same lines were changed in the file while you were editing it.",
          "Both versions are below, between <<<<<<< and >>>>>>>. Keep what you want, and save again.",
        ];
  return h(
    "div",
    { class: "note caution", role: "alert" },
    h("p", {}, h("strong", {}, what)),
    h("p", {}, next, " Your edit is also kept in ", h("code", {}, kept), "."),
  );
}

/** Saves against the text that it opened. A refusal or a conflict leaves the form open. */
export function editText(title: string, text: string, save: (revision: Revision) => Promise<Saved>): void {
  const area = h("textarea", {
    class: "code",
    name: "text",
    rows: 20,
    spellcheck: "false",
    autofocus: true,
    "aria-label": title,
  });
  const note = h("div", { hidden: true });
  let opened = text;
  area.value = text;

  function show(conflict: Conflict): void {
    opened = conflict.current ?? "";
    area.value = conflict.both;
    area.rows = 14;
    note.hidden = false;
    setChildren(note, conflictNote(conflict));
    const marker = Math.max(0, area.value.indexOf("<<<<<<< "));
    area.setSelectionRange(marker, marker);
    area.blur();
    area.focus();
  }

  async function submit(): Promise<boolean> {
    const saving = save({ opened, text: area.value });
    await changing(saving);
    const saved = await saving;
    if (saved.type === "merged") toast("The file had changed meanwhile. Both edits are in it now.");
    if (saved.type === "conflict") show(saved);
    return saved.type !== "conflict";
  }

  formDialog(title, "Save", submit, note, area);
}
