// Several agents try one task, each in its own worktree, and measurements rank their attempts.

import assert from "node:assert/strict";
import fs from "node:fs";
import { describe, test } from "node:test";
import { PYTEST, withPytest } from "../judging/projects.mjs";
import {
  crash,
  hang,
  onLinux,
  sandbox,
  say,
  usage,
  usageLimit,
  waitFor,
  waitForFile,
} from "../support/index.mjs";
import * as c from "./contests.mjs";
import * as s from "./samples.mjs";

const SIDE_BY_SIDE = { concurrency: 2 };
const RIGHT = c.calc(c.RIGHT);
const LONGER = c.addAs("const sum = a + b;", "return sum;");
const NEVER_PASSES = s.code("zero", "alsoWrongAdd");
const MESSAGE = "Keep the old names";

/** One agent for each of these, which are the steps of its first turn. */
const racers = (box, ...firstTurns) => firstTurns.map((steps) => box.standIn(c.inTurn(steps)));
const race = (agents, ...more) => [
  "race",
  "--task",
  "Mend add",
  ...agents.flatMap((agent) => ["--agent", agent.spec]),
  ...(more.includes("--test") ? more : ["--test", s.TESTS, ...more]),
];

/** The race's own state, with the attempts' numbers in the order of their ranks, and its sentence without labels. */
async function ended(project, code, running) {
  const { stdout } = await s.exits(code, running);
  const state = await s.stateOf(project, await s.idOf({ stdout }));
  const runs = state.race.attempts.map((attempt) => attempt.run);
  const order = state.race.ranking.map((measure) => runs.indexOf(measure.run) + 1);
  return { ...state, ...state.race, stdout, runs, order, why: state.race.why?.replace(/ \(.*?\)/g, "") };
}
const played = (project, code, agents, ...more) =>
  ended(project, code, project.umpire(race(agents, ...more)));

const codeOf = (project, run) => `${project.git("show", `umpire/${run}:calc.mjs`)}\n`;
const timesHeard = (agent) => agent.prompts().join().split(MESSAGE).length - 1;
const worktrees = (project) => project.git("worktree", "list").split("\n").length - 1;

function assertUntouched(project) {
  assert.deepEqual([s.subjects(project), s.status(project)], [["Start"], ""]);
}

test("bad input is refused before any race starts", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  const [agent] = racers(box, RIGHT);
  const two = [agent, agent];
  for (const [args, words] of [
    [race([agent]), /two to four/],
    [race(Array(5).fill(agent)), /two to four/],
    [race([agent, { spec: "me" }]), /Only agents/],
    [race([agent, { spec: "nobody" }]), /nobody/],
    [race(two, "--model", "a", "--model", "b", "--model", "c"), /--model/],
    [race(two, "--land", "rebase"), /merge, squash/],
    [race(two, "--rounds", "0"), /rounds/],
    [race(two, "--challenger", agent.spec, "--no-challenge"), /--no-challenge/],
    [race(two).with(2, " "), /task/],
  ])
    assert.match((await s.exits(2, project.umpire(args))).stderr, words);
  assert.match((await s.exits(2, box.project({ a: "" }).umpire(race(two).slice(0, -2)))).stderr, /tests/);

  const plain = box.project(s.BROKEN_PROJECT, { git: false });
  const refused = await plain.umpire(race(two));
  assert.notEqual(refused.code, 0);
  assert.match(refused.stderr, /git repository/);
  await s.exits(3, project.umpire(["pick", "nothing", "1"]));
  assert.deepEqual([await c.allRuns(project), await c.allRuns(plain), agent.prompts()], [[], [], []]);
});

describe("a race is won", SIDE_BY_SIDE, () => {
  test("by the call, before all else", async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const agents = racers(box, NEVER_PASSES, [RIGHT, say("DISPUTE: add should round")], c.calc(LONGER));
    const { id, order, ranking, why, runs } = await played(project, 0, agents, "--rounds", "1");
    assert.deepEqual(order, [3, 2, 1]);
    assert.deepEqual(
      ranking.map((measure) => measure.result),
      ["passed", "review", "notAccepted"],
    );
    assert.equal(why, "Attempt 3 won: it is accepted, where Attempt 2 is for review.");
    assertUntouched(project);
    const folders = agents.map((agent) => agent.log()[0].started.cwd);
    assert.equal(new Set([project.dir, ...folders]).size, 4);

    await s.exits(7, project.umpire(["pick", id, "1", "--land", "merge"]));
    assertUntouched(project);
    await s.exits(0, project.umpire(["pick", id, "3", "--land", "merge"]));
    assert.deepEqual([project.read("calc.mjs"), codeOf(project, runs[1])], [LONGER, c.RIGHT]);
    assert.match((await project.umpire(["show", runs[0], "--diff"])).stdout, /a \* b/);
    project.git("switch", "--quiet", `umpire/${runs[0]}`);
    await s.exits(0, project.umpire(["bring-back", runs[0]]));
    assert.equal(project.read("calc.mjs"), NEVER_PASSES.content);
  });

  test("by the rivals' tests: a true fix beats a shorter and cheaper trick, and lands", async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const agents = racers(
      box,
      [c.calc(c.WRONG_FIRST), c.PASSING, usage(1, 1, 0.1)],
      [c.calc(LONGER), c.FIRST, usage(1, 1, 0.9)],
    );
    const { order, ranking, why, runs, stdout, landed } = await played(
      project,
      0,
      agents,
      "--land",
      "squash",
    );
    assert.deepEqual([order, landed], [[2, 1], runs[1]]);
    assert.deepEqual(ranking[1].rivals, [
      { rival: runs[1], tests: { passed: [], failed: ["first.test.mjs::first"], notApplying: [] } },
    ]);
    assert.match(why, /^Attempt 2 won: it passes 1 of 1 of its rivals' tests, where Attempt 1 passes 0 of 1/);
    assert.match(stdout, /Attempt 2 .* passed +1 of 1 .*\$0\.90\nAttempt 1 .* passed +0 of 1 .*\$0\.10\n/);
    assert.deepEqual(
      [s.subjects(project), c.committedFiles(project), project.read("calc.mjs"), s.status(project)],
      [["Start", "Mend add"], ["calc.mjs", "first.test.mjs"], LONGER, ""],
    );
    assert.deepEqual([codeOf(project, runs[0]), worktrees(project)], [c.WRONG_FIRST, 0]);
    assert.deepEqual(c.committedFiles(project, `umpire/${runs[0]}`), ["calc.mjs", "passing.test.mjs"]);
  });

  test("by the mutants killed, before the size of the diff", async (t) => {
    const box = sandbox(t);
    const longest = c.addAs(
      "const first = a;",
      "const second = b;",
      "const sum = first + second;",
      "return sum;",
    );
    const agents = racers(box, c.calc(c.HALF_TESTED), c.calc(longest));
    const { order, ranking, why } = await played(box.project(s.BROKEN_PROJECT), 0, agents);
    assert.deepEqual(order, [2, 1]);
    assert.ok(ranking[0].lines > ranking[1].lines);
    assert.match(why, /^Attempt 2 won: it kills (\d+) of \1 mutants?, where Attempt 1 kills \d+ of \d+\.$/);
  });

  test("by the mutants that are killed once an attempt has strengthened its tests", async (t) => {
    const box = sandbox(t);
    const halfTested = c.calc(c.HALF_TESTED);
    const agents = [c.inTurn(halfTested), c.inTurn(halfTested, c.probe("lists", "add([7, 8], 3)", 5))];
    const project = box.project(s.BROKEN_PROJECT);
    const { order, why } = await played(
      project,
      0,
      agents.map((script) => box.standIn(script)),
    );
    assert.deepEqual(order, [2, 1]);
    assert.match(why, /^Attempt 2 won: it kills/);
  });

  test("by the rivals' tests, where a helper's name is a word of the failure", async (t) => {
    const box = sandbox(t);
    const helped = `${c.addAs("return values(a, b);")}\nfunction values(a, b) {\n  return a + b;\n}\n`;
    const agents = racers(box, c.calc(c.WRONG_FIRST), [c.calc(helped), c.FIRST]);
    const { order, ranking } = await played(box.project(s.BROKEN_PROJECT), 0, agents);
    assert.deepEqual([order, ranking[1].rivals[0].tests.failed], [[2, 1], ["first.test.mjs::first"]]);
  });

  test("by the size of the diff, before the cost, and the user may pick another", async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const agents = racers(box, [c.calc(LONGER), usage(1, 1, 0.1)], [RIGHT, c.PASSING, usage(1, 1, 0.9)]);
    const { id, why, runs } = await played(project, 0, agents);
    assert.equal(why, "Attempt 2 won: it changes 2 lines outside the tests, where Attempt 1 changes 3.");
    const show = async (...more) => (await s.exits(0, project.umpire(["show", id, ...more]))).stdout;
    assert.match(await show(), /Cost: \$1\.00[\s\S]*Attempt 2 .* won/);
    assert.match(await show("--diff"), /\+ {2}return a \+ b;/);

    for (const attempt of ["0", "3", "nobody"])
      assert.match((await project.umpire(["pick", id, attempt])).stderr, /no attempt/i);
    assert.match((await project.umpire(["pick", runs[0], "1"])).stderr, /race/);
    assert.match((await s.exits(0, project.umpire(["pick", id, "1"]))).stdout, /You picked Attempt 1/);
    assertUntouched(project);

    project.write({ "mine.md": "m" });
    project.commit("By hand");
    await s.exits(0, project.umpire(["pick", id, runs[0], "--land", "squash"]));
    const head = project.git("rev-parse", "HEAD");
    assert.deepEqual(
      [s.subjects(project), project.read("calc.mjs"), codeOf(project, runs[1])],
      [["Start", "By hand", "Mend add"], LONGER, c.RIGHT],
    );
    await s.exits(7, project.umpire(["pick", id, "2", "--land", "squash"]));
    assert.equal(project.git("rev-parse", "HEAD"), head);
  });

  test("by the cost, among four, where equals keep their order", async (t) => {
    const box = sandbox(t);
    const agents = racers(box, RIGHT, ...[0.9, 0.1, 0.9].map((cost) => [RIGHT, usage(1, 1, cost)]));
    const { order, why } = await played(box.project(s.BROKEN_PROJECT), 0, agents);
    assert.deepEqual(order, [3, 2, 4, 1]);
    assert.equal(why, "Attempt 3 won: it cost $0.10, where Attempt 2 cost $0.90.");
  });

  test("by the first of equals, where one agent races with two models", async (t) => {
    const box = sandbox(t);
    const agent = box.standIn([{ when: "Mend add", steps: [RIGHT] }]);
    const models = ["--model", "large", "--model", "small"];
    const { attempts, why } = await played(box.project(s.BROKEN_PROJECT), 0, [agent], ...models);
    assert.match(attempts.map((attempt) => attempt.name).join(), /large.*small/);
    assert.deepEqual(
      agent
        .log()
        .flatMap(({ received }) => received?.params?.modelId ?? [])
        .sort(),
      ["large", "small"],
    );
    assert.match(why, /^Attempt 1 won as the first of equals/);
  });
});

describe("a test that needs its author's own helper does not apply", SIDE_BY_SIDE, () => {
  const names = (tests) => tests.map((id) => id.split("::").at(-1)).sort();
  function assertNotHeldAgainstIt({ order, ranking, why, stdout }, passed, notApplying) {
    assert.deepEqual(order, [2, 1]);
    const { tests } = ranking[0].rivals[0];
    assert.deepEqual([tests.passed, tests.failed, tests.notApplying].map(names), [passed, [], notApplying]);
    assert.match(why, /lines outside the tests/);
    assert.match(stdout, /(do|does) not apply/);
  }

  test("with node:test", async (t) => {
    const box = sandbox(t);
    const helped = `${c.addAs("return plus(a, b);")}\nexport function plus(a, b) {\n  return a + b;\n}\n`;
    const imported = c
      .probeFile("imported", "plus(4, 5)", 9)
      .replace("* as calc", "{ plus }")
      .replace("calc.plus", "plus");
    const agents = racers(
      box,
      [c.calc(helped), c.FIRST, c.probe("called", "plus(1, 2)", 3), s.put("imported.test.mjs", imported)],
      RIGHT,
    );
    assertNotHeldAgainstIt(
      await played(box.project(s.BROKEN_PROJECT), 0, agents),
      ["first"],
      ["called", "imported"],
    );
  });

  test("with pytest", async (t) => {
    const box = withPytest(t);
    const add = (sum) => `def add(a, b):\n    return ${sum}\n`;
    const check = (head, name, claim) => `${head}\n\n\ndef test_${name}():\n    assert ${claim}\n`;
    const project = box.project({
      "calc.py": add("a - b"),
      "test_calc.py": check("import calc", "add", "calc.add(2, 3) == 5"),
    });
    const agents = racers(
      box,
      [
        s.put("helper.py", "def plus(a, b):\n    return a + b\n"),
        s.put(
          "calc.py",
          `from helper import plus\n\n\n${add("plus(a, b) + extra").replace("b)", "b, extra=0)")}`,
        ),
        s.put("test_extra.py", check("import calc", "extra", "calc.add(1, 2, extra=4) == 7")),
        s.put("test_first.py", check("import calc", "first", "calc.add(-2, 3) == 1")),
        s.put("test_called.py", check("import calc", "called", "calc.plus(1, 2) == 3")),
        s.put("test_imported.py", check("from helper import plus", "imported", "plus(4, 5) == 9")),
      ],
      s.put("calc.py", add("a + b")),
    );
    assertNotHeldAgainstIt(
      await played(project, 0, agents, ...PYTEST),
      ["test_first"],
      ["test_called", "test_extra", "test_imported"],
    );
  });
});

describe("a race", SIDE_BY_SIDE, () => {
  test("lands no winner that is for review, until the user picks it", async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const agents = racers(box, NEVER_PASSES, [RIGHT, say("DISPUTE: add should round")]);
    const { id, outcome, order } = await played(project, 11, agents, "--rounds", "1", "--land", "merge");
    assert.deepEqual([order, outcome.result], [[2, 1], "review"]);
    assert.match(outcome.message, /add should round/);
    assertUntouched(project);
    await s.exits(0, project.umpire(["pick", id, "2", "--land", "merge"]));
    assert.equal(project.read("calc.mjs"), c.RIGHT);
  });

  test("with no accepted attempt lands nothing, and a resume gives each more rounds", async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const agents = [LONGER, c.RIGHT].map((code) => box.standIn(c.inTurn(NEVER_PASSES, c.calc(code))));
    const lost = await played(project, 10, agents, "--rounds", "1", "--land", "merge");
    assert.match(lost.outcome.message, /No attempt was accepted\.\n- Attempt 1 .*\n- Attempt 2 /);
    assert.equal(lost.why, undefined);
    assertUntouched(project);

    const { order, runs } = await ended(project, 0, project.umpire(["resume", lost.id]));
    assert.deepEqual([order, runs], [[2, 1], lost.runs]);
    assert.deepEqual([project.read("calc.mjs"), codeOf(project, runs[0])], [c.RIGHT, LONGER]);
  });

  test("goes on when one racer crashes and another is at its usage limit", async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const failed = `${box.tmp}/failed`;
    const agents = [[crash()], [usageLimit(Date.now() + 3_600_000)]].map((steps) => box.standIn([{ steps }]));
    agents.push(...racers(box, [waitForFile(failed), RIGHT]));
    const running = project.umpire(race(agents, "--land", "merge"));
    await s.idOf(running);
    const finished = async () => (await c.allRuns(project)).filter((run) => run.status === "finished");
    await waitFor(async () => (await finished()).length >= 2);
    fs.writeFileSync(failed, "");
    const { order, ranking, why } = await ended(project, 0, running);
    assert.deepEqual([order[0], project.read("calc.mjs")], [3, c.RIGHT]);
    assert.match(why, /is accepted, where Attempt \d did not finish/);
    assert.match(ranking[order.indexOf(2)].message, /usage limit/);
  });

  test("is decided at --max-minutes, though one racer hangs", onLinux, async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const agents = racers(box, hang(), RIGHT);
    const { order, ranking } = await played(project, 0, agents, "--max-minutes", "0.4", "--land", "squash");
    assert.deepEqual([order, project.read("calc.mjs")], [[2, 1], c.RIGHT]);
    assert.match(ranking[1].message, /cap of 0\.4 minutes/);
  });

  test("stops and resumes as one, and a message reaches each attempt once", onLinux, async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const agents = [LONGER, c.RIGHT].map((code) =>
      box.standIn(c.inTurn([s.put("half.md", "half done"), say("working"), hang()], c.calc(code))),
    );
    const running = project.umpire(race(agents, "--land", "squash"));
    const id = await s.idOf(running);
    await waitFor(() => agents.every((agent) => agent.prompts().length));
    const attempts = async () => (await c.allRuns(project)).filter((run) => run.id !== id);
    await waitFor(async () => (await attempts()).every((run) => fs.existsSync(`${run.folder}/half.md`)));
    await s.exits(0, project.umpire(["say", id, MESSAGE]));
    await waitFor(async () => (await attempts()).every((run) => run.messages.length));
    await s.exits(0, project.umpire(["stop", id]));
    await s.exits(130, running);
    for (const run of await c.allRuns(project))
      assert.deepEqual([run.outcome.result, s.survivors(run.id)], ["stopped", []]);
    assertUntouched(project);

    const { order, outcome } = await ended(project, 0, project.umpire(["resume"]));
    assert.deepEqual(
      [order, c.committedFiles(project)],
      [
        [2, 1],
        ["calc.mjs", "half.md"],
      ],
    );
    assert.equal((await attempts()).length, 2);
    assert.deepEqual(agents.map(timesHeard), [1, 1]);
    assert.doesNotMatch(outcome.message, /reached no agent/);
  });

  test("keeps an attempt's call when a message comes in its last round", async (t) => {
    const box = sandbox(t);
    const [project, told] = [box.project(s.BROKEN_PROJECT), `${box.tmp}/told`];
    const agents = racers(box, c.calc(LONGER), [waitForFile(told), RIGHT]);
    const running = project.umpire(race(agents, "--land", "squash"));
    const id = await s.idOf(running);
    const anyAttempt = async (check) => (await c.allRuns(project)).some((run) => run.id !== id && check(run));
    await waitFor(() => agents[1].prompts().length && anyAttempt((run) => run.status === "finished"));
    await s.exits(0, project.umpire(["say", id, MESSAGE]));
    await waitFor(() => anyAttempt((run) => run.messages.length));
    fs.writeFileSync(told, "");

    const { order, outcome } = await ended(project, 0, running);
    assert.deepEqual([order, project.read("calc.mjs"), timesHeard(agents[1])], [[2, 1], c.RIGHT, 1]);
    // The attempt that had ended hears it too, or the result says that it did not.
    assert.equal(timesHeard(agents[0]), outcome.message.includes(MESSAGE) ? 0 : 1, outcome.message);
  });

  test("leaves the user's uncommitted work whole, and out of every commit", async (t) => {
    const box = sandbox(t);
    const project = box.project({ ...s.BROKEN_PROJECT, staged: "0", unstaged: "0", ".gitignore": "*.env\n" });
    const mine = { staged: "mine 1", unstaged: "mine 2", "notes.txt": "mine 3", "secret.env": "mine 4" };
    project.write(mine);
    project.git("add", "staged");
    const [status, edited] = [s.status(project), `${box.tmp}/edited`];
    const agents = racers(box, [c.calc(LONGER), c.SECOND], [waitForFile(edited), RIGHT, c.FIRST]);
    const running = project.umpire(race(agents, "--land", "merge"));
    await waitFor(() => agents[1].prompts().length || running.child.exitCode !== null);
    mine["written later.txt"] = "mine 5";
    project.write({ "written later.txt": "mine 5" });
    fs.writeFileSync(edited, "");
    const { ranking } = await ended(project, 0, running);
    assert.deepEqual(
      [project.read("calc.mjs"), s.status(project), Object.keys(mine).map(project.read)],
      [c.RIGHT, `${status}\n?? "written later.txt"`, Object.values(mine)],
    );
    assert.doesNotMatch(project.git("log", "--branches", "--patch"), /mine \d/);
    assert.doesNotMatch(s.allObjects(project), /mine [345]/);
    assert.deepEqual(
      ranking.map((measure) => measure.lines),
      [2, 3],
    );
  });

  test("has each attempt challenged, and the challenger's test counts against the rivals", async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const agents = [c.inTurn(c.calc(c.WRONG_FIRST)), c.inTurn(c.calc(c.WRONG_SECOND), c.calc(LONGER))].map(
      (script) => box.standIn(script),
    );
    const cost = usage(1, 1, 0.25);
    const challenger = box.standIn([
      { when: "Math.abs(b)", steps: [c.probe("both", "add(-2, -3)", -5), cost] },
      { steps: [c.CONCEDE, cost] },
    ]);
    const flags = ["--challenger", challenger.spec, "--land", "squash"];
    const { order, ranking, stdout } = await played(project, 0, agents, ...flags);
    assert.deepEqual([order, ranking[1].rivals[0].tests.failed], [[2, 1], ["both.test.mjs::both"]]);
    assert.deepEqual(
      [project.read("calc.mjs"), c.committedFiles(project), challenger.prompts().length],
      [LONGER, ["both.test.mjs", "calc.mjs"], 3],
    );
    assert.match(stdout, /challenger's cost: \$0\.75/);
  });
});
