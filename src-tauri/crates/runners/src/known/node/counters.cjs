// Asks V8 what has run. Noting which functions ran costs next to nothing. Counting blocks makes hot code two
// to four times slower, and V8 does it in all that it compiles meanwhile. So that is switched on as
// briefly as can be.
"use strict";

const { readdirSync, readFileSync } = require("node:fs");
const { join } = require("node:path");
const { threadId } = require("node:worker_threads");

/**
 * @typedef {import("node:inspector").Profiler.ScriptCoverage} Counted
 * @typedef {(counted: Counted[], hasBlocks: boolean) => void} Listener Gets what ran since the last time.
 */

const { parse } = JSON;

class Counters {
  hasBlocks = false;
  hadBlocks = false;
  /** Taking the counters resets them, so where the project measures coverage too, it takes them. */
  areTheirs = false;
  /** @type {string | undefined} */
  theirFolder = process.env.NODE_V8_COVERAGE;
  isDebugging = false;

  /**
   * Throws if this process has no inspector.
   * @param {Listener} listener
   * @param {boolean} withBlocks
   */
  constructor(listener, withBlocks) {
    const { Session } = require("node:inspector");
    this.listener = listener;
    this.session = new Session();
    this.session.connect();
    /** @type {Function} */
    this.post = Session.prototype.post;
    if (this.theirFolder) {
      this.areTheirs = this.hasBlocks = true;
      return;
    }
    this.overhear(Session.prototype);
    this.ask("Profiler.enable");
    this.select(withBlocks);
  }

  /**
   * @param {string} method
   * @param {object} [parameters]
   * @returns {any}
   */
  ask(method, parameters) {
    let answer;
    /** @type {(error: unknown, result: unknown) => void} */
    const reply = (_error, result) => {
      answer = result;
    };
    this.post.call(this.session, method, parameters, reply);
    return answer;
  }

  /** @param {import("node:inspector").Session} sessions their prototype */
  overhear(sessions) {
    const counters = this;
    /** @type {(this: unknown, method: string, ...rest: any[]) => void} */
    sessions.post = function (method, ...rest) {
      if (method === "Profiler.startPreciseCoverage") {
        counters.take();
        counters.areTheirs = counters.hasBlocks = true;
      }
      const reply = rest.at(-1);
      if (method === "Profiler.takePreciseCoverage" && typeof reply === "function") {
        rest[rest.length - 1] = (/** @type {unknown} */ error, /** @type {{result: Counted[]}} */ taken) => {
          // Not from inside the inspector's own callback.
          queueMicrotask(() => {
            counters.listener(taken?.result ?? [], true);
            reply(error, taken);
          });
        };
      }
      return counters.post.call(this, method, ...rest);
    };
  }

  /** @param {boolean} withBlocks */
  select(withBlocks) {
    this.hasBlocks = withBlocks;
    this.hadBlocks ||= withBlocks;
    // To count calls without blocks would switch the optimiser off.
    this.ask("Profiler.startPreciseCoverage", { callCount: withBlocks, detailed: withBlocks });
  }

  take() {
    if (this.theirFolder) this.listener(borrow(this.theirFolder), true);
    if (this.areTheirs) return;
    // After the usual way, V8 would never again tell of a function that is compiled and has not run yet.
    const method = this.hadBlocks && !this.hasBlocks ? "getBestEffortCoverage" : "takePreciseCoverage";
    this.listener(this.ask(`Profiler.${method}`)?.result ?? [], this.hasBlocks);
  }

  /** The blocks of code that was compiled with counters go on counting while this is off. */
  countBlocks() {
    if (this.hasBlocks) return;
    // A switch forgets which functions ran.
    this.take();
    this.select(true);
  }

  /**
   * @param {string} scriptId
   * @returns {string}
   */
  sourceOf(scriptId) {
    if (!this.isDebugging) {
      // It stays on: switching the debugger off makes V8 forget its blocks.
      this.isDebugging = true;
      this.ask("Debugger.enable");
      this.ask("Debugger.setSkipAllPauses", { skip: true });
    }
    return this.ask("Debugger.getScriptSource", { scriptId })?.scriptSource ?? "";
  }
}

/**
 * @param {string} folder
 * @returns {Counted[]}
 */
function borrow(folder) {
  require("node:v8").takeCoverage();
  try {
    const own = new RegExp(`^coverage-${process.pid}-\\d+-${threadId}\\.json$`);
    const names = readdirSync(folder).filter((name) => own.test(name));
    return names.flatMap((name) => parse(readFileSync(join(folder, name), "utf8")).result);
  } catch {
    return [];
  }
}

module.exports = { Counters };
