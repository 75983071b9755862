// Turns vitest's tree of tasks into events.

/**
 * @typedef {object} Task A file, a suite or a test.
 * @property {string} name
 * @property {string} mode
 * @property {Task[]} [tasks]
 * @property {boolean} [fails]
 * @property {{line: number}} [location]
 * @property {{state: string, errors?: unknown[]}} [result]
 * @typedef {{config: {includeTaskLocation: boolean}}} Project
 * @typedef {Project & {projects: Project[], state: {getFiles(): (Task & {filepath: string})[]}}} Vitest
 */

/**
 * @type {{
 *   send: import("../node/suite.cjs").Send,
 *   describe: (error: unknown) => string,
 *   offer: (vitest: Vitest, listen: import("./server.cjs").Listen) => void,
 * }}
 */
const session = Reflect.get(globalThis, Symbol.for("umpire.session"));
const { describe } = session;
let { send } = session;

export default class UmpireReporter {
  /** @param {Vitest} vitest */
  onInit(vitest) {
    this.vitest = vitest;
    for (const { config } of [vitest, ...vitest.projects]) config.includeTaskLocation = true;
    session.offer(vitest, (files, sendOfRound) => {
      send = sendOfRound;
      this.files = files;
      this.reported = false;
    });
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
    for (const file of this.vitest?.state.getFiles() ?? []) {
      // Vitest still has the files of earlier rounds.
      if (this.files && !this.files.includes(file.filepath)) continue;
      this.sendTask(file, file.filepath, []);
    }
    for (const error of errors) send("loadError", { message: describe(error) });
    if (this.complete) send("end");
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
    if (message && (task.tasks || strayOnly)) send("loadError", { scope: file, message });
    if (task.tasks) {
      for (const child of task.tasks) this.sendTask(child, file, [...path, child.name]);
      return;
    }
    if (state === "run" || (state === undefined && task.mode === "run")) this.complete = false;
    let outcome = "skipped";
    if (state === "pass") outcome = task.fails ? "expectedFailure" : "passed";
    if (state === "fail" && !strayOnly) outcome = "failed";
    send("row", { file, line: task.location?.line, path, outcome, message });
  }
}
