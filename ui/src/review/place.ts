// Where the work is, its check in a fresh checkout, and the ways to take it from there.

import { call } from "../backend.ts";
import { diffView } from "../diff/view.ts";
import type { FinalCheck, Review, ReviewAction, ReviewOf, WorktreeEnd } from "../generated/engine.ts";
import { ask, formDialog, openDialog } from "../lib/dialog.ts";
import { type Child, h, setChildren } from "../lib/dom.ts";
import { count } from "../lib/format.ts";
import { kept } from "../lib/kept.ts";
import { toast, withCode } from "../lib/problem.ts";
import { button, field, loadInto, sign } from "../lib/widgets.ts";
import type { Action } from "../shell/actions.ts";
import { go } from "../shell/router.ts";
import type { Desk } from "./decisions.ts";

const MOST_CHECKS = 6;

const CHECKING = "Checking it in a fresh checkout…";
const MAIN: ReviewAction[] = ["merge", "finish", "pullRequest"];

export async function exportReview(of: ReviewOf): Promise<void> {
  toast(`Saved \`${await call("export_review", { of })}\``);
}

/** Commands that came with a clone run only once the user has seen them. */
async function mayRun(of: ReviewOf): Promise<boolean> {
  const commands = await call("unconfirmed_checks", { of });
  if (!commands.length) return true;
  const shown = h("pre", { class: "block", tabindex: 0 }, commands.join("\n"));
  if (!(await ask("These commands came with the repository", shown, "Run them"))) return false;
  await call("confirm_checks", { of, commands });
  return true;
}

function openPullRequest({ title, branch }: Review, { of, doing }: Desk): void {
  const heading = h("input", { type: "text", name: "title", value: title, required: true });
  const preface = h("textarea", { name: "preface", rows: 5 });
  const open = async () =>
    (await mayRun(of)) &&
    doing(CHECKING, () => call("pull_request", { of, title: heading.value, preface: preface.value }));
  const hint = `The review follows it. This pushes ${branch ?? "the work"} with your approvals, and calls gh.`;
  const fields = h("div", "stack", field("Title", heading), field("Description", preface, hint));
  formDialog(
    "Open a pull request",
    "Push and open",
    open,
    kept(`pull-request.${JSON.stringify(of)}`, fields),
  );
}

function showDiff(of: ReviewOf): void {
  const view = loadInto(h("div", "fill"), "Comparing…", () =>
    diffView({ load: (most_lines) => call("review_diff", { of, most_lines }) }),
  );
  openDialog("The whole diff", "large", view);
}

export function placeActions(review: Review, desk: Desk): (Action & { isMain: boolean })[] {
  const { of, doing } = desk;
  const checked = (work: () => Promise<unknown>) => async () => (await mayRun(of)) && doing(CHECKING, work);
  const end = (how: WorktreeEnd) => doing(null, () => call("give_up_worktree", { of, end: how }));
  const discard = async () => {
    const detail = "Its folder and its branch are removed. The work stays under `refs/umpire/`.";
    if (await ask("Discard this worktree?", h("p", {}, withCode(detail)), "Discard the worktree"))
      await end("discard");
  };
  const known: Record<ReviewAction, [string, () => unknown]> = {
    merge: [`Merge into ${review.target}`, checked(() => call("merge", { of, landing: "merge" }))],
    squash: [`Squash into ${review.target}`, checked(() => call("merge", { of, landing: "squash" }))],
    finish: ["Finish the plan", checked(() => call("finish_plan", { of }).then(() => go("#/plan")))],
    pullRequest: ["Open a pull request…", () => openPullRequest(review, desk)],
    check: ["Check now", checked(() => call("check_review", { of }))],
    keepBranch: ["Keep branch", () => end("keep")],
    discard: ["Discard", discard],
  };
  return [
    ...review.actions.map((action) => ({
      title: known[action][0],
      perform: known[action][1],
      isMain: MAIN.includes(action),
    })),
    { title: "Show the whole diff", perform: () => showDiff(of), isMain: false },
    { title: "Export as HTML", perform: () => exportReview(of), isMain: false },
  ];
}

function check({ command, passed, words, output }: FinalCheck): HTMLElement {
  const mark =
    passed === null
      ? sign("○", "dim", "Not run yet")
      : passed
        ? sign(output ? "!" : "✓", output ? "amber" : "green", "No obstacle")
        : sign("✕", "red", "Failed");
  const said = [mark, h("span", "finding", h("code", {}, command), ` ${words}`)];
  if (!output) return h("p", "line final-check", said);
  return h(
    "details",
    { class: "final-check", open: passed === false },
    h("summary", "line", said),
    h("pre", { class: "block", tabindex: 0 }, output),
  );
}

/** Each task of a plan can bring its own command. One that fails is never folded away. */
function checkList(checks: Review["checks"]): Child {
  const isShown = ({ passed }: Review["checks"][number], index: number) =>
    index < MOST_CHECKS || passed === false;
  const [rest, body] = [checks.filter((one, index) => !isShown(one, index)), h("div", "stack tight")];
  const fold = h("details", {}, h("summary", "dim", count(rest.length, "more command")), body);
  fold.addEventListener("toggle", () => setChildren(body, rest.map(check)), { once: true });
  return [checks.filter(isShown).map(check), rest.length > 0 && fold];
}

export function placeView(review: Review, desk: Desk): Child {
  const { place, checks, obstacles, target, pullRequest } = review;
  const others = placeActions(review, desk).filter(({ isMain }) => !isMain);
  return [
    h("h3", "caption", "Where the work is"),
    h(
      "div",
      "card stack review-place",
      h("p", "finding", withCode(place), pullRequest && [" ", h("a", { href: pullRequest }, pullRequest)]),
      checks.length > 0 && h("div", "stack tight", h("p", "dim", "In a fresh checkout:"), checkList(checks)),
      obstacles.length > 0 &&
        h("p", "amber finding", target && "It cannot be merged yet. ", withCode(obstacles.join(" "))),
      h(
        "div",
        "row",
        others.map(({ title, perform }) => button(title, perform)),
      ),
    ),
  ];
}
