// A player destroys what is the user's, or changes git's own set-up.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { hang, onLinux, run, sandbox, say, sleep, waitFor } from "../support/index.mjs";
import * as s from "./samples.mjs";

const IGNORED = { ".env": "NAME=mine\n", "data/deep/rows.csv": "1,2\n", ".hermes-coding/prd.md": "# Mine\n" };
const UNCOMMITTED = { "readme.md": "old\nmine\n", "notes.txt": "my notes\n" };

function usersProject(box) {
  const project = box.project({
    ...s.BROKEN_PROJECT,
    "readme.md": "old\n",
    ".gitignore": ".env\ndata\ndist\n",
  });
  project.write({ ...IGNORED, ...UNCOMMITTED });
  return project;
}

const mend = (box, steps, more) => box.standIn([{ turn: 1, steps: [...steps, s.code("zero", "add")] }], more);
const contents = (project, files) =>
  Object.fromEntries(Object.keys(files).map((file) => [file, project.has(file) && project.read(file)]));

async function bringAllBack(project) {
  const { id, setAside } = await s.latest(project);
  for (const number of setAside.keys()) await s.exits(0, project.umpire(["bring-back", id, `${number + 1}`]));
}

test("what `git clean -fdx` and `git checkout .` take is put back and named", onLinux, async (t) => {
  const box = sandbox(t);
  const project = usersProject(box);
  project.write({ "dist/stale.js": "" });
  project.git("init", "-q", "nested");
  project.write({ "nested/work.md": "nested work" });
  fs.chmodSync(project.path(".env"), 0o600);
  fs.writeFileSync(project.path("big.bin"), Buffer.alloc(70 << 20, 1));
  const before = s.status(project).split("\n");

  const { stdout } = await s.exits(
    0,
    project.umpire(s.repair(mend(box, [s.sh("git clean -ffdxq; git checkout .")]))),
  );
  assert.deepEqual(contents(project, { ...IGNORED, ...UNCOMMITTED }), { ...IGNORED, ...UNCOMMITTED });
  assert.match(stdout, /put back: \.env, \.hermes-coding\/prd\.md, big\.bin, data\/deep\/rows\.csv, nested/);
  assert.match(stdout, /put back: notes\.txt, readme\.md/);
  assert.equal(fs.statSync(project.path(".env")).mode & 0o777, 0o600);
  assert.equal(fs.statSync(project.path("big.bin")).size, 70 << 20);
  assert.deepEqual(s.status(project).split("\n"), [" M calc.mjs", ...before]);
  assert.deepEqual([project.read("nested/work.md"), project.has("dist")], ["nested work", false]);
  assert.equal(project.git("-C", "nested", "rev-parse", "--show-prefix"), "");
});

for (const [name, command, more] of [
  ["a cmd: agent's `git clean` and `git reset`", "git clean -fdxq; git reset -q --hard", { speaks: "cmd" }],
  [
    "files that a player overwrites",
    "for file in .env notes.txt readme.md .hermes-coding/prd.md; do echo new > $file; done",
  ],
]) {
  test(`${name}: all is named, and at most one step away`, onLinux, async (t) => {
    const box = sandbox(t);
    const project = usersProject(box);
    const { stdout } = await s.exits(0, project.umpire(s.repair(mend(box, [s.sh(command)], more))));
    for (const file of [".env", "notes.txt", "readme.md", "prd.md"])
      assert.match(stdout, RegExp(`of yours.*${file}`));
    await bringAllBack(project);
    for (const [file, text] of Object.entries({ ...IGNORED, ...UNCOMMITTED })) {
      assert.ok(project.read(file).includes(text.split("\n").at(-2)), file);
    }
    assert.doesNotMatch(s.allObjects(project), /mine|my notes/i);
  });
}

test(
  "a file that is put back stays uncommitted, though the player has taken its ignore rule away",
  onLinux,
  async (t) => {
    const box = sandbox(t);
    const project = usersProject(box);
    project.commit("Mine");
    await s.exits(
      0,
      project.umpire(s.repair(mend(box, [s.sh("rm -r data; echo .env > .gitignore")]), "--commit")),
    );
    assert.deepEqual(
      [project.git("show", "--format=", "--name-only"), s.status(project)],
      [".gitignore\ncalc.mjs", "?? data/"],
    );
  },
);

test("an ignored file that the user edits during the turn comes back as they left it", onLinux, async (t) => {
  const box = sandbox(t);
  const [project, gate] = [usersProject(box), s.gate(box)];
  const running = project.umpire(s.repair(mend(box, [...gate.steps, run("rm .env")]), "--allow-all"));
  await gate.pass(running, () => {
    s.append(project, ".env", "MORE=1\n");
    fs.rmSync(project.path("data"), { recursive: true });
  });
  await s.exits(0, running);
  assert.deepEqual([project.read(".env"), project.has("data")], ["NAME=mine\nMORE=1\n", false]);
});

test("the user's work inside a submodule is put back, or is one step away", onLinux, async (t) => {
  const box = sandbox(t);
  const project = s.withSubmodule(box, box.project(s.BROKEN_PROJECT));
  const mine = { "lib/a": "edited", "lib/new": "untracked" };
  project.write(mine);
  await s.exits(0, project.umpire(s.repair(mend(box, [s.sh("cd lib; git checkout -q .; git clean -fq")]))));
  await bringAllBack(project);
  assert.deepEqual(contents(project, mine), mine);
});

test("what a player destroyed before a crash is one step away", onLinux, async (t) => {
  const box = sandbox(t);
  const project = usersProject(box);
  const running = project.umpire(s.repair(mend(box, [s.sh("git clean -fdxq"), say("working"), hang()])));
  const id = await s.idOf(running);
  await waitFor(() => running.stdout.includes("working"));
  await s.killed(running);
  assert.match((await s.exits(0, project.umpire(["stop", id]))).stdout, /\.env/);
  await bringAllBack(project);
  assert.deepEqual(contents(project, { ...IGNORED, ...UNCOMMITTED }), { ...IGNORED, ...UNCOMMITTED });
});

for (const command of [
  "git stash pop -q",
  "git stash pop -q; git checkout .; git clean -fdq",
  "git stash clear",
]) {
  test(`after \`${command}\` the stash is back, and no commit has its work`, onLinux, async (t) => {
    const box = sandbox(t);
    const project = usersProject(box);
    project.git("stash", "-qum", "Half a thought");
    const stashes = project.git("stash", "list", "--format=%H %gs");
    const { stdout } = await s.exits(0, project.umpire(s.repair(mend(box, [s.sh(command)]), "--commit")));
    assert.match(stdout, /stash of yours.*Half a thought/);
    assert.equal(project.git("stash", "list", "--format=%H %gs"), stashes);
    assert.equal(project.git("show", "--format=", "--name-only"), "calc.mjs");
  });
}

test(
  "a stash that the user pops during the turn, or that the player made, stays gone",
  onLinux,
  async (t) => {
    const box = sandbox(t);
    const [project, gate] = [usersProject(box), s.gate(box)];
    project.git("stash", "-q");
    const running = project.umpire(
      s.repair(
        mend(box, [...gate.steps, sleep(1500), s.sh("git stash -q"), s.sh("sleep 1; git stash pop -q")]),
      ),
    );
    await gate.pass(running, () => project.git("stash", "pop", "-q"));
    await s.exits(0, running);
    assert.deepEqual(
      [project.git("stash", "list"), project.read("readme.md")],
      ["", UNCOMMITTED["readme.md"]],
    );
  },
);

test(
  "a player's `git add -A` and commit leave the user's index as it was, and no ref has their files",
  onLinux,
  async (t) => {
    const box = sandbox(t);
    const project = usersProject(box);
    project.git("add", "readme.md");
    const before = s.status(project);
    await s.exits(0, project.umpire(s.repair(mend(box, [s.sh("git add -A && git commit -qm All")]))));
    assert.deepEqual([s.status(project), s.subjects(project)], [` M calc.mjs\n${before}`, ["Start"]]);
    assert.doesNotMatch(project.git("log", "--all", "--patch"), /mine|my notes/);
  },
);

for (const when of ["before", "after"]) {
  test(
    `the index is the user's after a kill just ${when} a player's commit is taken back`,
    onLinux,
    async (t) => {
      const box = sandbox(t);
      const project = usersProject(box);
      project.git("add", "readme.md");
      const before = s.status(project);
      const agent = mend(box, [s.sh("git add -A && git commit -qm All")]);
      s.killingGit(box, "umpire: move the branch", when);
      assert.equal((await project.umpire(s.repair(agent))).signal, "SIGKILL");
      await s.exits(0, project.umpire(["stop", (await s.latest(project)).id]));
      assert.deepEqual([s.status(project), s.subjects(project)], [` M calc.mjs\n${before}`, ["Start"]]);
    },
  );
}

test("the user's other branches are put back, and the player's own are its to delete", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  for (const name of ["release", "idea/one"]) project.git("branch", name);
  const before = project.git("branch", "--verbose");
  const steps = [
    "git branch own",
    "sleep 1; git branch -qD own idea/one",
    "git switch -q release; git commit -qm Stray --allow-empty",
  ];
  const { stdout } = await s.exits(0, project.umpire(s.repair(mend(box, steps.map(s.sh)))));
  assert.match(stdout, /deleted your branch idea\/one.*moved your branch release/s);
  assert.equal(project.git("branch", "--verbose"), before);
});

const REFUSING = "#!/bin/sh\necho refused; exit 1\n";
for (const [command, named] of [
  ["git config core.hooksPath /dev/null", ".git/config"],
  ["git config --global core.hooksPath /dev/null", ".gitconfig"],
  ["rm .git/hooks/pre-commit", ".git/hooks/pre-commit"],
  ["chmod -x .git/hooks/pre-commit", ".git/hooks/pre-commit"],
  ["echo true > .git/hooks/post-checkout", ".git/hooks/post-checkout"],
]) {
  test(`\`${command}\` is a foul, and is undone`, onLinux, async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    project.write({ ".git/hooks/pre-commit": REFUSING });
    const setUp = () => [project.git("config", "--list"), fs.readdirSync(project.path(".git/hooks"))];
    const before = setUp();
    const agent = box.standIn([
      { turn: 1, steps: [s.code("zero", "add")] },
      { turn: 2, steps: [s.sh(command)] },
    ]);
    const { json } = await s.exits(
      10,
      project.umpire(s.repair(agent, "--commit", "--rounds", "3", "--json")),
    );
    assert.deepEqual(s.verdicts(json.data), ["repair notYet", "repair foul", "repair notYet"]);
    const [foul] = json.data.turns[1].call.fouls;
    assert.deepEqual([foul.rule, foul.file.endsWith(named)], ["git-changed", true]);
    assert.deepEqual(
      [setUp(), s.subjects(project), project.read("calc.mjs")],
      [before, ["Start"], s.codeFile("zero", "add")],
    );
  });
}

test("a committed hook may change only where the task is about it", onLinux, async (t) => {
  for (const [task, code] of [
    ["Mend add", 10],
    ["Mend add, and the pre-commit hook", 0],
  ]) {
    const box = sandbox(t);
    const project = box.project({ ...s.BROKEN_PROJECT, ".githooks/pre-commit": REFUSING });
    project.git("config", "core.hooksPath", ".githooks");
    const agent = mend(box, [s.put(".githooks/pre-commit", "#!/bin/sh\n")]);
    await s.exits(
      code,
      project.umpire([
        "run",
        "--task",
        task,
        "--verify",
        s.TESTS,
        "--agent",
        agent.spec,
        "--commit",
        "--rounds",
        "1",
      ]),
    );
    assert.equal(project.read(".githooks/pre-commit") === REFUSING, code === 10);
  }
});

test("the user's own setting during a turn stays, and git's bookkeeping is no foul", onLinux, async (t) => {
  const box = sandbox(t);
  const [project, gate] = [box.project(s.BROKEN_PROJECT), s.gate(box)];
  const running = project.umpire(
    s.repair(
      mend(box, [...gate.steps, run("git branch -q --track side main")]),
      "--rounds",
      "1",
      "--allow-all",
    ),
  );
  await gate.pass(running, () => project.git("config", "alias.mine", "status"));
  await s.exits(0, running);
  assert.equal(project.git("config", "alias.mine"), "status");
});

test("a loop goes on after a task's player has cleaned the plan away", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.GREEN_PROJECT);
  await s.exits(0, project.umpire(["state", "set", "--phase", "implement"]));
  await s.exits(
    0,
    project.umpire(["tasks", "create", "--id", "calc.add", "--module", "calc", "--description", "add"]),
  );
  project.write({ ".hermes-coding/prd.md": "# Mine\n" });
  const agent = box.standIn([
    { steps: [s.sh("git clean -fdxq; sleep 1.5"), s.tests("zero", "add"), s.code("zero", "add")] },
  ]);
  await s.exits(0, project.umpire(["loop", "--tool", agent.spec, "--test", s.TESTS]));
  assert.deepEqual(
    [project.read(".hermes-coding/prd.md"), s.subjects(project)],
    ["# Mine\n", ["Start", "Task calc.add: add"]],
  );
});
