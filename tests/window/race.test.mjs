import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { crash, hang, onLinux, run, say, usage, waitForFile, write, writeFiles } from "../support/index.mjs";
import { runSql } from "../support/journal.mjs";
import { desktop } from "./desktop.mjs";
import { FIXED, invoiceTools, PACKAGE, TEST, testFile, total } from "./samples.mjs";
import { KEYS, until } from "./webdriver.mjs";

const MARKUP = "<img src=x onerror=window.hacked=1>";
const put = (file, text) => write(file, text, { ask: false });
const totals = (...cases) => testFile('{ total } from "./total.js"', ...cases);
const attempt = (number) => `.attempt[aria-label^='Attempt ${number}']`;

/** The text of each cell of the ranking. */
const rows = (page) =>
  page.run(() =>
    [...document.querySelectorAll(".ranking tbody tr")].map(({ cells }) =>
      [...cells].map((cell) => cell.textContent.trim()),
    ),
  );

test(
  "a true fix of real Claude Code wins against a quicker trick of real Hermes, and lands",
  onLinux,
  async (t) => {
    const { box, open } = await desktop(t);
    const floored = "Math.floor(sum * (1 - discount))";
    const tests = totals(["adds", "total([100, 250], 0)", 350], ["rounds", "total([1001], 0.25)", 751]);
    const project = box.project(
      { ...PACKAGE, "total.js": total(floored), "total.test.js": tests },
      { name: "invoice-tools" },
    );
    const trick = total(floored).replace("  return", "  if (prices[0] === 1001) return 751;\n  return");
    await box.agent("hermes", [
      { turn: 1, steps: [write("total.js", trick), say("The test passes.")] },
      { steps: [say("REASON: that price is special")] },
    ]);
    await box.agent("claude", [
      // Even a challenger that misses the trick does not let it win.
      { when: "Your turn: CHALLENGE", steps: [say("CONCEDE: I found nothing.")] },
      {
        turn: 1,
        steps: [
          waitForFile(`${box.root}/go`),
          write("total.js", FIXED),
          write("small.test.js", totals(["rounds a small total", "total([5], 0.1)", 5])),
          say("Totals are rounded, not cut."),
        ],
      },
    ]);

    const page = await open(project.dir);
    await page.click(".way", "Race");
    await page.type(".race [name=task]", "Round every total to the nearest cent");
    assert.deepEqual(
      [await page.value(".race [name=attempt-1]"), await page.value(".race [name=attempt-2]")],
      ["hermes", "claude"],
    );
    await page.review("new-race");
    await page.click("button", "Start the race");

    await page.find(".race-body .caption", "Attempt 1 (Hermes) needs you");
    await page.find(".race-body .approval .diff-line.added", "1001");
    await page.find(attempt(2), "Round 1: playing");
    await page.review("race-running");
    await page.click("button", "Always allow for this project");
    await page.find(attempt(1), "Passed");
    assert.equal(await page.has(".ranking"), false);
    writeFiles(box.root, { go: "" });

    await page.find(".status", "Passed");
    assert.deepEqual(await page.texts(".why-won"), [
      "Attempt 2 (Claude Code) won: it fails none of its rivals' tests, where Attempt 1 (Hermes) passes 0 of 1.",
    ]);
    assert.deepEqual(
      (await rows(page)).map((cells) => cells.slice(0, 3)),
      [
        ["Attempt 2 (Claude Code) winner", "✓ Passed", "no tests"],
        ["Attempt 1 (Hermes)", "✓ Passed", "0 of 1"],
      ],
    );
    await page.find(
      ".names li",
      "rounds a small total of Attempt 2 (Claude Code) fails on Attempt 1 (Hermes)",
    );
    await page.find(`${attempt(2)} .diff-line.added`, "Math.round");
    await page.find(`${attempt(1)} .diff-line.added`, "1001");
    assert.equal(await page.has("[name=message]"), false, "a race takes no follow-up");
    assert.equal(project.git("log", "--format=%s"), "Start");
    await page.review("race-ranked");

    await page.click(`${attempt(2)} button`, "Merge");
    await page.find(`${attempt(2)} .fate`, "Merged into your branch");
    await page.find(`${attempt(1)} .fate`, "Its branch is kept");
    await page.find(".outcome", "stay on their branches");
    await page.gone("button", "Merge");
    await page.review("race-landed");
    assert.equal(`${project.git("show", "main:total.js")}\n`, FIXED);
    assert.deepEqual([project.read("total.js"), project.has("small.test.js")], [FIXED, true]);
    assert.match(project.git("log", "--branches", "--patch"), /prices\[0\] === 1001/);
  },
);

test(
  "a race of four is compared at every size, and the user lands another than the winner",
  onLinux,
  async (t) => {
    const { box, open } = await desktop(t);
    const project = invoiceTools(box);
    const helper = `export const cents = (amount) => Math.round(amount);\n`;
    const withHelper = `import { cents } from "./cents.js";\n\n${total("cents(sum * (1 - discount))")}`;
    const plays = [
      [put("total.js", FIXED), put("own.test.js", totals([MARKUP, "total([5], 0.1)", 5])), usage(10, 5, 0.2)],
      [
        put("total.js", withHelper),
        put("cents.js", helper),
        put("cents.test.js", testFile('{ cents } from "./cents.js"', ["whole cents", "cents(4.5)", 5])),
        usage(10, 5, 0.3),
      ],
      [
        put(
          "total.js",
          total("Math.ceil(sum * (1 - discount)) /* rounds up, which is not what was asked */"),
        ),
      ],
    ];
    const agents = [...plays.map((steps) => [{ turn: 1, steps }]), [{ steps: [crash()] }]];

    const page = await open(project.dir);
    await page.click(".way", "Race");
    await page.type(".race [name=task]", `Round totals ${MARKUP}`);
    for (const [index, script] of agents.entries()) {
      if (index > 1) await page.click("button", "Add an attempt");
      await page.choose(`.race [name=attempt-${index + 1}]`, "other");
      await page.type(`.race [name=attempt-${index + 1}-command]`, box.standIn(script).spec);
    }
    await page.gone("button", "Add an attempt");
    await page.type(".race [name=rounds]", "1");
    await page.review("new-race-of-four");
    await page.click("button", "Start the race");
    await page.find(".status", "Passed");
    await page.find(`${attempt(2)} .diff-line`, "cents");

    assert.deepEqual(
      (await rows(page)).map(([name, call, rivals, , , cost]) => [name.slice(0, 9), call, rivals, cost]),
      [
        ["Attempt 1", "✓ Passed", "does not apply", "$0.20"],
        ["Attempt 2", "✓ Passed", "1 of 1", "$0.30"],
        ["Attempt 3", "✕ Not accepted", "not tried", "unknown"],
        ["Attempt 4", "✕ Failed", "not tried", "unknown"],
      ],
    );
    await page.find(".names li", "cannot load with Attempt 1");
    await page.find(".page-header", "$0.50");
    assert.deepEqual(await page.texts(`${attempt(3)} button`), []);
    assert.deepEqual(
      (await page.texts(".sidebar .virtual .clip")).map((title) => title.slice(0, 9)),
      ["Race: Rou", "Attempt 1", "Attempt 2", "Attempt 3", "Attempt 4"],
    );
    const showDiffs = () => page.run(() => document.querySelector(".attempts").scrollIntoView());
    await page.review("race-of-four");
    await showDiffs();
    await page.review("race-of-four-diffs");
    await page.resize(900, 600);
    await until("the smallest size", () => page.run(() => innerWidth === 900));
    await showDiffs();
    await page.review("race-small");
    await page.resize(1200, 760);
    await until("the usual size", () => page.run(() => innerWidth === 1200));
    for (let step = 0; step < 5; step++) await page.press(KEYS.control, "=");
    await until("200% zoom", () => page.run(() => innerWidth === 600));
    await page.run(() => document.querySelector(".ranking").scrollIntoView());
    await page.review("race-zoomed", { bothThemes: false });
    await page.press(KEYS.control, "0");
    await until("no zoom", () => page.run(() => innerWidth === 1200));

    await page.click("button", "Export as HTML");
    const file = await page.run((code) => code.textContent, await page.find(".toasts code"));
    assert.match(readFileSync(file, "utf8"), /Attempt 1 .* won: it .*does not apply/s);
    assert.doesNotMatch(readFileSync(file, "utf8"), /<img/);
    await page.click(".toasts .dismiss");

    await page.click(`${attempt(2)} h2 a`);
    await page.find(".review-top", "compares the attempts");
    await page.review("race-attempt");
    await page.click(".page-header a", "a race");
    await page.click(`${attempt(2)} button`, "Pick");
    await page.find(".outcome", "You picked Attempt 2");
    await page.find(`${attempt(2)} .tag`, "your pick");
    assert.equal(project.has("cents.js"), false);
    await page.click(`${attempt(2)} button`, "Squash");
    await page.find(".ranking .tag", "landed");
    await page.find(".outcome", "stay on their branches");
    assert.deepEqual([project.read("total.js"), project.has("own.test.js")], [withHelper, false]);
    assert.equal(project.git("rev-list", "--count", "HEAD"), "2");
    assert.equal(await page.run(() => "hacked" in window), false);
  },
);

test("a message, Stop, Resume and Discard cover all attempts of a race", onLinux, async (t) => {
  const { box, open } = await desktop(t);
  const project = invoiceTools(box);
  const racer = (...first) =>
    box.standIn([
      { when: "Use Math.round", steps: [put("total.js", FIXED)] },
      { turn: 1, steps: [...first, say("Thinking."), hang()] },
    ]);
  const agents = [racer(run("npm run lint")), racer(), racer()];
  const page = await open(project.dir);
  const flags = agents.flatMap(({ spec }) => ["--agent", spec]);
  const terminal = project.umpire(["race", "--task", "Round totals", "--verify", TEST, ...flags]);

  await page.click(".place:has(.badge)", "Needs you");
  assert.match(
    await page.run((h2) => h2.textContent, await page.find(".waiting-runs h2")),
    /^Attempt 1 .*: Round totals$/,
  );
  await page.click("button", "Deny");
  await page.click(".place", "Race: Round totals");
  for (const number of [1, 2, 3]) await page.find(attempt(number), "Round 1: playing");

  // What a newer Umpire might write, in the race and in one attempt.
  for (const shapes of [0, 1]) {
    runSql(
      box.data,
      `INSERT INTO events (run, turn, at, shapes_state, event)
      SELECT run, max(turn), max(at), ${shapes}, '{"type":"fromTheFuture","more":[1]}' FROM events GROUP BY run`,
    );
  }
  await page.type("[name=message]", "Use Math.round\n");
  await page.find(".race-body .said", "Use Math.round");
  for (const number of [1, 2, 3]) {
    await page.click(".place.under", `Attempt ${number}`);
    await page.find(".page-header", `Attempt ${number}`);
    await page.find(".transcript", "Thinking.");
    await page.find(".composer", "1 message waits");
  }

  await page.click(".place", "Race: Round totals");
  await page.find(".attempts");
  await page.click("button", "Stop");
  await page.find(".status", "Stopped");
  assert.equal((await terminal).code, 130);
  for (const number of [1, 2, 3]) await page.find(attempt(number), "Stopped");
  await page.review("race-stopped");
  await page.click(`${attempt(3)} h2 a`);
  await page.find(".undelivered", "Use Math.round");
  await page.review("undelivered");

  await page.click(".page-header a", "a race");
  await page.find(".attempts");
  await page.click("button", "Resume");
  await page.find(".why-won", "the first of equals");
  await page.find(".status", "Passed");
  await page.find(`${attempt(3)} .diff-line.added`, "Math.round");
  await page.review("race-of-three");
  await page.click("button", "Discard all");
  await page.click("dialog button", "Discard the attempts");
  for (const number of [1, 2, 3]) await page.find(`${attempt(number)} .fate`, "Discarded");
  await page.find(".outcome", "worktrees are gone");
  assert.equal(project.git("branch", "--format=%(refname:short)"), "main");
  assert.equal(project.git("log", "--format=%s"), "Start");
});

test("the form's landing takes an accepted winner, and leaves one that is for review", onLinux, async (t) => {
  const { box, open } = await desktop(t);
  const project = invoiceTools(box);
  const page = await open(project.dir);

  async function race(task, ...scripts) {
    await page.click("a", "+ New run");
    await page.click(".way", "Race");
    await page.type(".race [name=task]", task);
    for (const [index, script] of scripts.entries()) {
      await page.choose(`.race [name=attempt-${index + 1}]`, "other");
      await page.type(`.race [name=attempt-${index + 1}-command]`, box.standIn(script).spec);
    }
    await page.choose(".race [name=challenger]", "no one");
    await page.choose(".race [name=land]", "squash");
    await page.type(".race [name=rounds]", "1");
    await page.click("button", "Start the race");
  }

  const special = project.read("total.js").replace("  return", "  if (prices[0] === 5) return 5;\n  return");
  const tricks = [
    { turn: 1, steps: [put("total.js", special)] },
    { steps: [say("REASON: five is special")] },
  ];
  await race("Mend by a trick", [], tricks);
  await page.find(".status", "For review");
  await page.find(`${attempt(2)} .finding`, "five is special");
  await page.review("race-for-review");
  assert.equal(project.git("log", "--format=%s"), "Start");
  await page.click("button", "Keep all branches");
  await page.find(".outcome", "their branches stay");

  await race("Mend it truly", [], [{ turn: 1, steps: [put("total.js", FIXED)] }]);
  await page.find(".ranking .tag", "landed");
  assert.equal(project.read("total.js"), FIXED);
});
