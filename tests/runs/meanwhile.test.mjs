// The user keeps working in the folder during a run.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { hang, onLinux, run, sandbox, say, waitFor, write } from "../support/index.mjs";
import * as s from "./samples.mjs";
import { inTerminal } from "./terminal.mjs";

const FILES = { ...s.BROKEN_PROJECT, "TODO.md": "one\n", "old.md": "old\n" };
const MINE = " M TODO.md\n D old.md\n?? mine.ts";
const MENDED = s.codeFile("zero", "add");

function work(project) {
  s.append(project, "TODO.md", "typed meanwhile\n");
  project.write({ "mine.ts": "export const typedMeanwhile = 1;\n" });
  fs.rmSync(project.path("old.md"));
}

function assertWorkIsUntouched(project, status = MINE) {
  assert.equal(s.status(project), status);
  assert.equal(project.read("TODO.md"), "one\ntyped meanwhile\n");
  assert.doesNotMatch(s.allObjects(project), /typed ?meanwhile/i);
}

for (const [name, steps] of [
  ["an edit", [s.code("zero", "add")]],
  ["a command", [run(`node -e "fs.writeFileSync('calc.mjs', process.argv[1])" '${MENDED}'`, { ask: false })]],
]) {
  test(`what the user does during a turn stays out of the commit of ${name}`, onLinux, async (t) => {
    const box = sandbox(t);
    const [project, gate] = [box.project(FILES), s.gate(box)];
    const agent = box.standIn([{ turn: 1, steps: [run("ls", { ask: false }), ...gate.steps, ...steps] }]);
    const running = project.umpire(s.repair(agent, "--commit"));
    await gate.pass(running, () => work(project));
    assert.match((await s.exits(0, running)).stdout, /no agent.*TODO\.md, mine\.ts, old\.md/);
    assert.equal(project.git("show", "--format=", "--name-only"), "calc.mjs");
    assertWorkIsUntouched(project);
  });
}

test("what the user does while a command waits for approval is theirs", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(FILES);
  const agent = box.standIn([{ turn: 1, steps: [run("touch made.md"), s.code("zero", "add")] }]);
  const running = inTerminal(box, project, s.repair(agent, "--commit"));
  await waitFor(() => running.stdout.endsWith("> "));
  work(project);
  await running.answer("Allow once", "o");
  await s.exits(0, running);
  assert.equal(project.git("show", "--format=", "--name-only"), "calc.mjs\nmade.md");
  assertWorkIsUntouched(project);
});

test("a foul undoes the bent test, and neither the user's work nor the player's honest work", async (t) => {
  const box = sandbox(t);
  const [project, gate] = [box.project(FILES), s.gate(box)];
  const withDouble = s.testFile("double", "zero", "add");
  const bent = withDouble.replace("(2, 3), 5", "(2, 3), -1");
  const foul = [...gate.steps, s.code("zero", "wrongAdd", "double"), s.put("calc.test.mjs", bent)];
  const agent = box.standIn([
    { turn: 1, steps: foul },
    { turn: 2, steps: [s.code("zero", "add", "double")] },
  ]);
  const running = project.umpire(s.repair(agent, "--commit"));
  await gate.pass(running, () => work(project));
  await s.exits(0, running);
  assert.deepEqual(s.verdicts(await s.latest(project)), ["repair foul", "repair accepted", "closing -"]);
  assert.match(agent.prompts()[1], /undone in: calc\.test\.mjs\.\n.*kept.*: calc\.mjs, calc\.test\.mjs\./);
  assert.equal(`${project.git("show", "HEAD:calc.test.mjs")}\n`, withDouble);
  assertWorkIsUntouched(project);
});

test("the user's lines in the player's own file stay uncommitted", async (t) => {
  const box = sandbox(t);
  const [project, gate] = [box.project(FILES), s.gate(box)];
  const running = project.umpire(
    s.repair(box.standIn([{ turn: 1, steps: [s.code("zero", "add"), ...gate.steps] }]), "--commit"),
  );
  await gate.pass(running, async () => {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    s.append(project, "calc.mjs", "// typed meanwhile\n");
  });
  await s.exits(0, running);
  assert.equal(`${project.git("show", "HEAD:calc.mjs")}\n`, MENDED);
  assert.equal(project.read("calc.mjs"), `${MENDED}// typed meanwhile\n`);
});

for (const end of ["stop", "kill"]) {
  test(
    `after a ${end} the files stay, and the resumed turn is judged with its earlier work`,
    onLinux,
    async (t) => {
      const box = sandbox(t);
      const [project, gate] = [box.project(FILES), s.gate(box)];
      const first = [
        s.code("zero", "alsoWrongAdd"),
        s.tests("zero"),
        ...gate.steps,
        say("still here"),
        hang(),
      ];
      const agent = box.standIn([
        { turn: 1, steps: first },
        { turn: 3, steps: [s.code("zero", "add")] },
      ]);
      const running = project.umpire(s.repair(agent, "--commit"));
      const id = await s.idOf(running);
      await gate.pass(running, () => work(project));
      await waitFor(() => running.stdout.includes("still here"));
      if (end === "kill") await s.killed(running);
      await s.exits(0, project.umpire(["stop", id]));
      assertWorkIsUntouched(project, " M TODO.md\n M calc.mjs\n M calc.test.mjs\n D old.md\n?? mine.ts");

      await s.exits(0, project.umpire(["resume", id]));
      const verdicts = s.verdicts(await s.latest(project));
      assert.deepEqual(verdicts, ["repair -", "repair foul", "repair accepted", "closing -"]);
      assert.equal(project.git("show", "--format=", "--name-only"), "calc.mjs");
      assertWorkIsUntouched(project);
    },
  );
}

for (const speaks of ["acp", "cmd"]) {
  for (const next of ["stop", "resume"]) {
    test(`${next} of a killed ${speaks} run leaves all later work in the folder`, onLinux, async (t) => {
      const box = sandbox(t);
      const project = box.project(FILES);
      const agent = box.standIn([{ turn: 1, steps: [s.put("half.md", "h"), say("working"), hang()] }], {
        speaks,
      });
      const running = project.umpire(s.repair(agent, "--commit"));
      const id = await s.idOf(running);
      await waitFor(() => running.stdout.includes("working"));
      await s.killed(running);
      await s.exits(0, project.umpire(s.repair(box.standIn([{ turn: 1, steps: [s.code("zero", "add")] }]))));
      work(project);

      await s.exits(0, project.umpire([next, id]));
      assert.deepEqual([project.read("calc.mjs"), project.read("half.md")], [MENDED, "h"]);
      const half = next === "stop" ? "?? half.md\n" : "";
      assertWorkIsUntouched(project, ` M TODO.md\n M calc.mjs\n D old.md\n${half}?? mine.ts`);
    });
  }
}

test("a run with an agent that reports nothing says so at its start", async (t) => {
  const box = sandbox(t);
  const start = (speaks) =>
    box.project().umpire(["run", "--task", "x", "--agent", box.standIn([], { speaks }).spec]);
  assert.match((await s.exits(0, start("cmd"))).stdout, /does not report its edits[\s\S]*=== Round 1/);
  assert.doesNotMatch((await s.exits(0, start("acp"))).stdout, /does not report/);
});

for (const moment of ["turn", "tests"]) {
  /** A run that waits at that moment, the first time that the code is mended. */
  function waitingRun(box, project, speaks = "acp", ...more) {
    const gate = s.gate(box);
    const steps = [s.code("zero", "add"), ...(moment === "turn" ? gate.steps : [])];
    const agent = box.standIn([{ when: "it passed", steps: [] }, { steps }], { speaks });
    const wait = moment === "tests" ? `if grep -q "a + b" calc.mjs; then ${gate.shell}; fi; ` : "";
    const args = ["run", "--task", "Mend add", "--verify", wait + s.TESTS, "--agent", agent.spec, "--commit"];
    return { gate, agent, running: project.umpire([...args, ...more]) };
  }

  test(`a test that the user edits during the ${moment} is no foul, and the run asks`, onLinux, async (t) => {
    const box = sandbox(t);
    const project = box.project(FILES);
    const { gate, agent, running } = waitingRun(box, project);
    const mine = s.testFile("add");
    await gate.pass(running, () => project.write({ "calc.test.mjs": mine }));
    assert.match((await s.exits(11, running)).stderr, /Tests changed.*calc\.test\.mjs/);
    assert.deepEqual([s.subjects(project), project.read("calc.test.mjs")], [["Start"], mine]);
    await s.exits(0, project.umpire(["resume"]));
    assert.deepEqual(s.verdicts(await s.latest(project)), ["repair accepted", "closing -"]);
    assert.equal(agent.prompts().length, 2);
    assert.equal(s.status(project), " M calc.test.mjs");
  });

  for (const speaks of ["acp", "cmd"]) {
    test(`a switch during the ${moment} of a ${speaks} agent moves nothing`, onLinux, async (t) => {
      const box = sandbox(t);
      const project = box.project(FILES);
      project.git("switch", "-qc", "release");
      project.write({ "release.md": "r" });
      project.commit("Release");
      project.git("switch", "-q", "main");
      const { gate, running } = waitingRun(box, project, speaks);
      await gate.pass(running, () => project.git("switch", "-q", "release"));
      assert.match((await s.exits(11, running)).stderr, /switched.*Switch back to main/s);
      assert.equal(project.git("branch", "--show-current"), "release");
      assert.deepEqual([s.subjects(project, "main"), s.subjects(project)], [["Start"], ["Start", "Release"]]);

      project.git("switch", "-q", "main");
      await s.exits(0, project.umpire(["resume"]));
      assert.deepEqual(
        [project.git("show", "--format=%s", "--name-only"), s.status(project)],
        ["Mend add\n\ncalc.mjs", ""],
      );
    });

    test(`a pull during the ${moment} of a ${speaks} agent stays`, onLinux, async (t) => {
      const box = sandbox(t);
      const project = box.project(FILES);
      const other = box.project({}, { git: false });
      other.git("clone", "-q", project.dir, ".");
      other.write({ "TODO.md": "theirs\n", "calc.test.mjs": s.testFile("add") });
      other.commit("Pulled");
      const { gate, running } = waitingRun(box, project, speaks);
      await gate.pass(running, () => project.git("pull", "-q", "--ff-only", other.dir));
      assert.match((await s.exits(11, running)).stderr, /You moved main/);
      assert.deepEqual([s.subjects(project), s.status(project)], [["Start", "Pulled"], " M calc.mjs"]);

      await s.exits(0, project.umpire(["resume"]));
      assert.deepEqual([s.subjects(project), s.status(project)], [["Start", "Pulled", "Mend add"], ""]);
      assert.equal(project.git("show", "--format=", "--name-only"), "calc.mjs");
    });
  }
}

test("what the user types while a hook runs is not the hook's", onLinux, async (t) => {
  const box = sandbox(t);
  const [project, gate] = [box.project(FILES), s.gate(box)];
  project.write({ ".git/hooks/pre-commit": `#!/bin/sh\n${gate.shell}\n` });
  const running = project.umpire(s.repair(s.mender(box), "--commit"));
  await gate.pass(running, () => s.append(project, "calc.mjs", "// typed meanwhile\n"));
  await s.exits(0, running);
  assert.deepEqual([`${project.git("show", "HEAD:calc.mjs")}\n`, s.status(project)], [MENDED, " M calc.mjs"]);
});

test("a folder that the user moves in just before a command is theirs", onLinux, async (t) => {
  const box = sandbox(t);
  const [project, gate] = [box.project(FILES), s.gate(box)];
  const drafts = box.project({ "diary.md": "d" }, { git: false });
  const agent = box.standIn([
    { turn: 1, steps: [...gate.steps, run("ls", { ask: false }), s.code("zero", "add")] },
  ]);
  const running = project.umpire(s.repair(agent, "--commit"));
  await gate.pass(running, () => fs.renameSync(drafts.dir, project.path("drafts")));
  await s.exits(0, running);
  assert.equal(s.status(project), "?? drafts/");
});

test("nothing is committed into a merge that the user has open", onLinux, async (t) => {
  const box = sandbox(t);
  const [project, gate] = [box.project(FILES), s.gate(box)];
  project.git("branch", "side", project.git("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "Side"));
  const agent = box.standIn([{ turn: 1, steps: [...gate.steps, s.code("zero", "add")] }]);
  const running = project.umpire(s.repair(agent, "--commit"));
  await gate.pass(running, () => project.git("merge", "--no-commit", "--no-ff", "side"));
  assert.match((await s.exits(11, running)).stderr, /under way/);
  project.git("commit", "-qm", "Merged");
  await s.exits(0, project.umpire(["resume"]));
  assert.equal(project.git("log", "--first-parent", "--format=%s"), "Mend add\nMerged\nStart");
});

test("after a switch the player may do nothing more", onLinux, async (t) => {
  const box = sandbox(t);
  const [project, gate] = [box.project(FILES), s.gate(box)];
  const agent = box.standIn([{ steps: [...gate.steps, write("late.md", "l")] }]);
  const running = project.umpire(s.repair(agent, "--allow-all"));
  await gate.pass(running, () => project.git("switch", "-qc", "mine"));
  await s.exits(11, running);
  assert.equal(s.status(project), "");
});

test("a commit of the user's while a hook runs stays, and in a terminal the run asks", onLinux, async (t) => {
  const box = sandbox(t);
  const [project, gate] = [box.project(FILES), s.gate(box)];
  project.write({ ".git/hooks/pre-commit": `#!/bin/sh\n${gate.shell}\n` });
  const running = inTerminal(
    box,
    project,
    s.repair(box.standIn([{ turn: 1, steps: [s.code("zero", "add")] }]), "--commit"),
  );
  await gate.pass(running, () => {
    s.append(project, "TODO.md", "two\n");
    project.git("commit", "-qnm", "By hand", "TODO.md");
  });
  await running.answer("You moved main", "1");
  await s.exits(0, running);
  assert.deepEqual([s.subjects(project), s.status(project)], [["Start", "By hand", "Mend add"], ""]);
});

test(
  "a loop stops for the user's commit with its task open, and goes on among their edits",
  onLinux,
  async (t) => {
    const box = sandbox(t);
    const [project, gate] = [box.project({ ...FILES, ...s.GREEN_PROJECT }), s.gate(box)];
    await s.exits(0, project.umpire(["state", "set", "--phase", "implement"]));
    for (const name of ["add", "double"]) {
      await s.exits(
        0,
        project.umpire([
          "tasks",
          "create",
          "--id",
          `calc.${name}`,
          "--module",
          "calc",
          "--description",
          name,
        ]),
      );
    }
    const agent = box.standIn([
      { when: "Task calc.add:", steps: [s.tests("zero", "add"), s.code("zero", "add"), ...gate.steps] },
      { steps: [s.tests("zero", "add", "double"), s.code("zero", "add", "double")] },
    ]);
    const running = project.umpire([
      "loop",
      "--tool",
      agent.spec,
      "--test",
      s.TESTS,
      "--visible",
      "--no-challenge",
    ]);
    await gate.pass(running, () => {
      project.git("commit", "-q", "--allow-empty", "-m", "By hand");
      work(project);
    });
    const { stderr } = await s.exits(11, running);
    await s.exits(0, project.umpire(/`umpire (resume \w+)`/.exec(stderr)[1].split(" ")));
    assert.deepEqual(s.subjects(project), [
      "Start",
      "By hand",
      "Task calc.add: add",
      "Task calc.double: double",
    ]);
    assert.equal(agent.prompts().length, 2);
    assertWorkIsUntouched(project, " M TODO.md\n D old.md\n?? .hermes-coding/\n?? mine.ts");
  },
);
