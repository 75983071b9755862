// How a race's attempts measure up, in the order that counts.

import type { Measure, RaceState, RunState } from "../generated/engine.ts";
import { type Child, h } from "../lib/dom.ts";
import { count } from "../lib/format.ts";
import { sign } from "../lib/widgets.ts";
import { listed } from "../run/call-view.ts";
import { stands, statusSign, statusTone, statusWords } from "../run/status.ts";
import { usageWords, withUnreported } from "../run/usage.ts";

const HEADINGS = ["Attempt", "Call", "Rivals' tests passed", "Mutants killed", "Lines", "Cost"];

export function nameOf({ attempts }: RaceState, run: string): string {
  return attempts.find((attempt) => attempt.run === run)?.name ?? run;
}

function rivalsTests({ rivals }: Measure, none: string): Child {
  const sum = (result: "passed" | "failed" | "notApplying") =>
    rivals.reduce((total, { tests }) => total + tests[result].length, 0);
  const [passed, failed, others] = [sum("passed"), sum("failed"), sum("notApplying")];
  if (passed + failed === 0) return h("span", "dim", others ? "does not apply" : none);
  return [
    h("span", failed ? "red" : "", `${passed} of ${passed + failed}`),
    others > 0 && h("span", "hint", ` ${count(others, "more does", "more do")} not apply`),
  ];
}

function row(race: RaceState, measure: Measure, attempts: RunState[]): HTMLElement {
  const { run, result, mutantsKilled, mutantsAlive, lines, usage, challengeUsage, isOutdated } = measure;
  const attempt = attempts.find(({ id }) => id === run);
  const mutants = mutantsKilled + mutantsAlive;
  const none = (words: string) => (stands(result) ? words : "not tried");
  const measured: Child[] = [
    rivalsTests(measure, none("no tests")),
    mutants ? `${mutantsKilled} of ${mutants}` : h("span", "dim", none("no mutants")),
    lines,
  ];
  const cells: Child[] = [
    attempt && h("span", statusTone(attempt), statusSign(attempt), " ", statusWords(attempt)),
    ...measured.map((cell) => (isOutdated ? h("span", "dim", "changed since") : cell)),
    [
      usageWords(withUnreported(usage, challengeUsage)).cost,
      challengeUsage && h("span", "hint", ` challenger ${usageWords([challengeUsage]).cost}`),
    ],
  ];
  return h(
    "tr",
    {},
    h("th", { scope: "row" }, nameOf(race, run), " ", standing(race, run)),
    cells.map((cell) => h("td", {}, cell)),
  );
}

/** Tags for the attempt that won, was picked or has landed. */
export function standing({ ranking, why, pick, landed }: RaceState, run: string): Child {
  const tag = (tone: string, words: string) => [h("span", `tag ${tone}`, words), " "];
  return [
    why !== null && ranking[0]?.run === run && tag("green", "winner"),
    landed === run ? tag("blue", "landed") : pick === run && tag("blue", "your pick"),
  ];
}

function crossTests(race: RaceState, result: "failed" | "notApplying", verb: string): Child[] {
  return race.ranking.flatMap(({ run, rivals }) =>
    rivals.flatMap(({ rival, tests }) =>
      tests[result].map((test) =>
        h(
          "span",
          "grow",
          h("code", {}, test),
          h("span", "dim", ` of ${nameOf(race, rival)} ${verb} `),
          nameOf(race, run),
        ),
      ),
    ),
  );
}

/** Nothing until the attempts are ranked. `most` is how many entries a list shows. */
export function ranking(race: RaceState, attempts: RunState[], most?: number): Child {
  if (!race.ranking.length) return null;
  const head = h(
    "tr",
    {},
    HEADINGS.map((heading) => h("th", { scope: "col" }, heading)),
  );
  return [
    race.why && h("h2", "why-won", race.why),
    h(
      "div",
      { class: "ranking", tabindex: 0, role: "group", "aria-label": "Ranking" },
      h(
        "table",
        {},
        h("thead", {}, head),
        h(
          "tbody",
          {},
          race.ranking.map((measure) => row(race, measure, attempts)),
        ),
      ),
    ),
    h("p", "hint", "The first column that differs decides. Lines are those changed outside the tests."),
    listed(
      "Rivals' tests that fail",
      crossTests(race, "failed", "fails on"),
      (drawn) => [sign("✕", "red", "Fails"), drawn],
      most,
    ),
    listed(
      "Rivals' tests that do not apply",
      crossTests(race, "notApplying", "cannot load with"),
      (drawn) => [sign("–", "dim", "Does not apply"), drawn],
      most,
    ),
  ];
}
