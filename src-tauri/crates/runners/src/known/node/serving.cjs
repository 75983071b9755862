// Runs the tests again and again from one start of the runner. `kept/server.rs` has the other side.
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
 * @param {(job: string, files: string[]) => Promise<void>} run gets the job's folder and the files that differ
 */
async function serve(run) {
  const { setTimeout: sleep } = require("node:timers/promises");
  writeFileSync(join(folder, "ready"), "");
  for (let number = 1; ; number++) {
    const job = join(folder, `${number}`);
    const giveUp = performance.now() + IDLE_MS;
    while (!existsSync(job)) {
      if (performance.now() > giveUp) process.exit(1);
      await sleep(1);
    }
    await run(job, readFileSync(join(job, "changed"), "utf8").split("\0").filter(Boolean));
    writeFileSync(join(job, "done"), "");
  }
}

module.exports = { claim, decline, serve };
