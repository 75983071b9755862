// All worktrees share the stash, the branches and git's configuration, and git does not say who changed them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { onLinux, sandbox, sleep } from "../support/index.mjs";
import * as s from "./samples.mjs";

const SILENT = { speaks: "cmd" };
const shared = (project) => [project.git("stash", "list"), project.git("branch", "--list", "idea")];

function usersProject(box) {
  const project = box.project({ ...s.BROKEN_PROJECT, "readme.md": "old\n" });
  project.write({ "readme.md": "old\nmine\n" });
  project.git("stash", "-qm", "Half a thought");
  project.git("branch", "idea");
  return project;
}

function repair(box, project, steps, more) {
  const agent = box.standIn([{ steps: [...steps, s.code("zero", "add")] }], more);
  return project.umpire(s.repair(agent, "--worktree", "--land", "merge", "--rounds", "1"));
}

for (const [when, more] of [["during a player's long command"], ["beside a cmd: agent", SILENT]]) {
  test(`what the user does with git ${when} stays, and is no foul`, onLinux, async (t) => {
    const box = sandbox(t);
    const [project, gate] = [usersProject(box), s.gate(box)];
    const running = repair(box, project, [s.sh(gate.shell)], more);
    await gate.pass(running, () => {
      project.git("stash", "pop", "-q");
      project.git("branch", "-qD", "idea");
      project.git("remote", "add", "mine", "../elsewhere");
    });
    await s.exits(0, running);
    assert.deepEqual([shared(project), project.git("remote")], [["", ""], "mine"]);
  });
}

test("a stash that a hook makes and drops elsewhere stays gone", onLinux, async (t) => {
  const box = sandbox(t);
  const [project, first, second] = [usersProject(box), s.gate(box, "first"), s.gate(box, "second")];
  const before = shared(project);
  const running = repair(box, project, [s.sh(first.shell), sleep(1500), s.sh(second.shell)], SILENT);
  await first.pass(running, () => {
    project.write({ "readme.md": "to be formatted\n" });
    project.git("stash", "store", "-m", "A hook's backup", project.git("stash", "create"));
  });
  await second.pass(running, () => project.git("stash", "drop", "-q"));
  await s.exits(0, running);
  assert.deepEqual(shared(project), before);
});

test(
  "a stash and a branch that a cmd: agent takes are one step away, and uncommitted",
  onLinux,
  async (t) => {
    const box = sandbox(t);
    const project = usersProject(box);
    const start = project.git("rev-parse", "idea");
    const steps = [s.sh("git stash pop -q; git branch -qD idea")];
    const { stdout } = await repair(box, project, steps, SILENT);
    assert.doesNotMatch(project.git("log", "--branches", "--patch"), /^\+mine/m);
    project.git("gc", "-q", "--prune=now");
    for (const [, command] of stdout.matchAll(/`git (.*)` brings it back/g))
      project.git(...command.replace("NAME", "idea").split(" "));
    assert.deepEqual([project.read("readme.md"), project.git("rev-parse", "idea")], ["old\nmine\n", start]);
  },
);

test("those that a reported command takes are put back", onLinux, async (t) => {
  const box = sandbox(t);
  const project = usersProject(box);
  const before = shared(project);
  await s.exits(0, repair(box, project, [s.sh("git stash drop -q; git branch -qD idea")]));
  assert.deepEqual(shared(project), before);
});

for (const [who, step, more] of [
  ["a cmd: agent turns the hooks off", () => s.sh("git config core.hooksPath /dev/null"), SILENT],
  ["a player edits the configuration", (file) => s.put(file, "[alias]\nown = status\n")],
]) {
  test(`it is a foul, and is undone, when ${who}`, onLinux, async (t) => {
    const box = sandbox(t);
    const project = usersProject(box);
    const before = project.read(".git/config");
    const { stdout } = await s.exits(10, repair(box, project, [step(project.path(".git/config"))], more));
    assert.match(stdout, /git-changed/);
    assert.equal(project.read(".git/config"), before);
  });
}
