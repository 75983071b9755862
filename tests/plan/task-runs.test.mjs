// A task's status follows from its runs, also when the user steers one outside the loop.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { inTerminal } from "../runs/terminal.mjs";
import { onLinux, sandbox, waitFor } from "../support/index.mjs";
import { feature, NODE_PROJECT, PlannedProject, REQUIRES_TESTS } from "./looping.mjs";

const NODE = ["--test", "node --test", "--rounds", "1"];
const WRONG = `${feature("one")}; put one.js 'module.exports = 0;'`;
const DISPUTE = "one should expect 0 since the rebate";

/** What the first turn at `a.one` does, and how the loop then ends. */
const FATES = {
  failed: { first: WRONG, exit: 10, status: "failed" },
  "parked by a stop": { first: "touch ~/playing; await_file never", exit: 11, status: "in_progress" },
  "parked by a dispute": { first: `${WRONG}; echo "DISPUTE: ${DISPUTE}"`, exit: 11, status: "in_progress" },
};

const twoTasks = (t, play) =>
  new PlannedProject(t, NODE_PROJECT, {
    "a.one": { play },
    "a.two": { fields: "dependencies: [a.one]", play: feature("two") },
  });
const runOf = (project, task) => project.data("runs").runs.find((run) => run.title.includes(task)).id;
const commitsOf = (project, file) =>
  project.git("log", "--format=%H", "--", file).split("\n").filter(Boolean);
const worktrees = (project) => project.git("worktree", "list").split("\n").length - 1;

async function exits(exit, project, ...args) {
  const { status, stdout, stderr } = await project.start(args).done;
  assert.equal(status, exit, stdout + stderr);
  return stdout + stderr;
}

/** A plan whose loop has ended with `a.one` undone. Later turns at it play `later`. */
async function leftUndone(t, fate, { jobs = "1", later = feature("one") } = {}) {
  const { first, exit, status } = FATES[fate];
  const project = twoTasks(t, `if [ $round = 1 ]; then ${first}; else ${later}; fi`);
  const loop = project.loop(exit, ...NODE, "--jobs", jobs);
  if (fate === "parked by a stop") {
    await project.until("playing");
    await exits(0, project, "stop", runOf(project, "a.one"));
  }
  await loop;
  assert.deepEqual(
    [project.statuses(), project.subjects(), project.changes(), worktrees(project)],
    [{ "a.one": status, "a.two": "pending" }, [], "", 0],
  );
  return { project, run: runOf(project, "a.one") };
}

const WAYS = {
  resumed: (project, run) => exits(0, project, "resume", run),
  "followed up": (project, run) => exits(0, project, "follow-up", run, "Export 1"),
  async overruled(project, run) {
    await exits(0, project, "overrule", run, "1");
    await exits(0, project, "resume", run);
  },
  async answered(project, run, t) {
    const box = Object.assign(sandbox(t), { env: project.env });
    const running = inTerminal(box, { dir: project.root }, ["resume", run]);
    await running.answer(DISPUTE, "1");
    assert.equal((await running).code, 0, running.stdout);
    assert.match(project.prompt("a.one", 2), /The disputed test stands/);
  },
};

describe("a task's run", { ...onLinux, concurrency: 2 }, () => {
  for (const jobs of ["1", "2"]) {
    for (const [fate, way] of [
      ["failed", "resumed"],
      ["failed", "followed up"],
      ["failed", "overruled"],
      ["parked by a stop", "resumed"],
      ["parked by a stop", "followed up"],
      ["parked by a dispute", "answered"],
      ["parked by a dispute", "overruled"],
    ]) {
      test(`${fate} with ${jobs} at a time, and then ${way}, completes its task`, async (t) => {
        const { project, run } = await leftUndone(t, fate, { jobs });
        await WAYS[way](project, run, t);
        assert.deepEqual(project.statuses(), { "a.one": "completed", "a.two": "pending" });
        const { overall, needsYou } = project.data("status");
        assert.deepEqual([overall.completed, needsYou], [1, undefined]);
        assert.deepEqual(
          [project.subjects().length, project.read("one.js"), project.changes(), worktrees(project)],
          [1, `module.exports = ${way === "overruled" ? 0 : 1};\n`, "", 0],
        );
        assert.equal(project.git("log", "-1", "--format=%(trailers:key=Umpire-Task,valueonly)"), "a.one");

        const turns = project.turns();
        assert.doesNotMatch(await project.loop(0, ...NODE, "--jobs", jobs), /Nothing changed/);
        assert.deepEqual([project.turns(), project.subjects().length], [[...turns, "a.two"], 2]);
        const [task] = JSON.parse(project.run("plan", "deliver", "--json").stdout).data.tasks;
        const commits = task.commits.map(({ id }) => id);
        assert.deepEqual([task.id, task.run, commits], ["a.one", run, commitsOf(project, "one.js")]);
        assert.equal(task.standing, way === "overruled" ? "needsYou" : "proved");
      });
    }

    test(`parked with ${jobs} at a time, that is resumed and fails, fails its task`, async (t) => {
      const { project, run } = await leftUndone(t, "parked by a stop", { jobs, later: WRONG });
      await exits(10, project, "resume", run);
      assert.deepEqual(
        [project.statuses(), project.subjects(), project.data("status").needsYou.map(({ state }) => state)],
        [{ "a.one": "failed", "a.two": "pending" }, [], ["failed"]],
      );
    });
  }

  for (const next of ["loop", "resume"]) {
    test(`that is rewound leaves its task undone, until a ${next} does it again`, async (t) => {
      const project = twoTasks(t, feature("one"));
      await project.loop(1, "1", ...NODE);
      const run = runOf(project, "a.one");
      await exits(0, project, "rewind", run, "1");
      assert.notEqual(project.status("a.one"), "completed");
      assert.deepEqual([project.data("status").overall.completed, project.subjects()], [0, []]);

      if (next === "resume") {
        await exits(0, project, "resume", run);
        assert.equal(project.status("a.one"), "completed");
      }
      await project.loop(0, ...NODE);
      assert.deepEqual(
        [project.turns(), project.subjects()],
        [
          ["a.one", "a.one", "a.two"],
          ["Task a.one: Do a.one", "Task a.two: Do a.two"],
        ],
      );
    });
  }

  test("that is rewound after the loop's end keeps the plan from being finished", async (t) => {
    const project = twoTasks(t, feature("one"));
    await project.loop(0, ...NODE);
    await exits(0, project, "rewind", runOf(project, "a.two"), "1");
    assert.notEqual(project.status("a.two"), "completed");
    assert.deepEqual([project.status("a.one"), project.subjects().length], ["completed", 1]);
    project.run("plan", "deliver");
    project.refuses(7, "INVALID_STATE", "plan", "finish");
  });
});

describe("status", { ...onLinux, concurrency: 2 }, () => {
  const parkedIn = (project) =>
    (project.data("status").needsYou ?? []).filter(({ state }) => state === "parked");

  test("names each parked task with its reason, until it is done", async (t) => {
    const disputing = (name) => ({
      play: `${feature(name)}; [ $round != 1 ] || { put ${name}.js ''; echo "DISPUTE: ${name} expects too much"; }`,
    });
    const project = new PlannedProject(t, NODE_PROJECT, {
      "a.one": disputing("one"),
      "a.two": disputing("two"),
      "a.idle": {},
    });
    assert.deepEqual(parkedIn(project), []);
    await project.loop(10, ...NODE);
    const { stdout } = project.run("status");
    assert.match(stdout, /a\.one.*one expects too much/);
    assert.match(stdout, /a\.two.*two expects too much/);
    assert.match(stdout, /a\.idle has failed\..*\n.*tasks retry a\.idle/);
    const parked = parkedIn(project).toSorted((a, b) => a.id.localeCompare(b.id));
    assert.deepEqual(
      parked.map(({ id, run, line }) => [id, run, /\w+ expects too much/.exec(line)?.[0]]),
      ["one", "two"].map((name) => [`a.${name}`, runOf(project, `a.${name}`), `${name} expects too much`]),
    );

    await project.loop(10, ...NODE);
    assert.deepEqual(project.statuses(), { "a.one": "completed", "a.two": "completed", "a.idle": "failed" });
    assert.deepEqual(parkedIn(project), []);
    assert.doesNotMatch(project.run("status").stdout, /parked|expects too much/i);
  });

  test("names a task that was parked before it had a run, until it is retried", async (t) => {
    const project = new PlannedProject(t, {}, { "a.one": { fields: REQUIRES_TESTS } });
    await project.loop(11);
    assert.match(project.run("status").stdout, /a\.one.*no test command/);
    const [{ id, run, line }] = parkedIn(project);
    assert.deepEqual([id, run], ["a.one", null]);
    assert.match(line, /no test command/);
    project.data("tasks", "retry", "a.one");
    assert.deepEqual(parkedIn(project), []);
  });
});

describe("a message to a loop", { ...onLinux, concurrency: 2 }, () => {
  const MESSAGE = "Keep the old names";
  for (const during of ["a.one", "a.two"]) {
    test(`during ${during} reaches one player, or the result says that it did not`, async (t) => {
      const project = twoTasks(t, feature("one"));
      project.edit(`../play-${during}`, (play) => `touch ~/playing; await_file go; ${play}`);
      const loop = project.loop(0, ...NODE);
      await project.until("playing");
      const { id } = project.data("runs").runs.find((run) => run.kind === "plan");
      await exits(0, project, "say", id, MESSAGE);
      await waitFor(() => project.data("show", id).messages.length);
      project.write("../go", "");
      await loop;

      const { messages, outcome } = project.data("show", id);
      const heard = project.prompt("a.two").split(`From the user: ${MESSAGE}`).length - 1;
      const isNamed = outcome.message.includes("reached no agent") && outcome.message.includes(MESSAGE);
      assert.deepEqual(
        { heard, messages, isNamed },
        during === "a.one"
          ? { heard: 1, messages: [], isNamed: false }
          : { heard: 0, messages: [MESSAGE], isNamed: true },
      );
    });
  }
});
