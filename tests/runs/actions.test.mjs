// Walks every state of a run. Each has a way on, all that it offers works, and what it does not offer is refused.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { after, describe, test } from "node:test";
import { onLinux, sandbox, waitFor } from "../support/index.mjs";
import * as s from "./samples.mjs";
import { MENDS, SCENES, stage } from "./scenes.mjs";
import { inTerminal } from "./terminal.mjs";

const TYPES = fs.readFileSync(new URL("../../ui/src/generated/engine.ts", import.meta.url), "utf8");
const namesOf = (type) => new RegExp(`export type ${type} = (.*);`).exec(TYPES)[1].match(/\w+/g);

const isLive = ({ status }) => status !== "finished" && status !== "interrupted";
const hasPlayedOn = (now, before) =>
  now.outcome && (now.turns.length > before.turns.length || now.situation !== before.situation);
const hasLanded = (now, _, { project }) =>
  (now.landed || now.race?.landed) && project.git("show", "main:value").startsWith("good");
const hasNoWorktree = (_, __, { project }) => project.git("worktree", "list").split("\n").length === 1;

/** What must hold once an action has been taken. */
const EFFECTS = {
  answer: (now, before) => now.question?.id !== before.question.id,
  message: (now, before) => now.updatedAt > before.updatedAt,
  pause: (now) => now.pauseRequested,
  unpause: (now) => !now.pauseRequested,
  stop: (now) => now.situation === "stopped",
  giveUp: (now) => now.situation === "stopped",
  refactor: (now) => now.refactorRequested,
  waiveDebts: (now) => now.debtsWaivedAt > 0,
  resume: hasPlayedOn,
  followUp: hasPlayedOn,
  merge: hasLanded,
  squash: hasLanded,
  keep: hasNoWorktree,
  discard: hasNoWorktree,
  pick: (now, _, { offer }) => now.race.pick === offer.run,
  bringBack: (_, __, { project }) => /^bad \d/.test(project.read("value")),
  openFile: (now) => fs.existsSync(`${now.landed || now.race ? now.spec.workspace : now.folder}/.git`),
  showParent: (_, __, { offer, stdout }) => stdout.startsWith(offer.run),
  showPlan: (_, __, { code }) => code === 0,
  newRun: (now, _, { stdout }) => /^Run \w+/.test(stdout) && !stdout.includes(now.id),
  rewind: (now, _, { offer }) => now.turns[offer.turn - 1].rewound,
  overrule: (now, _, { offer }) => now.turns[offer.turn - 1].overruled,
};
/** These leave a run as it was for the others. */
const GENTLE = ["message", "refactor", "waiveDebts", "openFile", "showParent", "showPlan"];
/** Tried wherever they are not offered. */
const REFUSED = {
  followUp: (id) => ["follow-up", id, "More"],
  resume: (id) => ["resume", id],
  merge: (id) => ["worktree", id, "merge"],
  rewind: (id) => ["rewind", id, "1"],
};

function offersOf({ id, actions, attemptActions, turns }) {
  const ofTurns = ["overrule", "rewind"].flatMap((action) => {
    const turn = turns.find((one) => one.actions.includes(action))?.number;
    return turn ? { action, turn, command: `umpire ${action} ${id} ${turn}` } : [];
  });
  // A race's own Merge and Squash are those of an attempt.
  const all = [...actions, ...attemptActions.filter(({ action }) => action === "pick"), ...ofTurns];
  return all.toSorted((one, other) => GENTLE.includes(other.action) - GENTLE.includes(one.action));
}

async function take(offer, { situation }, { box, project }, release) {
  const args = offer.command?.replace("TEXT", "More").split(" ").slice(1);
  if (!args) return {};
  if (offer.action === "answer" || (offer.action === "resume" && situation === "needsPerson")) {
    const running = inTerminal(box, project, args);
    await running.answer("disputes a test", "1");
    return running;
  }
  const running = project.umpire(
    offer.action === "newRun" ? [...args, "--agent", "cmd:true", "--worktree"] : args,
  );
  // A stop waits for the run to end.
  if (offer.action === "stop") setTimeout(() => release?.(), 300);
  return running;
}

const walked = { situations: new Set(), actions: new Set() };

async function walk(t, situation, reach, files) {
  async function enter() {
    const on = stage(sandbox(t), files);
    const reached = await reach(on);
    t.after(() => reached.release?.());
    const state = await s.stateOf(on.project, reached.id);
    assert.equal(state.situation, situation, JSON.stringify(state.outcome));
    return { on, state, release: reached.release };
  }
  let { on, state, release } = await enter();
  const offered = offersOf(state).map(({ action }) => action);
  assert.ok(
    offered.some((action) => !["openFile", "bringBack"].includes(action)),
    "it has no way on",
  );
  assert.doesNotMatch(state.advice ?? "", /umpire /);
  const { stdout } = await on.project.umpire(["show", state.id]);
  for (const { command } of state.actions) assert.ok(stdout.includes(command ?? ""), stdout);
  walked.situations.add(situation);

  for (const [action, args] of isLive(state) ? [] : Object.entries(REFUSED)) {
    if (offered.includes(action)) continue;
    const { code, stdout } = await on.project.umpire(args(state.id));
    assert.ok(code !== 0 && stdout === "", `${action} is not offered, and was not refused: ${stdout}`);
  }

  // A run at rest is put back from a copy. One at work has to be reached again.
  const copy = `${sandbox(t).root}/copy`;
  if (!isLive(state)) execFileSync("cp", ["-a", on.box.root, copy]);
  let isSpoilt = false;
  for (const [index, action] of offered.entries()) {
    // A match at work is paused, stopped and rewound as a repair is.
    if (files === s.GREEN_PROJECT && !GENTLE.includes(action)) continue;
    if (isSpoilt && isLive(state)) ({ on, state, release } = await enter());
    else if (isSpoilt) execFileSync("sh", ["-c", 'rm -rf "$1" && cp -a "$0" "$1"', copy, on.box.root]);
    isSpoilt = !GENTLE.includes(action) && !(action === "pause" && !release && situation === "running");
    if (!isLive(state)) on.plays(MENDS);
    const offer = offersOf(state)[index];
    const ran = await take(offer, state, on, release);
    const told = `${action}: ${ran.stdout}${ran.stderr}`;
    assert.ok(ran.stdout !== "", told);
    const holds = async () =>
      EFFECTS[action](await s.stateOf(on.project, state.id), state, {
        ...on,
        code: ran.code,
        stdout: ran.stdout,
        offer,
      });
    if (isLive(state)) await waitFor(holds, told);
    else assert.ok(await holds(), told);
    walked.actions.add(action);
    if (isSpoilt) release?.();
  }
}

describe("what the engine offers for", { ...onLinux, concurrency: 2 }, () => {
  const names = Object.keys(SCENES);
  for (const name of [...names])
    test(name, async (t) => {
      await walk(t, ...SCENES[name]);
      names.splice(names.indexOf(name), 1);
    });

  after(() => {
    // Some were left out by name, or have failed.
    if (names.length) return;
    assert.deepEqual([...walked.situations].sort(), namesOf("Situation").sort());
    assert.deepEqual([...walked.actions].sort(), [...namesOf("RunAction"), ...namesOf("TurnAction")].sort());
  });
});
