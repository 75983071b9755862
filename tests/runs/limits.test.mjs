import assert from "node:assert/strict";
import { test } from "node:test";
import { fail, hang, sandbox, say, stop, usage, usageLimit, waitFor } from "../support/index.mjs";
import * as s from "./samples.mjs";

const mend = { when: "Mend add", steps: [s.code("zero", "add")] };

test("a usage limit pauses until it resets, and costs no round", async (t) => {
  const box = sandbox(t);
  const resets = Date.now() + 3000;
  const agent = box.standIn([{ turn: 1, steps: [usageLimit(resets)] }, mend]);
  const project = box.project(s.BROKEN_PROJECT);
  const { json } = await s.exits(0, project.umpire(s.repair(agent, "--rounds", "1", "--json")));
  assert.match(s.logOf(project), /Paused.*usage limit until/);
  assert.ok(json.data.turns[1].startedAt >= resets);
});

test("a refusal, a cancel that nobody asked for and an empty reply cost no round", async (t) => {
  const box = sandbox(t);
  for (const steps of [
    [say("No."), stop("refusal")],
    [say("Let me"), stop("cancelled")],
    [say("\n"), stop("end_turn")],
  ]) {
    const agent = box.standIn([{ turn: 1, steps }, mend]);
    await s.exits(0, box.project(s.BROKEN_PROJECT).umpire(s.repair(agent, "--rounds", "1")));
  }
  const refuses = box.standIn([{ steps: [stop("refusal")] }]);
  const { stderr } = await s.exits(
    1,
    box.project(s.BROKEN_PROJECT).umpire(s.repair(refuses, "--rounds", "9")),
  );
  assert.match(stderr, /refused to go on/);
  assert.equal(refuses.prompts().length, 3);
});

test("a fallback agent takes over from one at its limit, and is told the task", async (t) => {
  const box = sandbox(t);
  const limited = box.standIn([{ steps: [usageLimit(Date.now() + 3_600_000)] }]);
  await s.exits(
    0,
    box
      .project(s.BROKEN_PROJECT)
      .umpire(s.repair(limited, "--rounds", "1", "--fallback", box.standIn([mend]).spec)),
  );
});

test("quoting a limit's words is no limit, and a disabled account needs the user", async (t) => {
  const box = sandbox(t);
  const quoting = box.standIn([
    { ...mend, steps: [...mend.steps, say("It now prints: Usage limit reached (429).")] },
  ]);
  await s.exits(0, box.project(s.BROKEN_PROJECT).umpire(s.repair(quoting, "--rounds", "1")));
  const disabled = box.standIn([{ steps: [fail(403, "This account has been disabled")] }]);
  assert.match(
    (await s.exits(11, box.project(s.BROKEN_PROJECT).umpire(s.repair(disabled)))).stderr,
    /account/,
  );
});

test("caps on cost and time stop a run, and an unreported cost reads as unknown", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  const costly = await s.exits(
    11,
    project.umpire(s.repair(box.standIn([{ steps: [usage(10, 5, 0.6)] }]), "--max-cost", "1")),
  );
  assert.match(costly.stderr, /cost \$1\.20/);
  assert.deepEqual(
    (await s.latest(project)).turns.map((turn) => turn.usage.inputTokens),
    [10, 10],
  );

  const slow = await s.exits(
    11,
    project.umpire(s.repair(box.standIn([{ steps: [hang()] }]), "--max-minutes", "0.02")),
  );
  assert.match(slow.stderr, /cap of 0\.02 minutes/);
  assert.match(
    (await project.umpire(["show", (await s.latest(project)).id])).stdout,
    /unknown out\nCost: unknown/,
  );
});

test("a silent agent shows as stalled", async (t) => {
  const box = sandbox(t);
  const project = box.project();
  const args = ["run", "--task", "x", "--agent", box.standIn([{ steps: [hang()] }], { speaks: "cmd" }).spec];
  const id = await s.idOf(project.umpire(args, { env: { UMPIRE_STALL_SECONDS: "1" } }));
  assert.equal(await waitFor(async () => (await s.stateOf(project, id)).stalled), true);
});

test("--stop-on-repeat ends at the third same failure", async (t) => {
  const box = sandbox(t);
  const agent = box.standIn([{ steps: [s.code("zero", "alsoWrongAdd")] }]);
  assert.match(
    (await s.exits(10, box.project(s.BROKEN_PROJECT).umpire(s.repair(agent, "--stop-on-repeat")))).stderr,
    /Stuck/,
  );
  assert.equal(agent.prompts().length, 3);
});
