import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { onLinux, sandbox } from "../support/index.mjs";
import * as s from "./samples.mjs";

const USER_VERSION_OFFSET = 60;

test("a damaged database, or one from a newer version, is named and left as it is", async (t) => {
  const box = sandbox(t);
  const project = box.project();
  const file = `${box.data}/umpire.db`;
  await s.exits(0, project.umpire(["runs"]));
  await s.exits(
    0,
    box.start("python3", [
      "-c",
      "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute('PRAGMA wal_checkpoint(TRUNCATE)')",
      file,
    ]),
  );
  const newer = fs.readFileSync(file);
  newer.writeUInt32BE(999, USER_VERSION_OFFSET);

  for (const [bytes, code, cause] of [
    [newer, 7, /umpire\.db was written by a newer Umpire/],
    [Buffer.alloc(8192, "not a database"), 8, /umpire\.db.*kept/s],
  ]) {
    fs.writeFileSync(file, bytes);
    assert.match((await s.exits(code, project.umpire(["runs"]))).stderr, cause);
    assert.deepEqual(fs.readFileSync(file), bytes);
  }
});

test("a database of each stored format opens whole", async (t) => {
  const formats = new URL("formats/", import.meta.url);
  const dumps = fs.readdirSync(formats).filter((name) => name.endsWith(".sql"));
  assert.ok(dumps.includes("1.sql"));
  for (const name of dumps) {
    const box = sandbox(t);
    const project = box.project();
    const input = fs.readFileSync(new URL(name, formats), "utf8").replaceAll("/PROJECT", project.dir);
    const load = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())";
    await s.exits(0, box.start("python3", ["-c", load, `${box.data}/umpire.db`], { input }));

    const run = await s.latest(project);
    assert.deepEqual(s.verdicts(run), ["red accepted", "green foul", "green accepted"]);
    assert.match(
      (await project.umpire(["show", run.id, "--transcript"])).stdout,
      /allowed by your rule[\s\S]*1 item done/,
    );
    assert.equal(
      (await project.umpire(["rules", "explain", "git status", "--json"])).json.data.decision,
      "allow",
    );
  }
});

test("in a data folder that others may read, all that a run leaves is private", onLinux, async (t) => {
  const box = sandbox(t);
  fs.chmodSync(box.data, 0o755);
  await s.exits(0, box.project().umpire(["run", "--task", "x", "--agent", "cmd:echo hello"]));
  const entries = fs.readdirSync(box.data).map((name) => [name, fs.statSync(`${box.data}/${name}`)]);
  assert.ok(entries.some(([name]) => name === "umpire.db"));
  const open = entries.filter(([, { mode, size }]) => mode & 0o077 && size > 0);
  assert.deepEqual(
    open.map(([name]) => name),
    [],
  );
});
