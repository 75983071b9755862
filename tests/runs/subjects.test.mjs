// Commit subjects follow the project's convention, and a refused one costs no round.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { onLinux, sandbox } from "../support/index.mjs";
import * as s from "./samples.mjs";
import { inTerminal } from "./terminal.mjs";

const wants = (pattern) => ({
  ".git/hooks/commit-msg": `#!/bin/sh\nhead -1 "$1" | grep -Eq '${pattern}' || { echo "Bad subject"; exit 1; }\n`,
});
const CONVENTIONAL = wants("^(feat|fix|test|chore|refactor): [a-z]");
const TICKET = wants("^AB-[0-9]+ ");

test("a hook that wants Conventional Commits costs no round, and the audit passes", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.GREEN_PROJECT);
  project.write(CONVENTIONAL);
  const { json } = await s.exits(0, project.umpire(s.pair(box.standIn(s.MATCH), "--item", "add", "--json")));
  assert.deepEqual(s.verdicts(json.data), ["red accepted", "green accepted"]);
  assert.deepEqual(s.subjects(project), ["Start", "test: add failing test for add", "feat: implement add"]);
  await s.exits(0, project.umpire(["audit", "HEAD~2..HEAD", "--test", s.TESTS]));
});

test("a worktree's commits and a squash follow the convention too", onLinux, async (t) => {
  const box = sandbox(t);
  for (const [landing, expected] of [
    ["merge", ["fix: mend add"]],
    ["squash", ["fix: mend add"]],
  ]) {
    const project = box.project({ ...s.BROKEN_PROJECT, "readme.md": "old" });
    project.write({ ...CONVENTIONAL, "readme.md": "edited" });
    await s.exits(0, project.umpire(s.repair(s.mender(box), "--worktree", "--land", landing)));
    assert.deepEqual(s.subjects(project).slice(1), expected);
  }
});

test("Conventional Commits are recognised from a tool's file or the history, with no hook", async (t) => {
  const box = sandbox(t);
  const configured = box.project({ ...s.BROKEN_PROJECT, ".commitlintrc.json": "{}" });
  const customary = box.project(s.BROKEN_PROJECT);
  for (const subject of ["feat(calc): add", "docs: explain"]) customary.commit(subject);
  for (const project of [configured, customary]) {
    await s.exits(0, project.umpire(s.repair(s.mender(box), "--commit")));
    assert.equal(s.subjects(project).at(-1), "fix: mend add");
  }
});

test("a limit on the length of lines is kept, and the trailers are still read", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  project.write({
    ".git/hooks/commit-msg": `#!/bin/sh\n! head -1 "$1" | grep -q '.\\{51\\}' && ! grep -q '.\\{73\\}' "$1"\n`,
  });
  const task = "Mend the sum of two numbers, which has been a difference for some weeks";
  const args = [
    "run",
    "--task",
    task,
    "--verify",
    s.TESTS,
    "--agent",
    s.mender(box).spec,
    "--commit",
    "--json",
  ];
  const { json } = await s.exits(0, project.umpire(args));
  assert.deepEqual(s.verdicts(json.data), ["repair accepted", "closing -"]);
  assert.match(s.subjects(project)[1], /mend the sum of two numbers/i);
  assert.equal(project.git("log", "-1", "--format=%(trailers:key=Umpire-Run,valueonly)"), json.data.id);
});

test("a subject that no form satisfies stops the run unpaid, and a template mends it", onLinux, async (t) => {
  const box = sandbox(t);
  const [project, agent] = [box.project(s.BROKEN_PROJECT), s.mender(box)];
  project.write(TICKET);
  const { stderr } = await s.exits(11, project.umpire(s.repair(agent, "--commit")));
  assert.match(stderr, /commit-msg hook refuses "Mend add".*\nBad subject[\s\S]*umpire\.toml/);
  assert.deepEqual(agent.prompts(), []);
  assert.equal((await s.diagnosis(project, agent, "hooks"))[0].health, "problem");

  const commit = '\ufeff[commit]\r\nsubject = "AB-7 {{ Description }}"\r\ntrailers = "Refs: AB-7"\r\n';
  project.write({ "umpire.toml": commit });
  await s.exits(0, project.umpire(["resume"]));
  assert.match(project.git("log", "-1", "--format=%B"), /^AB-7 Mend add\n\n[\s\S]*\nRefs: AB-7$/);
});

test("somebody who is there is asked for the template", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  project.write(TICKET);
  const running = inTerminal(box, project, s.repair(s.mender(box), "--commit"));
  await running.answer("Bad subject", "e", "AB-9 {{ subject }}");
  await s.exits(0, running);
  assert.deepEqual(s.subjects(project), ["Start", "AB-9 Mend add"]);
});

test("accepted work waits for a hook that turns strict, and is not played again", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  project.write({ ".git/hooks/commit-msg": '#!/bin/sh\ntest ! -e "$HOME/strict"\n' });
  const agent = s.mender(box, s.put(`${box.home}/strict`, ""));
  await s.exits(11, project.umpire(s.repair(agent, "--commit")));
  fs.rmSync(`${box.home}/strict`);
  const { json } = await s.exits(0, project.umpire(["resume", "--json"]));
  assert.deepEqual(
    [s.verdicts(json.data), s.subjects(project)],
    [
      ["repair accepted", "closing -"],
      ["Start", "Mend add"],
    ],
  );
});
