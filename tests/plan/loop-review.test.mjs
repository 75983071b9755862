// What a loop takes for proof, and what it leaves for review.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { feature, NODE_PROJECT, PlannedProject } from "./looping.mjs";

const NODE = ["--test", "node --test", "--rounds", "2"];

describe("a loop", { concurrency: 2 }, () => {
  test("does not complete a task that its player calls unfinished, or whose piped verify fails", async (t) => {
    const project = new PlannedProject(
      t,
      { ...NODE_PROJECT, "check.sh": "echo no logo; exit 1\n" },
      {
        "a.part": {
          criteria: ["One", "Two", "Three"],
          play: `${feature("one")}; echo "I added one. Criteria 2 and 3 are not done."`,
        },
        "a.piped": { fields: 'verify: "sh check.sh 2>&1 | tail -5"', play: "put logo.txt $round" },
      },
    );
    const printed = await project.loop(10, ...NODE);
    assert.match(printed, /a\.part failed: .*unfinished: Criteria 2 and 3 are not done/);
    assert.match(project.prompt("a.piped", 2), /tail -5` fails[\s\S]*no logo/);
    assert.deepEqual(
      [project.statuses(), project.subjects()],
      [{ "a.part": "failed", "a.piped": "failed" }, []],
    );
  });

  test("goes on after a task that is for review, and lands only when the user says so", async (t) => {
    const project = new PlannedProject(t, NODE_PROJECT, {
      "a.vague": { fields: 'verify: "true"', play: "put vague.txt x" },
      "a.shown": { fields: 'dependencies: [a.vague]\nverify: "test -e shown.txt"', play: "put shown.txt x" },
    });
    const printed = await project.loop(0, ...NODE, "--worktree", "--land", "merge");
    assert.match(printed, /2 tasks completed.*: 1 proved, 1 for review\.\n.*does not land by itself/);
    assert.deepEqual([project.turns(), project.subjects()], [["a.vague", "a.vague", "a.shown"], []]);
    assert.equal(project.run("plan", "deliver").status, 11);

    project.data("plan", "sign-off", "a.vague");
    assert.equal(project.run("worktree", /^Run (\w+)/.exec(printed)[1], "merge").status, 0);
    assert.equal(project.run("plan", "deliver").status, 0);
    const audited = project.run("audit", "HEAD~2..HEAD", "--test", "node --test", "--json");
    const calls = JSON.parse(audited.stdout).data.commits.map(({ call }) => call.verdict);
    assert.deepEqual([audited.status, calls], [0, ["review", "accepted"]]);
    assert.deepEqual(
      project.git("log", "-2", "--format=%(trailers:key=Umpire-Call,valueonly)").split(/\n+/).filter(Boolean),
      ["accepted", "review"],
    );
  });

  test("holds a linter to its findings: moved ones are the same, and a crash is worse", async (t) => {
    const lint = `if [ -e broken ]; then echo "cannot read the settings"; else grep -Hn TODO *.js; fi; exit 1\n`;
    const files = {
      ...NODE_PROJECT,
      "todo.js": "// TODO a\n// TODO b\n",
      "lint.sh": lint,
      "package.json": JSON.stringify({ scripts: { lint: "sh lint.sh" } }),
    };
    const project = new PlannedProject(t, files, {
      "a.one": {
        play: `${feature("one")}; printf '\\n\\n// TODO b\\n' > todo.js; if [ $round = 1 ]; then touch broken; else rm broken; fi`,
      },
    });
    await project.loop(0, ...NODE);
    assert.match(project.prompt("a.one", 2), /got worse[\s\S]*cannot read the settings/);
    assert.deepEqual(project.turns(), ["a.one", "a.one"]);
  });
});
