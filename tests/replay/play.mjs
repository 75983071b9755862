// Plays changes through `umpire check repair`, and keeps each result so that a replay can be resumed.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Clone } from "./clone.mjs";

/**
 * @typedef {object} Turn
 * @property {string} id Names its result within the project.
 * @property {string} task
 * @property {string} [test] Replaces the project's test command.
 * @property {(clone: Clone) => void} prepare Leaves the base in HEAD and the change in the working tree.
 */

/**
 * @typedef {object} Result
 * @property {string} project
 * @property {string} half
 * @property {string} id
 * @property {string} task
 * @property {boolean} runsHere False if the tests also fail without Umpire.
 * @property {number} wallMs
 * @property {number} exitCode
 * @property {{ data?: any, error?: any }} output All that Umpire printed.
 */

/**
 * Yields each turn with its result, which is played unless `out` has it.
 * @template {Turn} T
 * @param {import("./projects.mjs").Options} options
 * @param {import("./projects.mjs").Project} project
 * @param {T[]} turns
 * @returns {Generator<T & Result>}
 */
export function* play({ umpire, out }, project, turns) {
  const fileOf = (/** @type {Turn} */ turn) => join(out, project.name, `${turn.id}.json`);
  const clone = new Clone(project);
  const unlock = turns.every((turn) => existsSync(fileOf(turn))) ? undefined : clone.lock();
  const home = mkdtempSync(join(tmpdir(), "umpire-replay-"));
  try {
    for (const turn of turns) {
      if (!existsSync(fileOf(turn))) save(fileOf(turn), judge(umpire, home, clone, turn));
      yield { ...turn, ...JSON.parse(readFileSync(fileOf(turn), "utf8")) };
    }
  } finally {
    rmSync(home, { recursive: true, force: true });
    unlock?.();
  }
}

/**
 * @param {string} umpire
 * @param {string} home
 * @param {Clone} clone
 * @param {Turn} turn
 * @returns {Result}
 */
function judge(umpire, home, clone, { id, task, test = clone.project.test, prepare }) {
  const { name, half } = clone.project;
  const check = (/** @type {string[]} */ ...words) =>
    clone.run(umpire, ["check", "repair", ...words], { env: { UMPIRE_HOME: home } });
  const told = /^\s*--task\s/m.test(check("--help").stdout) ? [`--task=${task}`] : [];

  prepare(clone);
  const start = performance.now();
  const { status, stdout, stderr } = check("--accept-known", "--test", test, ...told, "--json");
  const wallMs = Math.round(performance.now() - start);
  const output = parse(stdout || stderr);
  const runsHere = !testsFailed(output.data) || clone.passes(test);
  return { project: name, half, id, task, runsHere, wallMs, exitCode: status, output };
}

function parse(/** @type {string} */ printed) {
  try {
    return JSON.parse(printed);
  } catch {
    return { error: { code: "no-json", message: printed } };
  }
}

/** A suite that does not build, in whole or in part, may count no failure. */
const testsFailed = (call) => !call?.counts?.passed || call.counts.failed > 0 || call.verdict === "notYet";

function save(/** @type {string} */ file, /** @type {Result} */ result) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.part`, `${JSON.stringify(result, null, 2)}\n`);
  renameSync(`${file}.part`, file);
}
