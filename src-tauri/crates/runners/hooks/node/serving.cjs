// Runs the tests again and again from one start of the runner. `variants/server.rs` has the other side.
"use strict";

const { existsSync, mkdirSync, readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const suite = require("./suite.cjs");

const folder = join(suite.folder, "serve");
/** If Umpire asks for nothing this long, it is gone. */
const IDLE_MS = 60_000;

/** Whether Umpire wants a server, and this runner is the first to hear of it. */
function claim() {
  try {
    mkdirSync(join(folder, "claimed"));
    return true;
  } catch {
    return false;
  }
}

/** There is no server, and so no use for this run. */
function decline() {
  writeFileSync(join(folder, "declined"), "");
  process.exit(1);
}

/**
 * Never returns.
 * @param {(job: string, file: string) => Promise<void>} run gets the job's folder and the file that differs
 */
async function serve(run) {
  const { setTimeout: sleep } = require("node:timers/promises");
  writeFileSync(join(folder, "ready"), "");
  for (let number = 1; ; number++) {
    const job = join(folder, `${number}`);
    const giveUp = performance.now() + IDLE_MS;
    while (!existsSync(job)) {
      if (existsSync(join(folder, "closed")) || performance.now() > giveUp) process.exit(0);
      await sleep(1);
    }
    await run(job, readFileSync(join(job, "file"), "utf8"));
    writeFileSync(join(job, "done"), "");
  }
}

module.exports = { claim, decline, serve };
