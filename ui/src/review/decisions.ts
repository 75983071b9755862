// Approve, Send back and Revert.

import { call } from "../backend.ts";
import type { ItemAction, ReviewItem, ReviewOf } from "../generated/engine.ts";
import { ask, formDialog } from "../lib/dialog.ts";
import { h } from "../lib/dom.ts";
import { kept } from "../lib/kept.ts";
import { toast } from "../lib/problem.ts";
import { field } from "../lib/widgets.ts";

/** What the parts of one review share. */
export interface Desk {
  of: ReviewOf;
  /** Shows `words` while it works, and then the review as it has become. */
  doing<Result>(words: string | null, work: () => Promise<Result>): Promise<Result>;
}

export const isStopped = ({ kind }: ReviewItem) => kind === "failed" || kind === "parked";

function sendBack({ of, doing }: Desk, item: ReviewItem): void {
  const comment = h("textarea", { name: "comment", rows: 5, required: true, autofocus: true });
  const send = () =>
    doing(null, async () => {
      const run = await call("send_back", { of, id: item.id, comment: comment.value });
      if (!run) toast("The next loop takes the task up, with your comment.");
    });
  formDialog(
    item.title,
    isStopped(item) ? "Retry" : "Send back",
    send,
    field(
      isStopped(item) ? "Hint" : "Comment",
      kept(`send-back.${item.id}`, comment),
      "The agent gets it at once, with the lines that you see.",
    ),
  );
}

export async function revert({ of, doing }: Desk, id: string, title: string): Promise<void> {
  const { commits, dependants, failingAgain } = await call("reversal", { of, id });
  const what = commits.length
    ? "A new commit takes out what its agents changed."
    : "Its edits leave your folder.";
  const detail = [
    h("p", {}, `${what} The tests run first, and nothing changes if another one fails.`),
    failingAgain.length > 0 && h("p", {}, `These tests fail again without it: ${failingAgain.join(", ")}`),
    dependants.length > 0 && [
      h("p", {}, "These tasks depend on it:"),
      h(
        "ul",
        {},
        dependants.map((task) => h("li", {}, h("code", {}, task))),
      ),
    ],
  ];
  const choices = dependants.length ? ["Revert them all", "Revert it alone"] : ["Revert"];
  const choice = await ask(`Revert ${title}?`, detail, ...choices);
  if (!choice) return;
  await doing("Running the tests without it…", () =>
    call("revert", { of, id, dependants: choice === "Revert them all" }),
  );
}

export function decide(desk: Desk, item: ReviewItem, action: ItemAction): unknown {
  const { of, doing } = desk;
  switch (action) {
    case "approve":
      return doing(null, () => call("approve", { of, id: item.id }));
    case "takeBack":
      return doing(null, () => call("take_back", { of, id: item.id }));
    case "sendBack":
      return sendBack(desk, item);
    case "revert":
      return revert(desk, item.id, item.task === item.run ? "this run's work" : item.task);
  }
}
