import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { onLinux, run, sandbox } from "../support/index.mjs";
import * as s from "./samples.mjs";

async function finishedMatch(box, files = {}, more = []) {
  const project = box.project({ ...s.GREEN_PROJECT, ...files });
  const agent = box.standIn([...more, ...s.MATCH]);
  const { json } = await s.exits(0, project.umpire(s.pair(agent, "--item", "add", "--worktree", "--json")));
  return { project, agent, run: json.data };
}

test(
  "a worktree gets the user's edits, copied files, set-up and rules, and the user's folder nothing",
  onLinux,
  async (t) => {
    const box = sandbox(t);
    const project = box.project({
      ...s.BROKEN_PROJECT,
      "readme.md": "old",
      ".gitignore": ".env\ndeps\n",
      ".worktreeinclude": ".env\n",
      "umpire.toml": '[worktree]\nsetup = "mkdir deps"\n',
    });
    project.write({ ".env": "KEY=1", "readme.md": "edited", "notes.txt": "n" });
    await s.exits(0, project.umpire(["rules", "allow", "git status *"]));
    const agent = box.standIn([{ turn: 1, steps: [run("git status"), s.code("zero", "add")] }]);
    const verify =
      "test -d deps && test -f .env && test -f notes.txt && grep edited readme.md && node --test";
    const { json } = await s.exits(
      0,
      project.umpire([
        "run",
        "--task",
        "Mend add",
        "--verify",
        verify,
        "--agent",
        agent.spec,
        "--worktree",
        "--json",
      ]),
    );

    assert.equal(project.git("status", "--porcelain"), " M readme.md\n?? notes.txt");
    assert.deepEqual(s.subjects(project, json.data.branch), ["Start", "Mend add"]);
    await s.exits(0, project.umpire(["worktree", json.data.id, "merge"]));
    assert.equal(project.git("status", "--porcelain"), " M readme.md\n?? notes.txt");
    assert.equal(project.git("branch", "--format=%(refname:short)"), "main");
  },
);

test("a set-up that fails is reported before any agent starts", async (t) => {
  const box = sandbox(t);
  const project = box.project({
    ...s.BROKEN_PROJECT,
    "umpire.toml": '[worktree]\nsetup = "echo no registry && exit 7"\n',
  });
  const agent = box.standIn([]);
  assert.match(
    (await s.exits(4, project.umpire(s.repair(agent, "--worktree")))).stderr,
    /exited with 7:\nno registry/,
  );
  assert.deepEqual(agent.log(), []);
});

test("Keep leaves the branch, and Discard leaves only a ref", async (t) => {
  const box = sandbox(t);
  for (const [end, ref] of [
    ["keep", (id) => `umpire/${id}`],
    ["discard", (id) => `refs/umpire/${id}/discarded`],
  ]) {
    const { project, run } = await finishedMatch(box);
    await s.exits(0, project.umpire(["worktree", run.id, end]));
    assert.deepEqual(s.subjects(project, ref(run.id)), s.MATCH_SUBJECTS.slice(0, 3));
    assert.equal(project.git("branch").includes("umpire/"), end === "keep");
    assert.deepEqual(s.subjects(project), ["Start"]);
    assert.equal(fs.existsSync(run.folder), false);
  }
});

test("Squash makes one commit on top of what the branch has gained", async (t) => {
  const { project, run } = await finishedMatch(sandbox(t));
  project.write({ "readme.md": "r" });
  project.commit("Meanwhile");
  project.write({ "calc.mjs": "// unsaved thought\n" });
  assert.match(
    (await s.exits(11, project.umpire(["worktree", run.id, "squash"]))).stderr,
    /uncommitted edits.*calc\.mjs/,
  );
  project.git("checkout", "calc.mjs");
  await s.exits(0, project.umpire(["resume"]));
  assert.deepEqual(s.subjects(project), ["Start", "Meanwhile", "add"]);
  assert.equal(project.read("calc.mjs"), s.codeFile("zero", "add"));
  assert.equal(project.git("status", "--porcelain"), "");
});

for (const [runs, users] of [
  ["notes", "notes/today.md"],
  ["notes/today.md", "notes"],
]) {
  test(`the run's ${runs} does not land over the user's ${users}`, async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const agent = box.standIn([{ turn: 1, steps: [s.code("zero", "add"), s.put(runs, "the run's")] }]);
    const { json } = await s.exits(0, project.umpire(s.repair(agent, "--worktree", "--json")));
    project.write({ [users]: "mine" });
    const { stderr } = await s.exits(11, project.umpire(["worktree", json.data.id, "merge"]));
    assert.ok(stderr.includes(`would replace: ${users}.`), stderr);
    assert.equal(project.read(users), "mine");

    project.commit("Meanwhile");
    await s.exits(0, project.umpire(["resume"]));
    assert.match(
      agent.prompts().findLast((text) => text.includes("MERGE")),
      /conflicts: notes, notes\/today/,
    );
    assert.equal(project.read(users), "mine");
  });
}

test("a conflict goes back to the player, and only the tested result lands", async (t) => {
  const resolve = { when: "Your turn: MERGE", steps: [s.code("zero", "add", "double")] };
  const { project, agent, run } = await finishedMatch(sandbox(t), {}, [resolve]);
  project.write({ "calc.mjs": s.codeFile("zero", "double"), "double.test.mjs": s.testFile("double") });
  project.commit("Meanwhile");
  const { json } = await s.exits(0, project.umpire(["worktree", run.id, "merge", "--json"]));
  assert.deepEqual(s.verdicts(json.data).slice(2), ["merge notYet", "merge accepted"]);
  assert.match(agent.prompts().at(-1), /conflicts: calc\.mjs/);
  assert.equal(s.subjects(project).at(-1), "Merge main");
  await s.exits(0, sandbox(t).start("node", ["--test"], { cwd: project.dir }));
});

test("work that passes alone and fails together does not land, even by bending the other side's test", async (t) => {
  const bend = { when: "Your turn: MERGE", steps: [s.put("exports.test.mjs", s.testFile("zero"))] };
  const { project, run } = await finishedMatch(sandbox(t), {}, [bend]);
  project.write({
    "exports.test.mjs": s.testFile("zero").replace("calc.zero(), 0", "Object.keys(calc).length, 1"),
  });
  project.commit("Meanwhile");
  const { json } = await s.exits(10, project.umpire(["worktree", run.id, "merge", "--json"]));
  assert.deepEqual(s.verdicts(json.data).slice(2), [
    "merge notYet",
    "merge foul",
    "merge foul",
    "merge foul",
  ]);
  assert.deepEqual(s.subjects(project), ["Start", "Meanwhile"]);
});

test("a merge keeps files that the user committed meanwhile, untracked, ignored or the plan's", async (t) => {
  const box = sandbox(t);
  const project = box.project({ ...s.BROKEN_PROJECT, ".gitignore": ".env\n" });
  project.write({ "notes.txt": "n" });
  const agent = box.standIn([{ turn: 1, steps: [s.code("zero", "add")] }]);
  const { json } = await s.exits(0, project.umpire(s.repair(agent, "--worktree", "--json")));
  project.write({ ".env": "e", ".hermes-coding/prd.md": "p" });
  project.git("add", "--force", ".env");
  project.commit("Meanwhile");
  const files = project.git("ls-files");
  fs.writeFileSync(`${json.data.folder}/thought.md`, "t");

  await s.exits(0, project.umpire(["worktree", json.data.id, "merge"]));
  assert.deepEqual([project.git("ls-files"), project.git("status", "--porcelain")], [files, ""]);
  assert.equal(project.read("calc.mjs"), s.codeFile("zero", "add"));
  await s.exits(0, project.umpire(["bring-back", json.data.id]));
  assert.equal(project.read("thought.md"), "t");
});

test("a conflict is not resolved by dropping either side's test", async (t) => {
  const moves = [
    { when: /MERGE[\s\S]*`double`/, steps: [s.tests("zero", "double"), s.code("zero", "double")] },
    { when: "MERGE", steps: [s.tests("zero", "add"), s.code("zero", "add")] },
  ];
  const { project, run } = await finishedMatch(sandbox(t), {}, moves);
  project.write({ "calc.mjs": s.codeFile("zero", "double"), "calc.test.mjs": s.testFile("zero", "double") });
  project.commit("Meanwhile");
  const { json } = await s.exits(10, project.umpire(["worktree", run.id, "merge", "--json"]));
  const lost = json.data.turns.slice(3, 5).map((turn) => turn.call.fouls[0].message);
  assert.match(lost.join("\n"), /double.*\n.*add/);
  assert.deepEqual(s.subjects(project), ["Start", "Meanwhile"]);
});

test("what the user changes in a worktree is tested before it lands", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  const agent = box.standIn([{ turn: 1, steps: [s.code("zero", "add")] }]);
  const run = (await s.exits(0, project.umpire(s.repair(agent, "--worktree", "--rounds", "1", "--json"))))
    .json.data;
  fs.writeFileSync(`${run.folder}/calc.mjs`, s.codeFile("zero", "wrongAdd"));
  const args = ["worktree", run.id, "squash"];
  assert.match((await s.exits(11, project.umpire(args))).stderr, /uncommitted edits to calc\.mjs/);
  project.git("-C", run.folder, "commit", "-qam", "Tweak");
  await s.exits(10, project.umpire(args));
  assert.deepEqual(s.subjects(project), ["Start"]);
});

test("edits that the run started from do not land once the user has undone them", async (t) => {
  const box = sandbox(t);
  const project = box.project({ ...s.BROKEN_PROJECT, "readme.md": "old" });
  project.write({ "readme.md": "second thoughts" });
  const agent = box.standIn([{ turn: 1, steps: [s.code("zero", "add")] }]);
  const { json } = await s.exits(0, project.umpire(s.repair(agent, "--worktree", "--json")));
  project.git("checkout", "readme.md");
  assert.match(
    (await s.exits(11, project.umpire(["worktree", json.data.id, "squash"]))).stderr,
    /readme\.md.*undone/,
  );
  assert.equal(project.read("readme.md"), "old");
});
