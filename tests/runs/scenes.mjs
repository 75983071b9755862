// One way into each state of a run. A scene gives the run to look at, and `release` if it holds that up.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { callTool, crash, hang, waitFor, writeFiles } from "../support/index.mjs";
import { withPlan } from "./contests.mjs";
import * as s from "./samples.mjs";
import { inTerminal } from "./terminal.mjs";

export const MENDS = "echo good $$ > value";
const MISSES = "echo bad $$ > value";
const HANGS = "touch ~/playing; sleep 600";
const DISPUTES = `${MISSES}; echo "DISPUTE: the check is wrong"`;
const AGENT = 'sh -c "cat > /dev/null; . ~/play"';
const CHECK = "grep -q good value";
const TASK = ["--task", "Mend it", "--agent", `cmd:${AGENT}`, "--no-challenge"];
const REPAIR = ["run", ...TASK, "--verify", CHECK];
const RACE = ["race", ...TASK, "--agent", `cmd:${AGENT}`, "--verify", CHECK, "--rounds", "1"];

/** A project, and an agent that runs whatever `plays` was last given. */
export function stage(box, files = { value: "bad\n" }) {
  const project = box.project(files);
  const plays = (script) => writeFiles(box.home, { play: `${script}\n` });
  const idOf = async (kind) =>
    (await project.umpire(["runs", "--json"])).json.data.runs.find((run) => run.kind === kind).id;
  const steer = async (id, command, ...more) => {
    await project.umpire([command, id, ...more]);
    return { id };
  };
  const ended = async (script, args) => {
    plays(script);
    await project.umpire(args);
    return { id: await idOf(args[0] === "race" ? "race" : "repair") };
  };
  const playing = async (script, args, options) => {
    plays(script);
    const running = project.umpire(args, options);
    await waitFor(() => fs.existsSync(`${box.home}/playing`), "the agent");
    return { id: await s.idOf(running), running };
  };
  const until = (id, situation) =>
    waitFor(async () => (await s.stateOf(project, id)).situation === situation, situation);
  return { box, project, plays, idOf, steer, ended, playing, until };
}

/** The run's own git waits, so the way back stays under way. */
async function goingBack({ box, playing, steer, until }, command, situation) {
  const [hold, git] = [
    `${box.home}/hold`,
    execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }),
  ];
  writeFiles(box.bin, {
    git: `#!/bin/sh\nwhile test -e "$HOLD"; do sleep 0.05; done\nexec ${git.trim()} "$@"\n`,
  });
  const script = `if test -e ~/once; then ${HANGS}; else touch ~/once; ${MISSES}; fi`;
  const { id } = await playing(script, REPAIR, { env: { HOLD: hold } });
  fs.writeFileSync(hold, "");
  await steer(id, command, "1");
  await until(id, situation);
  return { id, release: () => fs.rmSync(hold, { force: true }) };
}

async function loop({ project, plays }, script, ...flags) {
  await withPlan(project, { "a.one": { fields: `verify: ${CHECK}` } });
  plays(script);
  return {
    running: project.umpire(["loop", "--custom", AGENT, "--no-challenge", "--rounds", "1", ...flags]),
  };
}

const afterLoop =
  (kind, script, ...flags) =>
  async (on) => {
    await (await loop(on, script, ...flags)).running;
    return { id: await on.idOf(kind) };
  };
const worktree = (on, script = MENDS) => on.ended(script, [...REPAIR, "--worktree", "--rounds", "1"]);
const missed = (on) => on.ended(MISSES, [...REPAIR, "--rounds", "1"]);

/** Each is `[its situation, how to reach it, the project's files]`. */
export const SCENES = {
  "a repair at work": ["running", (on) => on.playing(HANGS, REPAIR)],
  "a paused repair": [
    "paused",
    async (on) => {
      const { id } = await on.playing(
        `touch ~/playing; until test -e ~/go; do sleep 0.05; done; ${MISSES}`,
        REPAIR,
      );
      await on.steer(id, "pause");
      await waitFor(async () => (await s.stateOf(on.project, id)).pauseRequested, "the pause");
      writeFiles(on.box.home, { go: "" });
      await on.until(id, "paused");
      return { id };
    },
  ],
  "a repair that asks": [
    "needsYou",
    async (on) => {
      on.plays(DISPUTES);
      const running = inTerminal(on.box, on.project, REPAIR);
      await waitFor(() => running.stdout.endsWith("> "), "the question");
      return { id: await on.idOf("repair") };
    },
  ],
  "a rewind under way": ["rewinding", (on) => goingBack(on, "rewind", "rewinding")],
  "an overruling under way": ["overruling", (on) => goingBack(on, "overrule", "overruling")],
  "a match that owes a test": [
    "running",
    async ({ box, project }) => {
      const guarded = s
        .codeFile("zero", "add")
        .replace("  return a", '  if (!a) {\n    throw new Error("No a");\n  }\n  return a');
      const script = [
        s.MATCH[0],
        { when: "GREEN", steps: [s.put("calc.mjs", guarded)] },
        { steps: [hang()] },
      ];
      const id = await s.idOf(project.umpire(s.pair(box.standIn(script), "--item", "add")));
      await waitFor(async () => (await s.stateOf(project, id)).turns.length === 3, "the third turn");
      return { id };
    },
    s.GREEN_PROJECT,
  ],
  "a repair whose process died": [
    "interrupted",
    async (on) => {
      const { id, running } = await on.playing(HANGS, REPAIR);
      await s.killed(running);
      return { id };
    },
  ],
  "a repair that passed": ["passed", (on) => on.ended(MENDS, [...REPAIR, "--commit"])],
  "a repair with no tests": ["notVerified", (on) => on.ended(MENDS, ["run", ...TASK])],
  "a repair out of rounds": ["notAccepted", missed],
  "a dispute with nobody there": ["needsPerson", (on) => on.ended(DISPUTES, [...REPAIR, "--unattended"])],
  "a repair that was rewound": ["stopped", async (on) => on.steer((await missed(on)).id, "rewind", "1")],
  "a repair that was overruled": [
    "overruled",
    async (on) => on.steer((await on.steer((await missed(on)).id, "overrule", "1")).id, "resume"),
  ],
  "a repair whose folder another run holds": [
    "notAccepted",
    async (on) => {
      const first = await missed(on);
      await on.playing(HANGS, REPAIR);
      return first;
    },
  ],
  "a team whose coder crashed": [
    "failed",
    async ({ box, project, idOf }) => {
      const agent = box.standIn([
        { when: "Your turn: CODE", steps: [crash(1, "It broke")] },
        { turn: 1, steps: [callTool("delegate", { role: "coder", task: "Mend it" })] },
      ]);
      await project.umpire(["run", "--task", "Mend it", "--verify", CHECK, "--team", "--agent", agent.spec]);
      return { id: await idOf("team") };
    },
  ],
  "a worktree that passed": ["passed", worktree],
  "a worktree out of rounds": ["notAccepted", (on) => worktree(on, MISSES)],
  "a worktree that has landed": [
    "passed",
    async (on) => on.steer((await worktree(on)).id, "worktree", "merge"),
  ],
  "a worktree that was discarded": [
    "notAccepted",
    async (on) => on.steer((await worktree(on, MISSES)).id, "worktree", "discard"),
  ],
  "a race at work": ["running", (on) => on.playing(HANGS, RACE)],
  "a race with a winner": ["passed", (on) => on.ended(MENDS, RACE)],
  "a race that has landed": ["passed", (on) => on.ended(MENDS, [...RACE, "--land", "merge"])],
  "a race whose attempt was steered": [
    "notAccepted",
    async (on) => {
      const race = await on.ended(MISSES, RACE);
      on.plays(MENDS);
      const { id } = await on.steer(await on.idOf("repair"), "resume");
      const { stdout } = await on.project.umpire(["show", race.id]);
      assert.match(stdout, new RegExp(`${id} +passed +changed since.*Rank again`, "s"));
      return race;
    },
  ],
  "an attempt that lost": [
    "passed",
    async (on) => {
      const { id } = await on.ended(MENDS, [...RACE, "--land", "merge"]);
      return { id: (await s.stateOf(on.project, id)).race.ranking[1].run };
    },
  ],
  "a loop that is done": ["passed", afterLoop("plan", MENDS)],
  "a loop whose task failed": ["notAccepted", afterLoop("plan", MISSES)],
  "a loop that was stopped": [
    "stopped",
    async (on) => {
      await loop(on, HANGS);
      await waitFor(() => fs.existsSync(`${on.box.home}/playing`), "the agent");
      return on.steer(await on.idOf("plan"), "stop");
    },
  ],
  "a task that failed": ["notAccepted", afterLoop("repair", MISSES, "--jobs", "2")],
  "a task that has landed, with no proof of its criterion": [
    "review",
    afterLoop("repair", MENDS, "--jobs", "2"),
  ],
};
