// The work that was taken out of the tree, and the dialog that shows what bringing it back would do.

import { call } from "../backend.ts";
import { excerpt } from "../diff/excerpt.ts";
import type { Fit, ReturningFile, RunState, SetAside } from "../generated/engine.ts";
import { openDialog } from "../lib/dialog.ts";
import { type Child, h, setChildren } from "../lib/dom.ts";
import { count } from "../lib/format.ts";
import { toast, withCode } from "../lib/problem.ts";
import { textView } from "../lib/text-view.ts";
import { button, form, submitRow, tick } from "../lib/widgets.ts";
import { offers } from "./controls.ts";
import { closeUnless } from "./follow.ts";

const MOST_NAMES = 10;
const MOST_EXCERPTS = 20;

const FITS: Record<Fit, string | undefined> = {
  clean: undefined,
  present: "Your folder has this already.",
  replaces: "It replaces the file that is there, of which a copy is kept.",
  clashes: "The same lines have changed since. Tick it to replace them; a copy of your file is kept.",
};

function tell(paths: string[], lines: string[]): void {
  const done = `Brought back ${count(paths.length, "file")}, as edits of your own.`;
  // The place where a replaced file is kept must not fade away unread.
  const asked = new Set(paths);
  const remarks = lines.filter((line) => !asked.has(line));
  if (remarks.length === 0) {
    toast(done);
    return;
  }
  const view = textView("what was brought back");
  openDialog(done, "large", view.element);
  view.setText(remarks.join("\n"));
}

async function bringBack({ id: run }: RunState, { reference }: SetAside): Promise<void> {
  const preview = () =>
    call("preview_bring_back", { run, request: { reference, paths: [], replace: false } });
  const list = h("div", "stack returning");
  let rows: { file: ReturningFile; box: HTMLInputElement }[] = [];

  function show(files: ReturningFile[]): void {
    const drawn = files.map((file, index) => {
      const earlier = rows.find((row) => row.file.path === file.path && row.file.fit === file.fit);
      const isWanted = earlier?.box.checked ?? (file.fit === "clean" || file.fit === "replaces");
      const { element, box } = tick(file.path, isWanted, FITS[file.fit]);
      box.disabled = file.fit === "present";
      const lines = index < MOST_EXCERPTS && file.diff && excerpt(file.diff);
      return { file, box, element: h("div", "stack tight", element, lines) };
    });
    rows = drawn;
    setChildren(
      list,
      drawn.map(({ element }) => element),
    );
  }

  async function submit(): Promise<void> {
    const now = await preview();
    if (JSON.stringify(now) !== JSON.stringify(rows.map(({ file }) => file))) {
      show(now);
      throw new Error("Your files have changed meanwhile. This is what it would do now.");
    }
    const chosen = rows.filter(({ box }) => box.checked).map(({ file }) => file);
    if (!chosen.length) throw new Error("Tick the files to bring back.");
    const paths = chosen.map(({ path }) => path);
    const replace = chosen.some(({ fit }) => fit === "clashes");
    const lines = await call("bring_back", { run, request: { reference, paths, replace } });
    dialog.close();
    tell(paths, lines);
  }

  show(await preview());
  if (rows.every(({ file }) => file.fit === "present")) return toast("Your folder has all of this already.");
  const cancel = button("Cancel", () => dialog.close(), "end");
  const dialog = openDialog(
    "Bring back",
    "form",
    form("stack", submit, list, submitRow("Bring back", cancel)),
  );
  closeUnless(dialog, run, (now) => offers(now, "bringBack"));
}

/** Nothing if the run has set nothing aside. It is drawn from the run's `setAside` and `actions`. */
export function setAsideList(run: RunState): HTMLElement | null {
  if (!run.setAside.length) return null;
  const isOffered = offers(run, "bringBack");
  const row = (aside: SetAside): Child => {
    const names = aside.files.slice(0, MOST_NAMES).join(", ") + (aside.files.length > MOST_NAMES ? "…" : "");
    return h(
      "li",
      {},
      h(
        "span",
        "grow",
        withCode(aside.reason),
        h("span", "hint", `${count(aside.files.length, "file")}: ${names}`),
      ),
      isOffered && button("Bring back", () => bringBack(run, aside), "fixed"),
    );
  };
  return h(
    "section",
    "stack tight set-aside",
    h("h3", "caption", "Set aside"),
    h("ul", "bare names", run.setAside.map(row)),
    !isOffered && h("p", "hint", "It can be brought back while no run is at work in its folder."),
  );
}
