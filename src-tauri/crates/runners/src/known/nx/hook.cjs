// Has Nx, and Lerna on top of it, run every task to the end. `mod.rs` switches the cache off.
"use strict";

const { afterLoading, wrap } = require("../node/loading.cjs");
const { rewriteArguments } = require("../node/suite.cjs");

/** @param {string} program */
function start(program) {
  // Tests that are picked by what changed since a commit would come and go between Umpire's runs.
  const affected = /^affected(?::(.+))?$/.exec(process.argv[2]);
  if (/\/nx\/(dist\/)?bin\/nx\.js$/.test(program) && affected) {
    process.argv[2] = "run-many";
    rewriteArguments(
      /^--(base|head|files|stdin|uncommitted|untracked)(=|$)/,
      affected[1] ? [`--target=${affected[1]}`] : [],
      (flag, next) => /base|head|files/.test(flag) || /^(true|false)$/.test(next),
    );
  }
  if (/\/lerna\/(dist\/)?cli\.js$/.test(program) && /^(run|exec)$/.test(process.argv[2])) {
    rewriteArguments(
      /^--(since|include-merged-tags|exclude-dependents|bail|no-bail)(=|$)/,
      ["--no-bail"],
      (flag, next) => flag === "--since" || /^(true|false)$/.test(next),
    );
  }

  afterLoading(/\/nx\/(dist\/)?src\/tasks-runner\/task-orchestrator\.js$/, ({ exports }) => {
    wrap(exports.TaskOrchestrator?.prototype, "run", (run, orchestrator) => {
      orchestrator.bail = false;
      // These are the tasks that it skips when one fails.
      const dependents = orchestrator.reverseTaskDeps ?? {};
      for (const task of Object.keys(dependents)) dependents[task] = [];
      return run();
    });
  });
}

module.exports = { start };
