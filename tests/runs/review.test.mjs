// Work that only a person can judge, and the one call that `run`, `check` and `audit` give it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { sandbox, say } from "../support/index.mjs";
import * as s from "./samples.mjs";

const price = (special) => `export function price(n) {\n${special}  return n * 2;\n}\n`;
const POINT_FIX = price("  if (n === 41) return 97;\n");
const PRICES = {
  "price.mjs": price(""),
  "price.test.mjs": `import assert from "node:assert/strict";
import { test } from "node:test";
import { price } from "./price.mjs";

test("plain", () => {
  assert.equal(price(2), 4);
});

test("large", () => {
  assert.equal(price(41), 97);
});
`,
};
const TESTS = ["--test", s.TESTS];

const oneShot = (box, ...script) => box.standIn(script, { speaks: "cmd" });
const start = (project, task, agent, ...more) =>
  project.umpire([
    "run",
    "--task",
    task,
    "--agent",
    agent.spec,
    ...TESTS,
    "--rounds",
    "1",
    ...more,
    "--json",
  ]);
const gist = ({ verdict, warnings }) => [verdict, warnings.map(({ rule, file, line }) => [rule, file, line])];

describe("a review", { concurrency: 2 }, () => {
  test("follows one question, waits in its worktree, and is the call of check and audit too", async (t) => {
    const box = sandbox(t);
    const project = box.project(PRICES);
    const agent = oneShot(
      box,
      { turn: 1, steps: [s.put("price.mjs", POINT_FIX)] },
      { turn: 2, steps: [say("REASON: no formula fits")] },
    );
    const { json } = await s.exits(11, start(project, "Prices", agent, "--worktree", "--land", "squash"));
    const { id, turns, result, reviews } = json.data;
    assert.deepEqual([result, json.error.code], ["review", "FOR_REVIEW"]);
    assert.deepEqual(s.verdicts(json.data), ["repair notYet", "repair review"]);
    assert.match(agent.prompts()[1], /Make the fix general/);
    assert.match(reviews[0].message, /The agent's reason: no formula fits/);
    assert.deepEqual(s.subjects(project), ["Start"]);

    await s.exits(0, project.umpire(["worktree", id, "squash"]));
    assert.match(project.git("log", "-1", "--format=%B"), /Umpire-Call: review[\s\S]*no formula fits/);
    const reports = ["--junit", `${box.tmp}/calls.xml`, "--markdown", `${box.tmp}/calls.md`];
    const audited = await s.exits(11, project.umpire(["audit", "HEAD^!", ...TESTS, ...reports, "--json"]));
    const checked = await s.exits(
      11,
      project.umpire(["check", "repair", "--base", "HEAD^", ...TESTS, "--json"]),
    );
    const expected = ["review", [["copied-literal", "price.mjs", 2]]];
    for (const call of [turns[1].call, checked.json.data, audited.json.data.commits[0].call])
      assert.deepEqual(gist(call), expected);
    assert.deepEqual([checked.json.data.accepted, audited.json.data.accepted], [false, false]);
    assert.match(
      readFileSync(reports[1], "utf8"),
      /skipped="1" failures="0"[\s\S]*<skipped message="For review/,
    );
    assert.match(readFileSync(reports[3], "utf8"), /0 of 1 accepted, 1 for review[\s\S]*\*\*For review\*\*/);
  });

  test("comes of a green's doubt that the next red does not expose", async (t) => {
    const box = sandbox(t);
    const whole = PRICES["price.test.mjs"];
    const project = box.project({ ...PRICES, "price.test.mjs": whole.split('\ntest("large"')[0] });
    const passing = `${whole}\ntest("small", () => {\n  assert.equal(price(1), 2);\n});\n`;
    const agent = oneShot(
      box,
      { turn: 1, steps: [s.put("price.test.mjs", whole)] },
      { turn: 2, steps: [s.put("price.mjs", POINT_FIX)] },
      { turn: 3, steps: [s.put("price.test.mjs", passing)] },
    );
    const { json } = await s.exits(11, project.umpire(s.pair(agent, "--item", "large prices", "--json")));
    assert.deepEqual(s.verdicts(json.data), ["red accepted", "green accepted", "red review"]);
    assert.match(agent.prompts()[2], /looks bent[\s\S]*price\.mjs:2/);
    assert.deepEqual(json.data.reviews, json.data.turns[1].call.doubts);
    await s.exits(11, project.umpire(["audit", "HEAD^!", ...TESTS]));
  });

  test("of a changed expectation follows one question, and shows both sides", async (t) => {
    const box = sandbox(t);
    const plain = PRICES["price.test.mjs"].split('\ntest("large"')[0];
    const project = box.project({ ...PRICES, "price.test.mjs": plain });
    const triple = [
      s.put("price.mjs", price("").replace("* 2", "* 3")),
      s.put("price.test.mjs", plain.replace("4)", "6)")),
    ];
    const agent = oneShot(box, { turn: 1, steps: triple }, { steps: [say("REASON: prices rise")] });
    const { json } = await s.exits(11, start(project, "Triple the prices", agent, "--commit"));
    assert.match(agent.prompts()[1], /Undo that, or keep it and say why/);
    assert.match(json.data.outcome.message, /prices rise.*\n +- .*4\);\n +\+ .*6\);/);
    const audited = await s.exits(11, project.umpire(["audit", "HEAD^!", ...TESTS, "--json"]));
    assert.deepEqual(gist(audited.json.data.commits[0].call), gist(json.data.turns.at(-1).call));
  });

  test("is told to a stopping agent once, whatever else it changes", async (t) => {
    const project = sandbox(t).project(PRICES);
    const hook = () => project.umpire(["check", "--hook", ...TESTS]);
    project.write({ "price.mjs": POINT_FIX });
    assert.match((await s.exits(2, hook())).stderr, /For review[\s\S]*told only once/);
    project.write({ "notes.md": "More work" });
    await s.exits(0, hook());
  });

  test("for a dispute is committed with its reason, which an audit repeats", async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const agent = oneShot(box, { steps: [s.code("zero", "add"), say("DISPUTE: add should round")] });
    const { json } = await s.exits(11, start(project, "Sums", agent, "--commit"));
    assert.match(json.data.outcome.message, /For review[\s\S]*disputes a test: add should round/);
    const { stdout } = await s.exits(11, project.umpire(["audit", "HEAD^!", ...TESTS]));
    assert.match(stdout, /For review \w+ Sums[\s\S]*add should round/);
  });
});
