// Has a pnpm that runs in Node go on after a package fails. The native one, from 12 on, reads a variable.
"use strict";

const TAKES_VALUE = /^(-F|--filter|-C|--dir|--workspace-concurrency|--reporter)$/;
const RECURSES = /^(-r|--recursive|-F|--filter|--parallel)(=|$)/;

/** @param {boolean} outermost */
function start(outermost) {
  // Where it runs a single script, this pnpm would take the setting as leave to hide a failure.
  delete process.env.pnpm_config_bail;
  const given = process.argv.slice(2);
  const at = given.findIndex(
    (word, at) => !word.startsWith("-") && word !== "run" && !TAKES_VALUE.test(given[at - 1]),
  );
  // The words after the script's name are the script's.
  const own = given.slice(0, Math.max(at, 0));
  const runsScript = own.includes("run") || /^(t|exec)$|test|spec|unit|check/.test(given[at]);
  if (outermost && runsScript && own.some((word) => RECURSES.test(word))) {
    process.argv.splice(2, at, ...own.filter((word) => word !== "--bail"), "--no-bail");
  }
}

module.exports = { start };
