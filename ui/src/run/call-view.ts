// The referee's call on one turn: its checks, and the lines that it points at.

import { call } from "../backend.ts";
import { excerpt } from "../diff/excerpt.ts";
import { marksOf } from "../diff/line.ts";
import type { Call, Check, Finding, RunState, Turn } from "../generated/engine.ts";
import { type Child, h, joined, setChildren } from "../lib/dom.ts";
import { count, duration } from "../lib/format.ts";
import { problem, withCode } from "../lib/problem.ts";
import { button, sign, waiting } from "../lib/widgets.ts";
import { isLive } from "../store.ts";
import { challengeRemark, exposes, exposingTests, isPending, provisionalWords } from "./challenge.ts";
import { actionButtons, offers, runActions, turnActions } from "./controls.ts";
import { isAccepted, isForReview, isUmpires, turnName, turnTone, verdictWords } from "./status.ts";
import { isPaid, usageWords } from "./usage.ts";

const MOST_LISTED = 30;
const MOST_EXCERPTS = 3;

export type ShowPlace = (file: string, line: number | null) => void;

export function testCounts({ counts, exitCode, durationMs }: Call): string {
  const ran = counts
    ? [`${counts.passed} passed`, `${counts.failed} failed`, counts.skipped && `${counts.skipped} skipped`]
    : [exitCode !== null && `exit ${exitCode}`];
  return [...ran, durationMs > 0 && duration(durationMs)].filter(Boolean).join(" · ");
}

/** A heading and a list that may be long. */
export function listed<Listed>(
  title: string,
  all: Listed[],
  draw: (one: Listed) => Child,
  most = MOST_LISTED,
): Child {
  const rest = all.length > most && h("li", "dim", `and ${count(all.length - most, "more", "more")}`);
  const rows = all.slice(0, most).map((one) => h("li", {}, draw(one)));
  return (
    all.length > 0 &&
    h("section", "stack tight", h("h3", "caption", title), h("ul", "bare names", rows, rest))
  );
}

export function placeOf({ file, line }: Finding): string {
  return line ? `${file}:${line}` : (file ?? "");
}

/** A changed test or setting, on both sides of the turn. */
export function beforeAndAfter({ change }: Finding): Child {
  const side = (name: string, text: string) =>
    h(
      "span",
      `version ${name.toLowerCase()}`,
      h("span", "hint", name),
      text ? h("code", {}, text) : h("em", {}, "nothing"),
    );
  return change && h("span", "versions", side("Before", change.before), side("After", change.after));
}

function mutantCounts({ mutants: { killed, alive, notChecked } }: Call): Child {
  const tried = killed + alive.length;
  return (
    tried + notChecked > 0 &&
    h(
      "p",
      "hint",
      `Tests noticed ${killed} of ${count(tried, "wrong version")} of the changed lines.`,
      notChecked > 0 && ` ${notChecked} more not checked.`,
    )
  );
}

function check({ title, result, detail }: Check): HTMLElement {
  if (result === "held") return h("li", {}, sign("✓", "green", "Held"), title);
  if (result === "broken") return h("li", {}, sign("✕", "amber", "Broken"), h("strong", "amber", title));
  if (result === "doubted") return h("li", {}, sign("◇", "purple", "Doubted"), h("strong", "purple", title));
  return h(
    "li",
    "dim",
    sign("–", "dim", "Not checked"),
    h("span", {}, title, h("span", "hint", "Not checked. ", withCode(detail))),
  );
}

function excerpts(run: RunState, turn: Turn, made: Call): HTMLElement {
  const host = h("div", "stack");
  const findings = [...made.fouls, ...made.warnings, ...made.doubts].filter(({ change }) => !change);
  const cited = new Set([...findings, ...made.untested].map(({ file }) => file));
  if (![...cited].some(Boolean)) return host;
  const open = (path: string) =>
    offers(run, "openFile") &&
    button("Open in editor ↗", () => call("open_file", { run: run.id, path }), "quiet");
  call("judged_diff", { run: run.id, turn: turn.number }).then(
    ({ files }) =>
      setChildren(
        host,
        files
          .filter(({ path }) => cited.has(path))
          .slice(0, MOST_EXCERPTS)
          .map((file) => excerpt(file, marksOf(made), open(file.path))),
      ),
    (thrown) => setChildren(host, problem(thrown)),
  );
  return host;
}

function details(run: RunState, turn: Turn, made: Call, showPlace: ShowPlace): Child {
  const finding = (found: Finding) => {
    const { file, line, message } = found;
    return h(
      "span",
      "finding as-typed grow",
      file && [button(h("code", {}, placeOf(found)), () => showPlace(file, line), "link"), " "],
      withCode(message),
      beforeAndAfter(found),
    );
  };
  const owed = made.debts.length > 0 && offers(run, "waiveDebts") && run.debtsWaivedAt < turn.number;
  return [
    h("p", "as-typed", withCode(made.summary)),
    turn.kind === "challenge" &&
      exposes(made) &&
      listed("Tests that the work fails", exposingTests(made), (test) => h("code", {}, test)),
    h("ul", "bare checks", made.checks.map(check)),
    listed("Rules broken", made.fouls, finding),
    listed(turn.kind === "challenge" ? "Why it is dropped" : "Still to do", made.shortfalls, finding),
    listed("For review", made.warnings, finding),
    listed("Doubts, for the next red", made.doubts, finding),
    excerpts(run, turn, made),
    listed("Changed with your permission", made.allowed, finding),
    listed("Failed before, and pass now", made.provedBy, (test) => h("code", {}, test)),
    listed("Wrong code that no test notices", made.mutants.alive, finding),
    mutantCounts(made),
    listed("Error paths that no test runs yet", made.debts, finding),
    owed &&
      h(
        "div",
        "row",
        runActions(run, "waiveDebts").map(({ perform }) => button("Waive these", perform)),
      ),
  ];
}

export function callView(run: RunState, turn: Turn, showPlace: ShowPlace): HTMLElement {
  const { call: made, commit, stage, signals } = turn;
  const [isChallenge, remark] = [turn.kind === "challenge", challengeRemark(turn)];
  const isPlain = isAccepted(turn) && !isForReview(turn) && !isChallenge && !turn.overruled;
  const tone = made ? (isPlain ? "green" : turnTone(turn)) : "";
  const open = stage !== "settled" && isLive(run);
  const { tokens, cost } = usageWords([turn.usage]);
  const time = turn.endedAt !== null && duration(turn.endedAt - turn.startedAt);
  return h(
    "div",
    "stack padded call",
    h(
      "div",
      "row",
      h("h2", tone, `${turnName(turn)}: ${verdictWords(turn)}`),
      made && h("span", "end dim", testCounts(made)),
    ),
    turn.rewound && h("p", "note", "The run was rewound to before this turn."),
    remark && h("p", "note as-typed", withCode(remark)),
    isPending(run, turn) && h("p", "note provisional", provisionalWords(run)),
    turn.kind === "mend" &&
      signals.dispute &&
      h("p", "note as-typed", h("strong", {}, "Its dispute: "), withCode(signals.dispute)),
    turn.uncharged &&
      !isChallenge &&
      h("p", "note as-typed", "This turn uses up no round. ", withCode(turn.uncharged)),
    made && details(run, turn, made, showPlace),
    listed("New dependencies, in the agent's words", signals.dependencies, (words) =>
      h("span", {}, withCode(words)),
    ),
    !made &&
      open &&
      waiting(
        stage === "playing" && !isUmpires(turn)
          ? `${turn.player} is working. The call follows when the tests have run.`
          : "Umpire is running the tests.",
      ),
    !made && !open && !remark && h("p", "dim", "The tests did not run for this turn, so there is no call."),
    commit && h("p", "finding", "Committed ", h("code", {}, commit.id.slice(0, 7)), " ", commit.subject),
    h("div", "row", actionButtons(turnActions(run, turn))),
    h(
      "p",
      "hint",
      joined([turn.agent, time, isPaid(turn) && `tokens ${tokens}`, isPaid(turn) && `cost ${cost}`], " · "),
    ),
  );
}
