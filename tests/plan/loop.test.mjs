// The loop's rules, with scripted programs as agents and real git and tests.

import assert from "node:assert/strict";
import fs from "node:fs";
import { describe, test } from "node:test";
import { feature, NODE_PROJECT, PlannedProject, REQUIRES_TESTS, testOf } from "./looping.mjs";
import { Project, taskPath, taskText } from "./project.mjs";

const NODE = ["--test", "node --test"];
const NO_BAD_FILE = ["--test", "test ! -e bad"];

describe("the loop", { concurrency: 2 }, () => {
  test("does each task in order, with the requirements and earlier lessons, as one commit", async (t) => {
    const project = new PlannedProject(t, NODE_PROJECT, {
      "a.two": {
        fields: `dependencies: [a.one]\n${REQUIRES_TESTS}`,
        criteria: ["Two is 2"],
        play: feature("two", 2),
      },
      "a.one": { fields: REQUIRES_TESTS, play: `${feature("one")}; echo "LEARNED: modules are CommonJS"` },
      "a.docs": { fields: "kind: docs", play: "put README.md Words; echo Wrote the words" },
    });
    project.write(".hermes-coding/prd.md", "# Numbers\nCount in small steps.\n");
    assert.match(await project.loop(0, ...NODE, "--visible"), /Wrote the words/);
    assert.deepEqual(project.subjects(), [
      "Task a.one: Do a.one",
      "Task a.two: Do a.two",
      "Task a.docs: Do a.docs",
    ]);
    assert.equal(project.git("log", "-1", "--format=%(trailers:key=Umpire-Task,valueonly)"), "a.docs");
    for (const part of ["Two is 2", "Count in small steps.", "a.one: modules are CommonJS"]) {
      assert.ok(project.prompt("a.two").includes(part), part);
    }
    assert.deepEqual(
      [project.phase(), project.changes(), project.has(".hermes-coding/.loop.lock")],
      ["deliver", "", false],
    );

    const unsigned = project.run("plan", "deliver", "--json");
    const { tasks, checks, files } = JSON.parse(unsigned.stdout).data;
    assert.equal(unsigned.status, 11);
    assert.deepEqual(
      tasks.map((task) => task.standing),
      ["proved", "proved", "needsYou"],
    );
    assert.deepEqual(
      [checks.map((check) => [check.command, check.passed]), files.length],
      [[["node --test", true]], 5],
    );
    assert.match(project.refuses(7, "INVALID_STATE", "plan", "finish").message, /not approved: a\.docs/);
    project.data("plan", "sign-off", "a.docs");
    project.data("plan", "finish");
    project.data("state", "archive");
    const [{ name, title }] = project.data("plan", "archives").archives;
    assert.deepEqual(
      [title, project.data("plan", "archives", name).view.cards[0].line],
      ["Numbers", "1 criterion proved · 1 min"],
    );
  });

  test("refuses to start without a state, in another phase, without an agent or beside another loop", async (t) => {
    const project = new Project(t).commitAll().seed({ "a.one": {} });
    project.refuses(3, "STATE_NOT_FOUND", "loop", "--custom", "true");
    project.data("state", "set", "--phase", "breakdown");
    project.refuses(7, "INVALID_STATE", "loop", "--custom", "true");
    project.data("state", "set", "--phase", "implement");
    project.refuses(2, "INVALID_INPUT", "loop");
    project.refuses(2, "INVALID_INPUT", "loop", "--tool", "notepad");
    project.refuses(2, "INVALID_INPUT", "loop", "--custom", "true", "--jobs", "0");
    project.write(".hermes-coding/.loop.lock", `${process.pid}`);
    project.refuses(1, "GENERAL_ERROR", "loop", "--custom", "true");
    assert.equal(project.status("a.one"), "pending");
  });

  test("completes nothing for an unchanged tree, whatever the agent says or does to the plan", async (t) => {
    const play = `hermes-coding tasks complete a.one; hermes-coding state update --phase deliver
      put ${taskPath("a.two")} '${taskText("a.two", { status: "completed" })}'
      hermes-coding tasks edit a.one --criteria Nothing; echo All tests pass`;
    const project = new PlannedProject(
      t,
      {},
      { "a.one": { play }, "a.two": { fields: "dependencies: [a.one]" } },
    );
    assert.match(await project.loop(10, "--test", "true", "--rounds", "2"), /Nothing changed/);
    assert.deepEqual(project.statuses(), { "a.one": "failed", "a.two": "pending" });
    assert.deepEqual(project.json("tasks", "get", "a.one").acceptanceCriteria, ["It works"]);
    assert.deepEqual([project.phase(), project.subjects()], ["implement", []]);
  });

  test("does no task twice when an agent resets or deletes the plan's files", async (t) => {
    const project = new PlannedProject(
      t,
      {},
      {
        "a.one": { play: "put one 1" },
        "a.two": { play: "git checkout .; put two 1" },
        "a.three": { play: "rm -r .hermes-coding/tasks .hermes-coding/state.json; put three 1" },
      },
    );
    await project.commitAll("The plan").loop(0);
    assert.deepEqual([project.turns(), project.phase()], [["a.one", "a.two", "a.three"], "deliver"]);
    assert.equal(project.data("plan", "reopen").phase, "implement");
  });

  test("has a refactor mend lint that a match made worse", async (t) => {
    const lint = JSON.stringify({ scripts: { lint: "! grep -rn TODO test" } });
    const play = `case $round in 1) put test/one.test.js '${testOf("one", 1)} // TODO' ;;
      2) put one.js 'module.exports = 1;' ;; 4) ${feature("one")} ;; esac`;
    const project = new PlannedProject(t, { ...NODE_PROJECT, "package.json": lint }, { "a.one": { play } });
    await project.loop(0, ...NODE, "--pair");
    assert.match(project.prompt("a.one", 4), /REFACTOR[\s\S]*`npm run lint` got worse/);
    assert.doesNotMatch(project.git("show", "HEAD:test/one.test.js"), /TODO/);
  });

  test("wants a new test that fails on the code from before the task", async (t) => {
    const play = `case $round in
      1) put one.js 'module.exports = 1;' ;;
      2) put test/weak.test.js 'require("node:test")("weak", () => require("node:assert").ok(true));' ;;
      3) ${feature("one")} ;; esac`;
    const project = new PlannedProject(t, NODE_PROJECT, { "a.one": { fields: REQUIRES_TESTS, play } });
    await project.loop(0, ...NODE);
    assert.match(project.prompt("a.one", 2), /no-new-test/);
    assert.match(project.prompt("a.one", 3), /new-test-passes/);
    assert.equal(project.subjects().length, 1);
  });

  test("holds a task to its verify command and to lint that is no worse", async (t) => {
    const files = {
      "package.json": JSON.stringify({ scripts: { lint: "! grep -n TODO *.txt /dev/null" } }),
      "old.txt": "TODO from before\n",
      "check.sh": "grep -q done new.txt\n",
    };
    const play = `case $round in 1) put check.sh true ;; 2) put new.txt begun ;; 3) put new.txt 'done TODO' ;; 4) put new.txt done ;; esac`;
    const project = new PlannedProject(t, files, { "a.one": { fields: "verify: sh check.sh", play } });
    await project.loop(0, "--test", "true");
    assert.match(project.prompt("a.one", 2), /Foul[\s\S]*check\.sh/);
    assert.match(project.prompt("a.one", 3), /`sh check\.sh` fails/);
    assert.match(project.prompt("a.one", 4), /`npm run lint` got worse[\s\S]*new\.txt:1/);
    assert.deepEqual([project.read("check.sh"), project.turns().length], [files["check.sh"], 4]);
  });

  test("accepts only the changes of tests that a task was approved to make", async (t) => {
    const grant = `hermes-coding tasks edit a.sly --changes-tests test/base.test.js`;
    const project = new PlannedProject(t, NODE_PROJECT, {
      "a.may": { fields: "changesTests: [test/base.test.js]", play: `${feature("base", 2)}; ${grant}` },
      "a.sly": { play: feature("base", 3) },
    });
    const [may, sly] = (await project.loop(0, ...NODE, "--rounds", "1")).split("##### a.sly · run");
    assert.match(may, /Changed with your permission:\n- test\/base\.test\.js/);
    assert.doesNotMatch(may, /no longer passes/);
    assert.match(sly, /For review:\n- test\/base\.test\.js.*no longer passes/);
    assert.doesNotMatch(sly, /with your permission/);
  });

  test("sets a failed task's work aside, sets up again, goes on with others, and takes a retry", async (t) => {
    const files = {
      "umpire.toml": "[worktree]\nsetup = 'cat deps.lock > $HOME/installed'\n",
      "deps.lock": "old\n",
    };
    const project = new PlannedProject(t, files, {
      "a.hard": { play: "if [ $round = 1 ]; then put bad Precious; put deps.lock new; else put good 1; fi" },
      "a.after": { fields: "dependencies: [a.hard]", play: "put after 1" },
      "a.other": { play: "put other 1" },
    });
    project.write("mine.txt", "untracked");
    await project.loop(10, ...NO_BAD_FILE, "--rounds", "1");
    assert.deepEqual(project.statuses(), {
      "a.hard": "failed",
      "a.after": "pending",
      "a.other": "completed",
    });
    assert.deepEqual(
      [project.changes(), project.read("../installed"), project.phase()],
      ["?? mine.txt", "old\n", "implement"],
    );
    const kept = project.git("for-each-ref", "--format=%(refname)", "refs/umpire/*/1");
    assert.equal(project.git("show", `${kept}:bad`), "Precious");

    project.data("tasks", "retry", "a.hard", "--hint", "Write good instead");
    await project.loop(0, ...NO_BAD_FILE);
    assert.match(project.prompt("a.hard", 2), /A try failed[\s\S]*Write good instead/);
    assert.deepEqual(project.turns(), ["a.hard", "a.other", "a.hard", "a.after"]);
  });

  test("works on a suite that is red at the start, also through init's hook", async (t) => {
    const files = {
      ...NODE_PROJECT,
      "base.js": "module.exports = 0;\n",
      "package.json": '{"scripts": {"test": "node --test"}}',
    };
    const project = new PlannedProject(t, files, {
      "a.one": { fields: REQUIRES_TESTS, play: feature("one") },
    });
    project.write(
      ".git/hooks/pre-commit",
      "#!/bin/sh\n# hermes-coding auto-generated pre-commit hook\nset -e\nCI=true npm test\n",
    );
    fs.chmodSync(project.path(".git/hooks/pre-commit"), 0o755);
    project.data("init", "--tool", "claude");
    await project.loop(0, ...NODE);
    assert.match(project.git("log", "-1"), /Umpire-Known-Failure: .*base/);
  });

  test("builds a project from nothing, and finds its test command once there is one", async (t) => {
    const project = new PlannedProject(
      t,
      {},
      {
        "a.scaffold": {
          fields: "kind: scaffold",
          play: `put package.json '{"scripts": {"test": "node --test"}}'`,
        },
        "a.docs": { fields: "kind: docs\ndependencies: [a.scaffold]", play: "put README.md Words" },
        "a.one": { fields: `${REQUIRES_TESTS}\ndependencies: [a.docs]`, play: feature("one") },
      },
    );
    await project.loop(0);
    assert.match(project.prompt("a.one"), /npm test/);
    const calls = project.git(
      "log",
      "-3",
      "--reverse",
      "--format=%(trailers:key=Umpire-Call,valueonly,separator=)",
    );
    assert.deepEqual(
      [calls.split("\n")[0], calls.split("\n")[2], project.turns().length],
      ["review", "accepted", 3],
    );
  });

  test("opens the breaker after five failures in a row, and a parked task is none of them", async (t) => {
    const tasks = Object.fromEntries([1, 2, 3, 4, 5, 6, 7].map((n) => [`a.t${n}`, { play: "exit 3" }]));
    tasks["a.t3"] = { fields: REQUIRES_TESTS };
    const project = new PlannedProject(t, {}, tasks);
    assert.match(await project.loop(10), /so the loop has stopped/);
    assert.deepEqual(project.turns(), ["a.t1", "a.t2", "a.t4", "a.t5", "a.t6"]);
    assert.deepEqual(
      [project.status("a.t3"), project.status("a.t7"), project.phase()],
      ["in_progress", "pending", "implement"],
    );
  });

  test("finishes a task that was left in progress, stops at its maximum, and names a cycle", async (t) => {
    const project = new PlannedProject(
      t,
      {},
      {
        "a.one": { play: "put one 1" },
        "a.begun": { status: "in_progress", play: "put begun 1" },
        "a.knot": { fields: "dependencies: [a.knot]" },
      },
    );
    project.write(".hermes-coding/.loop.lock", "4194000");
    await project.loop(1, "1");
    assert.deepEqual(project.turns(), ["a.begun"]);
    assert.match(await project.loop(4), /cycle: a\.knot -> a\.knot/);
    assert.deepEqual([project.status("a.one"), project.phase()], ["completed", "implement"]);
  });

  test("exits 130 when its agent does, and keeps the task for the next loop", async (t) => {
    const project = new PlannedProject(
      t,
      {},
      { "a.one": { play: "[ $round = 1 ] && exit 130; put one 1" }, "a.two": { play: "put two 1" } },
    );
    await project.loop(130);
    assert.deepEqual(project.statuses(), { "a.one": "in_progress", "a.two": "pending" });
    await project.loop(0);
  });

  test("takes up a task that the user adds while it runs", async (t) => {
    const project = new PlannedProject(
      t,
      {},
      { "a.one": { play: "touch ~/playing; await_file go; put one 1" } },
    );
    const { done } = project.startLoop();
    await project.until("playing");
    project.refuses(1, "GENERAL_ERROR", "loop", "--custom", "true");
    project.write("../play-a.new", "put new 1");
    project.data(
      "tasks",
      "create",
      "a.new",
      "--module",
      "a",
      "--description",
      "New",
      "--verify",
      "test -e new",
    );
    project.write("../go", "");
    assert.equal((await done).status, 0);
    assert.deepEqual(project.statuses(), { "a.one": "completed", "a.new": "completed" });
  });

  test("runs no command that came with a clone until the user allows it", async (t) => {
    const project = new PlannedProject(
      t,
      {},
      { "a.one": { fields: "verify: touch ../verified", play: "put one 1" } },
    );
    project.write(
      ".hermes-coding/config.json",
      JSON.stringify({ tool: "claude", toolCommand: "touch ../started" }),
    );
    project.commitAll("The plan").git("remote", "add", "origin", project.top);
    assert.match(project.refuses(11, "NEEDS_PERSON", "loop").message, /touch \.\.\/started/);
    assert.match(await project.loop(11), /touch \.\.\/verified/);
    assert.deepEqual(
      [project.has("../started"), project.has("../verified"), project.turns()],
      [false, false, []],
    );
    project.data("rules", "allow", "touch ../verified");
    await project.loop(0);
    assert.ok(project.has("../verified"));
  });

  test("offers starter rules before an unattended loop, and saves none unasked", (t) => {
    const project = new PlannedProject(
      t,
      { "package.json": '{"scripts": {"test": "node --test"}}' },
      { "a.one": {} },
    );
    const { stderr } = project.run("loop", "--tool", "acp:no-such-agent", "--unattended");
    assert.match(stderr, /rules allow --edit .*\*\*[\s\S]*rules allow .*npm test/);
    assert.equal(project.data("rules", "explain", "npm test").decision, "ask");
  });

  test("plays a task as ping-pong, and takes a failed match's commits off the branch", async (t) => {
    const red = (name) => `put test/${name}.test.js '${testOf(name, 1)}'`;
    const project = new PlannedProject(t, NODE_PROJECT, {
      "a.lost": { play: `[ $round != 1 ] || ${red("lost")}` },
      "a.one": {
        fields: REQUIRES_TESTS,
        play: `case $round in 1) ${red("one")} ;; 2) put one.js 'module.exports = 1;' ;; esac`,
      },
    });
    await project.loop(10, ...NODE, "--pair", "--rounds", "1");
    assert.deepEqual(project.statuses(), { "a.lost": "failed", "a.one": "completed" });
    assert.deepEqual(project.subjects(), [
      "Player One: Add failing test for It works",
      "Player Two: Implement minimum code for It works",
    ]);
    assert.equal(project.changes(), "");
  });
});
