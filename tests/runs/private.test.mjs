// What must stay out of the repository, and what must outlive git's own clean-up and a power cut.

import assert from "node:assert/strict";
import fs from "node:fs";
import { basename } from "node:path";
import { test } from "node:test";
import { hang, onLinux, program, sandbox, say, waitFor } from "../support/index.mjs";
import * as s from "./samples.mjs";

for (const more of [["--commit"], ["--worktree", "--land", "squash"]]) {
  test(
    `secrets, dumps and the user's untracked files are left out and named (${more[0]})`,
    onLinux,
    async (t) => {
      const box = sandbox(t);
      const project = box.project(s.BROKEN_PROJECT);
      project.write({ "local.cfg": "mine\n" });
      const left = { ".env": "A=1\n", "deploy/id": "-----BEGIN RSA PRIVATE KEY-----\nAAAA\n" };
      const steps = [
        ...Object.entries({ ...left, ".env.example": "A=\n" }).map(([file, text]) => s.put(file, text)),
        s.sh("head -c 20000000 /dev/zero > dump.sql; echo more >> local.cfg"),
        s.code("zero", "add"),
      ];
      const { json } = await s.exits(
        0,
        project.umpire(s.repair(box.standIn([{ turn: 1, steps }]), ...more, "--json")),
      );
      assert.equal(project.git("show", "--format=", "--name-only"), ".env.example\ncalc.mjs");
      assert.deepEqual(json.data.leftOut, {
        ".env": "secret",
        "deploy/id": "secret",
        "dump.sql": "large",
        "local.cfg": "untracked",
      });
      assert.match(
        json.data.outcome.message,
        /left out of the commits: \.env.*deploy\/id.*dump\.sql.*local\.cfg/,
      );
      assert.equal(s.status(project), "?? .env\n?? deploy/\n?? dump.sql\n?? local.cfg");
      assert.equal(project.read("local.cfg"), "mine\nmore\n");
      assert.doesNotMatch(s.allObjects(project), /mine|A=1|PRIVATE/);
    },
  );
}

for (const more of [[], ["--worktree"]]) {
  test(`no object holds the user's ignored, untracked or uncommitted work ${more}`, onLinux, async (t) => {
    const box = sandbox(t);
    const project = box.project({ ...s.BROKEN_PROJECT, ".gitignore": ".env*\n" });
    project.write({ ".env.test": "NAME=private\n", "credentials.json": '"private"\n' });
    s.append(project, "calc.mjs", "// private\n");
    const agent = box.standIn([
      { turn: 1, steps: [s.tests("zero"), s.sh("echo more >> credentials.json; echo B=2 >> .env.test")] },
      { turn: 2, steps: [s.sh("sed -i 's/a - b/a + b/' calc.mjs")] },
    ]);
    const { json } = await s.exits(0, project.umpire(s.repair(agent, ...more, "--json")));
    await s.exits(
      0,
      project.umpire(more.length ? ["worktree", json.data.id, "discard"] : ["rewind", json.data.id, "1"]),
    );
    assert.match(project.git("show", `refs/umpire/${json.data.id}/1`), /^-test\("add"/m);
    assert.doesNotMatch(s.allObjects(project), /private/);
  });
}

for (const [name, command] of [
  ["an ignored file moved with its folder", "git mv config settings"],
  ["an ignored file copied", "cp config/local.yml backup.yml"],
  ["a key of .env under a harmless name", "(echo '# Example'; cat .env) > .env.example"],
  ["an untracked file moved and changed", "mv notes.md docs.md; echo more >> docs.md"],
  ["a file with uncommitted lines renamed", "git mv config/app.yml app.yml"],
]) {
  test(`${name} stays out of the commits`, onLinux, async (t) => {
    const box = sandbox(t);
    const project = box.project({
      ...s.BROKEN_PROJECT,
      "config/app.yml": "app\n",
      ".gitignore": "/config/local.yml\n.env\n",
    });
    project.write({
      "config/local.yml": "private: 1\n",
      ".env": "API_KEY=private-4fQz81kW\n",
      "notes.md": "private notes\n",
    });
    s.append(project, "config/app.yml", "private line\n");
    const agent = box.standIn([{ turn: 1, steps: [s.sh(command), s.code("zero", "add")] }]);
    const { stdout } = await s.exits(0, project.umpire(s.repair(agent, "--worktree", "--land", "merge")));
    assert.match(stdout, /left out of the commits|stay uncommitted/);
    assert.doesNotMatch(project.git("log", "--all", "--patch"), /private/);
    assert.deepEqual(s.subjects(project), ["Start", "Mend add"]);
  });
}

for (const cleanUp of [
  "git gc -q --prune=now",
  "git reflog expire --expire=now --all; git repack -adq; git prune",
]) {
  test(`an overwritten edit outlives \`${cleanUp}\` during the turn`, onLinux, async (t) => {
    const box = sandbox(t);
    const project = box.project(s.GREEN_PROJECT);
    project.write({ "calc.test.mjs": s.testFile("zero", "add") });
    const agent = box.standIn([{ steps: [s.put("calc.test.mjs", s.testFile("zero")), s.sh(cleanUp)] }]);
    await s.exits(10, project.umpire(s.repair(agent, "--rounds", "1")));
    assert.equal(project.read("calc.test.mjs"), s.testFile("zero", "add"));
  });
}

test("all that a replaced file depends on is flushed before it is replaced", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  const agent = box.standIn([
    { turn: 1, steps: [s.tests("zero")] },
    { turn: 2, steps: [s.code("zero", "add")] },
  ]);
  const trace = `${box.tmp}/trace`;
  const calls = "trace=fsync,fdatasync,rename,renameat,renameat2,link,linkat";
  const args = [
    "-fyqq",
    "-o",
    trace,
    "-e",
    calls,
    "-e",
    "signal=none",
    program("umpire"),
    ...s.repair(agent, "--commit"),
  ];
  await s.exits(0, box.start("strace", args, { cwd: project.dir }));

  const flushed = new Set();
  const placed = [];
  for (const line of fs.readFileSync(trace, "utf8").split("\n")) {
    const synced = /sync\(\d+<([^>]+)>/.exec(line)?.[1];
    if (synced) flushed.add(basename(synced));
    const [from, to] = [...line.matchAll(/"([^"]+)"/g)].map((match) => match[1]);
    const matters = /objects\/(\w\w\/|pack\/pack.*pack$)|refs\/|\/standing-|intent\.json|project\/calc/;
    // Only the scratch checkout gets the empty tree, and it is made again from a checkpoint.
    const isScratch = /\/scratch\/|^\.git\/objects\/4b\/825dc6/.test(to);
    if (to && matters.test(to) && !isScratch) placed.push([to, flushed.delete(basename(from))]);
    // The repository gets links to the store's objects.
    if (to?.includes("store/objects/")) flushed.add(basename(to));
    if (to?.endsWith("project/calc.test.mjs") && !isScratch) assert.ok(flushed.has("umpire.db-wal"));
    if (to?.includes("/standing-")) flushed.delete("umpire.db-wal");
  }
  assert.deepEqual(
    placed.filter(([, wasFlushed]) => !wasFlushed),
    [],
  );
  for (const kind of [
    ".git/objects/",
    "store/objects/",
    "refs/heads/main",
    "standing-",
    "intent.json",
    "project/calc.test",
  ]) {
    assert.ok(
      placed.some(([path]) => path.includes(kind)),
      kind,
    );
  }
});

test("a run resumes though a disk that ignores flushes has emptied its newest files", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.GREEN_PROJECT);
  const agent = box.standIn([{ turn: 2, steps: [say("working"), hang()] }, ...s.MATCH]);
  const running = project.umpire(s.pair(agent, "--item", "add"));
  const id = await s.idOf(running);
  await waitFor(() => running.stdout.includes("working"));
  await s.killed(running);
  const folder = `${box.data}/runs/${id}`;
  for (const name of fs.readdirSync(folder, { recursive: true })) {
    if (fs.statSync(`${folder}/${name}`).isFile()) fs.truncateSync(`${folder}/${name}`);
  }
  await s.exits(0, project.umpire(["resume"]));
  assert.deepEqual(s.subjects(project), s.MATCH_SUBJECTS.slice(0, 3));
});
