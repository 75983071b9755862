// Has Mocha load every file that it can and run to its end, in whichever program or worker it starts.
"use strict";

const { resolve } = require("node:path");
const { afterLoading, wrap } = require("../node/loading.cjs");
const suite = require("../node/suite.cjs");

/** @typedef {InstanceType<typeof import("./results.cjs").Results>} Results */

/** What the process that leads a parallel run is at work as. Its workers report for themselves. */
const LEADER = "mochaLeader";

/** @type {WeakMap<object, Results>} By their root suites. A Mocha that a test starts has none. */
const runs = new WeakMap();

function start() {
  afterLoading(/\/mocha\/lib\/mocha\.c?js$/, ({ exports }) => hook(exports));
  afterLoading(/\/mocha\/lib\/cli\/run-helpers\.c?js$/, ({ exports }) => {
    wrap(exports, "runMocha", (run, _helpers, mocha, options) =>
      run(mocha, process.env[suite.INSIDE] ? options : { ...options, watch: false }),
    );
    wrap(exports, "handleRequires", (load, _helpers, ...given) => {
      const loading = load(...given);
      return loading instanceof Promise ? loading.catch(reportSetUp) : loading;
    });
  });
}

function startWorker() {
  if (process.env[suite.INSIDE] !== LEADER) return;
  delete process.env[suite.INSIDE];
  start();
}

/** @param {unknown} error from a file that `--require` names */
function reportSetUp(error) {
  if (!process.env[suite.INSIDE]) {
    const send = suite.openSession("mocha");
    send("loadError", { message: suite.describe(error) });
    send("end");
  }
  throw error;
}

/**
 * @param {any} mocha
 * @param {string} role
 */
function resultsOf(mocha, role = "mocha") {
  const leave = suite.enter(role);
  if (leave) runs.set(mocha.suite, new (require("./results.cjs").Results)(mocha.suite, leave));
  return runs.get(mocha.suite);
}

/** @param {any} Mocha */
function hook(Mocha) {
  wrap(Mocha.prototype, "loadFiles", (load, mocha, done) => {
    if (!resultsOf(mocha)) return load(done);
    for (const failed of eachFile(mocha, Mocha)) {
      try {
        load();
      } catch (error) {
        failed(error);
      }
    }
    done?.();
  });
  wrap(Mocha.prototype, "loadFilesAsync", async (load, mocha, ...given) => {
    if (!resultsOf(mocha) || mocha.files.length === 0) return load(...given);
    for (const failed of eachFile(mocha, Mocha)) await load(...given).catch(failed);
  });
  wrap(Mocha.prototype, "run", (run, mocha, done) => {
    const leads = mocha.options.parallel && !mocha.isWorker && !(mocha.options.jobs <= 1);
    const results = resultsOf(mocha, leads ? LEADER : "mocha");
    if (!results || !leads) return run(done);
    mocha.options.bail = false;
    mocha.files = mocha.files.filter((/** @type {string} */ file) => results.wants(resolve(file)));
    return run(done).once("end", () => results.close(true));
  });
  wrap(Mocha.Runner.prototype, "run", (run, runner, ...given) => {
    runs.get(runner.suite)?.listen(runner);
    return run(...given);
  });
  wrap(Mocha.Suite.prototype, "addTest", (add, group, test) => {
    let root = group;
    while (root.parent) root = root.parent;
    runs.get(root)?.declare(test);
    return add(test);
  });
}

/**
 * Mocha gives up at the first file that does not load. This gives it one at a time.
 * @param {any} mocha
 * @param {any} Mocha
 * @returns {Generator<(error: unknown) => void>} what to call if the file fails
 */
function* eachFile(mocha, Mocha) {
  const { files, suite: root } = mocha;
  for (const file of files) {
    const [tests, suites] = [root.tests.length, root.suites.length];
    mocha.files = [file];
    yield (error) => {
      root.tests.length = tests;
      root.suites.length = suites;
      // After a `describe` that threw, the interface would put all later tests into it.
      if (mocha.options.ui !== "exports") mocha.ui(mocha.options.ui ?? "bdd");
      // This test shows the error to the project's reporter, and fails the command.
      const test = new Mocha.Test(`loads ${file}`, () => Promise.reject(error));
      root.addTest(Object.assign(test, { file: resolve(file) }));
      runs.get(root)?.failedToLoad(test, error);
    };
  }
  mocha.files = files;
}

module.exports = { start, startWorker };
