// One attempt's column: how it stands, what can be done with it, and its diff.

import { call } from "../backend.ts";
import { excerpt } from "../diff/excerpt.ts";
import type { FileDiff, Finding, RaceAttempt, RunState, WorktreeEnd } from "../generated/engine.ts";
import { type Child, h, joined, redraw } from "../lib/dom.ts";
import { withCode } from "../lib/problem.ts";
import { button, loadInto } from "../lib/widgets.ts";
import { beforeAndAfter, listed, placeOf } from "../run/call-view.ts";
import { elapsed } from "../run/header.ts";
import { requests } from "../run/requests.ts";
import { outcomeWords, statusSign, statusTone, statusWords, turnName, verdictWords } from "../run/status.ts";
import { usages, usageWords } from "../run/usage.ts";
import { isLive } from "../store.ts";
import { attemptActions, favourite } from "./choices.ts";
import { standing } from "./table.ts";

/** Lines wrap here, so all are drawn. The attempt's own screen takes a diff of any size. */
const MOST_LINES = 600;
const MOST_FILES = 20;
const MOST_REVIEWS = 5;

const FATES: Record<WorktreeEnd, string> = {
  merge: "Merged into your branch",
  squash: "On your branch as one commit",
  keep: "Its branch is kept",
  discard: "Discarded",
};

async function changes(run: string, name: string): Promise<Child> {
  const { files, cut } = await call("diff", { run, turn: null, most_lines: MOST_LINES });
  const isCutOff = (file: FileDiff) => !file.hunks.length && file.added + file.removed > 0 && !file.tooLarge;
  // New files come last, so that those which the attempts share line up.
  const isNew = (file: FileDiff) => Number(file.kind === "added");
  const shown = files
    .filter((file) => !isCutOff(file))
    .toSorted((one, other) => isNew(one) - isNew(other))
    .slice(0, MOST_FILES);
  return [
    files.length ? shown.map((file) => excerpt(file)) : h("p", "dim", "No file changed."),
    (cut || shown.length < files.length) &&
      h(
        "p",
        "dim",
        "This is only the start. ",
        h("a", { href: `#/run/${run}` }, name),
        " has the whole diff.",
      ),
  ];
}

function progress(attempt: RunState): Child {
  const { turns, outcome, worktreeEnd, branch, pausedBecause, stalled } = attempt;
  const last = turns.at(-1);
  const now = last ? `${turnName(last)}: ${verdictWords(last)}` : "Setting up its worktree";
  const { cost } = usageWords(usages(attempt));
  const words = outcome
    ? outcomeWords(outcome)
    : (pausedBecause ?? turns.findLast(({ call }) => call)?.call?.summary);
  return [
    h(
      "p",
      "dim",
      joined(
        [
          h("span", statusTone(attempt), statusSign(attempt), " ", statusWords(attempt)),
          isLive(attempt) ? now : elapsed(attempt),
          stalled && "stalled",
          cost !== "unknown" && cost,
        ],
        " · ",
      ),
    ),
    words && h("p", { class: "as-typed words", title: words }, withCode(words)),
    listed("For review", attempt.reviews, (found) => finding(found), MOST_REVIEWS),
    worktreeEnd &&
      h("p", "fate dim", FATES[worktreeEnd], worktreeEnd === "keep" && [": ", h("code", {}, branch)]),
  ];
}

export interface AttemptView {
  element: HTMLElement;
  /** Its approvals and its question, which need more room than a column has. */
  asking: HTMLElement;
  /** Without `attempt`, its run has not begun. */
  update(race: RunState, attempt: RunState | undefined): void;
}

export function attemptView({ run, name }: RaceAttempt): AttemptView {
  const [title, state, actions, diff] = [
    h("h2"),
    h("div", "stack tight"),
    h("div", "row"),
    h("div", "stack"),
  ];
  const cards = requests();
  const asking = h("div", { class: "stack tight" }, h("h2", "caption", `${name} needs you`), cards.element);
  asking.hidden = true;
  return {
    element: h(
      "section",
      { class: "attempt", "aria-label": name },
      h("div", "card stack", h("div", "stack tight", title, state), actions),
      diff,
    ),
    asking,
    update(race, attempt) {
      const { why, pick, landed, ranking = [] } = race.race ?? {};
      redraw(title, [attempt?.id, why, pick, landed], () => [
        attempt ? h("a", { href: `#/run/${run}` }, name) : name,
        " ",
        race.race && standing(race.race, run),
      ]);
      redraw(state, [attempt?.updatedAt, attempt?.status, isLive(race)], () =>
        attempt ? progress(attempt) : h("p", "dim", isLive(race) ? "Starting…" : "It has no run."),
      );
      if (!attempt) return;
      const [offered, isFavourite] = [attemptActions(race, run), favourite(race) === run];
      redraw(actions, [offered, isFavourite], () =>
        offered.map(({ title, perform }, index) =>
          button(title, perform, {
            class: isFavourite && index === 0 ? "primary" : null,
            "aria-label": `${title} ${name}`,
          }),
        ),
      );
      const isOver = ranking.length > 0 || !isLive(attempt);
      redraw(diff, isOver && attempt.tree, () =>
        isOver ? loadInto(h("div", "stack"), "Comparing…", () => changes(run, name)) : null,
      );
      cards.update(attempt);
      asking.hidden = !attempt.approvals.length && !attempt.question;
    },
  };
}

function finding(found: Finding): Child {
  const place = found.file && [h("code", {}, placeOf(found)), " "];
  return h("span", "finding as-typed grow", place, withCode(found.message), beforeAndAfter(found));
}
