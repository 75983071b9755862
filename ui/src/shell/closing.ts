import { call } from "../backend.ts";
import { ask } from "../lib/dialog.ts";
import { h } from "../lib/dom.ts";
import { count } from "../lib/format.ts";
import { toast } from "../lib/problem.ts";

let asking = false;

export async function askBeforeClosing(runs: number): Promise<void> {
  if (asking) return;
  asking = true;
  const detail = h(
    "p",
    {},
    "Quitting stops the agents. Their work is kept, and you can resume later, here or in a terminal.",
  );
  const choice = await ask(
    `${count(runs, "run is", "runs are")} in progress`,
    detail,
    "Stop and quit",
    "Minimise and go on",
  );
  asking = false;
  if (choice === "Minimise and go on") await call("minimise");
  if (choice !== "Stop and quit") return;
  toast("Stopping…");
  await call("quit");
}
