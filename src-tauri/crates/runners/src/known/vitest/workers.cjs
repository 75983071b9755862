// A worker of vitest takes longer to start than most files take to run. This stands between vitest 4 and
// its forked workers, to start them early and to keep one for another run.
"use strict";

const processes = require("node:child_process");
const { EventEmitter } = require("node:events");

/** @typedef {import("node:child_process").ChildProcess} Child */

const MOST_SPARES = 3;

class Workers {
  /** @type {Map<string, Child[]>} By the arguments of `fork`. */
  spares = new Map();
  /** @type {Child | undefined} */
  kept;
  /** @type {"new" | "newAndKept" | "kept"} Which worker vitest gets next. */
  next = "new";
  /** @type {Set<string>} Files whose code the kept worker must fetch again. */
  changed = new Set();

  constructor() {
    const { fork } = processes;
    const spareCount = Math.min(require("node:os").availableParallelism() - 1, MOST_SPARES);
    Reflect.set(processes, "fork", (/** @type {Parameters<typeof fork>} */ ...call) => {
      if (!/[\\/]workers[\\/]forks\.js$/.test(`${call[0]}`)) return fork(...call);
      if (this.next === "kept" && this.kept) return new Loan(this.kept, this.changed, true);
      const key = JSON.stringify(call);
      const [child = fork(...call), ...spares] = this.spares.get(key)?.filter((each) => each.connected) ?? [];
      while (spares.length < spareCount) spares.push(fork(...call));
      this.spares.set(key, spares);
      if (this.next !== "newAndKept") return child;
      this.kept = child;
      child.stdout?.resume();
      child.stderr?.resume();
      return new Loan(child, this.changed, false);
    });
    require("node:module").syncBuiltinESMExports();
  }

  /** It may hold a port or a lock, so it is gone before another starts. */
  async endKept() {
    const { kept } = this;
    this.kept = undefined;
    if (!kept || kept.exitCode !== null || kept.signalCode !== null) return;
    kept.kill("SIGKILL");
    await EventEmitter.once(kept, "exit");
  }
}

/** What vitest takes for a process that it starts and stops, while the real one stays. */
class Loan extends EventEmitter {
  /** @type {number | null} */
  exitCode = null;

  /**
   * @param {Child} child
   * @param {Set<string>} changed
   * @param {boolean} hasStarted
   */
  constructor(child, changed, hasStarted) {
    super();
    this.child = child;
    this.changed = changed;
    this.hasStarted = hasStarted;
    for (const event of ["message", "error", "exit"]) child.removeAllListeners(event);
    child.on("message", (message) => this.emit("message", message));
    child.on("error", () => this.kill());
    child.on("exit", () => this.kill());
  }

  /** @param {{__vitest_worker_request__?: true, type?: string, context?: object}} message */
  send(message) {
    const request = message.__vitest_worker_request__ && message.type;
    if (request === "stop") return this.answer("stopped");
    if (request === "start" && this.hasStarted) return this.answer("started");
    if (request === "run") message.context = { ...message.context, invalidates: [...this.changed] };
    if (this.child.connected) this.child.send(message);
  }

  /** @param {string} type */
  answer(type) {
    setImmediate(() => this.emit("message", { __vitest_worker_response__: true, type }));
  }

  kill() {
    if (this.exitCode !== null) return;
    this.exitCode = 0;
    this.emit("exit");
  }
}

module.exports = { Workers };
