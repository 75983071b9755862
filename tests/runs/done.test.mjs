// When a run is done: passing tests are not enough.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { onLinux, sandbox, say } from "../support/index.mjs";
import * as s from "./samples.mjs";

const oneShot = (box, ...script) => box.standIn(script, { speaks: "cmd" });
const task = (text, agent, ...more) => ["run", "--task", text, "--agent", agent.spec, ...more, "--json"];
const VERIFY = ["--verify", s.TESTS];

describe("a run", { concurrency: 2 }, () => {
  test("that changes nothing on a green suite has not passed, and a dispute is in its result", async (t) => {
    const box = sandbox(t);
    const project = box.project({ ...s.GREEN_PROJECT, "umpire.toml": `test = "${s.TESTS}"\n` });
    const idle = await s.exits(10, project.umpire(task("Zero is wrong", oneShot(box))));
    assert.deepEqual(s.verdicts(idle.json.data), ["repair notYet", "repair notYet"]);
    assert.match(idle.json.error.message, /Nothing changed/);

    const objector = oneShot(box, { steps: [say("DISPUTE: zero, since 0 is right")] });
    const { json } = await s.exits(11, project.umpire(task("Zero is wrong", objector)));
    assert.match(json.error.message, /disputes a test: zero, since 0 is right/);
  });

  test("must mend the failing test that its task names, though it accepts the others", async (t) => {
    const box = sandbox(t);
    const project = box.project({ ...s.BROKEN_PROJECT, "old.test.mjs": s.testFile("old") });
    const agent = oneShot(
      box,
      { turn: 1, steps: [s.code("zero", "alsoWrongAdd")] },
      { turn: 2, steps: [s.code("zero", "add")] },
    );
    const { json } = await s.exits(
      0,
      project.umpire(task("Make add pass", agent, ...VERIFY, "--accept-known")),
    );
    assert.deepEqual(s.verdicts(json.data), ["repair notYet", "repair accepted"]);
    assert.deepEqual(json.data.knownFailures, ["old.test.mjs::old"]);
  });

  test("loses the pardon of an overruled round when that is rewound", async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const agent = oneShot(box, { steps: [s.code("zero", "alsoWrongAdd")] });
    const started = await s.exits(
      10,
      project.umpire(task("Sums", agent, ...VERIFY, "--commit", "--rounds", "1")),
    );
    const { id } = started.json.data;
    await s.exits(0, project.umpire(["overrule", id, "1"]));
    assert.deepEqual((await s.stateOf(project, id)).knownFailures, ["calc.test.mjs::add"]);
    await s.exits(0, project.umpire(["rewind", id, "1"]));
    const { json } = await s.exits(10, project.umpire(["resume", id, "--json"]));
    assert.deepEqual([json.data.knownFailures, s.subjects(project)], [[], ["Start"]]);
  });

  test("whose command is a linter may not break the suite, and check and audit agree", onLinux, async (t) => {
    const box = sandbox(t);
    const project = box.project({
      "calc.mjs": `${s.codeFile("zero", "add")}// TODO\n`,
      "calc.test.mjs": s.testFile("zero", "add"),
      "package.json": JSON.stringify({ scripts: { test: s.TESTS } }),
    });
    const lint = ["--verify", "! grep TODO calc.mjs"];
    const agent = oneShot(box, { steps: [s.code("zero", "wrongAdd")] });
    const { json } = await s.exits(
      10,
      project.umpire(task("Lint", agent, ...lint, "--commit", "--rounds", "1")),
    );
    assert.deepEqual(s.subjects(project), ["Start"]);
    const checked = await s.exits(10, project.umpire(["check", "repair", ...lint, "--json"]));
    project.commit("Lint");
    const audited = await s.exits(10, project.umpire(["audit", "HEAD^!", ...lint, "--json"]));
    for (const call of [json.data.turns[0].call, checked.json.data, audited.json.data.commits[0].call])
      assert.equal(call.summary, "`calc.test.mjs::add` fails.");
  });

  test("answers a follow-up that is a question in one turn, and is not verified by it", async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const agent = oneShot(box, { turn: 1, steps: [s.code("zero", "add")] });
    const { id } = (await s.exits(0, project.umpire(task("Sums", agent, ...VERIFY)))).json.data;
    const { stdout } = await s.exits(0, project.umpire(["follow-up", id, "Why was it wrong?"]));
    assert.match(stdout, /not verified: the follow-up changed nothing/);
    assert.equal(agent.prompts().length, 2);
  });

  test("tells of living mutants once its work is committed, and undoes a bad answer", async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const capped = s.codeFile("zero", "add").replace("a + b", "a > 100 ? 100 : a + b");
    const agent = oneShot(
      box,
      { turn: 1, steps: [s.put("calc.mjs", capped)] },
      { turn: 2, steps: [s.code("zero", "wrongAdd")] },
    );
    const { json } = await s.exits(
      0,
      project.umpire(task("Sums", agent, ...VERIFY, "--commit", "--rounds", "1")),
    );
    assert.deepEqual(s.verdicts(json.data), ["repair accepted", "strengthen foul"]);
    assert.match(agent.prompts()[1], /no test noticed:\n- calc\.mjs:6/);
    assert.deepEqual([json.data.result, project.read("calc.mjs"), s.status(project)], ["passed", capped, ""]);
  });

  test("asks once for a test, free of a round, and is not verified without one", async (t) => {
    const box = sandbox(t);
    const play = async (second) => {
      const project = box.project(s.GREEN_PROJECT);
      const agent = oneShot(box, { turn: 1, steps: [s.code("zero", "add")] }, { turn: 2, steps: second });
      const { json } = await s.exits(
        0,
        project.umpire(task("Sums", agent, ...VERIFY, "--commit", "--rounds", "1")),
      );
      assert.match(agent.prompts()[1], /costs no round[\s\S]*Add a test that fails without your change/);
      return [json.data.result, project.git("log", "-1", "--format=%(trailers:key=Umpire-Call,valueonly)")];
    };
    assert.deepEqual(await play([]), ["notVerified", "not-verified"]);
    assert.deepEqual(await play([s.tests("zero", "add")]), ["passed", "accepted"]);
  });
});
