// Turns what a Mocha runner says into events, with a row for each test that was declared.
"use strict";

const { pathToFileURL } = require("node:url");
const suite = require("../node/suite.cjs");

/**
 * @typedef {object} Group
 * @property {string} title
 * @property {Group} [parent]
 * @property {string} [file]
 * @property {Test[]} tests
 * @property {Group[]} suites
 * @property {(bails: boolean) => void} bail
 * @typedef {object} Test Or a hook.
 * @property {string} title
 * @property {string} [type]
 * @property {string} [file]
 * @property {Group} parent
 * @property {{currentTest?: Test}} [ctx]
 * @property {() => boolean} isPending
 * @property {() => string} fullTitle
 * @property {() => Test | undefined} [retriedTest]
 * @typedef {import("node:events").EventEmitter & {_grep: RegExp, _invert?: boolean}} Runner
 * @typedef {{line?: number, outcome?: string, message?: string}} Row
 */

class Results {
  /** @type {Map<Test, Row>} */
  rows = new Map();
  /** @type {Set<Test>} The tests that stand for files which did not load. */
  standIns = new Set();
  /** @type {Set<Test>} The tests that `.only` and `--grep` leave. */
  due = new Set();
  /** @type {Map<string | undefined, boolean>} */
  isWanted = new Map();
  wanted = suite.wantedFiles();
  send = suite.openSession("mocha");
  isOpen = true;
  onExit = () => this.close(false);

  /**
   * @param {Group} root
   * @param {() => void} leave
   */
  constructor(root, leave) {
    this.root = root;
    this.leave = leave;
    if (this.wanted.length > 0) this.send("partial");
    process.on("exit", this.onExit);
  }

  /** @param {string | undefined} file */
  wants(file) {
    if (this.wanted.length === 0 || !file) return true;
    if (!this.isWanted.has(file)) this.isWanted.set(file, this.wanted.includes(suite.realPath(file)));
    return this.isWanted.get(file);
  }

  /** @param {Test} test */
  declare(test) {
    if (this.wants(test.file)) this.rows.set(test, { line: test.file ? callerIn(test.file) : undefined });
  }

  /**
   * @param {Test} standIn
   * @param {unknown} error
   */
  failedToLoad(standIn, error) {
    const { file } = standIn;
    this.standIns.add(standIn);
    for (const test of this.rows.keys()) if (test.file === file) this.rows.delete(test);
    if (this.wants(file)) this.send("loadError", { scope: file, message: suite.describe(error) });
  }

  /** @param {Runner} runner */
  listen(runner) {
    runner.prependListener("start", () => this.prepare(this.root, runner, suite.stopsEarly()));
    runner.prependListener("pass", (test) => this.note(test, "passed"));
    runner.prependListener("pending", (test) => this.note(test, "skipped"));
    // Ahead of the project's reporter, which rewrites the error.
    runner.prependListener("fail", (test, error) => {
      if (test.type === "test") this.note(test, "failed", suite.describe(error));
      else this.noteHook(test, suite.describe(error));
    });
    runner.prependListener("end", () => this.close(true));
  }

  /**
   * Every file has been loaded, since any may set hooks or globals for all. Only the wanted ones run.
   * @param {Group} group
   * @param {Runner} runner
   * @param {boolean} bails
   */
  prepare(group, runner, bails) {
    group.bail(bails);
    group.tests = group.tests.filter((test) => this.wants(test.file));
    for (const test of group.tests) {
      const matches = test.fullTitle().search(runner._grep) >= 0;
      if (matches !== Boolean(runner._invert) && !this.standIns.has(test)) this.due.add(test);
    }
    for (const inner of group.suites) this.prepare(inner, runner, bails);
  }

  /**
   * @param {Test} attempt
   * @param {string} outcome
   * @param {string} [message]
   */
  note(attempt, outcome, message) {
    const test = attempt.retriedTest?.() ?? attempt;
    const row = this.rows.get(test);
    if (!this.standIns.has(test) && row?.outcome !== "failed")
      this.rows.set(test, { ...row, outcome, message });
  }

  /**
   * Mocha drops the rest of a group whose hook fails. As in other runners, those tests fail with it.
   * @param {Test} hook or an error outside any test
   * @param {string} message
   */
  noteHook(hook, message) {
    const blamed = hook.type === "hook" ? this.waitingIn(hook.parent) : [];
    if (hook.title.startsWith('"after each"') && hook.ctx?.currentTest) blamed.push(hook.ctx.currentTest);
    for (const test of blamed) this.note(test, "failed", message);
    if (blamed.length === 0) this.send("loadError", { scope: hook.parent?.file, message });
  }

  /**
   * @param {Group} group
   * @returns {Test[]}
   */
  waitingIn(group) {
    const own = group.tests.filter((test) => this.isWaiting(test));
    return own.concat(group.suites.flatMap((inner) => this.waitingIn(inner)));
  }

  /** @param {Test} test */
  isWaiting(test) {
    return this.due.has(test) && !this.rows.get(test)?.outcome && !test.isPending();
  }

  /** @param {boolean} hasEnded */
  close(hasEnded) {
    if (!this.isOpen) return;
    this.isOpen = false;
    let isComplete = hasEnded;
    for (const [test, { line, outcome, message }] of this.rows) {
      if (!outcome && (!hasEnded || this.isWaiting(test))) {
        isComplete = false;
        continue;
      }
      const path = [test.title];
      for (let group = test.parent; group.parent; group = group.parent) path.unshift(group.title);
      const file = test.file ?? process.argv[1];
      this.send("row", { file, line, path, outcome: outcome ?? "skipped", message });
    }
    if (isComplete) this.send("end");
    process.off("exit", this.onExit);
    this.leave();
    // A worker is killed once it is no longer needed.
    if (suite.coverage && process.send) require("../node/lines.cjs").flush();
  }
}

/**
 * The line of the file that is declaring a test. It is read from the trace's text, which follows source maps.
 * @param {string} file
 */
function callerIn(file) {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 9;
  const { stack } = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  const [, after] = [file, pathToFileURL(file).href].flatMap((name) => {
    const parts = `${stack}`.split(`${name}:`);
    return parts.length > 1 ? parts : [];
  });
  return Number.parseInt(after, 10) || undefined;
}

module.exports = { Results };
