// A race of three, with agents that take 10 s a turn, beside its slowest attempt alone.

import assert from "node:assert/strict";
import * as c from "../runs/contests.mjs";
import * as s from "../runs/samples.mjs";
import { sandbox, sleep } from "../support/index.mjs";
import { report } from "./figures.mjs";

const TURN = sleep(10_000);
// Each brings a test, and two fail a rival's, which is then also run on its author's code.
const ATTEMPTS = [
  [c.calc(c.WRONG_FIRST), c.SECOND],
  [c.calc(c.WRONG_SECOND), c.FIRST],
  [c.calc(c.RIGHT), c.PASSING],
];

const box = sandbox();
const agent = (steps) => box.standIn([...c.inTurn([TURN, ...steps]), { steps: [TURN] }]);

async function timed(what, args) {
  const project = box.project(s.BROKEN_PROJECT);
  const began = performance.now();
  const { json } = await s.exits(0, project.umpire([...args, "--json"]));
  const seconds = (performance.now() - began) / 1000;
  console.log(`${what}: ${seconds.toFixed(1)} s`);
  return { seconds, state: json.data };
}

try {
  let slowest = 0;
  for (const [at, steps] of ATTEMPTS.entries()) {
    const { seconds } = await timed(`Attempt ${at + 1} alone`, s.repair(agent(steps), "--worktree"));
    slowest = Math.max(slowest, seconds);
  }
  const agents = ATTEMPTS.flatMap((steps) => ["--agent", agent(steps).spec]);
  const { seconds, state } = await timed("The race", [
    "race",
    "--task",
    "Mend add",
    "--verify",
    s.TESTS,
    ...agents,
  ]);
  const passed = ({ rivals }) => rivals.flatMap(({ tests }) => tests.passed).length;
  assert.deepEqual(state.race.ranking.map(passed), [2, 1, 1]);
  report("The race beside its slowest attempt", seconds / slowest, 1.4, "times");
} finally {
  await box.close();
}
