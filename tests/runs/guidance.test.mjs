// What the command line tells someone who has not read the manual.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { onLinux, sandbox, say, waitFor, waitForFile, writeFiles } from "../support/index.mjs";
import * as s from "./samples.mjs";
import { inTerminal } from "./terminal.mjs";

test("a repair says when its change is not committed, and show refuses a turn that it lacks", async (t) => {
  const box = sandbox(t);
  const agent = box.standIn([{ when: "Mend add", steps: [s.code("zero", "add")] }]);
  const committed = await s.exits(0, box.project(s.BROKEN_PROJECT).umpire(s.repair(agent, "--commit")));
  assert.doesNotMatch(committed.stdout, /Nothing was committed/);
  const project = box.project(s.BROKEN_PROJECT);
  const running = project.umpire(s.repair(agent));
  const id = await s.idOf(running);
  assert.match((await s.exits(0, running)).stdout, /Nothing was committed/);
  assert.match((await s.exits(3, project.umpire(["show", id, "--turn", "9"]))).stderr, /no turn 9/);
});

test("resume with no id goes on with a paused run", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  const gate = join(box.root, "gate");
  const agent = box.standIn([
    { turn: 1, steps: [waitForFile(gate)] },
    { turn: 2, steps: [s.code("zero", "add")] },
  ]);
  const running = project.umpire(s.repair(agent));
  const id = await s.idOf(running);
  await waitFor(() => agent.prompts().length);
  await s.exits(0, project.umpire(["pause", id]));
  await waitFor(async () => (await s.stateOf(project, id)).pauseRequested);
  fs.writeFileSync(gate, "");
  await waitFor(() => running.stdout.includes("Paused"));
  await s.exits(0, project.umpire(["resume"]));
  await s.exits(0, running);
});

test("an interview takes an answer that is typed at its prompt", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.GREEN_PROJECT);
  const agent = box.standIn([
    { turn: 1, steps: [say("1. Which unit?")] },
    { turn: 2, steps: [say("<requirements>\n# Totals\n</requirements>")] },
  ]);
  const running = inTerminal(box, project, ["plan", "clarify", "Totals", "--agent", agent.spec]);
  await running.answer("Write the requirements now", "1. Whole cents", "");
  await waitFor(() => agent.prompts().length === 2 || running.stdout.includes("not one of the choices"));
  assert.match(agent.prompts().at(-1), /1\. Whole cents/);
  await s.exits(0, running);
});

test("init asks once for .gitignore to be committed, and knows its own hook", async (t) => {
  const project = sandbox(t).project({ "package.json": '{"scripts": {"test": "true"}}' });
  const init = async () => (await s.exits(0, project.umpire(["init", "--tool", "codex"]))).stdout;
  assert.match(await init(), /Commit the new line in \.gitignore[\s\S]*umpire plan clarify/);
  const again = await init();
  assert.doesNotMatch(again, /\.gitignore/);
  assert.match(again, /Pre-commit hook: installed/);
});

test("a terminal shows what a quiet run is doing, and a pipe gets plain lines", async (t) => {
  const box = sandbox(t);
  const project = box.project({ "check.sh": "until [ -e ~/go ]; do sleep 0.05; done\n" });
  const args = ["run", "--task", "Wait", "--agent", "cmd:echo x >> log", "--verify", "sh check.sh"];
  const shown = inTerminal(box, project, args);
  await waitFor(() => /\rRunning the tests \.\.\. 0:\d\d$/.test(shown.stdout), "the status line");
  writeFiles(box.home, { go: "" });
  assert.match((await s.exits(0, shown)).stdout, /0:\d\d\r +\r[^\r]*\r\n/);
  assert.doesNotMatch((await s.exits(0, project.umpire(args))).stdout, /\r/);
});
