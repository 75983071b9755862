// The Windows commands under Wine: `cargo xtask wine`.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { onDrive, program } from "./wine.mjs";

function project(t) {
  const root = mkdtempSync(join(tmpdir(), "umpire-wine-"));
  t.after(() => rmSync(root, { recursive: true }));
  const folder = join(root, "my prójèct");
  mkdirSync(folder);
  // Saving a rule asks git only which repository the folder is in.
  writeFileSync(join(root, "git.cmd"), "@echo fatal: not a git repository 1>&2\r\n@exit 128\r\n");
  const env = { ...process.env, WINEPATH: onDrive(root), UMPIRE_HOME: onDrive(join(root, "home")) };
  const wine = (...args) => spawnSync("wine", args, { cwd: root, env, encoding: "utf8" });
  const json = (name, ...args) => {
    const { status, stdout, stderr } = wine(program(name), ...args, "--workspace", onDrive(folder), "--json");
    assert.equal(status, 0, stdout + stderr);
    return JSON.parse(stdout);
  };
  return { root, folder, wine, json };
}

test("rules are kept in SQLite, and a line that cmd would split asks", (t) => {
  const { json } = project(t);
  json("umpire", "rules", "allow", "npm test *");
  const decision = (line) => json("umpire", "rules", "explain", line).data.decision;
  assert.equal(decision("npm test -- -t adds"), "allow");
  assert.equal(decision("cmd /C npm test"), "allow");
  assert.equal(decision("npm test 'a & del x'"), "ask");
});

test("an edit rule covers paths with drive letters and backslashes, inside the project only", (t) => {
  const { folder, json } = project(t);
  json("umpire", "rules", "allow", "--edit", "src\\**");
  const decision = (path) => json("umpire", "rules", "explain", "--edit", path).data.decision;
  assert.equal(decision(`${onDrive(folder)}\\src\\a.rs`), "allow");
  assert.equal(decision("src\\..\\..\\a.rs"), "ask");
  assert.equal(decision("C:\\src\\a.rs"), "ask");
});

test("a path whose closing backslash ate its quote is repaired", (t) => {
  const { root, wine } = project(t);
  mkdirSync(join(root, "my app"));
  const line = `@"${onDrive(program("umpire"))}" rules list --workspace "${onDrive(root)}\\my app\\" --json\r\n`;
  writeFileSync(join(root, "list.cmd"), line);
  const { stdout, stderr } = wine("cmd", "/C", "list.cmd");
  assert.match(stderr, /--workspace held a stray quote/);
  assert.deepEqual(JSON.parse(stdout).data.rules, []);
});

test("a missing workspace gives its exit code", (t) => {
  assert.equal(project(t).wine(program("umpire"), "rules", "list", "--workspace", "C:\\missing").status, 3);
});

test("a plan's task is created, saved with CRLF and finished", (t) => {
  const { folder, json } = project(t);
  json(
    "hermes-coding",
    "tasks",
    "create",
    "--id",
    "cart.total",
    "--module",
    "cart",
    "--description",
    "Add up",
  );
  const file = join(folder, ".hermes-coding/tasks/cart/total.md");
  writeFileSync(file, readFileSync(file, "utf8").replaceAll("\n", "\r\n"));
  json("hermes-coding", "tasks", "start", "cart.total");
  json("hermes-coding", "tasks", "complete", "cart.total");
  assert.match(readFileSync(file, "utf8"), /status: completed/);
});
