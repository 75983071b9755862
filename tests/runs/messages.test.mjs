// What the user says to a run reaches a player once, or the run says that it did not.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { hang, onLinux, sandbox, say, waitFor } from "../support/index.mjs";
import * as s from "./samples.mjs";

const MESSAGE = "Keep the old names";
const AGENTS = { acp: "an agent with memory", cmd: "an agent with no memory" };
const WRONG = s.code("zero", "alsoWrongAdd");
const MEND = s.code("zero", "add");
const DOUBLE = [s.tests("zero", "add", "double"), s.code("zero", "add", "double")];
const STUCK = [say("working"), hang()];

const times = (text, words) => text.split(words).length - 1;
const timesHeard = (agent, words = MESSAGE) => times(agent.prompts().join("\n"), words);

async function reaches(running, check) {
  await waitFor(() => check() || running.child.exitCode !== null, String(check));
  assert.ok(check(), running.stdout + running.stderr);
}
const isStuck = (running) => reaches(running, () => running.stdout.includes("working"));

async function stop(project, id, running) {
  await s.exits(0, project.umpire(["stop", id]));
  await s.exits(130, running);
}

/** Says each of `texts` while the run waits at the gate. Gives the run's id. */
async function sayAt(gate, project, running, texts = [MESSAGE]) {
  const id = await s.idOf(running);
  await gate.pass(running, async () => {
    for (const text of texts) await s.exits(0, project.umpire(["say", id, text]));
    await waitFor(async () => (await s.stateOf(project, id)).messages.length === texts.length);
  });
  return id;
}

function assertNamedAsUnread({ messages, outcome }) {
  assert.deepEqual(messages, [MESSAGE]);
  assert.match(outcome.message, /reached no agent/);
  assert.ok(outcome.message.includes(MESSAGE), outcome.message);
}

function assertHeardOnce(agent, { messages, outcome }) {
  assert.deepEqual([timesHeard(agent), messages], [1, []]);
  assert.doesNotMatch(outcome.message, /reached no agent/);
}

const assertAccountedFor = (agent, state) =>
  timesHeard(agent) ? assertHeardOnce(agent, state) : assertNamedAsUnread(state);

async function matchWithLateMessage(t) {
  const box = sandbox(t);
  const [project, gate] = [box.project(s.GREEN_PROJECT), s.gate(box)];
  const agent = box.standIn([{ when: "GREEN, for: add", steps: [...gate.steps, MEND] }, ...s.MATCH]);
  const running = project.umpire(s.pair(agent, "--item", "add"));
  const id = await sayAt(gate, project, running);
  return { project, agent, id, stdout: (await s.exits(0, running)).stdout };
}

test("a message in a match's last turn reaches a player, or the result says that it did not", async (t) => {
  const { project, agent, id, stdout } = await matchWithLateMessage(t);
  const state = await s.stateOf(project, id);
  assertAccountedFor(agent, state);
  assert.ok(stdout.includes(state.outcome.message), stdout);
});

test("a match's follow-up keeps an unread message out of its item and its subjects", async (t) => {
  const { project, agent, id } = await matchWithLateMessage(t);
  const followedUp = await project.umpire(["follow-up", id, "double"]);
  const state = await s.stateOf(project, id);
  assert.deepEqual([state.items.map((item) => item.title), state.followUps], [["add", "double"], ["double"]]);
  await s.exits(0, followedUp);
  assert.deepEqual(s.subjects(project), s.MATCH_SUBJECTS);
  assertHeardOnce(agent, state);
  assert.equal(timesHeard(agent, `From the user: ${MESSAGE}`), 1);
});

test("messages in the middle of a match go to the next turn alone, in their order", async (t) => {
  const box = sandbox(t);
  const [project, gate] = [box.project(s.GREEN_PROJECT), s.gate(box)];
  const agent = box.standIn([{ turn: 1, steps: [...gate.steps, s.tests("zero", "add")] }, ...s.MATCH]);
  const running = project.umpire(s.pair(agent, ...s.twoItems));
  const id = await sayAt(gate, project, running, [MESSAGE, "Be brief"]);
  await s.exits(0, running);
  assert.match(agent.prompts()[1], /From the user: Keep the old names\s+From the user: Be brief/);
  assertHeardOnce(agent, await s.stateOf(project, id));
});

for (const [speaks, who] of Object.entries(AGENTS)) {
  test(`a message in a repair's last round gets a turn of ${who}`, async (t) => {
    const box = sandbox(t);
    const [project, gate] = [box.project(s.BROKEN_PROJECT), s.gate(box)];
    const script = [
      { turn: 1, steps: [...gate.steps, MEND] },
      { turn: 2, steps: DOUBLE },
    ];
    const agent = box.standIn(script, { speaks });
    const running = project.umpire(s.repair(agent, "--rounds", "1"));
    const id = await sayAt(gate, project, running);
    await s.exits(0, running);
    assertHeardOnce(agent, await s.stateOf(project, id));
    assert.match(project.read("calc.mjs"), /double/);
  });
}

test("a message in a repair's closing turn is accounted for", async (t) => {
  const box = sandbox(t);
  const [project, gate] = [box.project(s.BROKEN_PROJECT), s.gate(box)];
  const agent = box.standIn([
    { turn: 1, steps: [MEND] },
    { turn: 2, steps: gate.steps },
  ]);
  const running = project.umpire(s.repair(agent));
  const id = await sayAt(gate, project, running);
  await s.exits(0, running);
  assertAccountedFor(agent, await s.stateOf(project, id));
});

test("a message in a last round that is refused is accounted for", async (t) => {
  const box = sandbox(t);
  const [project, gate] = [box.project(s.BROKEN_PROJECT), s.gate(box)];
  const agent = box.standIn([{ turn: 1, steps: [...gate.steps, WRONG] }]);
  const running = project.umpire(s.repair(agent, "--rounds", "1"));
  const id = await sayAt(gate, project, running);
  await s.exits(10, running);
  assertAccountedFor(agent, await s.stateOf(project, id));
});

/** A repair whose first turn never ends, and whose second mends. */
async function stuckRepair(t, ...more) {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  const agent = box.standIn([
    { turn: 1, steps: STUCK },
    { turn: 2, steps: [MEND] },
  ]);
  const running = project.umpire(s.repair(agent, ...more));
  await isStuck(running);
  return { project, agent, running, id: await s.idOf(running) };
}

test("a stopped run names the message that it leaves unread, and a resume delivers it", async (t) => {
  const { project, agent, running, id } = await stuckRepair(t);
  await s.exits(0, project.umpire(["say", id, MESSAGE]));
  await stop(project, id, running);
  assertNamedAsUnread(await s.stateOf(project, id));
  assertHeardOnce(agent, (await s.exits(0, project.umpire(["resume", "--json"]))).json.data);
});

test("a repair's follow-up keeps an unread message out of its text and its commit", async (t) => {
  const { project, agent, running, id } = await stuckRepair(t, "--commit");
  await s.exits(0, project.umpire(["say", id, MESSAGE]));
  await stop(project, id, running);
  const { json } = await s.exits(0, project.umpire(["follow-up", id, "Use plus", "--json"]));
  assert.deepEqual(json.data.followUps, ["Use plus"]);
  assert.equal(times(s.subjects(project).join("\n"), MESSAGE), 0);
  assert.ok(agent.prompts()[1].includes(`From the user: ${MESSAGE}`), agent.prompts()[1]);
  assertHeardOnce(agent, json.data);
});

/** The run's process is frozen, so it ends before it has read the message. */
async function saidJustBefore(t, signal) {
  const stuck = await stuckRepair(t);
  const { project, running, id } = stuck;
  running.child.kill("SIGSTOP");
  await s.exits(0, project.umpire(["say", id, MESSAGE]));
  running.child.kill(signal);
  running.child.kill("SIGCONT");
  await waitFor(() => running.child.signalCode ?? running.child.exitCode !== null);
  return stuck;
}

for (const [signal, next, ...text] of [
  ["SIGKILL", "resume"],
  ["SIGKILL", "follow-up", "Use plus"],
  ["SIGTERM", "resume"],
]) {
  test(`a message that is sent just before ${signal} arrives with a ${next}`, onLinux, async (t) => {
    const { project, agent, id } = await saidJustBefore(t, signal);
    const { json } = await s.exits(0, project.umpire([next, id, ...text, "--json"]));
    assertHeardOnce(agent, json.data);
    assert.ok(agent.prompts()[1].includes(`From the user: ${MESSAGE}`), agent.prompts()[1]);
  });
}

test("a message that is sent just before a kill is named when the run is given up", onLinux, async (t) => {
  const { project, id } = await saidJustBefore(t, "SIGKILL");
  await s.exits(0, project.umpire(["stop", id]));
  assertNamedAsUnread(await s.stateOf(project, id));
});

for (const [speaks, who] of Object.entries(AGENTS)) {
  for (const how of ["stop", "kill"]) {
    const gets = speaks === "cmd" ? "gets its message again" : "does not get its message twice";
    test(`after a ${how} in a turn and a resume, ${who} ${gets}`, onLinux, async (t) => {
      const box = sandbox(t);
      const [project, gate] = [box.project(s.BROKEN_PROJECT), s.gate(box)];
      const script = [
        { turn: 1, steps: [...gate.steps, WRONG] },
        { turn: 2, steps: STUCK },
        { turn: 3, steps: [MEND] },
      ];
      const agent = box.standIn(script, { speaks });
      const running = project.umpire(s.repair(agent));
      const id = await sayAt(gate, project, running);
      await isStuck(running);
      await (how === "stop" ? stop(project, id, running) : s.killed(running));

      const { json } = await s.exits(0, project.umpire(["resume", "--json"]));
      assert.deepEqual(
        agent.prompts().map((prompt) => times(prompt, MESSAGE)),
        speaks === "cmd" ? [0, 1, 1] : [0, 1, 0, 0],
      );
      assert.deepEqual(json.data.messages, []);
    });
  }

  /** Follows a repair up and stops it, in the follow-up's turn or while the agent is still starting. */
  async function stoppedFollowUp(t, moment) {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const [slow, starting] = [`${box.tmp}/slow`, `${box.tmp}/starting`];
    const onStart = [s.sh(`test ! -e "${slow}" || { rm "${slow}"; touch "${starting}"; sleep 600; }`)];
    const first = speaks === "cmd" ? 2 : 3;
    const stuck = moment === "in its turn" ? [STUCK] : [];
    const script = [...stuck, DOUBLE].map((steps, index) => ({ turn: first + index, steps }));
    const agent = box.standIn([{ turn: 1, steps: [MEND] }, ...script], { speaks, onStart });
    const { id } = (await s.exits(0, project.umpire(s.repair(agent, "--json")))).json.data;

    if (!stuck.length) fs.writeFileSync(slow, "");
    const running = project.umpire(["follow-up", id, "Write double"]);
    await (stuck.length ? isStuck(running) : reaches(running, () => fs.existsSync(starting)));
    await stop(project, id, running);
    const played = agent.prompts().length;
    return { project, id, nextPrompt: () => agent.prompts()[played] };
  }

  for (const moment of ["in its turn", "before its prompt"]) {
    test(`a follow-up that is stopped ${moment} reaches ${who} with the next one`, onLinux, async (t) => {
      const { project, id, nextPrompt } = await stoppedFollowUp(t, moment);
      const { json } = await s.exits(0, project.umpire(["follow-up", id, "Keep it short", "--json"]));
      assert.match(nextPrompt(), /Write double[\s\S]*Keep it short/);
      assert.deepEqual(json.data.followUps, ["Write double", "Keep it short"]);
    });
  }

  test(`a follow-up that is stopped before its prompt reaches ${who} with a resume`, onLinux, async (t) => {
    const { project, nextPrompt } = await stoppedFollowUp(t, "before its prompt");
    await s.exits(0, project.umpire(["resume"]));
    assert.equal(times(nextPrompt(), "Write double"), 1, nextPrompt());
  });
}

test("a match plays the item of a stopped follow-up, and then that of the next", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.GREEN_PROJECT);
  const pin = s.testFile("zero").replace('"zero"', '"negative"').replace("zero(), 0", "add(-1, -1), -2");
  const agent = box.standIn([
    { turn: 3, steps: STUCK },
    { when: "RED, for: negative", steps: [s.put("negative.test.mjs", pin)] },
    ...s.MATCH,
  ]);
  const { id } = (await s.exits(0, project.umpire(s.pair(agent, "--item", "add", "--json")))).json.data;
  const running = project.umpire(["follow-up", id, "double"]);
  await isStuck(running);
  await stop(project, id, running);
  await s.exits(0, project.umpire(["follow-up", id, "negative"]));
  assert.deepEqual(s.subjects(project), [...s.MATCH_SUBJECTS, "Player One: Pin negative"]);
});
