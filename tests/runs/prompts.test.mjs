// A prompt holds what its player needs to know, and nothing that is no longer true.

import assert from "node:assert/strict";
import { test } from "node:test";
import { feature, NODE_PROJECT, PlannedProject } from "../plan/looping.mjs";
import { onLinux, sandbox } from "../support/index.mjs";
import * as s from "./samples.mjs";

const MEND = s.code("zero", "add");
const NODE = ["--test", s.TESTS];

for (const speaks of ["acp", "cmd"]) {
  test(`a repair's first prompt to the ${speaks} agent holds the failing output`, async (t) => {
    const box = sandbox(t);
    const agent = box.standIn([{ turn: 1, steps: [MEND] }], { speaks });
    await s.exits(0, box.project(s.BROKEN_PROJECT).umpire(s.repair(agent)));
    assert.match(agent.prompts()[0], /-1 !== 5/);
    assert.doesNotMatch(agent.prompts()[0], /did not accept/);
  });
}

test("a first prompt holds the start and the end of a plain command's long output", onLinux, async (t) => {
  const box = sandbox(t);
  const check =
    "test -e logo.txt && exit\necho 'Looking at assets'; seq 200000; echo 'No logo found'; exit 1\n";
  const agent = box.standIn([{ turn: 1, steps: [s.put("logo.txt", "x")] }]);
  const args = ["run", "--task", "Mend it", "--verify", "sh check.sh", "--agent", agent.spec];
  await s.exits(0, box.project({ "check.sh": check }).umpire(args));
  const [prompt] = agent.prompts();
  assert.ok(prompt.length < 100_000, `${prompt.length} characters`);
  assert.match(prompt, /Looking at assets[\s\S]*No logo found/);
});

test("a second round's prompt holds the first round's output, and not that from before the start", async (t) => {
  const box = sandbox(t);
  const script = [{ turn: 1, steps: [s.code("zero", "alsoWrongAdd")] }, { steps: [MEND] }];
  const agent = box.standIn(script, { speaks: "cmd" });
  await s.exits(0, box.project(s.BROKEN_PROJECT).umpire(s.repair(agent)));
  assert.match(agent.prompts()[1], /6 !== 5/);
  assert.doesNotMatch(agent.prompts()[1], /-1 !== 5/);
});

for (const [form, checklist] of [
  ["a plain checklist", "# A calculator in JavaScript\n\n- [ ] add\n"],
  ["a checklist with a BOM", "\ufeff## A calculator in JavaScript\r\n\r\n- [x] zero\r\n- [ ] add\r\n"],
]) {
  test(`a match's set-up prompt holds the heading of ${form}, which is no item`, async (t) => {
    const box = sandbox(t);
    const agent = box.standIn([]);
    const args = ["pair", "--checklist", "TODO.md", "--one", agent.spec, "--rounds", "1", "--json"];
    const { json } = await box.project({ "TODO.md": checklist }).umpire(args);
    assert.match(agent.prompts()[0], /SETUP[\s\S]*A calculator in JavaScript/);
    assert.deepEqual(
      json.data.items.map((item) => item.title),
      ["add"],
    );
  });
}

/** With `zero` and `add` they make 25. */
const MORE_TESTS = {
  "more.test.mjs": `${s.testFile()}\nfor (let n = 0; n < 23; n++) test(\`zero \${n}\`, () => assert.equal(calc.zero() + n, n));\n`,
};
const BEND = s.put("calc.test.mjs", s.testFile("zero", "add").replace("3), 5", "3), -1"));

for (const [way, files, start, foul, steps] of [
  ["repair", s.BROKEN_PROJECT, s.repair, 1, [BEND]],
  [
    "match",
    s.GREEN_PROJECT,
    (agent) => s.pair(agent, "--item", "add"),
    2,
    [BEND, s.code("zero", "wrongAdd")],
  ],
]) {
  test(`after a foul in a ${way}, the prompt does not show the discarded tree passing`, async (t) => {
    const box = sandbox(t);
    const project = box.project({ ...files, ...MORE_TESTS });
    const agent = box.standIn([{ turn: foul, steps }, { turn: foul + 1, steps: [MEND] }, ...s.MATCH]);
    await s.exits(0, project.umpire(start(agent)));
    assert.match(agent.prompts()[foul], /Foul[\s\S]*undone in: calc\.test\.mjs/);
    assert.doesNotMatch(agent.prompts()[foul], /25 passed|pass 25|fail 0/);
  });
}

const DISPUTE = "base should expect 0 since the rebate";
const FOUL = "put test/base.test.js ''";
const NEW_TRY = "put base.js 'module.exports = 1;'";
const lastRun = (project) => project.data("show", project.data("runs").runs.find((run) => run.parent).id);

for (const [name, tries, exit, isDisputed] of [
  ["a foul", [FOUL], 10, false],
  ["a foul in an earlier round", [FOUL, "put base.js 'module.exports = 2;'"], 10, false],
  ["a foul, and then a dispute", [FOUL, `echo "DISPUTE: ${DISPUTE}"`], 11, true],
  ["a foul with a dispute", [`${FOUL}; echo "DISPUTE: ${DISPUTE}"`], 11, true],
]) {
  test(`a retried task's prompt holds what its earlier try met: ${name}`, onLinux, async (t) => {
    const cases = tries.map((play, index) => `${index + 1}) ${play} ;;`).join(" ");
    const project = new PlannedProject(
      t,
      { ...NODE_PROJECT, "base.js": "module.exports = 0;\n" },
      { "a.one": { criteria: ["Make base pass"], play: `case $round in ${cases} *) ${NEW_TRY} ;; esac` } },
    );
    await project.loop(exit, ...NODE, "--rounds", `${tries.length}`);
    const [{ message }] = lastRun(project).turns[0].call.fouls;
    project.data("tasks", "retry", "a.one");
    await project.loop(0, ...NODE);

    const prompt = project.prompt("a.one", tries.length + 1);
    for (const part of isDisputed ? [message, DISPUTE] : [message]) {
      assert.ok(prompt.includes(part), `"${part}" is not in:\n${prompt}`);
    }
  });
}

test("a task's prompt names the lines with which a player can speak up", onLinux, async (t) => {
  const project = new PlannedProject(t, NODE_PROJECT, { "a.one": { play: feature("one") } });
  await project.loop(0, ...NODE);
  const lacking = ["UNFINISHED:", "REASON:", "DEPENDENCY:"].filter(
    (line) => !project.prompt("a.one").includes(`\`${line}\``),
  );
  assert.deepEqual(lacking, []);
});

for (const [name, reply, dependencies] of [
  [
    "each DEPENDENCY line",
    "echo 'DEPENDENCY: left-pad'; echo '**Dependency:** dayjs'",
    ["left-pad", "dayjs"],
  ],
  ["no dependency for a denial", "echo 'DEPENDENCY: None.'", []],
  ["no dependency for an echoed prompt", 'cat "$HOME/prompt-a.one-$round"', []],
]) {
  test(`a task's turn records ${name}`, onLinux, async (t) => {
    const project = new PlannedProject(t, NODE_PROJECT, { "a.one": { play: `${feature("one")}; ${reply}` } });
    await project.loop(0, ...NODE);
    assert.deepEqual(lastRun(project).turns[0].signals.dependencies, dependencies);
  });
}
