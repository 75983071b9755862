// The loop with a real agent, against a scripted model.

import assert from "node:assert/strict";
import { test } from "node:test";
import { callTool, onLinux, proves, sandbox, say, usage, write } from "../support/index.mjs";
import { NODE_PROJECT, REQUIRES_TESTS, testOf } from "./looping.mjs";
import { INDEX, taskPath, taskText } from "./project.mjs";

function planned(t) {
  const box = sandbox(t);
  const project = box.project({
    ...NODE_PROJECT,
    "package.json": '{"scripts": {"test": "node --test"}}',
    [taskPath("a.one")]: taskText("a.one", { fields: REQUIRES_TESTS }),
    [INDEX]: '{"tasks": {"a.one": {"module": "a"}}}',
    ".hermes-coding/state.json": '{"phase": "implement"}',
  });
  const umpire = async (exit, ...args) => {
    const { code, stdout, stderr } = await box.umpire(args, { cwd: project.dir });
    assert.equal(code, exit, stdout + stderr);
    return stdout + stderr;
  };
  const code = write(project.path("one.js"), "module.exports = 1;\n");
  return { box, project, umpire, code, itsTest: write(project.path("test/one.test.js"), testOf("one", 1)) };
}

test("unattended, a task is parked until the starter rules are saved", onLinux, async (t) => {
  const { box, project, umpire, code, itsTest } = planned(t);
  await box.agent("claude", [{ when: "Task a.one", steps: [code, itsTest, proves("one")] }]);
  await umpire(0, "init", "--tool", "claude");
  const printed = await umpire(11, "loop", "--unattended");
  assert.match(printed, /a\.one is parked/);
  for (const [line] of printed.matchAll(/^ {2}umpire rules allow .*/gm)) {
    const flags = line.match(/'[^']*'|"[^"]*"|\S+/g).map((word) => word.replace(/^['"]|['"]$/g, ""));
    await umpire(0, ...flags.slice(1));
  }
  assert.doesNotMatch(await umpire(0, "loop", "--unattended"), /rules allow/);
  assert.match(project.git("log", "-1", "--stat"), /Task a\.one[\s\S]*one\.test\.js/);
});

test("a loop's cost is that of its tasks and their challenges", async (t) => {
  const { box, umpire, code, itsTest } = planned(t);
  const agent = box.standIn([{ steps: [code, itsTest, proves("one"), usage(10, 5, 0.25)] }]);
  const [, id] = /^Run (\w+)/m.exec(await umpire(0, "loop", "--tool", agent.spec, "--allow-all"));
  assert.match(await umpire(0, "show", id), /^Time: 0:\d\d:\d\d\nTokens: 20 in, 10 out\nCost: \$0\.50$/m);
});

test("tasks that run at once share the loop's cap on cost", async (t) => {
  const { box, project, umpire } = planned(t);
  project.write({
    [taskPath("a.two")]: taskText("a.two"),
    [INDEX]: '{"tasks": {"a.one": {"module": "a"}, "a.two": {"module": "a"}}}',
  });
  project.commit("Add a task");
  const agent = box.standIn([{ steps: [write("base.js", "module.exports = 2;\n"), usage(10, 5, 1)] }]);
  const flags = ["--tool", agent.spec, "--allow-all", "--jobs", "2", "--rounds", "9", "--max-cost", "3"];
  assert.match(await umpire(11, "loop", ...flags), /the cap is \$3\.00/);
  // The other task may have begun a turn just before the cap was reached.
  assert.ok([3, 4].includes(agent.prompts().length), `${agent.prompts().length} turns`);
});

test("a team does a task as one commit", onLinux, async (t) => {
  const { box, project, umpire, code, itsTest } = planned(t);
  const delegate = (role) => callTool("delegate", { role, task: "Your part of one" });
  await box.agent("claude", [
    { when: "Your turn: CODE", steps: [code, say("It is 1.")] },
    { when: "Your turn: QA", steps: [itsTest, say("It holds.")] },
    { turn: 1, steps: [delegate("coder"), delegate("qa"), say("Handed out.")] },
    { steps: [proves("one")] },
  ]);
  assert.match(
    await umpire(0, "loop", "--tool", "claude", "--team", "--allow-all"),
    /completed: 1 criterion proved/,
  );
  assert.equal(project.git("rev-list", "--count", "HEAD").trim(), "2");
});
