// Node loads this before any program of a test command, and in every worker.
"use strict";

if (process.env.TURBO_UMPIRE) require("../turbo/hook.cjs").unpackVariables();

if (process.env.UMPIRE_SUITE) {
  const { isMainThread } = require("node:worker_threads");
  const suite = require("./suite.cjs");
  const program = suite.realPath(process.argv[1] ?? "").replaceAll("\\", "/");
  const outermost = isMainThread && !process.env[suite.INSIDE];
  const isVitest = /\/vitest\/vitest\.mjs$/.test(program);
  const isPackageManager = /\/(np[mx]-cli|pnp[mx]|yarn|corepack)(-[\d.]+)?\.[cm]?js$/.test(program);
  const isTurbo = /\/turbo\/bin\/turbo$/.test(program);
  const isWireit = /\/wireit\/bin\/wireit\.js$/.test(program);
  const runsNoTests = isPackageManager || isTurbo || isWireit || isVitest;

  if (suite.coverage && !(runsNoTests && isMainThread)) require("./lines.cjs").start(program);
  if (isTurbo) require("../turbo/hook.cjs").packVariables();
  if (isMainThread && /\/pnpm(\.[cm]?js|\.exe)?$/.test(program)) require("./pnpm.cjs").start(outermost);
  if (/\/mocha\/lib\/nodejs\/worker\.c?js$/.test(program)) require("../mocha/hook.cjs").startWorker();
  if (outermost && !isPackageManager) {
    // Any other program is a runner that cannot serve, or may build what the tests use.
    const serving = require("./serving.cjs");
    if (!isVitest && serving.claim()) serving.decline();
    if (isVitest) require("../vitest/hook.cjs").startCommand(program);
    else if (isTurbo) require("../turbo/hook.cjs").start(program);
    else if (isWireit) require("../wireit/hook.cjs").start();
    else if (process.env.NODE_TEST_CONTEXT) require("../node_test/hook.cjs").start(program);
    else {
      // Any program may turn out to start a runner through its API.
      for (const runner of ["jest", "mocha", "node_test", "nx", "vitest"]) {
        require(`../${runner}/hook.cjs`).start(program);
      }
    }
  }
}
