import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { crash, fail, hang, onLinux, print, sandbox, say, waitFor } from "../support/index.mjs";
import * as s from "./samples.mjs";
import { inTerminal } from "./terminal.mjs";

test("what cannot start is refused with its cause, and leaves no run", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  const agent = box.standIn([]);
  const refusals = [
    [3, /Hermes was not found.*Install it with/s, ["run", "--task", "x"]],
    [3, /not found/, ["run", "--task", "x", "--hermes", "./absent"]],
    [3, /not a folder/, s.repair(agent, "--workspace", "absent")],
    [3, /absent\.md/, ["run", "--task", "@absent.md", "--agent", agent.spec]],
    [2, /--rounds/, s.repair(agent, "--rounds", "0")],
    [2, /task is empty/, ["run", "--task", " ", "--agent", agent.spec]],
    [2, /not an agent/, ["run", "--task", "x", "--agent", "nobody"]],
    [2, /branch name/, s.repair(agent, "--branch=--force")],
    [6, /exists already/, s.repair(agent, "--branch", "main")],
    [3, /no run/, ["show", "zzz"]],
    [3, /no interrupted run/, ["resume"]],
  ];
  for (const [code, cause, args] of refusals)
    assert.match((await s.exits(code, project.umpire(args))).stderr, cause);
  assert.deepEqual((await project.umpire(["runs", "--json"])).json.data.runs, []);
  assert.deepEqual(agent.log(), []);
});

test("a verify command that cannot be started ends the run before the agent is paid", async (t) => {
  const box = sandbox(t);
  const agent = box.standIn([]);
  const args = ["run", "--task", "x", "--verify", "no-such-runner --all", "--agent", agent.spec];
  assert.match((await s.exits(3, box.project().umpire(args))).stderr, /no-such-runner/);
  assert.deepEqual(agent.prompts(), []);
});

const MISHAPS = [
  ["is not logged in", 11, /not logged in/, [fail(401, "Invalid API key")]],
  ["crashes", 1, /stopped unexpectedly.*out of memory/s, [crash(3, "out of memory")]],
  ["prints garbage", 1, /not its protocol|stopped unexpectedly/, [print("<html>\n".repeat(3000)), crash(0)]],
];
for (const [mishap, code, cause, steps] of MISHAPS) {
  test(`an agent that ${mishap} costs no round and loses nothing`, async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const agent = box.standIn([
      { when: "It works again", steps: [s.code("zero", "add")] },
      { when: "Mend add", steps: [s.put("half.mjs", "//"), ...steps] },
    ]);
    assert.match((await s.exits(code, project.umpire(s.repair(agent, "--rounds", "1")))).stderr, cause);
    const state = await s.latest(project);
    assert.ok(state.turns.every((turn) => turn.uncharged));
    assert.equal(project.read("half.mjs"), "//");
    await s.exits(0, project.umpire(["follow-up", state.id, "It works again"]));
  });
}

test("a match stops before any agent starts when the project is not ready", async (t) => {
  const box = sandbox(t);
  const agent = box.standIn([]);
  const start = (project, options) => project.umpire(s.pair(agent, "--item", "add"), options);
  const edited = box.project(s.GREEN_PROJECT);
  edited.write({ "calc.mjs": "// mine\n" });
  const nameless = box.project(s.GREEN_PROJECT);
  nameless.git("config", "user.useConfigOnly", "true");
  const causes = [
    [/uncommitted edits: calc\.mjs.*--worktree/s, start(edited)],
    [/git init/, start(box.project(s.GREEN_PROJECT, { git: false }))],
    [/user\.name/, start(nameless, { env: { GIT_CONFIG_GLOBAL: `${box.tmp}/none` } })],
    [/failed before the start.*add.*--accept-known/s, start(box.project(s.BROKEN_PROJECT))],
    [/cannot load/, start(box.project({ ...s.GREEN_PROJECT, "calc.mjs": "export (" }))],
  ];
  for (const [cause, running] of causes) assert.match((await s.exits(7, running)).stderr, cause);
  assert.deepEqual(agent.log(), []);
});

test("a test command that watches files is neither red nor green", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project();
  const agent = { spec: "cmd:echo x >> log" };
  const args = (verify) => [
    "run",
    "--task",
    "x",
    "--agent",
    agent.spec,
    "--rounds",
    "1",
    "--json",
    "--verify",
    verify,
  ];
  const { json } = await s.exits(
    10,
    project.umpire([...args("echo '3 passed'; sleep 9999"), "--test-timeout", "1"]),
  );
  assert.equal(json.data.turns[0].call.shortfalls[0].rule, "timed-out");
  const leaking = await s.exits(0, project.umpire(args("sleep 9999 & exit 0")));
  assert.deepEqual(s.survivors(leaking.json.data.id), []);
});

test("two runs never share a working tree", async (t) => {
  const box = sandbox(t);
  const project = box.project({ ...s.BROKEN_PROJECT, "api/readme": "" });
  const agent = box.standIn([{ steps: [hang()] }]);
  project.umpire(s.repair(agent));
  await waitFor(() => agent.prompts().length);
  const second = await s.exits(7, project.umpire(s.repair(agent, "--workspace", "api")));
  assert.match(second.stderr, /Another run is working/);
});

test("a cloned umpire.toml runs nothing that the user has not seen", async (t) => {
  const box = sandbox(t);
  const config = 'test = "git tag tested && node --test"\n[worktree]\nsetup = "git tag set-up"\n';
  const project = box.project({ ...s.GREEN_PROJECT, "umpire.toml": config });
  project.git("remote", "add", "origin", box.tmp);
  const start = (...more) =>
    project.umpire(["pair", "--item", "add", "--one", box.standIn(s.MATCH).spec, "--no-refactor", ...more]);
  assert.match((await s.exits(11, start("--worktree"))).stderr, /git tag tested.*git tag set-up/);
  assert.equal(project.git("tag"), "");
  await s.exits(0, project.umpire(["rules", "allow", "git tag set-up"]));
  await s.exits(0, start("--worktree", "--test", "node --test"));
  assert.equal(project.git("tag"), "set-up");
});

test("a repository cannot aim the log outside the project", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project();
  fs.symlinkSync(box.tmp, project.path("collab_logs"));
  await s.exits(5, project.umpire(["run", "--task", "x", "--agent", box.standIn([]).spec]));
  assert.deepEqual(fs.readdirSync(box.tmp), []);
});

test("terminal codes in replies, names and subjects never reach the terminal", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  const codes = "\x1b]0;title\x07\x1b[2J\x9b2J";
  const failing = `${s.testFile("zero", "add")}test(${JSON.stringify(`named${codes}`)}, () => assert.fail());\n`;
  const steps = [say(`said${codes}`), s.put(`file${codes}.txt`, ""), s.put("calc.test.mjs", failing)];
  const agent = box.standIn([{ steps }]);
  const args = ["run", "--task", `task${codes}`, "--verify", s.TESTS, "--agent", agent.spec, "--rounds", "1"];
  const playing = inTerminal(box, project, args);
  const { id } = await waitFor(async () => (await project.umpire(["runs", "--json"])).json.data.runs[0]);
  const shown = [await playing];
  for (const args of [["runs"], ["show", id, "--transcript"], ["rewind", id, "1"], ["bring-back", id]])
    shown.push(await s.exits(0, inTerminal(box, project, args)));
  // Umpire's own notification is the one sequence that may be there, and none may be inside it.
  const notification = /\p{Cc}\]9;Umpire: \P{Cc}*\p{Cc}{2}/gu;
  const text = shown.map(({ stdout, stderr }) => (stdout + stderr).replace(notification, "")).join("");
  for (const word of ["said", "named", "file", "task"]) assert.ok(text.includes(word), `${word} in ${text}`);
  for (const code of ["\x1b]", "\x07", "\x1b[2J", "\x9b"])
    assert.ok(!text.includes(code), JSON.stringify(text));
});

test("a run started by a git that takes paths literally still commits", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  const agent = box.standIn([{ turn: 1, steps: [s.code("zero", "add"), s.put("new.md", "")] }]);
  await s.exits(0, project.umpire(s.repair(agent, "--commit"), { env: { GIT_LITERAL_PATHSPECS: "1" } }));
  assert.deepEqual(s.subjects(project), ["Start", "Mend add"]);
});
