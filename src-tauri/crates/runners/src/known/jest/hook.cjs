// Stands in for jest's `runCLI`, which its command, `jest.run()` and every other way in come to.
"use strict";

const { afterLoading, wrap } = require("../node/loading.cjs");
const suite = require("../node/suite.cjs");

/**
 * @typedef {object} JestTest
 * @property {string} title
 * @property {string[]} ancestorTitles
 * @property {string} status
 * @property {boolean} [failing]
 * @property {string[]} [failureMessages]
 * @property {{line: number} | null} [location]
 * @typedef {object} JestFile
 * @property {string} testFilePath
 * @property {JestTest[]} testResults
 * @property {unknown} [testExecError]
 * @property {string | null} [failureMessage]
 * @typedef {{results: {testResults: JestFile[], wasInterrupted: boolean}}} JestRun
 */

/** `all` outweighs every option that picks tests by what changed or failed last. */
const OPTIONS = { all: true, bail: 0, ci: true, testLocationInResults: true, watch: false, watchAll: false };

function start() {
  afterLoading(/\/@jest\/core\/build\/(index|jest)\.js$/, (module) => {
    // Its own exports cannot be written to.
    const core = Object.defineProperty({ ...module.exports }, "__esModule", { value: true });
    module.exports = core;
    wrap(core, "runCLI", (runCLI, _core, options, projects) =>
      run((each) => runCLI(each, projects), options),
    );
    wrap(core.SearchSource?.prototype, "getTestPaths", async (find, _source, ...given) => {
      const found = await find(...given);
      const wanted = suite.wantedFiles();
      const isWanted = (/** @type {{path: string}} */ { path }) => wanted.includes(suite.realPath(path));
      return wanted.length > 0 ? { ...found, tests: found.tests.filter(isWanted) } : found;
    });
  });
}

/**
 * @param {(options: object) => Promise<JestRun>} runCLI
 * @param {Record<string, unknown>} options
 */
async function run(runCLI, options) {
  const onlyTells = ["listTests", "collectTests", "showConfig", "clearCache"].some((name) => options[name]);
  const leave = onlyTells ? undefined : suite.enter("jest");
  if (!leave) return runCLI(options);
  const send = suite.openSession("jest");
  const isPartial = suite.wantedFiles().length > 0;
  if (isPartial) send("partial");
  try {
    const ran = await runCLI({ ...options, ...OPTIONS, ...(isPartial && { passWithNoTests: true }) });
    for (const file of ran.results.testResults) sendFile(send, file);
    if (!ran.results.wasInterrupted) send("end");
    return ran;
  } finally {
    leave();
  }
}

/**
 * @param {import("../node/suite.cjs").Send} send
 * @param {JestFile} result
 */
function sendFile(send, { testFilePath: file, testResults, testExecError, failureMessage }) {
  for (const test of testResults) {
    send("row", {
      file,
      line: test.location?.line,
      path: [...test.ancestorTitles, test.title],
      outcome: outcomeOf(test),
      message: test.failureMessages?.join("\n") || undefined,
    });
  }
  if (testExecError && !testResults.some((test) => test.status === "failed")) {
    send("loadError", { scope: file, message: failureMessage ?? suite.describe(testExecError) });
  }
}

/** @param {JestTest} test */
function outcomeOf({ status, failing }) {
  if (status === "passed") return failing ? "expectedFailure" : "passed";
  return status === "failed" ? "failed" : "skipped";
}

module.exports = { start };
