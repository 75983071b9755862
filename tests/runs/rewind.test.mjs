import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { run, sandbox, waitFor, waitForFile } from "../support/index.mjs";
import * as s from "./samples.mjs";

test("a rewind undoes the run and keeps all of the user's own work", async (t) => {
  const box = sandbox(t);
  const project = box.project({ ...s.BROKEN_PROJECT, staged: "0", unstaged: "0", ".gitignore": "" });
  project.write({ staged: "1", unstaged: "1", "notes.txt": "n", ".gitignore": "data/\n", "data/big": "d" });
  project.git("add", "staged");
  const status = project.git("status", "--porcelain");
  const agent = box.standIn([{ turn: 1, steps: [s.code("zero", "add"), s.put("docs/new.md", "x")] }]);
  const { json } = await s.exits(0, project.umpire(s.repair(agent, "--json")));
  project.write({ "written later.txt": "l" });

  await s.exits(0, project.umpire(["rewind", json.data.id, "1"]));
  assert.equal(project.git("status", "--porcelain"), `${status}\n?? "written later.txt"`);
  assert.equal(project.read("data/big"), "d");
  await s.exits(0, project.umpire(["bring-back", json.data.id]));
  assert.equal(project.read("calc.mjs"), s.codeFile("zero", "add"));
});

test("work is brought back by path, after a preview, and never with conflict markers", async (t) => {
  const box = sandbox(t);
  const project = box.project({ a: "1\n2\n3\n4\n", b: "old\n" });
  const edits = "cmd:sed -i s/1/agent/ a; echo new > b; mkdir docs; echo c > docs/c; echo d > docs/d";
  const { id } = (await s.exits(0, project.umpire(["run", "--task", "x", "--agent", edits, "--json"]))).json
    .data;
  await s.exits(0, project.umpire(["rewind", id, "1"]));
  const mine = "mine\n2\n3\nalso mine\n";
  project.write({ a: mine });
  const back = (...more) => project.umpire(["bring-back", id, "1", ...more]);

  const { stdout } = await s.exits(0, back("--dry-run"));
  assert.match(stdout, /-mine\n\+agent.*a clashes with.*b comes back/s);
  assert.match((await s.exits(7, back())).stderr, /same lines have changed since in a\./);
  assert.match((await s.exits(3, back("doc"))).stderr, /doc is not part of/);
  assert.deepEqual([s.status(project), project.read("a")], [" M a", mine]);

  await s.exits(0, back("./docs/"));
  assert.deepEqual([project.read("docs/d"), project.read("b")], ["d\n", "old\n"]);
  const { preview } = (await back("--dry-run", "--json")).json.data;
  assert.deepEqual(
    preview.map(({ fit }) => fit),
    ["clashes", "clean", "present", "present"],
  );
  const copy = /is kept as (\S+)\)/.exec((await s.exits(0, back("--replace"))).stdout)[1];
  assert.deepEqual([project.read("a"), fs.readFileSync(copy, "utf8")], ["agent\n2\n3\nalso mine\n", mine]);
});

test("a rewind past a commit of the user's asks first, keeps it, and the match goes on", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.GREEN_PROJECT);
  const { json } = await s.exits(0, project.umpire(s.pair(box.standIn(s.MATCH), ...s.twoItems, "--json")));
  project.write({ "mine.md": "m" });
  project.commit("By hand");
  const mine = project.git("rev-parse", "HEAD");

  assert.match(
    (await s.exits(11, project.umpire(["rewind", json.data.id, "3"]))).stderr,
    /By hand.*--force/s,
  );
  assert.equal(project.git("rev-parse", "HEAD"), mine);
  await s.exits(0, project.umpire(["rewind", json.data.id, "3", "--force"]));
  assert.deepEqual(s.subjects(project), s.MATCH_SUBJECTS.slice(0, 3));
  assert.match(project.git("for-each-ref", "--contains", mine, "--format=%(refname)"), /^refs\/umpire\//);
  assert.equal(project.git("status", "--porcelain"), "?? mine.md");

  await s.exits(0, project.umpire(["resume"]));
  assert.deepEqual(s.subjects(project), s.MATCH_SUBJECTS);
});

test("prune deletes old runs on request, and names and keeps those with the only copy of some work", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  const start = async (args) => (await s.exits(0, project.umpire([...args, "--json"]))).json.data.id;
  const discarded = await start(
    s.repair(box.standIn([{ turn: 1, steps: [s.code("zero", "add")] }]), "--worktree"),
  );
  await s.exits(0, project.umpire(["worktree", discarded, "discard"]));
  project.write({ "notes.txt": "mine" });
  const cleaned = await start(["run", "--task", "x", "--agent", "cmd:git clean -fdq"]);
  await start(["run", "--task", "x", "--agent", "cmd:echo hello"]);
  const left = async () => (await project.umpire(["runs", "--json"])).json.data.runs.map((run) => run.id);
  const prune = (...more) => s.exits(0, project.umpire(["prune", "--older-than", "0", ...more]));

  await s.exits(0, project.umpire(["prune"]));
  assert.match((await prune("--dry-run")).stdout, /to delete: 1\..*notes\.txt.*discarded.*--force/s);
  assert.equal((await left()).length, 3);
  await prune();
  assert.deepEqual(await left(), [cleaned, discarded]);
  await s.exits(0, project.umpire(["bring-back", cleaned]));
  assert.equal(project.read("notes.txt"), "mine");
  assert.match((await prune("--force")).stdout, /notes\.txt/);
  assert.deepEqual([await left(), project.git("for-each-ref", "refs/umpire")], [[], ""]);
});

for (const more of [[], ["--commit"]]) {
  test(`a rewind leaves the lines that the user added to the player's files ${more}`, async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const agent = box.standIn([{ turn: 1, steps: [s.code("zero", "add"), s.put("new.md", "theirs\n")] }]);
    const { json } = await s.exits(0, project.umpire(s.repair(agent, ...more, "--json")));
    const withMine = (text) => text.replace(/ {2}return a . b;\n/, "$&  // mine\n");
    project.write({ "calc.mjs": withMine(project.read("calc.mjs")), "new.md": "theirs\nmine\n" });
    await s.exits(0, project.umpire(["rewind", json.data.id, "1"]));
    assert.deepEqual(
      [project.read("calc.mjs"), project.read("new.md"), s.subjects(project)],
      [withMine(s.BROKEN_PROJECT["calc.mjs"]), "mine\n", ["Start"]],
    );
  });
}

test("a commit of the run's that the user has amended is theirs", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  const { json } = await s.exits(0, project.umpire(s.repair(s.mender(box), "--commit", "--json")));
  s.append(project, "calc.mjs", "// mine\n");
  project.git("commit", "-qa", "--amend", "--no-edit");
  assert.match((await s.exits(11, project.umpire(["rewind", json.data.id, "1"]))).stderr, /--force/);
});

test("an untracked file that a turn deletes is named, and can be brought back", async (t) => {
  const box = sandbox(t);
  const project = box.project();
  project.write({ "notes.txt": "mine" });
  const { stdout } = await s.exits(
    0,
    project.umpire(["run", "--task", "x", "--agent", "cmd:git clean -fdq"]),
  );
  assert.match(stdout, /deleted untracked files of yours.*notes\.txt/);
  await s.exits(0, project.umpire(["bring-back", (await s.latest(project)).id]));
  assert.equal(project.read("notes.txt"), "mine");
});

test("a run commits on no other branch than its own", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  const gate = `${box.tmp}/gate`;
  const agent = box.standIn([
    { turn: 1, steps: [waitForFile(gate)] },
    { turn: 2, steps: [s.code("zero", "add")] },
  ]);
  const running = project.umpire(s.repair(agent, "--commit", "--branch", "work"));
  const id = await s.idOf(running);
  await waitFor(() => agent.prompts().length);
  await s.exits(0, project.umpire(["pause", id]));
  await waitFor(async () => (await s.stateOf(project, id)).pauseRequested);
  fs.writeFileSync(gate, "");
  await waitFor(() => running.stdout.includes("Paused"));
  project.git("checkout", "-q", "main");
  await s.exits(0, project.umpire(["resume", id]));
  assert.match((await s.exits(7, running)).stderr, /Switch back to work/);
  project.git("checkout", "-q", "work");
  await s.exits(0, project.umpire(["resume"]));
  assert.deepEqual(
    [s.subjects(project, "main"), s.subjects(project, "work")],
    [["Start"], ["Start", "Mend add"]],
  );
});

test("a commit that a player made before leaving the branch is kept under a ref", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  const stray = run("git commit -q --allow-empty -m Stray && git switch -q -c other HEAD~", { ask: false });
  const { json } = await s.exits(
    10,
    project.umpire(s.repair(box.standIn([{ steps: [stray] }]), "--rounds", "1", "--commit", "--json")),
  );
  assert.equal(project.git("log", "--format=%D: %s"), "HEAD -> main, other: Start");
  assert.match(project.git("log", "--format=%s", `--glob=refs/umpire/${json.data.id}`), /^Stray$/m);
});
