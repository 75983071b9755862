// A worktree is proved before an agent is paid, and jobs keep out of each other's way.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { feature, NODE_PROJECT } from "../plan/looping.mjs";
import { onLinux } from "../support/index.mjs";
import { InstalledProject, JOBS, LAND, together } from "./installed.mjs";

const TESTS = ["--test", "node --test"];
const BREAK = "put base.js 'module.exports = 2;'";
const TASKS = { "a.right": { play: feature("right") }, "a.wrong": { play: BREAK } };
const ONLY_RIGHT = { "a.right": "completed", "a.wrong": "failed" };
const doctor = (project, code, ...flags) =>
  project.exits(code, "doctor", "--agent", "cmd:true", "--jobs", "2", ...flags);

/** The project's only test is `body`, around the check of `base.js`. */
const testing = (body, options = "{}") => ({
  ...NODE_PROJECT,
  ".gitignore": "*.db\n",
  "test/base.test.js": `const fs = require("fs"), wait = require("timers/promises").setTimeout;
const check = () => require("assert").equal(require("../base.js"), 1);
require("node:test")("base", ${options}, async () => { ${body} });\n`,
});
const SHARED_DATABASE = `const file = process.env.HOME + "/shared.db", row = process.cwd();
fs.writeFileSync(file, row); await wait(2500); require("assert").equal(fs.readFileSync(file, "utf8"), row); check();`;
const listensOn = (port) => `const server = require("net").createServer();
await require("events").once(server.listen(${port}, "127.0.0.1"), "listening"); await wait(2500); server.close(); check();`;

describe("the proof of a worktree", { ...onLinux, concurrency: 2 }, () => {
  for (const [how, files] of [
    ["fails", testing('fs.statSync("big.db"); check();')],
    ["is skipped", testing("check();", '{ skip: !fs.existsSync("big.db") }')],
  ]) {
    test(`a test that ${how} only there stops the whole loop, with the cause and a remedy that works`, async (t) => {
      const project = new InstalledProject(t, files, { ...TASKS, "a.later": { play: "put later 1" } });
      project.sh("truncate -s 30M big.db");
      const said = await project.loop(4, ...JOBS, ...TESTS, "--accept-known");
      assert.match(said, new RegExp(`::base ${how}\\.\\s+It lacks .*big\\.db`));
      assert.doesNotMatch(said, /--hint/);
      assert.match(
        await doctor(project, 4, ...TESTS),
        /PROBLEM +worktree[\s\S]*big\.db[\s\S]*\.worktreeinclude/,
      );
      await project.repair(4, "node --test", ":", ...LAND, "--accept-known");
      assert.deepEqual(project.turns(), []);

      project.write(".worktreeinclude", "big.db\r\n");
      await project.loop(10, ...JOBS, ...TESTS);
      assert.deepEqual(project.statuses(), { ...ONLY_RIGHT, "a.later": "completed" });
    });
  }

  test("a test that fails in the user's folder too is known as before", async (t) => {
    const project = new InstalledProject(
      t,
      { ...NODE_PROJECT, "base.js": "" },
      { "a.one": { play: "put one 1" } },
    );
    assert.match(await project.loop(0, ...JOBS, ...TESTS), /Known failures: .*::base/);
  });

  test("a command that starts nowhere stops the loop, and fails no task", async (t) => {
    const project = new InstalledProject(t, NODE_PROJECT, TASKS);
    assert.match(await project.loop(3, ...JOBS, "--test", "no-such-runner"), /could not start/);
    assert.equal(Object.values(project.statuses()).includes("failed"), false);
  });

  test("the user's edit between the two runs is no difference", async (t) => {
    const project = new InstalledProject(t, NODE_PROJECT);
    // It stands for a user who saves a file while the first worktree's tests run.
    project.write("../once.sh", `mkdir ~/once && echo 'module.exports = 2;' > ${project.path("base.js")}`);
    const said = await project.repair(
      0,
      "sh ~/once.sh; node --test",
      "echo 'module.exports = 1;' > base.js",
      "--worktree",
    );
    assert.match(said, /made again[\s\S]*your uncommitted edits.*: base\.js/);
  });

  for (const [what, body] of [
    ["a database", SHARED_DATABASE],
    ["a port", listensOn(18765)],
  ]) {
    test(`suites that share ${what} are found and run one at a time, and a break does not land`, async (t) => {
      const project = new InstalledProject(t, testing(body), TASKS);
      const said = await project.loop(10, ...JOBS, ...TESTS);
      assert.match(said, /one at a time/);
      assert.doesNotMatch(said, /Known failures/);
      assert.deepEqual(project.statuses(), ONLY_RIGHT);
      assert.match(await doctor(project, 0, ...TESTS), /warning +worktree .*one at a time/);
    });
  }

  test("each job has one number and one port, for its set-up, its agent, its tests and its verify command", async (t) => {
    const note = (who) => `echo "$UMPIRE_JOB $UMPIRE_PORT" > ${who}.db`;
    const task = (own, other) => ({
      fields: `verify: '${note("verify")}; cat setup.db agent.db tests.db verify.db | sort -u > ~/${own}.seen'`,
      play: `${together(own, other)}; ${note("agent")}; put ${own} 1`,
    });
    const files = {
      ...testing(listensOn("Number(process.env.UMPIRE_PORT)")),
      "umpire.toml": `test = '${note("tests")}; node --test'\n[worktree]\nsetup = '${note("setup")}'\n`,
    };
    const project = new InstalledProject(t, files, {
      "a.one": task("one", "two"),
      "a.two": task("two", "one"),
    });
    assert.doesNotMatch(await project.loop(0, ...JOBS), /one at a time/);
    const [one, two] = [project.read("../one.seen"), project.read("../two.seen")].sort();
    assert.match(one + two, /^1 (\d{5})\n2 (?!\1)\d{5}\n$/);

    assert.match(await doctor(project, 0), /ok +worktree +A worktree loads[\s\S]*side by side/);
    assert.deepEqual(
      [project.git("worktree", "list").split("\n").length, project.git("branch")],
      [1, "* main"],
    );
  });

  test("jobs do not share cargo's output, also where the user's projects do", async (t) => {
    const record = (own, other) => ({ play: `${together(own, other)}; put ${own} "$CARGO_TARGET_DIR"` });
    const project = new InstalledProject(
      t,
      {},
      { "a.one": record("one", "two"), "a.two": record("two", "one") },
    );
    project.write("../.cargo/config.toml", `[build]\ntarget-dir = "${project.top}/target"\n`);
    await project.loop(0, ...JOBS, "--test", "true");
    assert.match(project.read("one"), /Application Support/);
    assert.notEqual(project.read("one"), project.read("two"));
  });
});
