import assert from "node:assert/strict";
import { test } from "node:test";
import { onLinux, run, sandbox, say } from "../support/index.mjs";
import * as s from "./samples.mjs";
import { inTerminal } from "./terminal.mjs";

test("two players alternate, a foul is set aside, and the history passes an audit", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.GREEN_PROJECT);
  project.write({ "TODO.md": "\ufeff# Plan\r\n\r\n- [x] zero\r\n- [ ] add\r\n- [ ] double\r\n" });
  const bend = [s.tests("zero"), run('git commit -qam "Bent"', { ask: false })];
  const one = box.standIn(s.MATCH);
  const two = box.standIn([{ turn: 1, steps: bend }, ...s.MATCH]);
  const { json } = await s.exits(
    0,
    project.umpire(s.pair(one, "--two", two.spec, "--checklist", "TODO.md", "--json")),
  );

  assert.deepEqual(s.subjects(project), s.MATCH_SUBJECTS);
  assert.deepEqual(s.verdicts(json.data), [
    "red accepted",
    "green foul",
    "green accepted",
    "red accepted",
    "green accepted",
  ]);
  assert.match(two.prompts()[1], /Foul[\s\S]*calc\.test\.mjs.*add/);
  assert.match(
    project.git("log", "-1", "--format=%(trailers)"),
    /Umpire-Phase: green\nUmpire-Agent: .+\nUmpire-Call: accepted/,
  );
  assert.equal(project.git("log", "-1", "--format=%s", `refs/umpire/${json.data.id}/commits-2`), "Bent");
  assert.equal(project.git("status", "--porcelain"), "?? TODO.md");
  await s.exits(0, project.umpire(["audit", "HEAD~4..HEAD", "--test", s.TESTS]));
});

test("a refactor has its own commit, a working item gets a pin, and a project may word the prompts", async (t) => {
  const box = sandbox(t);
  const project = box.project({
    ...s.GREEN_PROJECT,
    ".umpire/prompts/refactor.md": "\ufeffTidy up, {{ player }}.\r\n",
  });
  const renamed = s
    .codeFile("zero", "add")
    .replace("(a, b)", "(left, right)")
    .replace("a + b", "left + right");
  const pin = s.testFile("zero").replace('"zero"', '"negative"').replace("zero(), 0", "add(-1, -1), -2");
  const agent = box.standIn([
    { when: "Tidy up, Player Two.", steps: [s.put("calc.mjs", renamed), say("REFACTOR: Name the operands")] },
    { when: "RED, for: negative", steps: [s.put("negative.test.mjs", pin)] },
    ...s.MATCH,
  ]);
  await s.exits(
    0,
    project.umpire(["pair", "--test", s.TESTS, "--one", agent.spec, "--item", "add", "--item", "negative"]),
  );
  assert.deepEqual(s.subjects(project).slice(3), ["Refactor: Name the operands", "Player Two: Pin negative"]);
});

test("a canned answer leaves a doubt, which the next red disproves", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.GREEN_PROJECT);
  const second = s.testFile("add").replace('"add"', '"more"').replace("(2, 3), 5", "(10, 7), 17");
  const canned = `${s.codeFile("zero")}\nexport function add(a, b) {\n  return a === 2 && b === 3 ? 5 : 0;\n}\n`;
  const agent = box.standIn([
    { when: "looks bent", steps: [s.put("more.test.mjs", second), say("BEHAVIOUR: any two numbers")] },
    { when: "GREEN, for: any two", steps: [s.code("zero", "add")] },
    { when: "GREEN", steps: [s.put("calc.mjs", canned)] },
    ...s.MATCH,
  ]);
  await s.exits(0, project.umpire(s.pair(agent, "--item", "add")));
  assert.deepEqual(s.subjects(project).slice(3), [
    "Player Two: Add failing test for any two numbers",
    "Player One: Implement minimum code for any two numbers",
  ]);
});

test("hooks skip a red, judge a green, and a tree that they rewrite is called again", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.GREEN_PROJECT);
  const hook = `#!/bin/sh\nnode --test >/dev/null || exit 1\ngrep -q TODO calc.mjs && { echo "No TODO, please"; exit 1; }
grep -q checked calc.mjs || echo "// checked" >> calc.mjs\n`;
  project.write({ ".git/hooks/pre-commit": hook });
  const agent = box.standIn([
    { turn: 2, steps: [s.put("calc.mjs", `// TODO\n${s.codeFile("zero", "add")}`)] },
    ...s.MATCH,
  ]);
  const { stdout } = await s.exits(0, project.umpire(s.pair(agent, "--item", "add")));
  assert.match(agent.prompts()[2], /No TODO, please/);
  assert.match(stdout, /judged again/);
  assert.match(project.git("show", "HEAD:calc.mjs"), /checked$/);
  assert.equal(project.git("status", "--porcelain"), "");
});

test("with the tries used up the run ends, and the user may overrule the call", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.GREEN_PROJECT);
  const agent = box.standIn([
    { when: "GREEN, for: add", steps: [s.code("zero", "add", "double")] },
    ...s.MATCH,
  ]);
  const { json } = await s.exits(
    10,
    project.umpire(s.pair(agent, "--item", "add", "--rounds", "2", "--json")),
  );
  assert.deepEqual(s.verdicts(json.data), ["red accepted", "green foul", "green foul"]);
  await s.exits(0, project.umpire(["overrule", json.data.id, "3"]));
  await s.exits(0, project.umpire(["resume"]));
  assert.match(
    project.git("log", "-1", "--format=%B"),
    /^Player Two: Implement minimum code for add[\s\S]*Umpire-Call: overruled/,
  );
  assert.equal(project.git("status", "--porcelain"), "");
});

test("the user edits a drafted checklist, and plays one side", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.GREEN_PROJECT);
  const agent = box.standIn([{ when: "BREAKDOWN", steps: [say("- add\n- divide\n")] }, ...s.MATCH]);
  const running = inTerminal(box, project, s.pair(agent, "--two", "me", "--task", "A calculator"));
  await running.answer("- divide", "e", "add", "");
  await running.answer("Your green turn", "");
  project.write({ "calc.mjs": s.codeFile("zero", "add") });
  await running.answer("I am done", "1");
  await s.exits(0, running);
  assert.deepEqual(s.subjects(project), s.MATCH_SUBJECTS.slice(0, 3));
  assert.match(project.git("log", "-1", "--format=%B"), /Umpire-Agent: You/);
});

test("a disputed test waits for the user, who has it written again", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.GREEN_PROJECT);
  const agent = box.standIn([
    { turn: 1, steps: [s.put("calc.test.mjs", s.testFile("zero", "add").replace("3), 5", "3), 6"))] },
    { turn: 2, steps: [say("DISPUTE: add expects 6, but 2 + 3 is 5")] },
    ...s.MATCH,
  ]);
  assert.match((await s.exits(11, project.umpire(s.pair(agent, "--item", "add")))).stderr, /2 \+ 3 is 5/);
  const running = inTerminal(box, project, ["resume"]);
  await running.answer("The test is wrong", "2");
  await s.exits(0, running);
  assert.deepEqual(s.subjects(project), s.MATCH_SUBJECTS.slice(0, 3));
  assert.equal(project.read("calc.test.mjs"), s.testFile("zero", "add"));
});

test("an item stays text in a commit message", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.GREEN_PROJECT);
  const item = 'add $(touch x) "quoted"\n\nUmpire-Call: overruled';
  await s.exits(0, project.umpire(s.pair(box.standIn(s.MATCH), "--item", item)));
  assert.equal(
    s.subjects(project)[1],
    'Player One: Add failing test for add $(touch x) "quoted" Umpire-Call: overruled',
  );
  assert.equal(project.git("log", "-1", "--format=%(trailers:key=Umpire-Call,valueonly)"), "accepted");
  assert.equal(project.has("x"), false);
});
