import assert from "node:assert/strict";
import { test } from "node:test";
import { callTool, onLinux, sandbox, say } from "../support/index.mjs";
import * as s from "./samples.mjs";

const delegate = (role, task) => callTool("delegate", { role, task });
const qaTest = s.put("qa.test.mjs", s.testFile("add"));
const WORKERS = [
  { when: /RESEARCH[\s\S]*Find add/, steps: [say("It belongs in calc.mjs.")] },
  { when: /CODE[\s\S]*Foul/, steps: [s.code("zero", "add"), say("Mended.")] },
  { when: /CODE[\s\S]*Fix the bug/, steps: [s.put("qa.test.mjs", s.testFile("zero")), say("Fixed!")] },
  { when: /CODE[\s\S]*Write add/, steps: [s.code("zero", "wrongAdd"), say("Written.")] },
  { when: /QA[\s\S]*Break add/, steps: [qaTest, say("2 + 3 is wrong.")] },
];
const LEAD = [
  { when: "it passed", steps: [say("Good.")] },
  { when: "Coder reports: Mended", steps: [say("Done.")] },
  { when: "Round 2 of 5", steps: [delegate("coder", "Fix the bug"), say("Over to the Coder.")] },
  {
    when: "You are the Lead",
    steps: [
      delegate("research", "Find add"),
      delegate("coder", "Write add"),
      delegate("qa", "Break add"),
      say("Over to the team."),
    ],
  },
];
const TURNS = [
  "repair -",
  "research accepted",
  "code accepted",
  "qa notYet",
  "repair -",
  "code foul",
  "code accepted",
  "repair accepted",
  "closing -",
];

for (const lead of ["hermes", "claude"]) {
  test(
    `a real ${lead} Lead delegates, QA finds a bug, and a Coder that edits a test is called`,
    onLinux,
    async (t) => {
      const box = sandbox(t);
      const project = box.project(s.GREEN_PROJECT);
      const model = await box.agent(lead, LEAD);
      const workers = box.standIn(WORKERS);
      const roles = ["--research", "--coder", "--qa"].flatMap((flag) => [flag, workers.spec]);
      const { json } = await s.exits(
        0,
        project.umpire(s.repair({ spec: lead }, "--team", ...roles, "--commit", "--json")),
      );

      assert.deepEqual(s.verdicts(json.data), TURNS);
      const second = model.requests.find((request) => request.prompt.includes("Round 2 of 5")).prompt;
      assert.match(second, /Research reports: It belongs in calc\.mjs[\s\S]*QA reports[\s\S]*-1 !== 5/);
      assert.equal(new Set(json.data.players.map((player) => player.conversation)).size, 4);
      assert.equal(project.git("show", "--format=", "--name-only"), "calc.mjs\nqa.test.mjs");
    },
  );
}

test("a test from QA that the Coder's next job answers uses up no round", async (t) => {
  const box = sandbox(t);
  const agent = box.standIn([
    { when: "Your turn: QA", steps: [qaTest] },
    { when: "Your turn: CODE", steps: [s.code("zero", "add")] },
    { turn: 1, steps: [delegate("qa", "Test add"), delegate("coder", "Write add")] },
  ]);
  const run = box.project(s.GREEN_PROJECT).umpire(s.repair(agent, "--team", "--rounds", "1", "--json"));
  const turns = ["repair -", "qa notYet", "code accepted", "repair accepted", "closing -"];
  assert.deepEqual(s.verdicts((await s.exits(0, run)).json.data), turns);
  assert.doesNotMatch(agent.prompts()[3], /did not accept/);
});

test("each role's limit is checked on its own diff", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.GREEN_PROJECT);
  const agent = box.standIn([
    { when: "Your turn: RESEARCH", steps: [s.put("findings.md", "x")] },
    { when: /Your turn: QA[\s\S]*Foul/, steps: [qaTest] },
    { when: "Your turn: QA", steps: [s.code("zero", "add")] },
    { turn: 1, steps: [delegate("research", "Look"), delegate("QA", "Test"), delegate("boss", "Rest")] },
    { when: "Round 2 of 3", steps: [s.put("qa.test.mjs", s.testFile("zero"))] },
    { when: "Round 3 of 3", steps: [s.code("zero", "add")] },
  ]);
  const { json } = await s.exits(0, project.umpire(s.repair(agent, "--team", "--rounds", "3", "--json")));
  const turns = [
    "repair -",
    "research foul",
    "research foul",
    "qa foul",
    "qa notYet",
    "repair foul",
    "repair accepted",
    "closing -",
  ];
  assert.deepEqual(s.verdicts(json.data), turns);
  assert.equal(project.git("status", "--porcelain"), " M calc.mjs\n?? qa.test.mjs");
  assert.deepEqual(
    agent.log().flatMap((entry) => entry.toolResult?.ok ?? []),
    [true, true, false],
  );
});
