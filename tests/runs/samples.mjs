// Small projects, and the moves that players make in them.

import assert from "node:assert/strict";
import fs from "node:fs";
import { waitFor, write } from "../support/index.mjs";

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
