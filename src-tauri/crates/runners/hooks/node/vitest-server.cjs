// Has one vitest run the tests for each job, in new workers, as its watch mode does.
"use strict";

const serving = require("./serving.cjs");
const suite = require("./suite.cjs");

/**
 * @typedef {{moduleId: string}} Spec A test file in a project.
 * @typedef {object} Project
 * @property {{globalSetup?: string[], execArgv?: string[], browser?: {enabled?: boolean}}} config
 * @property {Vite} vite
 * @typedef {object} Vite
 * @property {{configFileDependencies: string[]}} config
 * @property {Record<string, {moduleGraph: Graph}>} [environments]
 * @typedef {{getModulesByFile(file: string): Set<{transformResult: unknown}> | undefined}} Graph
 * @typedef {object} Runs
 * @property {Project[]} projects
 * @property {(specs: Spec[], all: boolean) => Promise<unknown>} runFiles
 * @property {(file: string) => void} invalidateFile
 * @typedef {{send: import("./suite.cjs").Send, files: string[], failed: string[]}} Round
 */

/**
 * @param {Project & Runs} vitest
 * @param {(round: Round) => void} listen has the reporter tell of these files, and note those that fail
 */
function offer(vitest, listen) {
  if (!serving.claim()) return;
  const projects = [vitest, ...vitest.projects];
  // A global set-up runs once, and would keep the project's old code and the last job's data.
  const startsAnew = (/** @type {Project} */ { config, vite }) =>
    !config.globalSetup?.length && !config.browser?.enabled && vite?.environments;
  if (!vitest.runFiles || !vitest.invalidateFile || !projects.every(startsAnew)) return serving.decline();

  // A worker that starts early must load nothing of the project's.
  const preloads = process.env.NODE_OPTIONS?.match(
    /(^|\s)(-r|--require|--import|--(experimental-)?loader)\b/g,
  );
  if (preloads?.length === 1 && projects.every(({ config }) => !config.execArgv?.length)) startWorkersEarly();

  const runFiles = vitest.runFiles.bind(vitest);
  /** @type {Set<string>} */
  const haveFailed = new Set();
  vitest.runFiles = (specs) =>
    serving.serve(async (job, path) => {
      const file = path.replaceAll("\\", "/");
      if (projects.some(({ vite }) => vite.config.configFileDependencies.includes(file))) return;
      const wanted = suite.wantedFiles(job).map((each) => each.replaceAll("\\", "/"));
      const chosen = specs.filter((spec) => wanted.length === 0 || wanted.includes(spec.moduleId));
      vitest.invalidateFile(file);
      // The files that noticed one variant are likely to notice the next, and then no other need start.
      const groups = [true, false].map((is) => chosen.filter((spec) => haveFailed.has(spec.moduleId) === is));
      for (const group of groups.filter((each) => each.length > 0)) {
        /** @type {Round} */
        const round = {
          send: suite.openSession("vitest", job),
          files: group.map((spec) => spec.moduleId),
          failed: [],
        };
        listen(round);
        await runFiles(group, false);
        if (projects.some(({ vite }) => hasLoaded(vite, file))) round.send("loaded", { files: [path] });
        if (round.failed.length === 0 || !suite.stopsEarly()) continue;
        for (const each of round.failed) haveFailed.add(each);
        break;
      }
      vitest.invalidateFile(file);
    });
}

/** A worker takes longer to start than most files take to run, so idle cores start the next ones. */
function startWorkersEarly() {
  const processes = require("node:child_process");
  const { fork } = processes;
  const spareCount = Math.min(require("node:os").availableParallelism() - 1, 3);
  /** @type {Map<string, import("node:child_process").ChildProcess[]>} */
  const sparesByCall = new Map();
  Reflect.set(processes, "fork", (/** @type {Parameters<typeof fork>} */ ...call) => {
    if (!/[\\/]workers[\\/]forks\.js$/.test(`${call[0]}`)) return fork(...call);
    const key = JSON.stringify(call);
    const spares = (sparesByCall.get(key) ?? []).filter((spare) => spare.connected);
    sparesByCall.set(key, spares);
    while (spares.length <= spareCount) spares.push(fork(...call));
    return spares.shift();
  });
  require("node:module").syncBuiltinESMExports();
}

/**
 * @param {Vite} vite
 * @param {string} file
 */
function hasLoaded({ environments = {} }, file) {
  const modules = Object.values(environments).flatMap(({ moduleGraph }) => [
    ...(moduleGraph.getModulesByFile(file) ?? []),
  ]);
  return modules.some((module) => module.transformResult);
}

module.exports = { offer };
