// Listens to node:test in the process that runs the tests. Adding a reporter instead would clash with
// the project's own, and would not show that a file left early.
"use strict";

const { EventEmitter } = require("node:events");
const { existsSync } = require("node:fs");
const { basename, relative, resolve, sep } = require("node:path");
const { Readable } = require("node:stream");
const { fileURLToPath } = require("node:url");
const suite = require("../node/suite.cjs");

/**
 * @typedef {object} EventData
 * @property {string} name
 * @property {number} nesting
 * @property {string} [file]
 * @property {number} [line]
 * @property {boolean | string} [skip]
 * @property {boolean | string} [todo]
 * @property {boolean} [expectFailure]
 * @property {{type?: string, error?: Error & {failureType?: string}}} [details]
 * @typedef {{name: string, children: TestNode[], data?: EventData, outcome?: string}} TestNode
 */

/** @param {string} program */
function start(program) {
  const leads = process.execArgv.includes("--test");
  if (leads && !/-test-isolation[= ]none/.test(process.execArgv.join(" "))) {
    const send = suite.openSession("nodeTest");
    process.on("exit", () => send("end"));
    if (startsOnlyWantedFiles()) send("partial");
  } else if (!leads && process.env.NODE_TEST_CONTEXT) {
    watchTestFile(program);
  } else {
    // Any program may turn out to hold tests, or to run files of them through `run()`.
    /** @type {TestTree | undefined} */
    let tree;
    onTestEvent((type, data) => {
      const file = fileOf(data);
      if (type !== "test:start" && !tree) return;
      if (!tree && (!file || suite.realPath(data.name) === file)) return;
      tree ??= new TestTree(leads ? undefined : program);
      tree.take(type, data);
    });
    process.on("exit", () => tree?.close());
  }
}

/** Names the wanted files in place of the files and folders that hold them. Each other file costs a process. */
function startsOnlyWantedFiles() {
  const given = process.argv.length > 1 ? process.argv.slice(1) : ["."];
  const places = given.map((place) => suite.realPath(resolve(place)));
  const isGiven = (/** @type {string} */ file) =>
    existsSync(file) && places.some((place) => file === place || file.startsWith(place + sep));
  const files = suite.wantedFiles().filter(isGiven);
  const names = files.map((file) => relative(".", file));
  // Newer versions of Node take each argument for a glob.
  if (files.length === 0 || [...given, ...names].some((name) => /[*?[\]{}()!]/.test(name))) return false;
  process.argv.splice(1, process.argv.length, ...names);
  return true;
}

/**
 * One of the processes that `node --test` starts.
 * @param {string} file
 */
function watchTestFile(file) {
  const wanted = suite.wantedFiles();
  const tree = new TestTree(file);
  if (wanted.length > 0) tree.send("partial");
  if (wanted.length > 0 && !wanted.includes(suite.realPath(process.argv[1]))) {
    tree.send("end");
    process.exit(0);
  }
  process.env[suite.INSIDE] = "nodeTest";
  onTestEvent((type, data) => tree.take(type, data));

  /** @type {string | undefined} */
  let uncaught;
  let drained = false;
  process.on("uncaughtExceptionMonitor", (error) => {
    uncaught ??= suite.describe(error);
  });
  process.once("beforeExit", () => {
    drained = true;
  });
  process.on("exit", (code) => {
    const failed = (process.exitCode ?? code) !== 0;
    if (failed && !tree.failed && (uncaught || drained)) {
      tree.send("loadError", { scope: file, message: uncaught ?? `The file ended with exit code ${code}.` });
    } else if (!tree.started && drained && hasLoaded("assert")) {
      // A script of bare assertions is one test. A helper that node merely found is none.
      if (!hasLoaded("test")) tree.send("row", { file, path: [basename(file)], outcome: "passed" });
    }
    tree.close(!tree.started && (drained || uncaught !== undefined));
  });
}

/** @param {string} builtIn */
function hasLoaded(builtIn) {
  return Reflect.get(process, "moduleLoadList").includes(`NativeModule ${builtIn}`);
}

/** @param {(type: string, data: EventData) => void} listener */
function onTestEvent(listener) {
  Object.defineProperty(Readable.prototype, "emit", {
    configurable: true,
    writable: true,
    /** @param {[string, EventData]} event */
    value: function emit(...event) {
      if (this.constructor.name === "TestsStream" && event[1]?.nesting !== undefined) listener(...event);
      return EventEmitter.prototype.emit.apply(this, event);
    },
  });
}

/** @param {{file?: string}} data */
function fileOf({ file }) {
  return file?.startsWith("file:") ? fileURLToPath(file) : file;
}

/** Builds the tree of suites, tests and subtests, and reports each branch when it is done. */
class TestTree {
  /** @type {TestNode[]} */
  open = [];
  started = false;
  failed = false;
  finished = false;

  /** @param {string | undefined} file */
  constructor(file) {
    this.file = file;
    this.send = suite.openSession("nodeTest");
  }

  /**
   * @param {string} type
   * @param {EventData} data
   */
  take(type, data) {
    if (type === "test:start") {
      const node = { name: data.name, children: [] };
      this.open.length = data.nesting;
      this.open.at(-1)?.children.push(node);
      this.open.push(node);
      this.started = true;
    } else if (type === "test:pass" || type === "test:fail") {
      const node = this.open[data.nesting] ?? { name: data.name, children: [] };
      Object.assign(node, { data, outcome: outcomeOf(type, data) });
      this.failed ||= node.outcome === "failed";
      this.open.length = data.nesting;
      if (data.nesting === 0) this.report(node, []);
    } else if (type === "test:plan" && data.nesting === 0) {
      this.finished = true;
    }
  }

  /**
   * @param {TestNode} node
   * @param {string[]} parents
   */
  report(node, parents) {
    const path = [...parents, node.name];
    const file = this.file ?? fileOf(node.data ?? {});
    if (node.data && node.data.details?.type !== "suite") {
      const line = fileOf(node.data) === file ? node.data.line : undefined;
      for (const row of rowsOf(node, [])) this.send("row", { file, line, path, ...row });
      return;
    }
    for (const child of node.children) this.report(child, path);
    if (failsByItself(node)) this.send("loadError", { scope: file, message: messageOf(node) });
  }

  close(hasNoTests = false) {
    if (this.open[0]) this.report(this.open[0], []);
    if (this.finished || hasNoTests) this.send("end");
  }
}

/**
 * @param {string} type
 * @param {EventData} data
 */
function outcomeOf(type, { skip, todo, expectFailure }) {
  if (skip !== undefined && skip !== false) return "skipped";
  if (todo !== undefined && todo !== false) return type === "test:fail" ? "expectedFailure" : "skipped";
  if (type === "test:fail") return "failed";
  return expectFailure ? "expectedFailure" : "passed";
}

/** @param {TestNode} node */
function failsByItself(node) {
  return node.outcome === "failed" && node.data?.details?.error?.failureType !== "subtestsFailed";
}

/** @param {TestNode} node */
function messageOf(node) {
  const error = node.data?.details?.error;
  return error && suite.describe(error.cause ?? error);
}

/**
 * @param {TestNode} node
 * @param {string[]} labels
 * @returns {{label: string, outcome: string, message?: string}[]}
 */
function rowsOf(node, labels) {
  const rows = node.children.flatMap((child) => rowsOf(child, [...labels, child.name]));
  if (node.outcome && (rows.length === 0 || failsByItself(node))) {
    rows.push({ label: labels.join(" > "), outcome: node.outcome, message: messageOf(node) });
  }
  return rows;
}

module.exports = { start };
