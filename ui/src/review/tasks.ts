// The work, folded: each criterion beside its test's assertions.

import { tally } from "../diff/excerpt.ts";
import type { Proof, ProofKind, ReviewedTask, TaskStanding } from "../generated/engine.ts";
import { type Child, h, redraw } from "../lib/dom.ts";
import { count } from "../lib/format.ts";
import { withCode } from "../lib/problem.ts";
import { button, sign } from "../lib/widgets.ts";
import { listed, placeOf } from "../run/call-view.ts";
import { type Desk, revert } from "./decisions.ts";

const AT_A_TIME = 12;
const MOST_ROWS = 100;
const LOOKS: Record<TaskStanding, [glyph: string, tone: string, words: string]> = {
  proved: ["✓", "green", "Proved"],
  accepted: ["✓", "dim", "Accepted"],
  approved: ["✓", "purple", "Approved"],
  needsYou: ["◆", "amber", "Needs you"],
  failed: ["✕", "red", "Failed"],
  reverted: ["↩", "dim", "Reverted"],
  running: ["●", "blue", "Running"],
  notStarted: ["○", "dim", "Not started"],
};
const RESULTS: Record<ProofKind, [tone: string, words: string]> = {
  failedBefore: ["green", "failed before, passes now"],
  passedBefore: ["dim", "covered already"],
  challengers: ["green", "the challenger's test"],
};

function proofRow(what: string | null, { test, assertions, kind }: Proof): HTMLElement {
  const shown = [
    what !== null && h("div", "dim", test),
    assertions.map((line) => h("div", "as-typed", line)),
  ];
  return h(
    "tr",
    {},
    h("th", { scope: "row" }, what === null ? h("code", {}, test) : withCode(what)),
    h("td", "code", shown),
    h("td", RESULTS[kind][0], RESULTS[kind][1]),
  );
}

function details(task: ReviewedTask, desk: Desk): Child {
  const { id, run, evidence, commits, files, remarks, canRevert } = task;
  const rows = [
    ...evidence.criteria.flatMap(({ text, proofs, why }) =>
      proofs.length
        ? proofs.map((proof) => () => proofRow(text, proof))
        : () =>
            h(
              "tr",
              {},
              h("th", { scope: "row" }, withCode(text)),
              h("td", "dim", withCode(why ?? "")),
              h("td", "amber", "no evidence"),
            ),
    ),
    ...evidence.tests.map((proof) => () => proofRow(null, proof)),
  ];
  const isElsewhere = run && !(desk.of.type === "run" && desk.of.run === run);
  return [
    rows.length > 0 &&
      h(
        "table",
        "proofs",
        rows.slice(0, MOST_ROWS).map((row) => row()),
      ),
    h(
      "div",
      "stack about",
      rows.length > MOST_ROWS && h("p", "dim", `and ${count(rows.length - MOST_ROWS, "more test")}`),
      listed("Wrong code that no test noticed", evidence.mutantsAlive, (found) =>
        h("span", {}, h("code", {}, placeOf(found)), " ", withCode(found.message)),
      ),
      listed("Remarks", remarks, (remark) => h("span", {}, withCode(remark))),
      listed("Commits", commits, ({ id, subject }) => [h("code", "dim fixed", id.slice(0, 7)), subject]),
      listed("Files", files, (file) => [h("code", "grow", file.path), tally(file)]),
      h(
        "div",
        "row",
        canRevert && button("Revert…", () => revert(desk, id, id === run ? "this run's work" : id)),
        isElsewhere && h("a", { href: `#/run/${run}` }, "Open run"),
      ),
    ),
  ];
}

export function taskList(title: string, desk: Desk) {
  const element = h("section", { class: "stack review-list", "aria-label": title });
  const chosen = new Map<string, boolean>();
  let shown = AT_A_TIME;

  function row(task: ReviewedTask, isOnly: boolean): HTMLElement {
    const { id, run, standing, line } = task;
    const [body, open] = [h("div"), chosen.get(id) ?? isOnly];
    const fill = () => redraw(body, null, () => details(task, desk));
    const heading = h(
      "summary",
      { "data-key": id },
      sign(...LOOKS[standing]),
      h("span", "grow", h("strong", {}, task.title), " ", id !== run && h("code", "dim", id)),
      h("span", "dim", [standing !== "proved" && LOOKS[standing][2], line].filter(Boolean).join(" · ")),
    );
    const fold = h("details", { class: "card review-task", open }, heading, body);
    fold.addEventListener("toggle", () => {
      chosen.set(id, fold.open);
      if (fold.open) fill();
    });
    if (open) fill();
    return fold;
  }

  function update(tasks: ReviewedTask[]): void {
    const [visible, rest] = [tasks.slice(0, shown), tasks.length - shown];
    const more = () => {
      shown += 10 * AT_A_TIME;
      update(tasks);
    };
    redraw(element, [visible, rest], () => [
      tasks.length > 0 && h("h3", "caption", title),
      visible.map((task) => row(task, tasks.length === 1 && task.id === task.run)),
      rest > 0 && button(count(rest, "more", "more"), more, "link"),
    ]);
  }

  return { element, update };
}
