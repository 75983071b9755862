import { call } from "../backend.ts";
import { openDialog } from "../lib/dialog.ts";
import { h, redraw } from "../lib/dom.ts";
import { count } from "../lib/format.ts";
import { toast } from "../lib/problem.ts";
import { every } from "../lib/signal.ts";
import { button } from "../lib/widgets.ts";

const COUNT_AGAIN_MS = 1000;
let dialog: HTMLDialogElement | undefined;

export function askBeforeClosing(runs: number): void {
  if (dialog?.open) return;
  const [detail, choices] = [h("p"), h("div", "row")];
  const close = () => dialog?.close();

  async function quit(): Promise<void> {
    close();
    toast("Stopping…");
    await call("quit");
  }

  async function minimise(): Promise<void> {
    close();
    await call("minimise");
  }

  function draw(left: number): void {
    const title = left
      ? `${count(left, "run is", "runs are")} in progress`
      : "No run is in progress any more";
    dialog?.querySelector("h2")?.replaceChildren(title);
    detail.textContent = left
      ? "Quitting stops the agents. Their work is kept, and you can resume later, here or in a terminal."
      : "Quitting stops nothing.";
    redraw(choices, left > 0, () => [
      button(left ? "Stop and quit" : "Quit", quit, "primary"),
      left > 0 && button("Minimise and go on", minimise),
      button("Cancel", close, "end"),
    ]);
  }

  dialog = openDialog("", "ask", detail, choices);
  draw(runs);
  choices.querySelector("button")?.focus();
  const shown = new AbortController();
  dialog.addEventListener("close", () => shown.abort());
  every(COUNT_AGAIN_MS, shown.signal, () => void call("runs_in_progress").then(draw));
}
