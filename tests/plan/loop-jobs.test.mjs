// Several tasks at once, each in its own worktree.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { feature, NODE_PROJECT, PlannedProject, testOf } from "./looping.mjs";
import { create } from "./project.mjs";

/** Neither task ends its first turn until both have begun, so each starts from the same commit. */
const together = (own, other) => `touch ~/${own}; await_file ${other}`;

describe("a loop with several jobs", { concurrency: 2 }, () => {
  test("runs tasks at once in worktrees that are set up, and lands one commit for each", async (t) => {
    const files = { ".gitignore": "deps\n", "umpire.toml": "[worktree]\nsetup = 'touch deps'\n" };
    const project = new PlannedProject(t, files, {
      "a.one": { play: `${together("one", "two")}; put one 1; hermes-coding progress append Seen --project` },
      "a.two": { play: `${together("two", "one")}; put two 1` },
      "a.last": { fields: "dependencies: [a.one, a.two]", play: "cat one two > last" },
    });
    await project.loop(0, "--jobs", "2", "--test", "test -e deps");
    assert.deepEqual(project.subjects().sort(), [
      "Task a.last: Do a.last",
      "Task a.one: Do a.one",
      "Task a.two: Do a.two",
    ]);
    assert.deepEqual(
      [project.read("last"), project.changes(), project.git("branch")],
      ["1\n1\n", "", "* main"],
    );
    assert.match(project.read(".hermes-coding/progress.txt"), /Seen/);
    const { tasks } = JSON.parse(project.run("plan", "deliver", "--json").stdout).data;
    assert.deepEqual(
      tasks.flatMap((task) => task.commits.map(({ id }) => id)).sort(),
      project.git("rev-list", "-3", "HEAD").split("\n").sort(),
    );
  });

  test("never lands two tasks that pass alone and fail together", async (t) => {
    const project = new PlannedProject(
      t,
      { ...NODE_PROJECT, "rate.js": "module.exports = 1;\n" },
      {
        "a.uses": {
          play: `${together("uses", "raises")}; put uses.js 'module.exports = require("./rate.js");'; put test/uses.test.js '${testOf("uses", 1)}'`,
        },
        "a.raises": { play: `${together("raises", "uses")}; ${feature("rate", 2)}` },
      },
    );
    await project.loop(10, "--jobs", "2", "--test", "node --test", "--rounds", "1");
    const statuses = project.statuses();
    assert.deepEqual(
      [Object.values(statuses).sort(), project.subjects().length],
      [["completed", "failed"], 1],
    );
    const loser = Object.keys(statuses).find((id) => statuses[id] === "failed");
    assert.match(project.prompt(loser, 2), /uses/);
    assert.notEqual(project.has("uses.js"), project.has("test/rate.test.js"));
    assert.deepEqual([project.changes(), project.git("worktree", "list").split("\n").length], ["", 1]);
  });

  test("starts a task while another's merged tree is being tested", async (t) => {
    const project = new PlannedProject(
      t,
      {
        // Only the second landing's tree holds both files, and its test lasts until the last task has begun.
        "check.sh":
          "test -e one -a -e two || exit 0\ntouch ~/merging\nuntil [ -e ~/last ]; do sleep 0.05; done\n",
      },
      {
        "a.one": { play: `${together("one", "two")}; put one 1` },
        "a.two": { play: `${together("two", "one")}; put two 1` },
      },
    );
    const loop = project.startLoop("--jobs", "2", "--test", "sh check.sh");
    await project.until("merging");
    project.write("../play-a.last", "touch ~/last; put last 1");
    project.data(...create("a.last"));
    assert.equal((await loop.done).status, 0);
    assert.equal(project.subjects().length, 3);
  });

  test("gives a conflict back to the task's player", async (t) => {
    const play = (own, other) =>
      `if [ $round = 1 ]; then ${together(own, other)}; put list ${own}; else put list both; fi`;
    const project = new PlannedProject(
      t,
      { list: "none\n" },
      { "a.one": { play: play("one", "two") }, "a.two": { play: play("two", "one") } },
    );
    await project.loop(0, "--jobs", "2", "--test", "true");
    assert.deepEqual(
      [project.read("list"), project.turns().length, project.subjects().length],
      ["both\n", 3, 2],
    );
  });

  test("with --worktree leaves the user's folder alone until the result is merged", async (t) => {
    const project = new PlannedProject(t, {}, { "a.one": { play: "put one 1" } });
    const { data } = JSON.parse(await project.loop(0, "--worktree", "--test", "true", "--json"));
    assert.deepEqual([project.has("one"), project.status("a.one")], [false, "completed"]);
    project.write("mine", "1");
    project.git("add", "mine");
    project.git("commit", "-m", "Mine");
    project.data("worktree", data.id, "merge");
    assert.ok(project.has("one") && project.has("mine"));
  });
});
