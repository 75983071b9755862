// The project's hooks run for Umpire's commits as they would for the user's.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { onLinux, run, sandbox, writeFiles } from "../support/index.mjs";
import * as s from "./samples.mjs";
import { inTerminal } from "./terminal.mjs";

const NO_TODO = 'git diff --cached | grep -q "^+.*TODO" && { echo "No TODO, please"; exit 1; }; exit 0\n';
const script = (body) => `#!/bin/sh\n${body}`;
const leavesTodoOnce = (box) =>
  box.standIn([
    { turn: 1, steps: [s.put("calc.mjs", `${s.codeFile("zero", "add")}// TODO\n`)] },
    { when: "No TODO, please", steps: [s.code("zero", "add")] },
  ]);

/** Husky 9's layout: tracked scripts, and an ignored folder of hooks that call them. */
function withIgnoredHooks(box) {
  const project = box.project({ ...s.BROKEN_PROJECT, ".husky/pre-commit": NO_TODO });
  project.write({
    ".husky/_/.gitignore": "*",
    ".husky/_/pre-commit": script('sh "$(dirname "$0")/../pre-commit"\n'),
  });
  project.git("config", "core.hooksPath", ".husky/_");
  return project;
}

async function assertRefusedOnce(box, project, ...flags) {
  const { json } = await s.exits(0, project.umpire(s.repair(leavesTodoOnce(box), "--json", ...flags)));
  assert.deepEqual(s.verdicts(json.data).slice(0, 2), ["repair notYet", "repair accepted"]);
  assert.equal(project.git("show", "HEAD:calc.mjs"), s.codeFile("zero", "add").trimEnd());
}

for (const flags of [["--commit"], ["--worktree", "--land", "merge"]]) {
  test(`hooks in an ignored folder run with ${flags[0]}`, onLinux, async (t) => {
    const box = sandbox(t);
    await assertRefusedOnce(box, withIgnoredHooks(box), ...flags);
  });
}

test(
  "a tracked hook that needs an ignored file, as husky 8's do, runs from a worktree",
  onLinux,
  async (t) => {
    const box = sandbox(t);
    const hook = script(`. "$(dirname "$0")/_/husky.sh"\n${NO_TODO}`);
    const project = box.project({ ...s.BROKEN_PROJECT, ".husky/pre-commit": hook });
    project.write({ ".husky/_/.gitignore": "*", ".husky/_/husky.sh": ":\n" });
    project.git("config", "core.hooksPath", ".husky");
    await assertRefusedOnce(box, project, "--worktree", "--land", "merge");
  },
);

test("a turn that cleans the ignored hooks away is not committed without them", onLinux, async (t) => {
  const box = sandbox(t);
  const project = withIgnoredHooks(box);
  const todo = s.put("calc.mjs", `${s.codeFile("zero", "add")}// TODO\n`);
  const agent = box.standIn([{ steps: [run("rm -r .husky/_", { ask: false }), todo] }]);
  const { code } = await project.umpire(s.repair(agent, "--commit", "--rounds", "1"));
  assert.notEqual(code, 0);
  assert.deepEqual(s.subjects(project), ["Start"]);
});

test("hooks that an included global configuration names run", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  writeFiles(box.home, { "my hooks/pre-commit": script(NO_TODO), more: "[core]\nhooksPath = ~/my hooks\n" });
  project.git("config", "--global", `includeIf.gitdir:${project.dir}/.path`, `${box.home}/more`);
  await assertRefusedOnce(box, project, "--worktree", "--land", "squash");
});

const gitMinor = Number(/ 2\.(\d+)/.exec(execFileSync("git", ["--version"]))?.[1] ?? Infinity);
const withConfiguredHooks = gitMinor >= 54 ? onLinux : { skip: "needs git 2.54" };

test("a hook that is only a command in git's configuration runs", withConfiguredHooks, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  writeFiles(box.bin, { "no-todo": script(NO_TODO) });
  project.git("config", "hook.todo.event", "pre-commit");
  project.git("config", "hook.todo.command", "no-todo");
  await assertRefusedOnce(box, project, "--commit");
  assert.match((await s.diagnosis(project, s.mender(box), "hooks"))[0].message, /run pre-commit,/);
});

test("a hook sees CI only if the user has set it", onLinux, async (t) => {
  const box = sandbox(t);
  for (const [env, expected] of [
    [{}, "unset\n"],
    [{ CI: "mine" }, "mine\n"],
  ]) {
    const project = box.project(s.BROKEN_PROJECT);
    project.write({ ".git/hooks/pre-commit": script("{ printenv CI || echo unset; } > .git/seen\n") });
    await s.exits(0, project.umpire(s.repair(s.mender(box), "--commit"), { env }));
    assert.equal(project.read(".git/seen"), expected);
  }
});

const squashedMatch = (box, project) =>
  project.umpire(s.pair(box.standIn(s.MATCH), "--item", "add", "--worktree", "--land", "squash", "--json"));

test("a squash runs every hook, with the whole change staged", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.GREEN_PROJECT);
  project.write({
    ".git/hooks/pre-commit": script('git diff --cached --name-only > "$HOME/staged"\n'),
    ".git/hooks/commit-msg": script('echo "Checked-By: hook" >> "$1"\n'),
    ".git/hooks/post-commit": script('git rev-parse HEAD > "$HOME/made"\n'),
  });
  await s.exits(0, squashedMatch(box, project));
  assert.equal(fs.readFileSync(`${box.home}/staged`, "utf8"), "calc.mjs\ncalc.test.mjs\n");
  assert.equal(fs.readFileSync(`${box.home}/made`, "utf8").trim(), project.git("rev-parse", "HEAD"));
  assert.match(project.git("log", "-1", "--format=%B"), /^Checked-By: hook$/m);
  assert.equal(s.subjects(project).length, 2);
});

test("a squash that a hook refuses does not land", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.GREEN_PROJECT);
  const refusesTests = 'git diff --cached --name-only | grep -q test && { echo "Untidy"; exit 1; }; exit 0\n';
  project.write({ ".git/hooks/pre-commit": script(refusesTests) });
  const { json } = await s.exits(11, squashedMatch(box, project));
  assert.match(json.data.outcome.message, /pre-commit hook refuses.*\nUntidy/);
  assert.deepEqual(s.subjects(project), ["Start"]);
});

test("what a formatter makes of a squash is tested before it lands", onLinux, async (t) => {
  const box = sandbox(t);
  const formats = (change) =>
    script(`git diff --cached --name-only | grep -q test && sed -i '${change}' calc.test.mjs; exit 0\n`);
  const tidy = box.project(s.GREEN_PROJECT);
  tidy.write({ ".git/hooks/pre-commit": formats("s/;$//") });
  await s.exits(0, squashedMatch(box, tidy));
  assert.doesNotMatch(tidy.git("show", "HEAD:calc.test.mjs"), /;/);
  assert.deepEqual([s.subjects(tidy).length, tidy.git("status", "--porcelain")], [2, ""]);

  const broken = box.project(s.GREEN_PROJECT);
  broken.write({ ".git/hooks/pre-commit": formats("s/, 5)/, 6)/") });
  assert.notEqual((await squashedMatch(box, broken)).code, 0);
  assert.deepEqual(s.subjects(broken), ["Start"]);
});

test("the doctor names the hooks, and those that are not installed", onLinux, async (t) => {
  const box = sandbox(t);
  const [project, agent] = [withIgnoredHooks(box), s.mender(box)];
  const [fine] = await s.diagnosis(project, agent, "hooks");
  assert.deepEqual(
    [fine.health, fine.message],
    ["fine", 'Commits run pre-commit, and read like "Fix the sum".'],
  );
  fs.rmSync(project.path(".husky/_"), { recursive: true });
  assert.match((await s.diagnosis(project, agent, "hooks"))[0].message, /\.husky\/_, which does not exist/);
  project.git("config", "--unset", "core.hooksPath");
  assert.match((await s.diagnosis(project, agent, "hooks"))[0].message, /git runs no hook/);
});

test("a hook that wants a terminal to write the message is passed over", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  project.write({ ".git/hooks/prepare-commit-msg": "#!/bin/sh\nexec < /dev/tty && read subject || true\n" });
  const args = s.repair(s.mender(box), "--commit", "--test-timeout", "60");
  await s.exits(0, inTerminal(box, project, args));
  assert.deepEqual(s.subjects(project), ["Start", "Mend add"]);
});
