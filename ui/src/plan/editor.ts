// The form that edits a whole file of the plan.

import type { Revision, Saved } from "../generated/engine.ts";
import { formDialog } from "../lib/dialog.ts";
import { h, setChildren } from "../lib/dom.ts";
import { kept as keeping, keepValue, keptValue } from "../lib/kept.ts";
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

export interface EditedFile {
  folder: string;
  title: string;
  text: string;
  /** What the form starts from, if not the file's text. */
  proposed?: string | null;
}

/** Saves against the text that it opened. A refusal or a conflict leaves the form open. */
export function editText(
  { folder, title, text, proposed }: EditedFile,
  save: (revision: Revision) => Promise<Saved>,
): void {
  const area = h("textarea", {
    class: "code",
    name: "text",
    rows: 20,
    spellcheck: "false",
    autofocus: true,
    "aria-label": title,
  });
  const key = `${proposed ? "proposed" : "edit"}.${folder}.${title}`;
  const isResumed = keptValue(key) !== undefined;
  const note = h(
    "div",
    { hidden: !isResumed },
    h("p", "note", "This is your unsaved edit. Cancel discards it."),
  );
  // An edit that was kept is saved against the text that it was made from, so that it undoes no later change.
  let opened = (isResumed ? keptValue<string>(`opened.${key}`) : undefined) ?? text;
  area.value = proposed ?? text;
  keeping(key, area).addEventListener("input", () => keepValue(`opened.${key}`, opened));

  function show(conflict: Conflict): void {
    opened = conflict.current ?? "";
    area.value = conflict.both;
    area.dispatchEvent(new Event("input"));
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
    else keepValue(`opened.${key}`, undefined);
    return saved.type !== "conflict";
  }

  formDialog(title, "Save", submit, note, area);
}
