// A project that is renamed or moved keeps its rules and its runs. A copy gets neither.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { onLinux, sandbox, waitFor } from "../support/index.mjs";
import * as s from "./samples.mjs";

/** A project's folder at a new path. `how` puts it there. */
function at(box, project, name, how = fs.renameSync) {
  const dir = name.startsWith("../") ? project.path(name) : `${box.root}/${name}`;
  how(project.dir, dir);
  return {
    dir,
    path: (file) => `${dir}/${file}`,
    ...inFolder(box, dir),
  };
}
const inFolder = (box, cwd) => ({
  umpire: (args) => box.umpire(args, { cwd }),
  git: (...args) =>
    execFileSync("git", args, { cwd, env: box.env, encoding: "utf8", stdio: "pipe" }).trimEnd(),
});
const copy = (from, to) => execFileSync("cp", ["-a", from, to]);
function toAnotherDisk(from, to) {
  copy(from, to);
  fs.rmSync(from, { recursive: true });
}

async function withDenial(box, options) {
  const project = box.project(s.BROKEN_PROJECT, options);
  await s.exits(0, project.umpire(["rules", "deny", "git push *"]));
  return project;
}
const denies = async (project, command = "git push origin") =>
  /"deny"/.test((await project.umpire(["rules", "explain", command, "--json"])).stdout);
const runsOf = async (project) =>
  (await project.umpire(["runs", "--json"])).json.data.runs.map((run) => run.id);
const waitingWorktree = async (box, project) =>
  (await s.exits(0, project.umpire(s.repair(s.mender(box), "--worktree", "--accept-unasked", "--json")))).json
    .data;

/** It is stopped in its first turn, and mends the code in the next. */
async function stoppedRun(box, project, ...flags) {
  const once = `test -e ~/begun || { touch ~/begun; sleep 600; }; sed -i 's/a - b/a + b/' calc.mjs`;
  const running = project.umpire(s.repair({ spec: `cmd:${once}` }, "--accept-unasked", ...flags));
  await waitFor(
    () => fs.existsSync(`${box.home}/begun`) || running.child.exitCode !== null,
    "the first turn",
  );
  running.child.kill();
  await running;
  return s.idOf(running);
}

test("a renamed project keeps its rules, and its worktrees are merged and discarded", onLinux, async (t) => {
  const box = sandbox(t);
  const old = await withDenial(box);
  await s.exits(0, old.umpire(["rules", "deny", `rm -r ${old.dir}/data`]));
  const [wanted, unwanted] = [await waitingWorktree(box, old), await waitingWorktree(box, old)];
  const project = at(box, old, "../renamed");

  await s.exits(0, box.umpire(["worktree", unwanted.id, "discard"]));
  await s.exits(0, project.umpire(["worktree", wanted.id, "merge"]));
  assert.deepEqual(s.subjects(project), ["Start", "Mend add"]);
  assert.equal(project.git("worktree", "list").split("\n").length, 1);
  assert.ok((await denies(project)) && (await denies(project, `rm -r ${project.dir}/data`)));
  assert.ok(!fs.existsSync(old.dir));
});

for (const [name, options, flags, how] of [
  ["a repository", {}, ["--commit"], fs.renameSync],
  ["a worktree's repository, to another disk,", {}, ["--worktree", "--land", "squash"], toAnotherDisk],
  ["a folder without git", { git: false }, [], fs.renameSync],
  ["a folder without git, to another disk,", { git: false }, [], toAnotherDisk],
]) {
  test(`${name} is moved, and its stopped run goes on there`, onLinux, async (t) => {
    const box = sandbox(t);
    const old = await withDenial(box, options);
    const id = await stoppedRun(box, old, ...flags);
    const project = at(box, old, "new place", how);
    await s.exits(0, project.umpire(["resume", id]));
    assert.equal(fs.readFileSync(project.path("calc.mjs"), "utf8"), s.codeFile("zero", "add"));
    assert.ok((await denies(project)) && !fs.existsSync(old.dir));
  });
}

test("a copy is not a move, also once the original is gone", onLinux, async (t) => {
  const box = sandbox(t);
  const original = await withDenial(box);
  const { id } = await waitingWorktree(box, original);
  const second = at(box, original, "copy", copy);
  assert.deepEqual([await denies(second), await runsOf(second)], [false, []]);
  await s.exits(0, original.umpire(["worktree", id, "merge"]));
  assert.deepEqual([s.subjects(original).length, s.subjects(second).length], [2, 1]);

  fs.rmSync(original.dir, { recursive: true });
  assert.deepEqual(await runsOf(at(box, second, "moved copy", toAnotherDisk)), []);
});

test("a clone at the old path gets no run of the project that moved away", onLinux, async (t) => {
  const box = sandbox(t);
  const old = await withDenial(box);
  const { id } = await waitingWorktree(box, old);
  const project = at(box, old, "elsewhere");
  project.git("clone", "-q", ".", old.dir);
  assert.deepEqual([await runsOf(old), await denies(old)], [[], true]);
  assert.notEqual((await old.umpire(["worktree", id, "merge"])).code, 0);

  await s.exits(0, project.umpire(["worktree", id, "merge"]));
  assert.deepEqual([s.subjects(project).length, s.subjects(old).length, await denies(project)], [2, 1, true]);
});

test("two projects that swap names keep their own rules", onLinux, async (t) => {
  const box = sandbox(t);
  const [strict, lenient] = [await withDenial(box), box.project(s.GREEN_PROJECT)];
  assert.equal(await denies(lenient), false);
  const aside = at(box, strict, "aside");
  fs.renameSync(lenient.dir, strict.dir);
  fs.renameSync(aside.dir, lenient.dir);
  assert.deepEqual([await denies(strict), await denies(lenient)], [false, true]);
});

test("a project that was away while its backup was opened still has its denials", onLinux, async (t) => {
  const box = sandbox(t);
  const project = await withDenial(box);
  const [backup, away] = [at(box, project, "backup", copy), at(box, project, "unplugged")];
  assert.ok(await denies(backup));
  fs.renameSync(away.dir, project.dir);
  assert.ok(await denies(project));
});

test("a project that has no mark yet is known by its runs", onLinux, async (t) => {
  const box = sandbox(t);
  const old = await withDenial(box);
  const { id } = await waitingWorktree(box, old);
  for (const mark of [old.path(".git/umpire-id"), `${box.data}/projects/1/mark.json`]) fs.rmSync(mark);
  const project = at(box, old, "elsewhere");
  assert.match((await s.exits(3, box.umpire(["worktree", id, "merge"]))).stderr, /If the project has moved/);
  assert.ok(!fs.existsSync(old.dir));
  // An earlier Umpire left this behind when it was asked the same.
  old.write({ "collab_logs/collaboration_transcript.log": `##### Run ${id}: Mend add\n` });
  await s.exits(0, project.umpire(["worktree", id, "merge"]));
  assert.ok(await denies(project));
});

test("the submodules of a worktree follow the move", onLinux, async (t) => {
  const box = sandbox(t);
  const [old, library] = [box.project(s.BROKEN_PROJECT), box.project({ "lib.txt": "1" })];
  old.git("config", "--global", "protocol.file.allow", "always");
  old.git("submodule", "add", library.dir, "lib");
  old.write({ "umpire.toml": '[worktree]\nsetup = "git submodule update --init"\n' });
  old.commit("Add the library");
  const { id, folder } = await waitingWorktree(box, old);
  const project = at(box, old, "elsewhere");
  assert.deepEqual(await runsOf(project), [id]);
  assert.equal(inFolder(box, `${folder}/lib`).git("show", "HEAD:lib.txt"), "1");
  await s.exits(0, project.umpire(["worktree", id, "merge"]));
});
