// The whole run on one page, in the window or as a file to pass on.

import { call } from "../backend.ts";
import { tally } from "../diff/excerpt.ts";
import type { Finding, RunState, TaskAttempt, TaskResult, Turn } from "../generated/engine.ts";
import { type Child, h } from "../lib/dom.ts";
import { duration } from "../lib/format.ts";
import { toast, withCode } from "../lib/problem.ts";
import { button, sign } from "../lib/widgets.ts";
import { favourite } from "../race/choices.ts";
import { nameOf, ranking } from "../race/table.ts";
import { go } from "../shell/router.ts";
import { beforeAndAfter, listed, placeOf } from "./call-view.ts";
import {
  challengeResult,
  exposes,
  exposingTests,
  isConcluded,
  isPending,
  provisionalWords,
} from "./challenge.ts";
import { elapsed } from "./header.ts";
import { setAsideList } from "./set-aside.ts";
import { isAccepted, outcomeWords, statusTone, statusWords, turnName, verdictWords } from "./status.ts";
import { challengeUsages, usages, usageWords } from "./usage.ts";
import { worktreeChoices } from "./worktree.ts";

type Link = (turn: Turn, run: RunState) => Child;

const TASK_SIGNS: Record<TaskResult, [glyph: string, tone: string, words: string]> = {
  verified: ["✓", "green", "Verified"],
  review: ["◇", "purple", "For review"],
  failed: ["✕", "red", "Failed"],
  parked: ["!", "amber", "Parked"],
};

const acceptedTurns = (run: RunState) => run.turns.filter((turn) => !turn.rewound && isAccepted(turn));
/** Without those that the call on the whole work repeats or, as with a disputed test, no longer holds. */
const countedTurns = (run: RunState) => acceptedTurns(run).filter((turn) => !isConcluded(run, turn));

function nameWithin(run: RunState, turn: Turn, of: RunState): string {
  if (of === run) return turnName(turn);
  return `${run.race ? nameOf(run.race, of.id) : of.spec.options?.task?.id}, ${turnName(turn).toLowerCase()}`;
}

export function finding(found: Finding, link?: Child): Child {
  const place = found.file && [h("code", {}, placeOf(found)), " "];
  return h(
    "span",
    "finding as-typed grow",
    link && [link, " "],
    place,
    withCode(found.message),
    beforeAndAfter(found),
  );
}

function cited(
  run: RunState,
  turns: Turn[],
  link: Link,
  findings: (turn: Turn) => Finding[] | undefined,
): Child[] {
  return turns.flatMap((turn) => (findings(turn) ?? []).map((found) => finding(found, link(turn, run))));
}

function reviews(run: RunState, link: Link): Child[] {
  return run.reviews.map((found) => {
    const isIt = ({ message, file, line }: Finding) =>
      message === found.message && file === found.file && line === found.line;
    const turn = countedTurns(run).find(({ call }) => call?.warnings.some(isIt) || call?.doubts.some(isIt));
    return finding(found, turn && link(turn, run));
  });
}

function needsALook(run: RunState, link: Link): Child[] {
  const accepted = countedTurns(run);
  const pending = accepted.find((turn) => isPending(run, turn));
  const unchecked = accepted
    .flatMap((turn) => turn.call?.checks ?? [])
    .filter(({ result }) => result === "notChecked");
  const flaky = new Set(run.turns.flatMap((turn) => turn.call?.flaky ?? []));
  return [
    ...(pending ? [h("span", {}, link(pending, run), " ", provisionalWords(run))] : []),
    ...acceptedTurns(run)
      .filter((turn) => turn.overruled)
      .map((turn) => h("span", {}, link(turn, run), " You overruled the call.")),
    ...cited(run, accepted.filter((turn) => turn.call).slice(-1), link, (turn) => turn.call?.debts),
    ...[...new Map(unchecked.map((check) => [check.id, check])).values()].map(({ title, detail }) =>
      h("span", {}, `Not checked: ${title}. `, h("span", "dim", withCode(detail))),
    ),
    ...run.knownFailures.map((test) => h("span", {}, "Accepted as a known failure: ", h("code", {}, test))),
    ...[...flaky].map((test) => h("span", {}, "Flaky: ", h("code", {}, test))),
    ...run.items.filter((item) => item.skipped).map((item) => `Skipped: ${item.title}`),
  ];
}

function challenges(run: RunState, link: Link): Child[] {
  const isTold = (turn: Turn) =>
    !turn.rewound && (turn.kind === "challenge" ? challengeResult(turn) : turn.kind === "mend" && turn.call);
  return run.turns.filter(isTold).map((turn) => {
    const { kind, call, signals, uncharged, mishap } = turn;
    const tests = kind === "challenge" && call && exposes(call) ? exposingTests(call) : [];
    const isFoul = kind === "challenge" && call?.verdict === "foul";
    const why = isFoul ? `It costs the coder nothing. ${call.summary}` : mishap ? uncharged : signals.dispute;
    return h(
      "span",
      "finding grow",
      link(turn, run),
      ` ${verdictWords(turn)}`,
      tests.map((test, index) => [index ? ", " : ": ", h("code", {}, test)]),
      why && h("span", "hint", withCode(why)),
    );
  });
}

function dependencies(run: RunState, link: Link): Child[] {
  return run.turns
    .filter((turn) => !turn.rewound)
    .flatMap((turn) =>
      turn.signals.dependencies.map((words) =>
        h("span", "finding grow", link(turn, run), " ", withCode(words)),
      ),
    );
}

function taskLine({ task, startedAt, endedAt, end }: TaskAttempt): Child {
  if (!end) return [sign("●", "blue", "Running"), h("code", {}, task)];
  const { tokens, cost } = usageWords([end]);
  const share = end.challengeUsage ? ` · challenger's share ${usageWords([end.challengeUsage]).cost}` : "";
  const time = duration((endedAt ?? startedAt) - startedAt);
  return [
    sign(...TASK_SIGNS[end.result]),
    h(
      "span",
      "grow",
      h("code", {}, task),
      " ",
      withCode(end.summary),
      h("span", "hint", `${time} · cost ${cost}${share} · tokens ${tokens}`),
    ),
    end.commit && h("code", "dim fixed", end.commit.slice(0, 7)),
  ];
}

/** The runs of a loop's tasks or a race's attempts. Their turns are its work. */
function childRuns({ tasks, race }: RunState): Promise<RunState[]> {
  // One that was pruned has nothing more to tell.
  const states = [...tasks, ...(race?.attempts ?? [])].flatMap(({ run }) =>
    run
      ? call("run_state", { run }).then(
          (state) => [state],
          () => [],
        )
      : [],
  );
  return Promise.all(states).then((found) => found.flat());
}

/** `most` is how many entries a list shows. */
async function report(run: RunState, link: Link, most?: number): Promise<Child> {
  const { files } = await call("diff", { run: run.id, turn: null, most_lines: 0 });
  const children = await childRuns(run);
  const [runs, attempts] = [[run, ...children], run.race ? children : []];
  const chosen = attempts.find(({ id }) => id === favourite(run)) ?? run;
  const newTests = [...countedTurns(chosen).map((turn) => turn.call), ...run.tasks.map(({ end }) => end)];
  const tests = [...new Set(newTests.flatMap((added) => added?.newTests ?? []))];
  const turns = runs.flatMap((one) => one.turns);
  const isFoul = (turn: Turn) => turn.call?.verdict === "foul" && turn.kind !== "challenge";
  const list = <Listed>(title: string, all: Listed[], draw: (one: Listed) => Child) =>
    listed(title, all, draw, most);
  const { tokens, cost } = usageWords(usages(run, attempts));
  const challengers = challengeUsages(run, attempts);
  const figure = (value: Child, label: string) => h("div", {}, h("dt", "hint", label), h("dd", {}, value));
  const players = (run.race ? [run] : runs)
    .flatMap((one) => one.players)
    .map(({ name, label }) => (name === label ? name : `${name}: ${label}`));
  const plain = (drawn: Child) => drawn;
  return [
    h(
      "div",
      {},
      h("h2", statusTone(run), statusWords(run)),
      run.outcome && h("p", "as-typed", withCode(outcomeWords(run.outcome))),
    ),
    h(
      "dl",
      "figures",
      figure(turns.length, "Turns"),
      figure(tests.length, "Tests added"),
      figure(turns.filter(isFoul).length, "Fouls"),
      figure(elapsed(run), "Time"),
      figure(cost, "Cost"),
      challengers.length > 0 && figure(usageWords(challengers).cost, "Challenger's share"),
    ),
    run.race && ranking(run.race, attempts, most),
    list(
      "For review",
      runs.flatMap((one) => reviews(one, link)),
      (drawn) => [sign("◇", "purple", "For review"), drawn],
    ),
    list(
      "Needs a look",
      runs.flatMap((one) => needsALook(one, link)),
      (drawn) => [sign("!", "amber", "Look at this"), drawn],
    ),
    list("Tasks", run.tasks, taskLine),
    list(
      "Challenges",
      runs.flatMap((one) => challenges(one, link)),
      plain,
    ),
    list(
      "New dependencies",
      runs.flatMap((one) => dependencies(one, link)),
      plain,
    ),
    list(
      "Built",
      run.items.filter((item) => item.closed && !item.skipped),
      (item) => [sign("✓", "green", "Done"), item.title],
    ),
    list(
      "Commits",
      acceptedTurns(chosen).flatMap((turn) => turn.commit ?? []),
      ({ id, subject }) => [h("code", "dim fixed", id.slice(0, 7)), subject],
    ),
    list("Files", files, (file) => [h("code", "grow", file.path), tally(file)]),
    list("Tests added", tests, (test) => h("code", {}, test)),
    list(
      "Fouls",
      runs.flatMap((one) => cited(one, one.turns.filter(isFoul), link, (turn) => turn.call?.fouls)),
      plain,
    ),
    list(
      "Changed with your leave",
      runs.flatMap((one) => cited(one, countedTurns(one), link, (turn) => turn.call?.allowed)),
      plain,
    ),
    list(
      "Wrong code that no test noticed",
      runs.flatMap((one) => cited(one, countedTurns(one), link, (turn) => turn.call?.mutants.alive)),
      plain,
    ),
    h("p", "hint", [...new Set(players), `tokens ${tokens}`].join(" · ")),
  ];
}

/** The browser's own serialiser escapes the text, and the file's policy allows no script or request. */
export async function exportSummary(run: RunState): Promise<void> {
  const rules = [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules].map((rule) => rule.cssText));
  const policy = h("meta", {
    "http-equiv": "Content-Security-Policy",
    content: "default-src 'none'; style-src 'unsafe-inline'",
  });
  const head = h(
    "head",
    {},
    h("meta", { charset: "utf-8" }),
    policy,
    h("meta", { name: "viewport", content: "width=device-width" }),
    h("title", {}, run.title),
    h("style", {}, rules.join("\n")),
  );
  const body = h(
    "body",
    "exported",
    h(
      "article",
      "page summary",
      h("h1", {}, run.title),
      await report(run, (turn, of) => h("strong", {}, nameWithin(run, turn, of)), Infinity),
    ),
  );
  const file = await call("save_summary", {
    run: run.id,
    html: `<!doctype html>\n${h("html", { lang: "en" }, head, body).outerHTML}\n`,
  });
  toast(`Saved \`${file}\``);
}

export async function summaryView(run: RunState, showTurn: (turn: number) => void): Promise<HTMLElement> {
  return h(
    "div",
    "stack padded summary",
    worktreeChoices(run),
    await report(run, (turn, of) =>
      button(
        nameWithin(run, turn, of),
        () => (of === run ? showTurn(turn.number) : go(`#/run/${of.id}/${turn.number}`)),
        "link",
      ),
    ),
    setAsideList(run),
    h(
      "div",
      "row",
      button("Export as HTML", () => exportSummary(run)),
    ),
  );
}
