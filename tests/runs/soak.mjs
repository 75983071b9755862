// Kills Umpire at seeded random points, resumes it, and compares the end with an undisturbed run's.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { waitFor } from "../support/index.mjs";
import * as s from "./samples.mjs";

const USER_FILES = { "notes.txt": "mine", "secret.env": "ignored" };
const FINAL_CODE = s.codeFile("zero", "add", "double");

const WAYS = {
  repair: {
    files: { ...s.BROKEN_PROJECT, "calc.test.mjs": s.testFile("zero", "add", "double") },
    script: [
      { when: "it passed", steps: [] },
      { when: "Round 3 of", steps: [s.code("zero", "add", "double")] },
      { when: "Round 2 of", steps: [s.tests("zero")] },
      { steps: [s.code("zero", "add")] },
    ],
    args: (agent) => s.repair(agent, "--commit"),
    subjects: ["Start", "Mend add"],
    calls: ["repair notYet", "repair foul", "repair accepted"],
  },
  pair: {
    files: s.GREEN_PROJECT,
    script: [{ when: /GREEN, for: double(?![\s\S]*Foul)/, steps: [s.tests("zero")] }, ...s.MATCH],
    args: (agent) => s.pair(agent, ...s.twoItems),
    subjects: s.MATCH_SUBJECTS,
    calls: ["red accepted", "green accepted", "red accepted", "green foul", "green accepted"],
  },
  worktree: {
    files: s.GREEN_PROJECT,
    script: s.MATCH,
    args: (agent) => s.pair(agent, ...s.twoItems, "--worktree", "--land", "squash"),
    subjects: ["Start", "add"],
    calls: ["red accepted", "green accepted", "red accepted", "green accepted"],
  },
  plan: {
    files: s.GREEN_PROJECT,
    script: [
      { when: "it passed", steps: [] },
      {
        when: "Task calc.double:",
        steps: [s.tests("zero", "add", "double"), s.code("zero", "add", "double")],
      },
      { when: "Task calc.add:", steps: [s.tests("zero", "add"), s.code("zero", "add")] },
    ],
    async prepare(project) {
      await s.exits(0, project.umpire(["state", "set", "--phase", "implement"]));
      const create = (name, ...more) => [
        "tasks",
        "create",
        "--id",
        `calc.${name}`,
        "--module",
        "calc",
        "--description",
        name,
        ...more,
      ];
      await s.exits(0, project.umpire(create("add")));
      await s.exits(0, project.umpire(create("double", "--dependencies", "calc.add")));
    },
    args: (agent) => ["loop", "--tool", agent.spec, "--test", s.TESTS, "--visible"],
    subjects: ["Start", "Task calc.add: add", "Task calc.double: double"],
    calls: ["repair accepted", "repair accepted"],
  },
};

export async function soak(box, { seed, kills }) {
  const random = s.randomFrom(seed);
  const names = Object.keys(WAYS);
  const tally = { kills: 0, runs: 0 };
  const each = Math.min(6, Math.ceil(kills / names.length));
  while (tally.kills < kills || tally.runs < names.length) {
    const name = names[tally.runs++ % names.length];
    tally.kills += await disturbedRun(
      box,
      WAYS[name],
      random,
      each,
      `${name}, run ${tally.runs} of seed ${seed}`,
    );
  }
  return tally;
}

async function disturbedRun(box, way, random, mostKills, label) {
  const project = box.project({ ...way.files, ".gitignore": "secret.env\n" });
  project.write(USER_FILES);
  const agent = box.standIn(way.script);
  await way.prepare?.(project);
  const runs = async () => (await project.umpire(["runs", "--json"])).json.data.runs;
  let kills = 0;
  let told = "";
  for (;;) {
    const top = (await runs()).find((run) => !run.parent);
    if (top?.status === "finished") break;
    const running = project.umpire(top ? ["resume"] : way.args(agent));
    const hasEnded = () => running.child.exitCode !== null || running.child.signalCode !== null;
    if (kills < mostKills) {
      // Counted in lines, so that the points spread over the whole run on a machine of any speed.
      const lines = Math.floor(random() * 14);
      await waitFor(() => hasEnded() || running.stdout.split("\n").length > lines);
      await sleep(random() ** 2 * 200);
      running.child.kill("SIGKILL");
    }
    await waitFor(hasEnded);
    told += `${running.stdout}${running.stderr}\n--- ended by ${running.child.signalCode ?? running.child.exitCode}\n`;
    if (running.child.signalCode) kills++;
    else assert.equal(running.child.exitCode, 0, `${label}\n${told}`);
  }

  const states = await Promise.all((await runs()).reverse().map((run) => s.stateOf(project, run.id)));
  const turns = states.flatMap((state) => state.turns);
  const found = {
    subjects: s.subjects(project),
    calls: s.verdicts({ turns: turns.filter((turn) => turn.after && turn.kind !== "closing") }),
    code: project.read("calc.mjs"),
    status: project.git("status", "--porcelain", "--", ".", ":!.hermes-coding"),
    branches: project.git("branch", "--format=%(refname:short)"),
    userFiles: Object.keys(USER_FILES).map(project.read),
    survivors: states.flatMap((state) => s.survivors(state.id)),
    unrecordedPrompts: Math.max(0, agent.prompts().length - turns.length),
  };
  const expected = {
    subjects: way.subjects,
    calls: way.calls,
    code: FINAL_CODE,
    status: "?? notes.txt",
    branches: "main",
    userFiles: Object.values(USER_FILES),
    survivors: [],
    unrecordedPrompts: 0,
  };
  assert.deepEqual(found, expected, `${label}\n${told}\n${JSON.stringify(found, null, 1)}`);
  return kills;
}
