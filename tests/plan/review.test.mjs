// `umpire review` on a plan: the page, the decisions on it, and what git and an audit then hold.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { feature, PlannedProject, testOf } from "./looping.mjs";
import { baseTest, building, changed, docs, FILES, failing, halfShown, NODE, proved } from "./night.mjs";

const ACTION = fileURLToPath(new URL("../../.github/audit.sh", import.meta.url));

class Night extends PlannedProject {
  /** Without blocking the other tests of this file. */
  async ok(...args) {
    const { status, stdout, stderr } = await this.start(args).done;
    assert.equal(status, 0, `${args.join(" ")}: ${stdout}${stderr}`);
    return stdout;
  }

  review = (...args) => JSON.parse(this.run("review", ...args, "--json").stdout).data;
  items = () => this.review().items.map(({ task, kind, state }) => `${task} ${kind} ${state}`);
  item = (task) => this.review().items.find((item) => item.task === task);

  async audit(range, ...flags) {
    const { status, stdout } = await this.start(["audit", range, "--test", "node --test", ...flags]).done;
    return [status, stdout.trim().split("\n").at(-1)];
  }
}

describe("the review of a plan", { concurrency: 2 }, () => {
  test("puts the riskiest first, and a half-done worktree merges once it is settled", async (t) => {
    const dependency = {
      play: `${feature("dep")}; put package.json '{"dependencies": {"left-pad": "1.3.0", "is-odd": "3.0.1"}}'`,
    };
    const tasks = { "a.docs": docs, "a.dep": dependency, "a.half": halfShown, "a.base": changed };
    const project = new Night(t, FILES, { ...tasks, "a.one": proved("one"), "a.late": failing });
    await project.loop(10, ...NODE, "--worktree");

    const shown = project.run("review", "--markdown", "../page.md", "--html", "../page.html");
    assert.equal(shown.status, 11);
    assert.match(shown.stdout, /^1 task proved, 4 need you, 1 failed\n/);
    assert.deepEqual(project.items(), [
      "a.base changedTest open",
      "a.half noEvidence open",
      "a.dep dependency open",
      "a.docs unchecked open",
      "a.late failed open",
    ]);
    const everywhere = ["asks for more", "right is one", "left-pad", "How to count"];
    for (const page of [shown.stdout, project.read("../page.md"), project.read("../page.html")])
      for (const words of [...everywhere, "failed before, passes now", "assert.*\\.equal"])
        assert.match(page, new RegExp(words));
    assert.deepEqual(
      project.item("a.base").lines.map(({ kind, text }) => [kind, /\d/.exec(text)[0]]),
      [
        ["removed", "1"],
        ["added", "2"],
      ],
    );
    assert.match(project.refuses(11, "NEEDS_PERSON", "review", "merge").message, /not approved: a\.docs/);
    project.refuses(7, "INVALID_STATE", "review", "approve", "a.late");

    await project.ok("review", "send-back", project.item("a.half").id, "Show the right one too");
    assert.match(
      project.prompt("a.half", project.turns().filter((id) => id === "a.half").length),
      /right one too[\s\S]*No test shows "right is one"/,
    );
    await project.ok("review", "revert", "a.dep");
    project.data("review", "approve", project.item("a.base").id, "a.docs");
    assert.equal(project.review().headline, "2 tasks proved, 2 approved, 1 failed, 1 reverted");

    const played = project.turns().length;
    await project.ok("review", "merge");
    const files = project.git("ls-tree", "--name-only", "main").split("\n");
    assert.deepEqual(files, ["GUIDE.md", "base.js", "left.js", "one.js", "right.js", "test"]);
    assert.deepEqual(
      [project.turns().length, project.changes(), project.status("a.dep")],
      [played, "", "pending"],
    );
    assert.match(project.review().place, /merged into `main`/);
    assert.equal(project.review().headline, "2 tasks proved, 2 approved, 1 failed, 1 reverted");
  });

  test("an approval can be taken back, lapses with its lines, and is known to an audit", async (t) => {
    const project = new Night(t, FILES, { "a.base": changed });
    const start = project.git("rev-parse", "HEAD");
    await project.loop(0, ...NODE, "--branch", "night");
    const [range, { id, run }] = [`${start}..HEAD`, project.item("a.base")];
    assert.deepEqual(await project.audit(range), [11, "0 of 1 accepted, 1 for review."]);

    project.env.UMPIRE_RUN = run;
    for (const deed of [["approve", id], ["revert", id], ["send-back", id, "x"], ["merge"]])
      project.refuses(5, "PERMISSION_DENIED", "review", ...deed);
    delete project.env.UMPIRE_RUN;
    project.data("review", "approve", id);
    project.data("review", "take-back", id);
    assert.deepEqual(
      [project.items(), project.git("for-each-ref", "refs/umpire-approvals")],
      [["a.base changedTest open"], ""],
    );
    project.data("review", "approve", id);
    assert.deepEqual(await project.audit(range), [0, "1 of 1 accepted. Settled in the review: 1."]);

    // A pull request's job has a shallow clone, and none of the user's data.
    project.git("clone", "-q", "--mirror", ".", "../origin.git");
    project.git("clone", "-q", "--depth=1", `file://${project.top}/origin.git`, "../job");
    const job = (inputs) => {
      const env = {
        ...project.env,
        UMPIRE_HOME: `${project.top}/job-data`,
        BASE: start,
        HEAD: project.git("rev-parse", "HEAD"),
        TEST: "node --test",
        GITHUB_STEP_SUMMARY: `${project.top}/summary.md`,
        GITHUB_OUTPUT: `${project.top}/output`,
        FAIL_ON_REVIEW: "true",
        ...inputs,
      };
      project.write("../summary.md", "");
      const { status } = spawnSync("bash", [ACTION], { cwd: `${project.top}/job`, env });
      return [status, /^## (\d.*)/m.exec(project.read("../summary.md"))?.[1]];
    };
    assert.deepEqual(job({ ALLOW_APPROVED: "false" }), [11, "1 commit needs you"]);
    assert.match(project.read("../summary.md"), /```diff\n- .*1\);\n\+ .*2\);\n```/);
    assert.deepEqual(job({ ALLOW_APPROVED: "true" }), [0, "1 commit approved"]);

    const commit = (file, text) => {
      project.write(file, text);
      project.git("add", file);
      project.git("commit", "-qm", "Edit");
    };
    commit("test/base.test.js", `// A note.\r\n${baseTest(2)}\r\n`);
    assert.deepEqual(project.items(), ["a.base changedTest approved"]);
    commit("test/base.test.js", baseTest("1 + 1"));
    assert.deepEqual(project.items(), ["a.base changedTest lapsed"]);
    project.refuses(11, "NEEDS_PERSON", "review", "merge");

    // The user's branch has moved on, and they have an edit of their own.
    project.data("review", "approve", id);
    project.git("switch", "-q", "main");
    commit("NEWS", "quick\n");
    project.git("switch", "-q", "night");
    project.write("notes.txt", "mine");
    await project.ok("review", "merge");
    assert.deepEqual(
      [project.git("branch", "--show-current"), project.read("base.js"), project.changes()],
      ["main", "module.exports = 2;\n", "?? notes.txt"],
    );
    assert.match(project.read("NEWS"), /quick/);
  });

  test("Revert names the dependants, and changes nothing while the suite would fail", async (t) => {
    const project = new Night(t, FILES, {
      "a.one": proved("one"),
      "a.top": building("one", "a.one"),
      "a.docs": docs,
    });
    const start = project.git("rev-parse", "HEAD");
    await project.loop(0, ...NODE, "--jobs", "2");
    const tip = project.git("rev-parse", "HEAD");
    assert.deepEqual(project.data("review", "revert", "a.one", "--dry-run").dependants, ["a.top"]);
    const { message } = project.refuses(7, "INVALID_STATE", "review", "revert", "a.one");
    assert.match(message, /Without a\.one: `node --test` fails[\s\S]*depend on it: a\.top/);
    assert.deepEqual([project.git("rev-parse", "HEAD"), project.changes()], [tip, ""]);

    project.write("GUIDE.md", "How I count\n");
    assert.match(project.refuses(11, "NEEDS_PERSON", "review", "revert", "a.docs").message, /GUIDE\.md/);
    await project.ok("review", "revert", "a.one", "--with-dependants");
    assert.deepEqual(
      [project.has("one.js"), project.has("top.js"), project.read("GUIDE.md")],
      [false, false, "How I count\n"],
    );
    project.git("checkout", "GUIDE.md");
    await project.ok("review", "revert", "a.docs");
    assert.deepEqual(
      [project.git("diff", start, "HEAD"), project.review().headline],
      ["", "3 tasks reverted"],
    );
    assert.equal((await project.audit(`${start}..HEAD`))[0], 0);

    // What the page says follows git.
    project.git("reset", "-q", "--hard", "HEAD^");
    assert.deepEqual(project.items(), ["a.docs unchecked open"]);
  });

  test("the final tree must pass without the user's untracked files, and old lint findings do not block it", async (t) => {
    const scripts = { lint: "! grep -n TODO *.js", typecheck: "not-installed-anywhere" };
    const files = { ...FILES, "old.js": "// TODO old\n", "package.json": JSON.stringify({ scripts }) };
    const play = `put sum.js 'module.exports = require("./mine");'; put test/sum.test.js '${testOf("sum", 5)}'`;
    const project = new Night(t, files, { "a.sum": { play } });
    project.write("mine.js", "module.exports = 5;\n");
    await project.loop(0, ...NODE, "--branch", "night");
    assert.match(project.refuses(7, "INVALID_STATE", "review", "merge").message, /fresh checkout[\s\S]*mine/);
    assert.deepEqual([project.run("review").status, project.review().actions], [10, ["check"]]);

    const checks = () => project.review("--check").checks.map(({ passed, words }) => `${passed} ${words}`);
    const commit = (text) => {
      project.write("mine.js", text);
      project.git("add", "mine.js");
      project.git("commit", "-qm", "Add mine");
    };
    commit("module.exports = 5; // TODO new\n");
    assert.equal(checks().at(-1), "false finds more than before the work");
    commit("module.exports = 5;\n");
    assert.deepEqual(checks(), [
      "true passes",
      "true is not installed, so it was not checked",
      "true fails as it did before the work, with nothing new",
    ]);
    project.data("plan", "finish");
  });

  test("a dispute shows its edit, and Approve lets that be made", async (t) => {
    const wrong = { ...FILES, "test/base.test.js": baseTest(7) };
    const play = `put test/base.test.js '${baseTest(1)}'; grep -q "I agree" "$HOME/prompt-a.mend-$round" || echo "DISPUTE: base is one"`;
    const project = new Night(t, wrong, {
      "a.mend": { title: "Make test/base.test.js pass", play },
      "a.late": failing,
    });
    await project.loop(10, ...NODE);
    const dispute = project.item("a.mend");
    assert.deepEqual([dispute.kind, dispute.reason, dispute.lines.length], ["dispute", "base is one", 2]);
    await project.start(["review", "approve", dispute.id]).done;
    assert.equal(project.git("show", "HEAD:test/base.test.js"), baseTest(1));

    await project.ok("review", "send-back", "a.late", "It is one");
    assert.deepEqual(project.statuses(), { "a.mend": "completed", "a.late": "completed" });
  });

  test("a sign-off from an earlier release counts, and work that left the branch is not proved", async (t) => {
    const project = new Night(t, FILES, { "a.hand": { status: "completed" }, "a.one": proved("one") });
    await project.loop(0, ...NODE);
    const began = Date.parse(project.data("state", "get").startedAt);
    const [ledger] = fs.readdirSync(`${project.top}/data/plans`);
    const key = createHash("sha256").update(`${began} a.hand `).digest("hex");
    project.write(`../data/plans/${ledger}/sign-off-${key}`, "");
    assert.equal(project.review().headline, "1 task proved, 1 approved");
    project.data("review", "take-back", "a.hand");
    project.data("prune", "--older-than", "0");
    project.git("reset", "-q", "--hard", "HEAD^");
    assert.deepEqual(project.items(), ["a.hand unchecked open", "a.one missing open"]);
  });
});

describe("the review of a run", { concurrency: 2 }, () => {
  /** Plays `play` as a repair, and gives the run. */
  async function run(project, name, play, ...flags) {
    project.write(`../play-${name}`, play);
    const agent = `cmd:UMPIRE_TASK=${name} ${project.agent}`;
    const args = ["run", "--task", name, "--agent", agent, "--verify", "node --test", "--json", ...flags];
    return JSON.parse((await project.start(args).done).stdout).data.id;
  }

  test("follows what the user does to its commits, and Merge waits for other runs on the branch", async (t) => {
    const project = new Night(t, FILES, {});
    const first = await run(project, "one", feature("one"), "--commit", "--branch", "night");
    const second = await run(project, "base", changed.play, "--commit");
    assert.match(project.refuses(11, "NEEDS_PERSON", "review", "merge", first).message, new RegExp(second));

    const headlines = () => [first, second].map((id) => project.review(id).headline);
    project.git("commit", "-q", "--amend", "-m", "My own words");
    assert.deepEqual(headlines(), ["1 task proved", "1 task needs you"]);
    project.git("revert", "--no-edit", "HEAD^");
    assert.deepEqual(headlines(), ["1 task reverted", "1 task needs you"]);
  });

  test("keeps a dependency that only changed its version, and Revert leaves the user's commit", async (t) => {
    const project = new Night(t, FILES, {});
    const needs = (packages) => `put package.json '{"dependencies": {${packages}}}'`;
    const play = `${feature("one")}; case $round in 1) ${needs('"pad": "1"')};; *) ${needs('"pad": "2"')};; esac`;
    const id = await run(project, "one", play, "--worktree");
    await project.start(["review", "send-back", id, "No dependency"]).done;
    assert.deepEqual(project.items(), [`${id} dependency open`]);

    const { folder } = project.data("show", id);
    fs.writeFileSync(`${folder}/NOTES.md`, "mine\n");
    project.git("-C", folder, "add", "NOTES.md");
    project.git("-C", folder, "commit", "-qm", "My notes");
    project.data("review", "approve", id);
    await project.ok("review", "merge", "--squash");
    assert.ok(project.review().tasks[0].files.some(({ path }) => path === "NOTES.md"));
    await project.ok("review", "revert", id);
    assert.deepEqual([project.has("one.js"), project.read("NOTES.md")], [false, "mine\n"]);
  });
});
