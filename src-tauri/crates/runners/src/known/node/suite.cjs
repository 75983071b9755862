// What Umpire asked for, and the stream of events that answers it.
"use strict";

// Taken now, because tests replace them.
const { appendFileSync, readFileSync, realpathSync, statSync } = require("node:fs");
const { join, resolve } = require("node:path");
const { threadId } = require("node:worker_threads");
const { stringify } = JSON;

/** @typedef {(type: string, fields?: object) => void} Send */

const folder = process.env.UMPIRE_SUITE ?? "";
const workspace = process.env.UMPIRE_SUITE_WORKSPACE ?? "";
const coverage = process.env.UMPIRE_SUITE_COVERAGE === "1";
const writer = `${process.pid}-${threadId}-${process.hrtime.bigint()}`;
let filesMade = 0;

/** Set while a runner is at work. A runner that a test starts is that test's business. */
const INSIDE = "UMPIRE_SUITE_INSIDE";

/**
 * Marks a runner as at work, unless one is already.
 * @param {string} runner
 * @returns {(() => void) | undefined} takes the mark away
 */
function enter(runner) {
  if (process.env[INSIDE]) return undefined;
  process.env[INSIDE] = runner;
  return () => void delete process.env[INSIDE];
}

/**
 * An event must fit in the line that Umpire reads.
 * @param {string} _key
 * @param {unknown} value
 */
function shortened(_key, value) {
  const end = 20_000;
  if (typeof value !== "string") return value;
  const text = value.length > 2 * end ? `${value.slice(0, end)}\n...\n${value.slice(-end)}` : value;
  // Half a surrogate pair is no valid JSON to Umpire.
  return text.replace(/\p{Surrogate}/gu, "\ufffd");
}

/** @param {string} extension */
function newFile(extension, within = folder) {
  filesMade += 1;
  return join(within, `${writer}-${filesMade}${extension}`);
}

/**
 * @param {string} file
 * @param {object} value
 */
function append(file, value) {
  try {
    appendFileSync(file, `${stringify(value, shortened)}\n`);
  } catch {
    // The run is over, or this process may not write. Either way the program must go on.
  }
}

/**
 * Starts one runner's events. They are written as they happen, so an early exit leaves no `end`.
 * @param {string} runner
 */
function openSession(runner, within = folder) {
  const file = newFile(".events", within);
  /** @type {Send} */
  const send = (type, fields) => append(file, { type, ...fields });
  send("start", { runner });
  return send;
}

/** @param {string} path */
function realPath(path) {
  try {
    return realpathSync(path);
  } catch {
    return path;
  }
}

/** The test files to run. None means all. */
function wantedFiles(within = folder) {
  const scopes = readFileSync(join(within, "only"), "utf8")
    .split("\n")
    .map((id) => id.split("::")[0]);
  return [...new Set(scopes)]
    .filter((scope) => /\.[cm]?[jt]sx?$/.test(scope))
    .map((f) => resolve(workspace, f));
}

/** The files whose lines are wanted, with their whole paths. `undefined` means all. */
function watchedFiles() {
  try {
    const names = readFileSync(join(folder, "watched"), "utf8").split("\n").filter(Boolean);
    return new Set(names.map((name) => resolve(workspace, name)));
  } catch {
    return undefined;
  }
}

/**
 * Whether Node may run a file as code.
 * @param {string} file
 */
function isScript(file) {
  return !/\.(py|rs|go|java|kt|rb|md|txt|json|toml|ya?ml|lock|snap|s?css|html|svg|png)$/.test(file);
}

function wantsLines() {
  const watched = watchedFiles();
  return coverage && (!watched || [...watched].some(isScript));
}

/** Whether any failure is all that Umpire wants to know. */
function stopsEarly(within = folder) {
  return statSync(join(within, "excused"), { throwIfNoEntry: false })?.size === 0;
}

/**
 * Replaces the program's arguments that match `unwanted`, and adds others ahead of any `--`.
 * @param {RegExp} unwanted
 * @param {string[]} added
 * @param {(flag: string, next: string) => boolean} takes whether the word after an unwanted flag is its value
 */
function rewriteArguments(unwanted, added, takes = (_flag, next) => /^(\d+|true|false)$/.test(next)) {
  const given = process.argv.splice(2);
  const end = given.includes("--") ? given.indexOf("--") : given.length;
  /** @type {(word: string, at: number) => boolean} */
  const isValue = (word, at) => {
    const flag = given[at - 1] ?? "";
    return unwanted.test(flag) && !flag.includes("=") && !word.startsWith("-") && takes(flag, word);
  };
  const kept = given.slice(0, end).filter((word, at) => !unwanted.test(word) && !isValue(word, at));
  process.argv.push(...kept, ...added, ...given.slice(end));
}

/** @param {any} error whatever was thrown */
function describe(error) {
  const { name, message, stack } = error ?? {};
  if (typeof message !== "string") return String(error);
  const words = message + valuesOf(error);
  if (typeof stack === "string" && stack.includes(message)) return stack.replace(message, () => words);
  return `${name}: ${words}\n${stack ?? ""}`;
}

/**
 * Vitest and Chai shorten the values in their messages, and node:assert leaves them out of one that the test wrote.
 * @param {any} error
 */
function valuesOf({ diff, generatedMessage, showDiff, actual, expected }) {
  // Newer versions of node:assert use the same field for a setting.
  if (typeof diff === "string" && !/^(simple|full)$/.test(diff)) return `\n${diff}`;
  if (generatedMessage !== false && showDiff !== true) return "";
  return `\n${require("node:util").inspect({ actual, expected }, { depth: 8 })}`;
}

module.exports = {
  INSIDE,
  append,
  coverage,
  describe,
  enter,
  folder,
  isScript,
  newFile,
  openSession,
  realPath,
  rewriteArguments,
  stopsEarly,
  wantedFiles,
  wantsLines,
  watchedFiles,
  workspace,
};
