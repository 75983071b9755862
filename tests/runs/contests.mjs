// What the tests of challenges and races share: wrong ways to mend `BROKEN_PROJECT`, and tests that show them.

import { INDEX, taskPath, taskText } from "../plan/project.mjs";
import { say } from "../support/index.mjs";
import * as s from "./samples.mjs";

export const addAs = (...lines) =>
  `${s.codeFile("zero")}\nexport function add(a, b) {\n${lines.map((line) => `  ${line}\n`).join("")}}\n`;

export const RIGHT = s.codeFile("zero", "add");
/** The referee accepts these two without a doubt. Each is wrong where that argument is negative. */
export const WRONG_FIRST = addAs("return Math.abs(a) + b;");
export const WRONG_SECOND = addAs("return a + Math.abs(b);");
/** The referee doubts this. */
export const POINT_FIX = addAs("if (a === 2 && b === 3) return 5;", "return a - b;");
/** It is right, and no test reaches its first branch, so mutants of that live. */
export const HALF_TESTED = addAs("if (Array.isArray(a)) return a.length + b;", "return a + b;");

export const calc = (text) => s.put("calc.mjs", text);

export const probeFile = (name, call, value) =>
  `${s.testFile()}\ntest("${name}", () => {\n  assert.equal(calc.${call}, ${value});\n});\n`;
/** Writes one test, in a file of its own. */
export const probe = (name, call, value) => s.put(`${name}.test.mjs`, probeFile(name, call, value));
export const FIRST = probe("first", "add(-2, 3)", 1);
export const SECOND = probe("second", "add(7, -3)", 4);
export const PASSING = probe("passing", "add(10, 20)", 30);
export const CONCEDE = say("CONCEDE: I tried signs and sizes.");

/** A script whose nth turn has the nth of these steps, or lists of steps. */
export const inTurn = (...turns) => turns.map((steps, at) => ({ turn: at + 1, steps: [steps].flat() }));

export const committedFiles = (project, ref = "HEAD") =>
  project.git("show", "--format=", "--name-only", ref, "--", ".", ":!.hermes-coding").split("\n");
export const trailer = (project, key, ref = "HEAD") =>
  project.git("log", "-1", `--format=%(trailers:key=${key},valueonly)`, ref);

/** Gives the project a plan in implement. Each task has the options of `taskText`. */
export async function withPlan(project, tasks) {
  const entry = (id) => [id, { module: id.split(".")[0], filePath: `${id.replace(".", "/")}.md` }];
  for (const [id, options] of Object.entries(tasks)) project.write({ [taskPath(id)]: taskText(id, options) });
  project.write({ [INDEX]: JSON.stringify({ tasks: Object.fromEntries(Object.keys(tasks).map(entry)) }) });
  await s.exits(0, project.umpire(["state", "set", "--phase", "implement"]));
  return project;
}

/** The state of every run, oldest first. */
export async function allRuns(project) {
  const { runs } = (await project.umpire(["runs", "--json"])).json.data;
  return Promise.all(runs.reverse().map((run) => s.stateOf(project, run.id)));
}
