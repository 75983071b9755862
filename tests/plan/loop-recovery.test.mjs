// A loop that is killed goes on with no task done twice.

import assert from "node:assert/strict";
import fs from "node:fs";
import { describe, test } from "node:test";
import { runSql } from "../support/journal.mjs";
import { PlannedProject } from "./looping.mjs";
import { bin } from "./project.mjs";

/** Shell lines that announce a moment and then hang there, the first time only. */
const HANG_ONCE = '[ -e "$HOME/hanging" ] || { touch "$HOME/hanging"; sleep 600; }';
const hook = (name, script) => (project) => {
  project.write(`.git/hooks/${name}`, `#!/bin/sh\n${script}\n`);
  fs.chmodSync(project.path(`.git/hooks/${name}`), 0o755);
};

const MOMENTS = {
  "in a turn": { play: `put half 1; hermes-coding tasks complete a.one; ${HANG_ONCE}; rm half`, turns: 3 },
  "in the tests": { test: `test ! -e one || ${HANG_ONCE}` },
  "before the commit": { prepare: hook("pre-commit", HANG_ONCE) },
  "between the commit and the task's file": { prepare: hook("post-commit", HANG_ONCE) },
};

describe("a killed loop", { concurrency: 2 }, () => {
  for (const [moment, { play = ":", test: command = "true", prepare, turns = 2 }] of Object.entries(
    MOMENTS,
  )) {
    for (const [way, jobs] of [
      ["resume", "1"],
      ["loop", "2"],
    ]) {
      test(`${moment}, with ${jobs} at a time, goes on through ${way}`, async (t) => {
        const project = new PlannedProject(
          t,
          {},
          {
            "a.one": { play: `${play}; put one 1` },
            "a.two": { fields: "dependencies: [a.one]", play: "put two 1" },
          },
        );
        prepare?.(project);
        const flags = ["--test", command, "--jobs", jobs];
        const { child, done } = project.startLoop(...flags);
        await project.until("hanging");
        child.kill("SIGKILL");
        await done;
        const again = await (way === "resume" ? project.start(["resume"]) : project.startLoop(...flags)).done;
        assert.equal(again.status, 0, again.stdout + again.stderr);
        assert.deepEqual(project.subjects(), ["Task a.one: Do a.one", "Task a.two: Do a.two"]);
        assert.deepEqual(
          [project.turns().length, project.phase(), project.changes()],
          [turns, "deliver", ""],
        );
        assert.equal(project.git("worktree", "list").split("\n").length, 1);
      });
    }
  }

  const killedInATurn = async (t) => {
    const project = new PlannedProject(t, {}, { "a.one": { play: `put one 1; ${HANG_ONCE}` } });
    const { child, done } = project.startLoop();
    await project.until("hanging");
    child.kill("SIGKILL");
    await done;
    return project;
  };

  test("starts a task afresh if the user has retried it with a hint", async (t) => {
    const project = await killedInATurn(t);
    project.data("tasks", "retry", "a.one", "--hint", "Be brief");
    await project.loop(0);
    assert.match(project.prompt("a.one", 2), /Be brief/);
    assert.equal(project.subjects().length, 1);
  });

  test("brings none of its tasks into the next plan", async (t) => {
    const project = await killedInATurn(t);
    project.data("state", "archive", "--force");
    project.seed({ "b.new": {} }).write("../play-b.new", "put new 1");
    project.data("state", "set", "--phase", "implement");
    assert.match(project.refuses(7, "INVALID_STATE", "resume").message, /earlier plan/);
    await project.loop(0);
    assert.deepEqual(project.statuses(), { "b.new": "completed" });
  });
});

test("a task whose subject a hook refuses keeps its work, and the next loop commits it", async (t) => {
  const project = new PlannedProject(
    t,
    {},
    { "a.one": { play: "put one 1; touch ~/strict" }, "a.two": { play: "put two 2" } },
  );
  hook("commit-msg", 'test ! -e "$HOME/strict"')(project);
  assert.match(await project.loop(11, "--test", "true"), /commit-msg hook refuses/);
  fs.rmSync(`${project.top}/strict`);
  await project.loop(0, "--test", "true");
  assert.deepEqual([project.turns(), project.subjects().length], [["a.one", "a.two"], 2]);
});

for (const jobs of ["1", "2"]) {
  test(`a task's run that its loop never recorded is closed, with ${jobs} at a time`, async (t) => {
    const project = new PlannedProject(t, {}, { "a.one": { play: "put one 1" } });
    const umpire = (...args) => project.start(args, `${bin}/umpire`).done;
    const statuses = async () =>
      JSON.parse((await umpire("runs", "--json")).stdout).data.runs.map((run) => run.status);
    const sql = (script) => runSql(project.env.UMPIRE_HOME, script);
    await statuses();
    sql(`CREATE TRIGGER refuse BEFORE INSERT ON events WHEN new.event LIKE '%"taskStarted"%'
      BEGIN SELECT RAISE(ABORT, 'refused'); END`);
    await project.startLoop("--jobs", jobs).done;
    assert.ok((await statuses()).includes("interrupted"));

    sql("DROP TRIGGER refuse");
    const again = await umpire("resume");
    assert.equal(again.status, 0, again.stdout + again.stderr);
    assert.deepEqual([await statuses(), project.subjects().length], [Array(3).fill("finished"), 1]);
  });
}
