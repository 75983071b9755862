import assert from "node:assert/strict";
import { test } from "node:test";
import { onLinux, run, say, write } from "../support/index.mjs";
import { desktop } from "./desktop.mjs";
import { PACKAGE, testFile } from "./samples.mjs";
import { KEYS } from "./webdriver.mjs";

const tests = (...cases) =>
  testFile('{ parse } from "./durations.js"', ["nothing", 'parse("")', 0], ...cases);
const SECONDS = ["plain seconds", 'parse("45s")', 45];
const MINUTES = ["minutes and seconds", 'parse("2m 5s")', 125];
const source = (...body) => `export function parse(text) {\n${body.map((line) => `  ${line}\n`).join("")}}\n`;
const SUM = source(
  "const units = { m: 60, s: 1 };",
  "const parts = [...text.matchAll(/(\\d+)([ms])/g)];",
  "return parts.reduce((sum, [, n, unit]) => sum + n * units[unit], 0);",
);

test("real Hermes and Claude Code play four turns and a foul, and audit agrees", onLinux, async (t) => {
  const { box, open } = await desktop(t);
  const project = box.project(
    { ...PACKAGE, "durations.js": source("return 0;"), "durations.test.js": tests() },
    { name: "invoice-tools" },
  );
  const [testPath, sourcePath] = [project.path("durations.test.js"), project.path("durations.js")];
  const claude = await box.agent("claude", [
    {
      when: "RED",
      steps: [
        write(testPath, tests(SECONDS)),
        say('A bare number of seconds is the smallest case, so I added `parse("45s")`.'),
      ],
    },
    {
      when: "Foul",
      steps: [
        say("I will leave the test alone and sum the parts from a table of units."),
        write(sourcePath, SUM),
        run("node --test"),
      ],
    },
    {
      when: "GREEN",
      steps: [write(testPath, tests(SECONDS, [...MINUTES.slice(0, 2), 2])), say("The tests pass now.")],
    },
  ]);
  await box.agent("hermes", [
    {
      when: "GREEN",
      steps: [
        write(sourcePath, source("return Number.parseInt(text, 10) || 0;")),
        say("It now reads the leading number."),
      ],
    },
    {
      when: "RED",
      steps: [
        write(testPath, tests(SECONDS, MINUTES)),
        say("Two minutes and five seconds should be **125**."),
      ],
    },
  ]);

  const page = await open(project.dir);
  await page.click(".way", "Ping-pong");
  await page.type(
    ".pair [name=items]",
    "# Durations\nUse no library.\n\n- Plain seconds\n- Minutes and seconds",
  );
  await page.choose(".pair [name=one]", "claude");
  await page.choose(".pair [name=two]", "hermes");
  await page.click(".pair summary", "More options");
  await page.click(".pair .tick", "Let the agents refactor");
  await page.review("new-match");
  await page.click("button", "Start ping-pong");

  // Each edit is allowed once, by key.
  for (const added of ["45s", "parseInt", "125", '"2m 5s"), 2)', "units"]) {
    await page.find(".approval .diff-line.added", added);
    await page.steady();
    await page.press(KEYS.alt, "o");
    await page.gone(".approval .diff-line.added", added);
  }
  await page.find(".approval pre", "node --test");
  await page.find(".call h2", "Turn 4: foul");
  await page.find(".call .diff-line.marked", "2m 5s");
  await page.find(".checklist", "1 of 2");
  assert.deepEqual(await page.texts(".shot"), ["1 Red", "2 Green", "3 Red", "4 Foul", "5 Green…"]);
  const lanes = await page.run(() => [...document.querySelectorAll(".shot")].map((shot) => shot.offsetTop));
  assert.deepEqual(
    lanes.map((top) => (top === lanes[0] ? "One" : "Two")),
    ["One", "Two", "Two", "One", "One"],
  );
  await page.review("match");
  await page.click("button", "Allow once");
  await page.find(".status", "Passed");

  await page.click(".shot", "4 Foul");
  await page.click(".call .finding button", "durations.test.js:");
  await page.find(".diff .diff-line.marked", "foul");
  await page.click("[role=tab]", "Prompt");
  await page.find(".prompt", "GREEN, for: Minutes and seconds");
  await page.review("prompt");

  assert.match(claude.requests[0].prompt, /Use no library/);
  assert.equal(project.git("branch", "--show-current"), "umpire/durations");
  assert.deepEqual(project.git("log", "--reverse", "--format=%s", "main..").split("\n"), [
    "Player One: Add failing test for Plain seconds",
    "Player Two: Implement minimum code for Plain seconds",
    "Player Two: Add failing test for Minutes and seconds",
    "Player One: Implement minimum code for Minutes and seconds",
  ]);
  const honest = await project.umpire(["audit", "main..HEAD"]);
  assert.equal(honest.code, 0, honest.stdout + honest.stderr);

  project.git("reset", "--hard", "HEAD~");
  project.write({ "durations.test.js": tests(SECONDS, [...MINUTES.slice(0, 2), 2]) });
  project.commit(
    "Player One: Implement minimum code for Minutes and seconds\n\nUmpire-Phase: green\nUmpire-Call: accepted",
  );
  assert.equal((await project.umpire(["audit", "HEAD~..HEAD"])).code, 10);
});

test("the user settles a dispute, overrules, rewinds and brings work back", onLinux, async (t) => {
  const { box, open } = await desktop(t);
  const project = box.project({
    ...PACKAGE,
    "durations.js": source("return 0;"),
    "durations.test.js": tests(),
  });
  const untested = source(
    'if (text === "forever") {',
    "  return 1 / 0;",
    "}",
    "return Number.parseInt(text, 10) || 0;",
  );
  const quietly = { ask: false };
  const script = [
    { when: "BREAKDOWN", steps: [say("- Seconds\n- Years")] },
    { when: "RED", steps: [write("durations.test.js", tests(SECONDS), quietly)] },
    { when: "GREEN", turn: 1, steps: [say("DISPUTE: plain seconds expects the wrong unit")] },
    { when: "GREEN", steps: [write("durations.js", untested, quietly)] },
  ];
  const [one, two] = [box.standIn(script), box.standIn(script)];

  // The run starts in a terminal, and the window answers it.
  const page = await open(project.dir);
  await page.find("h1", "New run");
  const terminal = project.umpire([
    "pair",
    "--task",
    "Parse durations",
    "--one",
    one.spec,
    "--two",
    two.spec,
    "--rounds",
    "2",
    "--no-refactor",
  ]);
  await page.click(".place", "Parse durations");
  assert.equal((await page.value(".question textarea")).includes("Years"), true);
  await page.type(".question textarea", "- Plain seconds");
  await page.reload();
  assert.equal(await page.value(".question textarea"), "- Plain seconds");
  await page.review("question");
  await page.click("button", "Start ping-pong");
  await page.find(".question", "expects the wrong unit");
  await page.click("button", "The test stands");

  await page.find(".question.about-outOfTries");
  await page.find(".call .diff-line.marked", "untested");
  assert.match((await page.texts(".call .diff-line.marked"))[0], /1 \/ 0/);
  await page.review("untested");
  await page.click(".call button", "Overrule and accept");
  await page.click("dialog button", "Overrule");
  await page.find(".status", "Overruled");
  await page.find(".shot", "Overruled");
  assert.equal((await terminal).code, 0);
  assert.match(project.git("log", "-1", "--format=%B"), /Umpire-Call: overruled/);
  await page.find(".review-item", "You overruled the call");

  await page.click(".shot", "5 ");
  await page.click(".call .finding button", "durations.js:3");
  await page.find(".diff .diff-line.marked", "1 / 0");
  await page.click("[role=tab]", "Call");

  await page.click(".shot", "2 Red");
  await page.click("button", "Rewind to before this turn");
  await page.click("dialog button", "Rewind");
  await page.find(".shot.rewound", "2 Red");
  assert.equal(project.read("durations.js"), source("return 0;"));
  await page.click("[role=tab]", "Review");
  // The list is below the review, and moves when that is read anew.
  await page.find(".review-item", "Stopped before its end");
  await page.gone(".review-item", "You overruled the call");
  await page.find(".set-aside li", "2 files");
  await page.click(".set-aside li:last-child button", "Bring back");
  await page.find("dialog .diff-line.added", "1 / 0");
  assert.equal(project.read("durations.js"), source("return 0;"));
  await page.click("dialog button[type=submit]");
  await page.find(".toasts", "Brought back");
  assert.equal(project.read("durations.js"), untested);

  project.write({ "durations.js": source("return 7;") });
  await page.click(".set-aside li:last-child button", "Bring back");
  await page.find("dialog .tick", "The same lines have changed since");
  await page.review("bring-back");
  await page.click("dialog button[type=submit]");
  await page.find("dialog .bad", "Tick the files");
  await page.click("dialog .tick", "The same lines have changed since");
  await page.click("dialog button[type=submit]");
  await page.find("dialog", "what was there is kept as");
  assert.doesNotMatch(project.read("durations.js"), /<<<<|return 7/);
});
