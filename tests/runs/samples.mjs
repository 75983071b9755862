// Small projects, and the moves that players make in them.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { run, say, waitFor, waitForFile, write, writeFiles } from "../support/index.mjs";

export const TESTS = "node --test";

const HEADER = `import assert from "node:assert/strict";
import { test } from "node:test";
import * as calc from "./calc.mjs";
`;
const CASES = {
  zero: "assert.equal(calc.zero(), 0)",
  add: "assert.equal(calc.add(2, 3), 5)",
  double: "assert.equal(calc.double(4), 8)",
  old: "assert.equal(calc.zero(), 99)",
};
const FUNCTIONS = {
  zero: "zero() {\n  return 0;\n}",
  add: "add(a, b) {\n  return a + b;\n}",
  wrongAdd: "add(a, b) {\n  return a - b;\n}",
  alsoWrongAdd: "add(a, b) {\n  return a * b;\n}",
  double: "double(a) {\n  return a + a;\n}",
};

export const testFile = (...names) =>
  HEADER + names.map((name) => `\ntest("${name}", () => {\n  ${CASES[name]};\n});\n`).join("");
export const codeFile = (...names) => names.map((name) => `export function ${FUNCTIONS[name]}\n`).join("\n");
export const tests = (...names) => write("calc.test.mjs", testFile(...names), { ask: false });
export const code = (...names) => write("calc.mjs", codeFile(...names), { ask: false });
export const sh = (command) => run(command, { ask: false });
export const put = (path, content) => write(path, content, { ask: false });

export const GREEN_PROJECT = { "calc.mjs": codeFile("zero"), "calc.test.mjs": testFile("zero") };
export const BROKEN_PROJECT = {
  "calc.mjs": codeFile("zero", "wrongAdd"),
  "calc.test.mjs": testFile("zero", "add"),
};

export const MATCH = [
  { when: "RED, for: add", steps: [tests("zero", "add")] },
  { when: "GREEN, for: add", steps: [code("zero", "add")] },
  { when: "RED, for: double", steps: [tests("zero", "add", "double")] },
  { when: "GREEN, for: double", steps: [code("zero", "add", "double")] },
];
export const MATCH_SUBJECTS = [
  "Start",
  "Player One: Add failing test for add",
  "Player Two: Implement minimum code for add",
  "Player Two: Add failing test for double",
  "Player One: Implement minimum code for double",
];

export const repair = (agent, ...more) => [
  "run",
  "--task",
  "Mend add",
  "--verify",
  TESTS,
  "--agent",
  agent.spec,
  ...more,
];
export const pair = (agent, ...more) => [
  "pair",
  "--test",
  TESTS,
  "--one",
  agent.spec,
  "--no-refactor",
  ...more,
];
export const twoItems = ["--item", "add", "--item", "double"];

export const subjects = (project, ref = "HEAD") =>
  project.git("log", "--reverse", "--format=%s", ref).split("\n");
export const logOf = (project) => project.read("collab_logs/collaboration_transcript.log");
export const idOf = (running) => waitFor(() => /^Run (\w+)/.exec(running.stdout)?.[1], "the run's id");
export const stateOf = async (project, id) => (await project.umpire(["show", id, "--json"])).json.data;
export const latest = async (project) =>
  stateOf(project, (await project.umpire(["runs", "--json"])).json.data.runs[0].id);
export const verdicts = (state) => state.turns.map((turn) => `${turn.kind} ${turn.call?.verdict ?? "-"}`);

/** Awaits the command, and shows all that it printed if the exit code is another. */
export async function exits(expected, running) {
  const result = await running;
  assert.equal(result.code, expected, result.stdout + result.stderr);
  return result;
}

/** The processes that carry a run's marker. */
export function survivors(id) {
  const carries = (pid) => {
    try {
      return fs.readFileSync(`/proc/${pid}/environ`, "latin1").split("\0").includes(`UMPIRE_RUN=${id}`);
    } catch {
      return false;
    }
  };
  return fs.readdirSync("/proc").filter((name) => /^\d+$/.test(name) && carries(name));
}

/** An agent that mends `BROKEN_PROJECT` in its first turn, after these steps. */
export const mender = (box, ...first) => box.standIn([{ turn: 1, steps: [...first, code("zero", "add")] }]);

/** What the doctor's check of that name finds. */
export async function diagnosis(project, agent, check) {
  const { json } = await project.umpire(["doctor", "--agent", agent.spec, "--test", "true", "--json"]);
  return json.data.findings.filter((found) => found.check === check);
}

/** A point at which a player or a test command waits, while the user does something. */
export function gate(box, name = "gate") {
  const [reached, opened] = [`${box.tmp}/${name}-reached`, `${box.tmp}/${name}`];
  return {
    steps: [say(`at the ${name}`), waitForFile(opened)],
    shell: `touch "${reached}"; until test -f "${opened}"; do sleep 0.05; done`,
    async pass(running, meanwhile) {
      const hasEnded = () => running.child.exitCode !== null;
      await waitFor(() => running.stdout.includes(`at the ${name}`) || fs.existsSync(reached) || hasEnded());
      assert.ok(!hasEnded(), running.stdout + running.stderr);
      await meanwhile();
      // People take longer than a file's clock to tick.
      await sleep(300);
      fs.writeFileSync(opened, "");
    },
  };
}

export const status = (project) => project.git("status", "--porcelain");
export const append = (project, file, text) => fs.appendFileSync(project.path(file), text);

/** The content of every object in the repository, whether anything leads to it or not. */
export const allObjects = (project) =>
  project.git("cat-file", "--batch-all-objects", "--batch", "--unordered");

export async function killed(running) {
  running.child.kill("SIGKILL");
  await waitFor(() => running.child.signalCode ?? running.child.exitCode !== null);
  await sleep(100);
}

/** A `git` that kills Umpire when it is given these words, before or after doing as told. */
export function killingGit(box, words, when) {
  const real = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  const kill = `case "$*" in *"${words}"*) rm "$0"; kill -9 $PPID; exit 1;; esac`;
  const lines =
    when === "before" ? [kill, `exec ${real} "$@"`] : [`${real} "$@"; code=$?`, kill, "exit $code"];
  writeFiles(box.bin, { git: `#!/bin/sh\n${lines.join("\n")}\n` });
}

/** Mulberry32. */
export function randomFrom(seed) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** Adds the submodule `lib`, which holds the file `a`. */
export function withSubmodule(box, project) {
  project.git(
    "-c",
    "protocol.file.allow=always",
    "submodule",
    "add",
    "-q",
    box.project({ a: "0" }).dir,
    "lib",
  );
  project.commit("Add lib");
  return project;
}
