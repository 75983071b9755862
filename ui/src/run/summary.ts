// The whole run on one page, in the window or as a file to pass on.

import { call } from "../backend.ts";
import { tally } from "../diff/excerpt.ts";
import type { Finding, RunState, Turn } from "../generated/engine.ts";
import { type Child, h } from "../lib/dom.ts";
import { count } from "../lib/format.ts";
import { toast, withCode } from "../lib/problem.ts";
import { button, sign } from "../lib/widgets.ts";
import { listed, placeOf } from "./call-view.ts";
import { bringBack } from "./controls.ts";
import { elapsed } from "./header.ts";
import { isAccepted, statusTone, statusWords, turnName, usageWords } from "./status.ts";
import { worktreeChoices } from "./worktree.ts";

type Link = (turn: Turn) => Child;

function cited(turns: Turn[], link: Link, findings: (turn: Turn) => Finding[] | undefined): Child[] {
  return turns.flatMap((turn) =>
    (findings(turn) ?? []).map((found) =>
      h(
        "span",
        {},
        link(turn),
        " ",
        found.file && h("code", {}, placeOf(found)),
        " ",
        withCode(found.message),
      ),
    ),
  );
}

function needsALook(run: RunState, accepted: Turn[], link: Link): Child[] {
  const unchecked = accepted
    .flatMap((turn) => turn.call?.checks ?? [])
    .filter(({ result }) => result === "notChecked");
  const flaky = new Set(run.turns.flatMap((turn) => turn.call?.flaky ?? []));
  return [
    ...accepted
      .filter((turn) => turn.overruled)
      .map((turn) => h("span", {}, link(turn), " You overruled the call.")),
    ...cited(accepted.filter((turn) => turn.call).slice(-1), link, (turn) => turn.call?.debts),
    ...[...new Map(unchecked.map((check) => [check.id, check])).values()].map(({ title, detail }) =>
      h("span", {}, `Not checked: ${title}. `, h("span", "dim", withCode(detail))),
    ),
    ...run.knownFailures.map((test) => h("span", {}, "Accepted as a known failure: ", h("code", {}, test))),
    ...[...flaky].map((test) => h("span", {}, "Flaky: ", h("code", {}, test))),
    ...run.items.filter((item) => item.skipped).map((item) => `Skipped: ${item.title}`),
  ];
}

async function report(run: RunState, link: Link): Promise<Child> {
  const { files } = await call("diff", { run: run.id, turn: null, most_lines: 0 });
  const accepted = run.turns.filter((turn) => !turn.rewound && isAccepted(turn));
  const tests = [...new Set(accepted.flatMap((turn) => turn.call?.newTests ?? []))];
  const fouls = run.turns.filter((turn) => turn.call?.verdict === "foul");
  const { tokens, cost } = usageWords(run.turns);
  const figure = (value: Child, label: string) => h("div", {}, h("dt", "hint", label), h("dd", {}, value));
  const plain = (drawn: Child) => drawn;
  return [
    h(
      "div",
      {},
      h("h2", statusTone(run), statusWords(run)),
      run.outcome && h("p", "as-typed", withCode(run.outcome.message)),
    ),
    h(
      "dl",
      "figures",
      figure(run.turns.length, "Turns"),
      figure(tests.length, "Tests added"),
      figure(fouls.length, "Fouls"),
      figure(elapsed(run), "Time"),
      figure(cost, "Cost"),
    ),
    listed("Needs a look", needsALook(run, accepted, link), (drawn) => [
      sign("!", "amber", "Look at this"),
      drawn,
    ]),
    listed(
      "Built",
      run.items.filter((item) => item.closed && !item.skipped),
      (item) => [sign("✓", "green", "Done"), item.title],
    ),
    listed(
      "Commits",
      accepted.flatMap((turn) => turn.commit ?? []),
      ({ id, subject }) => [h("code", "dim fixed", id.slice(0, 7)), subject],
    ),
    listed("Files", files, (file) => [h("code", "grow", file.path), tally(file)]),
    listed("Tests added", tests, (test) => h("code", {}, test)),
    listed(
      "Fouls",
      cited(fouls, link, (turn) => turn.call?.fouls),
      plain,
    ),
    listed(
      "Warnings",
      cited(accepted, link, (turn) => turn.call?.warnings),
      plain,
    ),
    h(
      "p",
      "hint",
      `${run.players.map(({ name, label }) => (name === label ? name : `${name}: ${label}`)).join(" · ")} · tokens ${tokens}`,
    ),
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
      await report(run, (turn) => h("strong", {}, turnName(turn))),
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
    await report(run, (turn) => button(turnName(turn), () => showTurn(turn.number), "link")),
    listed("Set aside", run.setAside, (aside) => [
      h(
        "span",
        "grow",
        withCode(aside.reason),
        h("span", "hint", `${count(aside.files.length, "file")}: ${aside.files.slice(0, 10).join(", ")}`),
      ),
      button("Bring back", () => bringBack(run, aside)),
    ]),
    h(
      "div",
      "row",
      button("Export as HTML", () => exportSummary(run)),
    ),
  );
}
