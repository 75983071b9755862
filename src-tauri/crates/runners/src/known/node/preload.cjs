// Node loads this before any program of a test command, and in every worker.
"use strict";

if (process.env.UMPIRE_SUITE) {
  const { isMainThread } = require("node:worker_threads");
  const suite = require("./suite.cjs");
  const program = suite.realPath(process.argv[1] ?? "").replaceAll("\\", "/");
  const outermost = isMainThread && !process.env[suite.INSIDE];
  const isVitest = /\/vitest\/vitest\.mjs$/.test(program);
  const isPackageManager = /\/(np[mx]-cli|pnp[mx]|yarn|corepack)(-[\d.]+)?\.[cm]?js$/.test(program);

  if (suite.coverage && !isPackageManager && !(isVitest && isMainThread)) require("./lines.cjs").start();
  // Or else `pnpm -r` starts no package after one that fails. Without -r the flag would hide a failure.
  const recursesOverScripts = /^(run )?(-r|--recursive) (?!(i|install|add)\b)/.test(
    process.argv.slice(2).join(" "),
  );
  if (outermost && /\/pnpm\.[cm]?js$/.test(program) && recursesOverScripts) {
    process.argv.splice(process.argv[2] === "run" ? 3 : 2, 0, "--no-bail");
  }
  if (outermost && !isPackageManager) {
    // Any other program is a runner that cannot serve, or may build what the tests use.
    const serving = require("./serving.cjs");
    if (!isVitest && serving.claim()) serving.decline();
    if (isVitest) require("../vitest/hook.cjs").start();
    else if (/\/jest(-cli)?\/bin\/jest\.js$/.test(program)) require("../jest/hook.cjs").start();
    else require("../node_test/hook.cjs").start(program);
  }
}
