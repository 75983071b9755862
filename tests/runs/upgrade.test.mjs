// A project and a data folder as a released Umpire left them. formats/write.sh makes one.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { onLinux, sandbox } from "../support/index.mjs";
import * as s from "./samples.mjs";

test("format 1 goes on: a finished run, a waiting worktree and an interrupted run", onLinux, async (t) => {
  const box = sandbox(t);
  await s.exits(0, box.start("mount", ["-t", "tmpfs", "tmpfs", "/mnt"]));
  await s.exits(
    0,
    box.start("tar", ["-C", "/mnt", "-xzf", fileURLToPath(new URL("formats/1.tar.gz", import.meta.url))]),
  );
  const options = { cwd: "/mnt/project", env: { UMPIRE_HOME: "/mnt/data" } };
  const umpire = (...args) => s.exits(0, box.umpire(args, options));
  const git = async (...args) => (await s.exits(0, box.start("git", args, options))).stdout.trimEnd();
  const read = (file) => fs.readFileSync(`/mnt/project/${file}`, "utf8");
  const { runs } = (await umpire("runs", "--json")).json.data;
  const id = Object.fromEntries(runs.map((run) => [run.title, run.id]));
  assert.deepEqual(
    runs.map((run) => run.status),
    ["interrupted", "finished", "finished"],
  );
  assert.equal((await umpire("rules", "explain", "git status", "--json")).json.data.decision, "allow");

  await umpire("resume");
  assert.deepEqual([read("half.txt"), read("interrupted.txt")], ["half\n", "done\n"]);
  await umpire("worktree", id.waiting, "merge");
  assert.deepEqual(
    [read("waiting.txt"), read("readme.md"), read("notes.txt")],
    ["done\n", "readme\nedited\n", "private\n"],
  );

  assert.doesNotMatch(await git("for-each-ref"), /checkpoints/);
  await git("gc", "-q", "--prune=now");
  assert.match((await umpire("show", id.finished, "--diff")).stdout, /finished\.txt/);
  assert.match((await umpire("show", id.interrupted, "--diff")).stdout, /interrupted\.txt/);
  await umpire("bring-back", id.finished, `refs/umpire/${id.finished}/1`);
  assert.equal(read("tests/check.sh"), "true\n");
  await umpire("rewind", id.interrupted, "2");
  assert.equal(fs.existsSync("/mnt/project/interrupted.txt"), false);
  assert.equal((await umpire("prune", "--older-than", "0", "--json")).json.data.kept.length, 2);
});
