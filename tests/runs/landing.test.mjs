// A worktree's result meets the user's folder as it is by then.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { onLinux, sandbox } from "../support/index.mjs";
import * as s from "./samples.mjs";

const MENDED = s.codeFile("zero", "add");

async function waiting(box, project, steps = []) {
  const agent = box.standIn([{ turn: 1, steps: [s.code("zero", "add"), ...steps] }]);
  return (await s.exits(0, project.umpire(s.repair(agent, "--worktree", "--json")))).json.data;
}

const LARGE = Buffer.alloc(70 << 20, "mine");
const HIDDEN = [
  ["an untracked 70 MB file", "data.csv", (project) => project.write({ "data.csv": LARGE })],
  [
    "an ignored file",
    "local.ini",
    (project) => project.write({ "local.ini": "mine", ".git/info/exclude": "*.ini\n" }),
  ],
  [
    "an ignored file where a folder goes",
    "out/a.md",
    (project) => project.write({ out: "mine", ".git/info/exclude": "/out\n" }),
  ],
];

for (const [name, path, hide] of HIDDEN) {
  const users = path.split("/")[0];
  test(`${name} of the user's is not landed over`, onLinux, async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const { id } = await waiting(box, project, [s.put(path, "the run's")]);
    hide(project);
    const mine = fs.readFileSync(project.path(users));
    const { stderr } = await s.exits(11, project.umpire(["worktree", id, "squash"]));
    assert.ok(stderr.includes(`would replace: ${users}.`), stderr);
    assert.ok(fs.readFileSync(project.path(users)).equals(mine));
    assert.deepEqual(
      [s.subjects(project), project.read("calc.mjs")],
      [["Start"], s.BROKEN_PROJECT["calc.mjs"]],
    );
  });

  test(`${name} of the user's is kept when work is brought back over it`, onLinux, async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const agent = box.standIn([{ turn: 1, steps: [s.code("zero", "add"), s.put(path, "the run's")] }]);
    const { id } = (await s.exits(0, project.umpire(s.repair(agent, "--json")))).json.data;
    await s.exits(0, project.umpire(["rewind", id, "1"]));
    hide(project);
    const mine = fs.readFileSync(project.path(users));
    const { stdout } = await s.exits(0, project.umpire(["bring-back", id]));
    assert.ok(fs.readFileSync(/is kept as (\S+)\)/.exec(stdout)[1]).equals(mine));
  });
}

test("the user's ignored .env stays through a landing, and the run's is kept and named", async (t) => {
  const box = sandbox(t);
  const project = box.project({ ...s.BROKEN_PROJECT, ".gitignore": ".env\n" });
  project.write({ ".env": "NAME=mine" });
  const { id } = await waiting(box, project, [s.put(".gitignore", ""), s.put(".env", "NAME=theirs")]);
  const { stdout, stderr } = await project.umpire(["worktree", id, "merge"]);
  assert.match(stdout + stderr, /(would replace|bring-back.*): \.env/);
  assert.equal(project.read(".env"), "NAME=mine");
});

for (const end of ["merge", "keep", "discard"]) {
  test(
    `on ${end}, a worktree's ignored output and nested repository are kept and named`,
    onLinux,
    async (t) => {
      const box = sandbox(t);
      const project = box.project({ ...s.BROKEN_PROJECT, ".gitignore": "results\nnode_modules\n" });
      const nested = "git init -q tool && cd tool && echo work > a && git add a && git commit -qm Nested";
      const { id, folder } = await waiting(box, project, [
        s.put("results/night.csv", "42"),
        s.put("node_modules/a/b.js", ""),
        s.sh(nested),
      ]);
      const { stdout } = await s.exits(0, project.umpire(["worktree", id, end]));
      assert.match(stdout, /bring-back.*: results\/night\.csv, tool\n/);
      assert.equal(fs.existsSync(folder), false);
      await s.exits(0, project.umpire(["bring-back", id]));
      assert.deepEqual(
        [project.read("results/night.csv"), project.git("-C", "tool", "log", "--format=%s")],
        ["42", "Nested"],
      );
    },
  );
}

for (const end of ["merge", "keep"]) {
  test(`on ${end}, a commit in a worktree's submodule reaches the user's`, onLinux, async (t) => {
    const box = sandbox(t);
    const project = s.withSubmodule(box, box.project(s.BROKEN_PROJECT));
    const inside =
      "git -c protocol.file.allow=always submodule update -q --init; cd lib && echo 1 > a && git commit -qam Inside";
    const { id, branch } = await waiting(box, project, [s.sh(inside)]);
    await s.exits(0, project.umpire(["worktree", id, end]));
    const named = project.git("rev-parse", `${end === "keep" ? branch : "main"}:lib`);
    project.git("-C", "lib", "gc", "-q", "--prune=now");
    assert.equal(project.git("-C", "lib", "log", "-1", "--format=%s", named), "Inside");
    assert.deepEqual([s.status(project), project.read("lib/a")], ["", end === "keep" ? "0" : "1\n"]);
  });
}

test("work that rests on an uncommitted edit inside a submodule does not land", onLinux, async (t) => {
  const box = sandbox(t);
  const project = s.withSubmodule(box, box.project(s.BROKEN_PROJECT));
  const { id } = await waiting(box, project, [s.put("lib/a", "1")]);
  assert.match((await s.exits(11, project.umpire(["worktree", id, "merge"]))).stderr, /cannot land: lib\/a/);
  assert.deepEqual(s.subjects(project), ["Start", "Add lib"]);
});

test("what landed work needs is there: an ignored file comes along, and a deleted one is missed", async (t) => {
  const box = sandbox(t);
  const project = box.project({ ...s.BROKEN_PROJECT, ".gitignore": "data\n" });
  const [helper, imports] = [{ "helper.mjs": "export {};\n" }, 'import "./helper.mjs";\n'];
  project.write(helper);
  const { id } = await waiting(box, project, [
    s.put("calc.mjs", imports + MENDED),
    s.put("data/k.json", "1"),
  ]);
  fs.rmSync(project.path("helper.mjs"));
  await s.exits(10, project.umpire(["worktree", id, "merge"]));
  assert.deepEqual(s.subjects(project), ["Start"]);
  await s.exits(0, project.umpire(["bring-back", id]));
  project.write(helper);
  await s.exits(0, project.umpire(["resume", id]));
  assert.equal(project.read("data/k.json"), "1");
});

test("work lands only on the branch that it came from, also under a new name", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  project.git("branch", "release");
  project.write({ "main.md": "m" });
  project.commit("Only on main");
  const { id } = await waiting(box, project);
  for (const elsewhere of [["release"], ["--detach", "main"]]) {
    project.git("switch", "-q", ...elsewhere);
    assert.match(
      (await s.exits(11, project.umpire(["worktree", id, "squash"]))).stderr,
      /came from main.*Switch back/s,
    );
  }
  project.git("switch", "-q", "main");
  project.git("branch", "-m", "trunk");
  await s.exits(0, project.umpire(["resume", id]));
  assert.deepEqual(
    [s.subjects(project, "release"), s.subjects(project)],
    [["Start"], ["Start", "Only on main", "Mend add"]],
  );
});

test("a switch while the merge is tested lands nothing", onLinux, async (t) => {
  const box = sandbox(t);
  const [project, gate] = [box.project(s.BROKEN_PROJECT), s.gate(box)];
  project.git("branch", "release");
  const agent = box.standIn([{ turn: 1, steps: [s.code("zero", "add")] }]);
  const verify = `if test -f later.md; then ${gate.shell}; fi; ${s.TESTS}`;
  const { json } = await s.exits(
    0,
    project.umpire(["run", "--task", "x", "--verify", verify, "--agent", agent.spec, "--worktree", "--json"]),
  );
  project.write({ "later.md": "l" });
  project.commit("Later");
  const running = project.umpire(["worktree", json.data.id, "squash"]);
  await gate.pass(running, () => project.git("switch", "-q", "release"));
  await s.exits(11, running);
  assert.deepEqual(
    [s.subjects(project), s.subjects(project, "main"), s.status(project)],
    [["Start"], ["Start", "Later"], ""],
  );
});

for (const rewrite of [
  ["commit", "-q", "--amend", "--allow-empty", "-m", "Amended"],
  ["reset", "-q", "--hard", "HEAD~"],
]) {
  test(`a commit that the user took away with ${rewrite[0]} does not come back`, async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    project.write({ "oops.md": "o" });
    project.commit("Oops");
    const { id } = await waiting(box, project);
    project.git("rm", "-q", "oops.md");
    project.git(...rewrite);
    const subjects = s.subjects(project);
    assert.match(
      (await s.exits(11, project.umpire(["worktree", id, "merge"]))).stderr,
      /old commits back.*squash/s,
    );
    await s.exits(0, project.umpire(["worktree", id, "squash"]));
    assert.deepEqual([s.subjects(project), project.has("oops.md")], [[...subjects, "Mend add"], false]);
  });
}

test("the user's own lines stay uncommitted through a landing in the same file", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  s.append(project, "calc.mjs", "// before\n");
  const { id } = await waiting(box, project, [s.put("calc.mjs", `${MENDED}// before\n`)]);
  const found = project.read("calc.mjs");
  project.write({ "calc.mjs": `// not tested\n${found}` });
  await s.exits(11, project.umpire(["worktree", id, "merge"]));
  project.write({ "calc.mjs": found });
  await s.exits(0, project.umpire(["worktree", id, "merge"]));
  assert.deepEqual(
    [project.read("calc.mjs"), `${project.git("show", "HEAD:calc.mjs")}\n`],
    [`${MENDED}// before\n`, MENDED],
  );
});

test("a worktree mends the user's uncommitted work, and the mended lines reach their folder", async (t) => {
  const box = sandbox(t);
  const project = box.project({ ...s.BROKEN_PROJECT, "calc.mjs": s.codeFile("zero") });
  project.write({ "calc.mjs": s.codeFile("zero", "wrongAdd") });
  const agent = box.standIn([{ turn: 1, steps: [s.code("zero", "add")] }]);
  const { stdout } = await s.exits(0, project.umpire(s.repair(agent, "--worktree", "--land", "merge")));
  assert.match(stdout, /left out of the commits: calc\.mjs/);
  assert.deepEqual([project.read("calc.mjs"), s.subjects(project)], [MENDED, ["Start"]]);
});

for (const next of ["merge", "discard", "follow-up"]) {
  test(`after its folder was deleted, a worktree's run goes on with ${next}`, async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const { id, folder, branch } = await waiting(box, project);
    fs.rmSync(folder, { recursive: true });
    if (next !== "discard") project.git("worktree", "prune");
    if (next === "follow-up") {
      project.git("branch", "-qD", branch);
      await s.exits(0, project.umpire(["follow-up", id, "Look again"]));
    }
    await s.exits(0, project.umpire(["worktree", id, next === "discard" ? next : "merge"]));
    assert.deepEqual(s.subjects(project), next === "discard" ? ["Start"] : ["Start", "Mend add"]);
    assert.equal(project.git("worktree", "list").split("\n").length, 1);
  });
}

for (const [words, when] of [
  ["checkout-index", "after"],
  ["umpire: move the branch", "before"],
  ["umpire: move the branch", "after"],
  ["worktree remove", "before"],
  ["update-ref -d", "after"],
]) {
  test(`a landing that is killed ${when} \`${words}\` is finished by a resume`, onLinux, async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const { id, folder } = await waiting(box, project);
    s.killingGit(box, words, when);
    assert.equal((await project.umpire(["worktree", id, "merge"])).signal, "SIGKILL");
    project.write({ "mine.md": "m" });
    await s.exits(0, project.umpire(["resume"]));
    assert.deepEqual(
      [s.subjects(project), s.status(project), project.git("branch"), fs.existsSync(folder)],
      [["Start", "Mend add"], "?? mine.md", "* main", false],
    );
  });
}

for (const step of ["a foul is undone", "a run lands"]) {
  test(`a disk that fills while ${step} cuts no file short, and a resume finishes`, onLinux, async (t) => {
    const box = sandbox(t);
    const project = box.project({}, { git: false });
    await s.exits(0, box.start("mount", ["-t", "tmpfs", "-o", "size=8m", "tmpfs", project.dir]));
    try {
      const padding = "// A line of padding.\n".repeat(15_000);
      const file = step === "a run lands" ? "calc.mjs" : "calc.test.mjs";
      project.write({
        ...s.BROKEN_PROJECT,
        [file]: s.BROKEN_PROJECT[file] + padding,
        ".gitignore": "*.tmp\n",
      });
      project.git("init", "-q");
      project.commit("Start");
      s.append(project, file, "// mine\n");
      const mine = project.read(file);
      const fill = `cat /dev/zero > "${project.path("filler.tmp")}"; truncate -s -100K "${project.path("filler.tmp")}"`;
      const mend = s.sh("sed -i 's/a - b/a + b/' calc.mjs");
      let result;
      if (step === "a run lands") {
        const { json } = await s.exits(
          0,
          project.umpire(s.repair(box.standIn([{ turn: 1, steps: [mend] }]), "--worktree", "--json")),
        );
        await box.start("sh", ["-c", fill]);
        result = project.umpire(["worktree", json.data.id, "merge"]);
      } else {
        const script = [
          { turn: 1, steps: [s.tests("zero"), s.sh(fill)] },
          { turn: 2, steps: [mend] },
        ];
        result = project.umpire(s.repair(box.standIn(script)));
      }
      await s.exits(8, result);
      assert.equal(project.read(file), step === "a run lands" ? mine : s.testFile("zero"));
      fs.rmSync(project.path("filler.tmp"));
      await s.exits(0, project.umpire(["resume"]));
      assert.equal(project.read(file), mine.replace("a - b", "a + b"));
    } finally {
      await box.start("umount", ["--lazy", project.dir]);
    }
  });
}
