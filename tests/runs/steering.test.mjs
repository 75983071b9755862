// Rewinding, overruling and landing when the user changes their mind, and a journal with rows from a newer Umpire.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { describe, test } from "node:test";
import { hang, onLinux, sandbox, say, waitFor, writeFiles } from "../support/index.mjs";
import { runSql } from "../support/journal.mjs";
import * as s from "./samples.mjs";
import { inTerminal } from "./terminal.mjs";

const WRONG = s.code("zero", "alsoWrongAdd");
const MEND = s.code("zero", "add");
const DOUBLE = [s.tests("zero", "add", "double"), s.code("zero", "add", "double")];
const STUCK = [say("working"), hang()];

/** Runs a command that must exit with this code, and gives the run. */
const played = async (exit, project, args) =>
  (await s.exits(exit, project.umpire([...args, "--json"]))).json.data;
const hasEnded = ({ child }) => child.exitCode !== null || child.signalCode !== null;
const titles = (state) => state.items.map((item) => item.title);

async function reaches(running, check) {
  await waitFor(() => check() || hasEnded(running), String(check));
  assert.ok(check(), running.stdout + running.stderr);
}
const isStuck = (running) => reaches(running, () => running.stdout.includes("working"));

async function stop(project, id, running) {
  await s.exits(0, project.umpire(["stop", id]));
  await s.exits(130, running);
}

/** A point at which a command waits once `arm` was called, until `open` is. */
function trap(box) {
  const [armed, reached] = [`${box.tmp}/armed`, `${box.tmp}/reached`];
  return {
    shell: `while test -f "${armed}"; do touch "${reached}"; sleep 0.05; done`,
    arm: () => fs.writeFileSync(armed, ""),
    holds: (running) => reaches(running, () => fs.existsSync(reached)),
    open: () => fs.rmSync(armed),
  };
}

describe("a rewind", { concurrency: 2 }, () => {
  /** A repair that has passed, and `nextTurn`, the number that a follow-up's first turn will have. */
  async function mended(t, speaks, followUpSteps = DOUBLE) {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const script = [
      { when: "Change nothing more", steps: [] },
      { when: "Why is it so?", steps: [say("It is the sum.")] },
      { when: "Write double", steps: followUpSteps },
      { steps: [MEND] },
    ];
    const agent = box.standIn(script, { speaks });
    const { id, turns } = await played(0, project, s.repair(agent, "--commit"));
    async function promptOnResume() {
      const earlier = agent.prompts().length;
      await s.exits(0, project.umpire(["resume", id]));
      return agent.prompts()[earlier];
    }
    return { project, agent, id, nextTurn: `${turns.length + 1}`, promptOnResume };
  }

  for (const speaks of ["acp", "cmd"]) {
    test(`to before a follow-up takes it back, and the ${speaks} agent gets the task`, async (t) => {
      const { project, id, promptOnResume } = await mended(t, speaks);
      await played(0, project, ["follow-up", id, "Write double"]);
      const { stdout } = await s.exits(0, project.umpire(["rewind", id, "1"]));
      const { followUps } = await s.stateOf(project, id);
      const prompt = await promptOnResume();
      assert.doesNotMatch(prompt, /Write double/);
      assert.match(prompt, /Mend add/);
      assert.deepEqual([followUps, s.subjects(project)], [[], ["Start", "Mend add"]]);
      assert.match(stdout, /follow-up/i);
    });

    test(`to a follow-up's first turn keeps it for the ${speaks} agent, and takes a later one back`, async (t) => {
      const { project, id, nextTurn, promptOnResume } = await mended(t, speaks);
      await played(0, project, ["follow-up", id, "Write double"]);
      await played(0, project, ["follow-up", id, "Why is it so?"]);
      assert.deepEqual((await played(0, project, ["rewind", id, nextTurn])).followUps, ["Write double"]);
      const prompt = await promptOnResume();
      assert.match(prompt, /Write double/);
      assert.doesNotMatch(prompt, /Why is it so/);
      assert.deepEqual(s.subjects(project), ["Start", "Mend add", "Write double"]);
    });
  }

  test("to the only follow-up's first turn takes nothing back", async (t) => {
    const { project, id, nextTurn, promptOnResume } = await mended(t, "acp");
    await played(0, project, ["follow-up", id, "Write double"]);
    assert.doesNotMatch((await s.exits(0, project.umpire(["rewind", id, nextTurn]))).stdout, /follow-up/i);
    assert.deepEqual((await s.stateOf(project, id)).followUps, ["Write double"]);
    assert.match(await promptOnResume(), /Write double/);
  });

  test("in the middle of a follow-up's turn takes it back, and the run goes on with the task", async (t) => {
    const { project, agent, id } = await mended(t, "acp", STUCK);
    const running = project.umpire(["follow-up", id, "Write double"]);
    await isStuck(running);
    const earlier = agent.prompts().length;
    await s.exits(0, project.umpire(["rewind", id, "1"]));
    await reaches(running, () => agent.prompts().length > earlier);
    assert.doesNotMatch(agent.prompts()[earlier], /Write double/);
    await s.exits(0, running);
    assert.deepEqual(
      [(await s.stateOf(project, id)).followUps, s.subjects(project)],
      [[], ["Start", "Mend add"]],
    );
  });

  for (const [turn, fate, items] of [
    ["2", "takes a later follow-up's item back", ["add"]],
    ["3", "keeps the item of the follow-up that began there", ["add", "double"]],
  ]) {
    test(`of a match to turn ${turn} ${fate}`, async (t) => {
      const box = sandbox(t);
      const project = box.project(s.GREEN_PROJECT);
      const { id } = await played(0, project, s.pair(box.standIn(s.MATCH), "--item", "add"));
      await played(0, project, ["follow-up", id, "double"]);
      const rewound = await played(0, project, ["rewind", id, turn]);
      assert.deepEqual([titles(rewound), rewound.followUps], [items, items.slice(1)]);
      await played(0, project, ["resume", id]);
      assert.deepEqual(s.subjects(project), s.MATCH_SUBJECTS.slice(0, 1 + 2 * items.length));
    });
  }

  for (const [turn, fate, waiting] of [
    ["1", "has the message that turn 2 took wait again", ["Use plus"]],
    ["2", "has the message that it took wait again", ["Use plus"]],
    ["3", "leaves the message that turn 2 took delivered", []],
  ]) {
    test(`to turn ${turn} ${fate}`, async (t) => {
      const box = sandbox(t);
      const [project, gate] = [box.project(s.BROKEN_PROJECT), s.gate(box)];
      const script = [{ turn: 1, steps: [...gate.steps, WRONG] }, { turn: 2, steps: [] }, { steps: [MEND] }];
      const agent = box.standIn(script, { speaks: "cmd" });
      const running = project.umpire(s.repair(agent));
      const id = await s.idOf(running);
      await gate.pass(running, async () => {
        await s.exits(0, project.umpire(["say", id, "Use plus"]));
        await waitFor(async () => (await s.stateOf(project, id)).messages.length);
      });
      await s.exits(0, running);

      assert.deepEqual((await played(0, project, ["rewind", id, turn])).messages, waiting);
      assert.deepEqual((await played(0, project, ["resume", id])).messages, []);
      assert.deepEqual(agent.prompts()[3].match(/(?<=From the user: ).*/g) ?? [], waiting);
    });
  }

  test("keeps the pardon of an earlier overruling, and undoes that of its own turn", async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const double = [DOUBLE[0], s.code("zero", "alsoWrongAdd", "double")];
    const agent = box.standIn([{ turn: 2, steps: double }, { steps: [WRONG] }], { speaks: "cmd" });
    const { id } = await played(10, project, s.repair(agent, "--commit", "--rounds", "1"));
    await played(0, project, ["overrule", id, "1"]);
    await project.umpire(["follow-up", id, "Write double"]);
    assert.deepEqual((await played(0, project, ["rewind", id, "2"])).knownFailures, ["calc.test.mjs::add"]);
    assert.deepEqual((await played(0, project, ["rewind", id, "1"])).knownFailures, []);
    await played(10, project, ["resume", id]);
    assert.deepEqual(s.subjects(project), ["Start"]);
  });

  const BEND = s.put("calc.test.mjs", s.testFile("zero", "add").replace("3), 5", "3), -1"));
  for (const [how, first, question, choice] of [
    ["on request", [BEND, say("CHANGES TEST: add")], "Allow the change", "1"],
    ["in a dispute", [say("DISPUTE: add should expect -1")], "The test is wrong", "2"],
  ]) {
    test(`takes back leave to change a test that was given ${how}, but not by a flag`, onLinux, async (t) => {
      const box = sandbox(t);
      const project = box.project(s.BROKEN_PROJECT);
      const agent = box.standIn([{ turn: 1, steps: first }, { steps: [BEND] }], { speaks: "cmd" });
      const running = inTerminal(box, project, s.repair(agent, "--rounds", "1", "--changes-test", "zero"));
      await running.answer(question, choice);
      await running;
      const { id, changesTests } = await s.latest(project);
      assert.equal(changesTests.length, 2, running.stdout);

      assert.deepEqual((await played(0, project, ["rewind", id, "1"])).changesTests, ["zero"]);
      assert.equal(s.verdicts(await played(10, project, ["resume", id])).at(-1), "repair foul");
    });
  }
});

describe("a landing", { concurrency: 2 }, () => {
  /** A worktree's finished repair, on a branch that has moved on since. Its tests can be held. */
  async function waiting(t) {
    const box = sandbox(t);
    const [project, tests] = [box.project(s.BROKEN_PROJECT), trap(box)];
    const agent = box.standIn([{ when: "Write double", steps: DOUBLE }, { steps: [MEND] }], {
      speaks: "cmd",
    });
    const verify = `${tests.shell}; ${s.TESTS}`;
    const args = ["run", "--task", "Mend add", "--verify", verify, "--agent", agent.spec, "--worktree"];
    const { id } = await played(0, project, args);
    project.write({ "later.md": "l" });
    project.commit("Later");
    return { project, id, tests };
  }

  async function cutShort(t, end, how) {
    const { project, id, tests } = await waiting(t);
    tests.arm();
    const running = project.umpire(["worktree", id, end]);
    await tests.holds(running);
    await (how === "stopped" ? stop(project, id, running) : s.killed(running));
    tests.open();
    return { project, id };
  }

  async function assertFollowUpWaits(project, id) {
    const { worktreeEnd, folder } = await played(0, project, ["follow-up", id, "Write double"]);
    assert.deepEqual([worktreeEnd, s.subjects(project), s.status(project)], [null, ["Start", "Later"], ""]);
    assert.match(fs.readFileSync(`${folder}/calc.mjs`, "utf8"), /double/);
    await played(0, project, ["worktree", id, "merge"]);
    assert.deepEqual(
      [project.read("calc.mjs"), project.has("later.md"), s.status(project)],
      [s.codeFile("zero", "add", "double"), true, ""],
    );
  }

  for (const [end, how] of [
    ["merge", "stopped"],
    ["squash", "stopped"],
    ["merge", "killed"],
  ]) {
    test(`by ${end} that was ${how} does not land a follow-up's work`, onLinux, async (t) => {
      const { project, id } = await cutShort(t, end, how);
      await assertFollowUpWaits(project, id);
    });
  }

  test("that waited for the user's branch does not land a follow-up's work", onLinux, async (t) => {
    const { project, id } = await waiting(t);
    project.git("switch", "-qc", "other");
    await s.exits(11, project.umpire(["worktree", id, "merge"]));
    project.git("switch", "-q", "main");
    await assertFollowUpWaits(project, id);
  });

  test("that was stopped is finished by a resume", onLinux, async (t) => {
    const { project, id } = await cutShort(t, "merge", "stopped");
    assert.equal((await played(0, project, ["resume", id])).worktreeEnd, "merge");
    assert.deepEqual([project.read("calc.mjs"), s.status(project)], [s.codeFile("zero", "add"), ""]);
  });

  test("that --land asked for still follows a stopped turn and a follow-up", async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const agent = box.standIn([{ turn: 1, steps: STUCK }, { steps: [MEND] }], { speaks: "cmd" });
    const running = project.umpire(s.repair(agent, "--worktree", "--land", "merge"));
    const id = await s.idOf(running);
    await isStuck(running);
    await stop(project, id, running);
    await played(0, project, ["follow-up", id, "Use plus"]);
    assert.equal(project.read("calc.mjs"), s.codeFile("zero", "add"));
  });
});

describe("an overruling", { concurrency: 2 }, () => {
  /** A `git` that waits at the trap whenever the project's branch ends in an overruled commit. */
  function holdAfterCommit(box, project, { shell }) {
    const real = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
    const message = `env -i ${real} -C "${project.dir}" log -1 --format=%B </dev/null 2>&1`;
    const hold = `case "$(${message})" in *"Umpire-Call: overruled"*) ${shell};; esac`;
    writeFiles(box.bin, { git: `#!/bin/sh\n${real} "$@"; code=$?\n${hold}\nexit $code\n` });
  }

  const repairOf = (agent, verify, rounds) => [
    ...["run", "--task", "Mend add", "--verify", verify],
    ...["--agent", agent.spec, "--commit", "--rounds", rounds],
  ];
  const RUNS = {
    "a repair that has ended": {
      files: s.BROKEN_PROJECT,
      script: [{ turn: 1, steps: [WRONG] }],
      args: (agent, verify) => repairOf(agent, verify, "1"),
      turn: 1,
      subjects: ["Start", "Mend add"],
      code: WRONG.content,
    },
    "a repair that is playing": {
      files: s.BROKEN_PROJECT,
      script: [
        { turn: 1, steps: [WRONG] },
        { turn: 2, steps: STUCK },
      ],
      args: (agent, verify) => repairOf(agent, verify, "2"),
      isLive: true,
      turn: 1,
      subjects: ["Start", "Mend add"],
      code: WRONG.content,
    },
    "a match with a later commit": {
      files: s.GREEN_PROJECT,
      script: [{ turn: 2, steps: [DOUBLE[1]] }, ...s.MATCH],
      args: (agent, verify) => [
        "pair",
        "--test",
        verify,
        "--one",
        agent.spec,
        "--no-refactor",
        "--item",
        "add",
      ],
      turn: 2,
      subjects: s.MATCH_SUBJECTS.slice(0, 3),
      code: DOUBLE[1].content,
    },
  };

  for (const [name, { files, script, args, isLive, turn, subjects, code }] of Object.entries(RUNS)) {
    for (const moment of ["while its tests run", "right after its commit"]) {
      for (const how of ["stopped", "killed"]) {
        test(`in ${name}, ${how} ${moment}, is finished by a resume`, onLinux, async (t) => {
          const box = sandbox(t);
          const [project, held, agent] = [box.project(files), trap(box), box.standIn(script)];
          const isInTests = moment === "while its tests run";
          if (!isInTests) holdAfterCommit(box, project, held);
          const running = project.umpire(args(agent, isInTests ? `${held.shell}; ${s.TESTS}` : s.TESTS));
          const id = await s.idOf(running);
          await (isLive ? isStuck(running) : running);
          const prompts = agent.prompts().length;

          held.arm();
          const overruling = project.umpire(["overrule", id, `${turn}`]);
          const owner = isLive ? running : overruling;
          await held.holds(owner);
          if (how === "killed") await s.killed(owner);
          else if (isLive && isInTests) await stop(project, id, owner);
          else owner.child.kill("SIGINT");
          held.open();
          await waitFor(() => hasEnded(owner));

          // A stop that comes after the commit may be too late to keep the run from passing.
          const hasPassed = (await s.stateOf(project, id)).outcome?.result === "passed";
          const resumed = hasPassed ? { code: 0 } : await project.umpire(["resume", id]);
          const { turns } = await s.stateOf(project, id);
          const { overruled, rewound } = turns[turn - 1];
          assert.deepEqual({ overruled, rewound }, { overruled: true, rewound: false });
          await s.exits(0, resumed);
          assert.deepEqual(
            project.git("rev-list", "--reverse", "HEAD").split("\n").slice(1),
            turns.flatMap(({ rewound, commit }) => (commit && !rewound ? [commit.id] : [])),
          );
          assert.match(project.git("log", "-1", "--format=%B"), /Umpire-Call: overruled/);
          assert.deepEqual(
            [s.subjects(project), project.read("calc.mjs"), s.status(project), agent.prompts().length],
            [subjects, code, "", prompts],
          );
        });
      }
    }
  }
});

describe("rows from a newer Umpire", { concurrency: 2 }, () => {
  const UNKNOWN = `'{"type":"fromTheFuture","words":"unheard of"}'`;
  const events = (run, shapesState, count = 1) =>
    `WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${count})
     INSERT INTO events (run, turn, at, shapes_state, event) SELECT '${run}', 1, n, ${shapesState}, ${UNKNOWN} FROM numbers;`;
  const summary = (id, finished, text) =>
    `INSERT INTO runs (id, project, started_at, finished, summary)
     SELECT 'future', project, started_at + 1, ${finished}, ${text} FROM runs WHERE id = '${id}';`;
  const ROWS = {
    "an event that shapes the state": (id) => events(id, 1),
    "an event of the transcript": (id) => events(id, 0),
    "more events than a page holds": (id) => events(id, 0, 11_000),
    "an event of another run": () => events("future", 1),
    "a control": (id) => `INSERT INTO controls (run, control) VALUES ('${id}', ${UNKNOWN});`,
    "a summary of another shape": (id) => summary(id, 1, UNKNOWN),
    "a summary with another status": (id) =>
      summary(id, 0, `json_set(summary, '$.id', 'future', '$.status', 'hibernating')`),
  };

  for (const [name, row] of Object.entries(ROWS)) {
    test(`runs, show and resume pass over ${name}`, async (t) => {
      const box = sandbox(t);
      const project = box.project(s.BROKEN_PROJECT);
      const script = [{ turn: 1, steps: STUCK }, { steps: [MEND, say("It adds now.")] }];
      const running = project.umpire(s.repair(box.standIn(script, { speaks: "cmd" })));
      const id = await s.idOf(running);
      await isStuck(running);
      await stop(project, id, running);
      runSql(box.data, row(id));

      const printed = async (...args) => (await s.exits(0, project.umpire(args))).stdout;
      assert.match(await printed("runs"), new RegExp(`${id}.*stopped`));
      assert.match(await printed("show", id), /repair, stopped/);
      assert.match(await printed("resume"), /It adds now[\s\S]*Passed/);
      assert.match(await printed("show", id, "--transcript"), /working[\s\S]*It adds now[\s\S]*Passed/);
    });

    test(`a run that is followed live passes over ${name}`, async (t) => {
      const box = sandbox(t);
      const [project, gate] = [box.project(s.BROKEN_PROJECT), s.gate(box)];
      const script = [{ turn: 1, steps: [...gate.steps, WRONG] }, { steps: [MEND, say("It adds now.")] }];
      const agent = box.standIn(script, { speaks: "cmd" });
      const running = project.umpire(s.repair(agent));
      const id = await s.idOf(running);
      await gate.pass(running, async () => {
        runSql(box.data, row(id));
        await s.exits(0, project.umpire(["say", id, "Use plus"]));
        await waitFor(async () => hasEnded(running) || (await s.stateOf(project, id)).messages.length);
      });
      assert.match((await s.exits(0, running)).stdout, /It adds now[\s\S]*Passed/);
      assert.match(agent.prompts()[1], /From the user: Use plus/);
    });
  }
});
