// Has one vitest run the tests for each job, as its watch mode does.
"use strict";

const { readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const serving = require("../node/serving.cjs");
const suite = require("../node/suite.cjs");
const { Workers } = require("./workers.cjs");

/**
 * @typedef {{moduleId: string}} Spec A test file in a project.
 * @typedef {{enabled?: boolean}} Switch
 * @typedef {object} Project
 * @property {{globalSetup?: string[], execArgv?: string[], isolate?: boolean, bail?: number, browser?: Switch, typecheck?: Switch}} config
 * @property {Vite} vite
 * @typedef {object} Vite
 * @property {{configFileDependencies: string[]}} config
 * @property {Record<string, {moduleGraph: Graph}>} [environments]
 * @typedef {{getModulesByFile(file: string): Set<{transformResult: unknown}> | undefined}} Graph
 * @typedef {object} Runs
 * @property {Project[]} projects
 * @property {(specs: Spec[], all: boolean) => Promise<unknown>} runFiles
 * @property {(file: string) => void} invalidateFile
 * @typedef {Project & Runs} Vitest
 * @typedef {(files: string[], send: import("../node/suite.cjs").Send) => void} Listen Has the reporter tell of these files.
 * @typedef {{type: string, file?: string, outcome?: string}} Event
 */

/**
 * @param {Vitest} vitest
 * @param {Listen} listen
 */
function offer(vitest, listen) {
  if (!serving.claim()) return;
  // A global set-up runs once, and would keep the project's old code and the last job's data.
  // So does the type checker.
  const startsAnew = (/** @type {Project} */ { config, vite }) =>
    !config.globalSetup?.length &&
    !config.browser?.enabled &&
    !config.typecheck?.enabled &&
    vite?.environments;
  const canServe = "runFiles" in vitest && "invalidateFile" in vitest;
  if (!canServe || ![vitest, ...vitest.projects].every(startsAnew)) return serving.decline();
  const server = new Server(vitest, listen);
  vitest.runFiles = (specs) => serving.serve((job, paths) => server.work(specs, job, paths));
}

class Server {
  /** @type {Set<string | undefined>} */
  haveFailed = new Set();
  /** @type {{spec: Spec, ms: number} | undefined} The kept worker's file, and how long that took at first. */
  last;
  keepsWorker = false;
  /** @type {Set<string>} The functions whose variants the kept worker has noticed. */
  noticedIn = new Set();
  /** Of the present job. Only a variant's run does. */
  stopsEarly = false;

  /**
   * @param {Vitest} vitest
   * @param {Listen} listen
   */
  constructor(vitest, listen) {
    this.vitest = vitest;
    this.listen = listen;
    this.projects = [vitest, ...vitest.projects];
    this.runFiles = vitest.runFiles.bind(vitest);
    // A worker that is started early must load nothing of the project's. The one preload is Umpire's.
    const preloads = process.env.NODE_OPTIONS?.match(
      /(^|\s)(-r|--require|--import|--(experimental-)?loader)\b/g,
    );
    if (preloads?.length === 1 && this.projects.every(({ config }) => !config.execArgv?.length)) {
      this.workers = new Workers();
      this.keepsWorker = this.projects.every(({ config }) => config.isolate);
    }
  }

  /**
   * @param {Spec[]} specs
   * @param {string} job
   * @param {string[]} paths the files that differ
   */
  async work(specs, job, paths) {
    const files = paths.map(withSlashes);
    const isSetting = (/** @type {string} */ file) =>
      this.projects.some(({ vite }) => vite.config.configFileDependencies.includes(file));
    if (files.some(isSetting)) return;
    this.stopsEarly = suite.stopsEarly(job);
    for (const { config } of this.projects) config.bail = this.stopsEarly ? 1 : 0;
    for (const file of files) this.workers?.changed.add(file);
    const wanted = suite.wantedFiles(job).map(withSlashes);
    const chosen = specs.filter((spec) => wanted.length === 0 || wanted.includes(spec.moduleId));
    // The files that noticed one variant are likely to notice the next, and then no other need start.
    const groups = [true, false].map((is) =>
      chosen.filter((spec) => (this.stopsEarly && this.haveFailed.has(spec.moduleId)) === is),
    );
    for (const group of groups.filter((each) => each.length > 0)) {
      const events =
        (await this.runInKeptWorker(group, files[0], job)) ?? (await this.runInNewWorkers(group, files));
      const send = suite.openSession("vitest", job);
      for (const event of events) send(event.type, event);
      const loaded = paths.filter((path) =>
        this.projects.some(({ vite }) => hasLoaded(vite, withSlashes(path))),
      );
      send("loaded", { files: loaded });
      if (!this.stopsEarly || !events.some(isFailure)) continue;
      for (const event of events.filter(isFailure)) this.haveFailed.add(event.file);
      break;
    }
    for (const file of files) this.vitest.invalidateFile(file);
  }

  /**
   * A kept worker loads the project afresh, but its globals and libraries remember earlier runs. So a failure
   * counts there only if the same worker then passes with the original, and a pass only in a function
   * where it has noticed another variant.
   * @param {Spec[]} group
   * @param {string} file
   * @param {string} job
   */
  async runInKeptWorker(group, file, job) {
    const { workers, last } = this;
    if (!this.stopsEarly || !workers?.kept?.connected || group.length > 1 || group[0] !== last?.spec) return;
    const runKept = async () => {
      workers.next = "kept";
      const isTooSlow = setTimeout(() => {
        this.keepsWorker = false;
        workers.kept?.kill("SIGKILL");
      }, last.ms);
      return this.run(group, [file]).finally(() => clearTimeout(isTooSlow));
    };
    const events = await runKept();
    if (!workers.kept.connected) return;
    const line = readFileSync(join(job, "function"), "utf8");
    const place = line && `${file}:${line}`;
    if (!events.some(isFailure)) return this.noticedIn.has(place) && hasPassed(events) ? events : undefined;

    const variant = readFileSync(file);
    writeFileSync(file, readFileSync(join(job, "original")));
    const control = await runKept();
    writeFileSync(file, variant);
    this.keepsWorker &&= hasPassed(control);
    if (!this.keepsWorker) return;
    writeFileSync(join(job, "had-control"), "");
    if (place) this.noticedIn.add(place);
    return events;
  }

  /**
   * @param {Spec[]} group
   * @param {string[]} changed
   */
  async runInNewWorkers(group, changed) {
    await this.workers?.endKept();
    this.noticedIn.clear();
    if (this.workers) this.workers.next = this.keepsWorker && group.length === 1 ? "newAndKept" : "new";
    const began = performance.now();
    const events = await this.run(group, changed);
    this.last = { spec: group[0], ms: Math.max(performance.now() - began, this.last?.ms ?? 0) };
    return events;
  }

  /**
   * @param {Spec[]} group
   * @param {string[]} changed
   */
  async run(group, changed) {
    /** @type {Event[]} */
    const events = [];
    const files = group.map((spec) => spec.moduleId);
    this.listen(files, (type, fields) => events.push({ type, ...fields }));
    for (const file of changed) this.vitest.invalidateFile(file);
    await this.runFiles(group, false);
    return events;
  }
}

/** @param {string} path */
function withSlashes(path) {
  return path.replaceAll("\\", "/");
}

/** @param {Event[]} events */
function hasPassed(events) {
  const isSound = events.every((event) => !isFailure(event) && event.type !== "loadError");
  return isSound && events.some((event) => event.type === "end");
}

/** @param {Event} event */
function isFailure({ outcome }) {
  return outcome === "failed";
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
