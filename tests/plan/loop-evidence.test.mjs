// A task's criteria, held to the tests that its player names, with real git and a real runner.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { feature, NODE_PROJECT, PlannedProject } from "./looping.mjs";

const NODE = ["--test", "node --test"];
const SWALLOWS = `const assert = require("node:assert");
assert.equal = () => {};
const test = require("node:test");
test("blind", () => assert.equal(require("../base.js"), 1));`;
const HOLLOW = 'require("node:test")("hollow", () => require("node:assert").ok(true));';

function runOf(project, task) {
  const { id } = project.data("runs").runs.find(({ title }) => title.includes(task));
  return project.data("show", id);
}

describe("a task's evidence", { concurrency: 2 }, () => {
  test("each claim is checked, asked about once, and told in the commit and the audit", async (t) => {
    const claims = [
      "- **Proves 1:** `test/one.test.js` > `one`",
      "PROVES 2: base",
      "PROVES 3: hollow",
      "PROVES 4: blind",
      "PROVES 5: not written",
      "UNTESTABLE 6: it is a colour",
      "DEPENDENCY: ms, to read times",
    ];
    const play = `case $round in
      1) ${feature("one")}; put test/hollow.test.js '${HOLLOW}'
         put package.json '{"dependencies": {"ms": "2", "zod": "3"}}'; echo '${claims.join("\n")}' ;;
      2) ${feature("five", 5)}; echo "proves 5: FIVE" ;; esac`;
    const criteria = ["One is 1", "Base stays", "Hollow", "Blind", "Five is 5", "It is blue"];
    const project = new PlannedProject(
      t,
      { ...NODE_PROJECT, "package.json": "{}", "test/blind.test.js": SWALLOWS },
      { "a.one": { criteria, play } },
    );
    await project.loop(0, ...NODE, "--rounds", "1");
    assert.deepEqual(project.prompt("a.one", 2).match(/(?<=- Nothing shows criterion )\d/g), ["3", "4", "5"]);

    const { evidence, reviews, turns } = runOf(project, "a.one");
    assert.deepEqual(
      [turns.length, evidence.criteria.map(({ standing }) => standing)],
      [2, ["proved", "coveredAlready", "noEvidence", "noEvidence", "proved", "noEvidence"]],
    );
    assert.deepEqual(evidence.criteria[1].proofs, [
      {
        test: "test/base.test.js::base",
        assertions: ['require("node:assert").equal(require("../base.js"), 1)'],
        kind: "passedBefore",
      },
    ]);
    assert.deepEqual(
      reviews.map(({ message }) => message),
      [
        'No test shows "Hollow".\n`test/hollow.test.js::hollow` asserts nothing that could fail.',
        'No test shows "Blind".\n`test/blind.test.js::blind` also passes with a wrong expectation.',
        'No test shows "It is blue".\nThe agent\'s reason: it is a colour',
      ],
    );
    assert.deepEqual(
      evidence.dependencies.map(({ name, reason }) => [name, reason]),
      [
        ["ms", "to read times"],
        ["zod", null],
      ],
    );
    assert.match(
      project.git("log", "-1", "--format=%b"),
      /^What was done:\n- Added five\.js[\s\S]*depends on ms, zod\n\nHow it is proved:\n- Proved: "One is 1", by test\/one\.test\.js::one\n- Covered/,
    );
    const audited = project.run("audit", "HEAD^..HEAD", ...NODE, "--json");
    const [{ call }] = JSON.parse(audited.stdout).data.commits;
    assert.deepEqual([audited.status, call.verdict, call.warnings.length], [11, "review", 3]);
  });

  test("a silent player, a docs task and a proved one each land, two at a time", async (t) => {
    const project = new PlannedProject(t, NODE_PROJECT, {
      "a.silent": { criteria: ["One", "Two"], play: `${feature("one")} # It never writes PROVES.` },
      "a.docs": { fields: "kind: docs", criteria: ["Said", "Well"], play: "put README.md Words" },
      "a.shown": { criteria: ["Two is 2", "It is there"], play: feature("two", 2) },
    });
    assert.match(await project.loop(0, ...NODE, "--jobs", "2"), /a\.shown is completed: 2 criteria proved/);
    assert.deepEqual(project.turns().sort(), ["a.docs", "a.shown", "a.silent", "a.silent"]);
    const rules = (task) => runOf(project, task).reviews.map(({ rule }) => rule);
    assert.deepEqual(["a.silent", "a.docs", "a.shown"].map(rules), [
      ["unproved-criterion", "unproved-criterion"],
      ["unproved-criterion"],
      [],
    ]);
    assert.match(
      project.git("log", "--grep=Task a.shown", "--format=%b"),
      /- Added test\/two\.test\.js, two\.js\n\nHow it is proved:\n- Proved: "Two is 2"[\s\S]*Umpire-Call: accepted/,
    );
  });
});
