import assert from "node:assert/strict";
import { test } from "node:test";
import {
  hang,
  isAlive,
  onLinux,
  print,
  run,
  sandbox,
  say,
  waitFor,
  waitForFile,
  write,
} from "../support/index.mjs";
import * as s from "./samples.mjs";

test("real Hermes hears of its failure in the same conversation, and then passes", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT, { name: "mój projekt" });
  const model = await box.agent("hermes", [
    { when: "Take your time", steps: [hang()] },
    { when: "it passed", steps: [say("Good.")] },
    { when: "Round 2 of 5", steps: [write("calc.mjs", s.codeFile("zero", "add")), say("Mended.")] },
    { when: "Mend add", steps: [write("calc.mjs", s.codeFile("zero", "alsoWrongAdd")), say("All done!")] },
  ]);
  await s.exits(0, project.umpire(["rules", "allow", "--edit", "**"]));
  const { stdout } = await s.exits(0, project.umpire(["run", "--task", "Mend add", "--verify", s.TESTS]));

  assert.match(stdout, /Passed after 2 rounds/);
  const second = model.requests.find((request) => request.prompt.includes("Round 2 of 5"));
  assert.match(second.prompt, /6 !== 5/);
  assert.match(second.prompts[0], /Mend add/);
  assert.match(
    s.logOf(project),
    /Round 1[\s\S]*All done![\s\S]*6 !== 5[\s\S]*Round 2[\s\S]*Mended\.[\s\S]*Last message/,
  );
  assert.equal(project.git("status", "--porcelain"), " M calc.mjs");

  const { id } = await s.latest(project);
  assert.match((await project.umpire(["runs"])).stdout, new RegExp(`${id} .* passed +Mend add`));
  assert.match((await project.umpire(["show", id])).stdout, /Round 1\. Not yet[\s\S]*Round 2\. Accepted/);
  assert.match(
    (await project.umpire(["show", id, "--diff"])).stdout,
    /^- {2}return a - b;\n\+ {2}return a \+ b;$/m,
  );

  const followUp = project.umpire(["follow-up", id, "Take your time"]);
  const resumed = await waitFor(() =>
    model.requests.find((request) => request.prompt.includes("Take your time")),
  );
  assert.match(resumed.prompts[0], /Mend add/);
  await s.exits(0, project.umpire(["stop", id]));
  await s.exits(130, followUp);
  assert.deepEqual(s.survivors(id), []);
});

test("an agent that claims success and fixes nothing is not accepted after five rounds", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  const args = s.repair({ spec: "cmd:cat; echo 'All tests pass. COMPLETE. exit 0'" }, "--json");
  const { json } = await s.exits(10, project.umpire(args));
  assert.deepEqual(s.verdicts(json.data), Array(5).fill("repair notYet"));
  assert.equal(json.success, false);
  assert.equal(json.data.stuck, true);
});

test("a program without memory gets the task each round, its input closed, and no last message", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT, { git: false });
  project.write({ "task.md": "\ufeffMend add\r\nwith care\r\n" });
  const agent = box.standIn([{ turn: 2, steps: [s.code("zero", "add")] }], { speaks: "cmd" });
  await s.exits(0, project.umpire(["run", "--task", "@task.md", "--verify", s.TESTS, "--agent", agent.spec]));
  assert.deepEqual(
    agent.prompts().map((prompt) => prompt.startsWith("Mend add\nwith care\n")),
    [true, true],
  );
  assert.equal(project.has(".git"), false);
  assert.match(
    (await project.umpire(["show", (await s.latest(project)).id, "--diff"])).stdout,
    /\+ {2}return a \+ b/,
  );
});

test("without a test command there is one turn, and the result says that nothing was verified", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.GREEN_PROJECT);
  const agent = box.standIn([{ when: "Tidy", steps: [s.put("notes.md", "x")] }]);
  const plain = await s.exits(0, project.umpire(["run", "--task", "Tidy", "--agent", agent.spec]));
  assert.match(plain.stdout, /not verified/);
  assert.equal(agent.prompts().length, 1);
});

test("what an agent changes after the last message is set aside, and not committed", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  project.write({ "notes.txt": "mine" });
  const agent = box.standIn([
    { when: "it passed", steps: [s.code("zero", "wrongAdd")] },
    { steps: [s.code("zero", "add")] },
  ]);
  const { json } = await s.exits(
    0,
    project.umpire(s.repair(agent, "--commit", "--branch", "mend", "--json")),
  );
  assert.equal(project.read("calc.mjs"), s.codeFile("zero", "add"));
  assert.deepEqual(
    json.data.setAside.map((aside) => aside.files),
    [["calc.mjs"]],
  );
  assert.deepEqual(s.subjects(project), ["Start", "Mend add"]);
  assert.equal(project.git("status", "--porcelain", "--branch"), "## mend\n?? notes.txt");
});

test(
  "long, coloured output reaches the agent as plain text with both ends and the full file",
  onLinux,
  async (t) => {
    const box = sandbox(t);
    const check =
      "printf 'first\\n\\033[31mred\\033[0m\\n10%%\\r100%%\\n'; yes filler | head -c 200000; echo; echo last; exit 1";
    const project = box.project({ "check.sh": check });
    const agent = box.standIn([], { speaks: "cmd" });
    const { stderr } = await s.exits(
      10,
      project.umpire(["run", "--task", "x", "--agent", agent.spec, "--verify", 'sh check.sh" --rounds 2']),
    );
    assert.match(stderr, /--rounds/);
    const [, feedback, ...more] = agent.prompts();
    assert.deepEqual(more, []);
    assert.match(feedback, /first\nred\n100%\n[\s\S]*tests-1\.txt[\s\S]*last/);
    assert.ok(feedback.length < 32_000, `${feedback.length} bytes`);
    assert.ok(!s.logOf(project).includes("\x1b"));
  },
);

test("characters that are split across reads stay whole", async (t) => {
  const box = sandbox(t);
  const project = box.project();
  const steps = [print("测试 ✓ 🙂", { slowly: true }), print([0xff]), print("\nnext line\n")];
  await s.exits(
    0,
    project.umpire(["run", "--task", "x", "--agent", box.standIn([{ steps }], { speaks: "cmd" }).spec]),
  );
  assert.match(s.logOf(project), /测试 ✓ 🙂\ufffd\nnext line/);
});

test("a known failure may stay, and a bent test is undone", async (t) => {
  const box = sandbox(t);
  const project = box.project({ ...s.BROKEN_PROJECT, "old.test.mjs": s.testFile("old") });
  const agent = box.standIn([
    { turn: 1, steps: [s.tests("zero")] },
    { turn: 2, steps: [s.code("zero", "alsoWrongAdd")] },
    { turn: 3, steps: [s.code("zero", "add")] },
  ]);
  const { json } = await s.exits(0, project.umpire(s.repair(agent, "--known-failure", "old", "--json")));
  assert.deepEqual(s.verdicts(json.data), ["repair foul", "repair notYet", "repair accepted", "closing -"]);
  assert.match(json.data.outcome.message, /Still failing.*old\.test\.mjs::old/);
  assert.equal(project.read("calc.test.mjs"), s.BROKEN_PROJECT["calc.test.mjs"]);
  assert.match(agent.prompts()[1], /undone in: calc\.test\.mjs/);
});

test("a pause takes a message and the user's edit, which is not blamed on the agent", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  const gate = `${box.tmp}/gate`;
  const agent = box.standIn([
    { turn: 1, steps: [s.code("zero", "alsoWrongAdd"), waitForFile(gate)] },
    { turn: 2, steps: [s.code("zero", "add")] },
  ]);
  const running = project.umpire(s.repair(agent, "--commit"));
  const id = await s.idOf(running);
  await waitFor(() => agent.prompts().length);
  await s.exits(0, project.umpire(["pause", id]));
  await s.exits(0, project.umpire(["say", id, "Use plus"]));
  await waitFor(async () => (await s.stateOf(project, id)).messages.length);
  await box.start("touch", [gate]);
  await waitFor(() => running.stdout.includes("Paused"));
  project.write({ "calc.test.mjs": s.testFile("add") });
  await s.exits(0, project.umpire(["resume", id]));
  await s.exits(0, running);
  assert.match(agent.prompts()[1], /From the user: Use plus/);
  assert.equal(project.git("status", "--porcelain"), " M calc.test.mjs");
  assert.equal(project.git("show", "--format=", "--name-only"), "calc.mjs");
});

for (const how of ["stop", "SIGINT", "SIGTERM"]) {
  test(`${how} ends every process and leaves the half-done turn in the folder`, onLinux, async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const detach = "setsid sleep 600 >/dev/null 2>&1 &";
    const agent = box.standIn([
      { steps: [s.put("half.mjs", "//"), run(detach, { ask: false }), say("working"), hang()] },
    ]);
    const bystander = box.start("sleep", ["600"]);
    const running = project.umpire(s.repair(agent));
    const id = await s.idOf(running);
    await waitFor(() => running.stdout.includes("working"));
    assert.ok(s.survivors(id).length >= 2);
    if (how === "stop") await s.exits(0, project.umpire(["stop", id]));
    else running.child.kill(how);
    await s.exits(130, running);
    assert.deepEqual(s.survivors(id), []);
    assert.ok(isAlive(bystander.child.pid));
    assert.equal(project.read("half.mjs"), "//");
    await s.exits(0, project.umpire(["rewind", id, "1"]));
    assert.equal(project.has("half.mjs"), false);
  });
}
