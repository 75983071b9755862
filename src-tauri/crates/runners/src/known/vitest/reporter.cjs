// Turns vitest's tree of tasks into events.
"use strict";

const { describe } = require("../node/suite.cjs");

/**
 * @typedef {object} Task A file, a suite or a test.
 * @property {string} name
 * @property {string} mode
 * @property {Task[]} [tasks]
 * @property {boolean} [fails]
 * @property {{line: number}} [location]
 * @property {{state: string, errors?: unknown[]}} [result]
 * @typedef {import("../node/suite.cjs").Send} Send
 * @typedef {{state: {getFiles(): (Task & {filepath: string})[]}}} Vitest
 */

class Reporter {
  /** @type {string[] | undefined} The files of this round, where vitest is kept. */
  files;
  reported = false;
  complete = false;

  /**
   * @param {Vitest} vitest
   * @param {Send} send
   */
  constructor(vitest, send) {
    this.vitest = vitest;
    this.send = send;
  }

  /**
   * Starts another round.
   * @param {string[]} files
   * @param {Send} send
   */
  listen(files, send) {
    Object.assign(this, { files, send, reported: false });
  }

  /**
   * A program may run tests more than once.
   * @param {{moduleId: string}[]} specs
   */
  onTestRunStart(specs) {
    const files = specs.map(({ moduleId }) => moduleId);
    if (this.reported) this.listen(files, this.send);
  }

  /**
   * Up to vitest 3.
   * @param {unknown} _files
   * @param {unknown[]} errors
   */
  onFinished(_files, errors) {
    this.onTestRunEnd([], errors);
  }

  /**
   * @param {unknown} _modules
   * @param {unknown[]} errors
   */
  onTestRunEnd(_modules, errors = [], reason = "") {
    if (this.reported) return;
    this.reported = true;
    this.complete = reason !== "interrupted";
    for (const file of this.vitest.state.getFiles()) {
      // Vitest still has the files of earlier rounds.
      if (this.files && !this.files.includes(file.filepath)) continue;
      this.sendTask(file, file.filepath, []);
    }
    for (const error of errors) this.send("loadError", { message: describe(error) });
    if (this.complete) this.send("end");
  }

  /**
   * @param {Task} task
   * @param {string} file
   * @param {string[]} path
   */
  sendTask(task, file, path) {
    const state = task.result?.state;
    const message = task.result?.errors?.map(describe).join("\n") || undefined;
    // In CI a stray `.only` fails its own test, which says nothing about the code.
    const strayOnly = message?.includes("Unexpected .only modifier");
    if (message && (task.tasks || strayOnly)) this.send("loadError", { scope: file, message });
    if (task.tasks) {
      for (const child of task.tasks) this.sendTask(child, file, [...path, child.name]);
      return;
    }
    if (state === "run" || (state === undefined && task.mode === "run")) this.complete = false;
    let outcome = "skipped";
    if (state === "pass") outcome = task.fails ? "expectedFailure" : "passed";
    if (state === "fail" && !strayOnly) outcome = "failed";
    this.send("row", { file, line: task.location?.line, path, outcome, message });
  }
}

module.exports = { Reporter };
