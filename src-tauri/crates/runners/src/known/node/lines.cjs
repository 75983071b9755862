// Line coverage from V8's own counters, for whatever runner this process belongs to.
"use strict";

const { dirname, isAbsolute, sep } = require("node:path");
const { parentPort } = require("node:worker_threads");
const { Counters } = require("./counters.cjs");
const { wrap } = require("./loading.cjs");
const { layoutOf, pathOf, sourcesOf, textOf } = require("./origins.cjs");
const suite = require("./suite.cjs");

/**
 * @typedef {import("./counters.cjs").Counted} Counted
 * @typedef {import("node:inspector").Profiler.CoverageRange} Range
 * @typedef {import("./origins.cjs").Layout} Layout
 * @typedef {{ran: Set<number>, unrun: Set<number>, unsure?: string}} Lines
 * @typedef {object} Script One with watched lines.
 * @property {string[]} files
 * @property {Layout} layout
 * @property {Map<string, Range>} functions all that V8 has told of, with whether they ran since the last lines
 */

const UNCOUNTED = "Node ran this file without counting its lines.";
/** Each switch walks the heap and undoes V8's optimising. */
const MOST_SWITCHES = 4;

const watched = suite.watchedFiles();
const wantsLines = suite.wantsLines();
/** @type {Map<string, Script | undefined>} By V8's id. */
const scripts = new Map();
/** @type {Set<Script>} Those that have run since their lines were last recorded. */
const stirred = new Set();
/** @type {Map<string, Map<string, Layout | undefined>>} Each text that a watched file was compiled from. */
const compiled = new Map();
/** @type {InstanceType<typeof Counters> | undefined} */
let counters;
let switchesLeft = 0;
/** Ends the switch for the watched script that is being compiled. */
let endSwitch = () => {};

/** @param {string} program */
function start(program) {
  if (!process.features.inspector || Reflect.has(process, "permission")) return;
  const compiling = wantsLines ? require("./compiling.cjs") : undefined;
  const canWait =
    !compiling || (watched && compiling.expectsToSee([...watched].filter(suite.isScript), program));
  try {
    counters = new Counters(record, !canWait);
  } catch {
    return; // The process that leads `node --test` has no inspector, and runs no test.
  }
  // Jest compiles the file anew for each file of tests, and threads share V8's flags.
  if (canWait && !/\/jest[^/]*\//.test(program) && !parentPort) switchesLeft = MOST_SWITCHES;
  compiling?.onCompiling(beforeCompiling);
  process.on("exit", flush);
  flushBeforeResults();
}

/** Records what has run since the last time. */
function flush() {
  endSwitch();
  switchesLeft = 0;
  if (compiled.size > 0) counters?.countBlocks();
  counters?.take();
}

/** Jest and vitest may kill a worker as soon as it has sent a file's result. */
function flushBeforeResults() {
  if (!process.env[suite.INSIDE]?.match(/^(jest|vitest)$/)) return;
  const isJestWorker = process.env.JEST_WORKER_ID !== undefined;
  /** @param {any} message */
  const isResult = (message) =>
    (isJestWorker && Array.isArray(message) && message[0] === 0) ||
    (message?.__vitest_worker_response__ && message.type === "testfileFinished") ||
    (message?.taskId !== undefined && "result" in message);
  const [owner, name] = parentPort ? [Object.getPrototypeOf(parentPort), "postMessage"] : [process, "send"];
  wrap(owner, name, (send, _owner, message, ...rest) => {
    if (isResult(message)) flush();
    return send(message, ...rest);
  });
}

/**
 * Has all of a watched script compiled at once, with counters that no other code gets.
 * @param {string} name
 * @param {string} code
 */
function beforeCompiling(name, code) {
  const path = projectPath(name);
  const isWanted = path && watchedIn(path).length > 0;
  endSwitch();
  if (!isWanted || !counters) return undefined;
  const texts = compiled.get(path) ?? new Map();
  compiled.set(path, texts.set(code, texts.get(code)));
  if (counters.hasBlocks) return undefined;
  counters.countBlocks();
  if (switchesLeft === 0) return undefined;
  switchesLeft -= 1;
  const { setFlagsFromString } = require("node:v8");
  setFlagsFromString("--no-lazy");
  endSwitch = () => {
    endSwitch = () => {};
    setFlagsFromString("--lazy");
    if (counters?.areTheirs) return;
    /** @type {Counted[]} */
    const counted = counters?.ask("Profiler.takePreciseCoverage")?.result ?? [];
    record(counted, true);
    const own = counted.filter(({ url }) => projectPath(url) === path).flatMap(({ functions }) => functions);
    if (own.length > 0 && own.every(hasCounters)) counters?.select(false);
  };
  return () => endSwitch();
}

/**
 * V8 makes the code of a class's fields and of its default constructor itself.
 * @param {Counted["functions"][number]} counted
 */
function hasCounters({ isBlockCoverage, functionName, ranges: [whole] }) {
  return isBlockCoverage || functionName.startsWith("<") || whole.startOffset === whole.endOffset;
}

/**
 * The real path of a script, unless it is a library's or Umpire's.
 * @param {string} url
 */
function projectPath(url) {
  const path = url.includes("node_modules") ? "" : pathOf(url);
  return isAbsolute(path) && !path.startsWith(dirname(__dirname)) ? suite.realPath(path) : undefined;
}

/** @param {string} path */
function isInside(path) {
  return path.startsWith(suite.workspace + sep);
}

/**
 * The watched files whose lines a script of this name holds.
 * @param {string} path
 */
function watchedIn(path) {
  if (!wantsLines || !isInside(path)) return [];
  return [...new Set([path, ...sourcesOf(path)])].filter((file) => watched?.has(file) ?? isInside(file));
}

/** @type {import("./counters.cjs").Listener} */
function record(counted, hasBlocks) {
  /** @type {Map<string, Lines>} */
  const files = new Map();
  const linesOf = (/** @type {string} */ file) => {
    if (!files.has(file)) files.set(file, { ran: new Set(), unrun: new Set() });
    return /** @type {Lines} */ (files.get(file));
  };
  const outside = [];
  /** @type {Map<Script, Range[]>} */
  const blocks = new Map();
  for (const each of counted) {
    const path = projectPath(each.url);
    if (!path) continue;
    if (!isInside(path)) {
      outside.push(path);
      continue;
    }
    sourcesOf(path).forEach(linesOf);
    if (!scripts.has(each.scriptId)) scripts.set(each.scriptId, scriptOf(each, path));
    const script = scripts.get(each.scriptId);
    if (!script) continue;
    stirred.add(script);
    const isCounted = hasBlocks
      ? each.functions.every((one) => one.ranges[0].count === 0 || hasCounters(one))
      : compiled.has(path);
    for (const file of isCounted ? [] : script.files) linesOf(file).unsure = UNCOUNTED;
    for (const { ranges } of each.functions) {
      const place = `${ranges[0].startOffset}-${ranges[0].endOffset}`;
      if (hasBlocks || !script.functions.get(place)?.count) script.functions.set(place, ranges[0]);
    }
    if (hasBlocks)
      blocks.set(
        script,
        each.functions.flatMap(({ ranges }) => ranges.slice(1)),
      );
  }
  // V8 leaves out a function that it has not seen entered since it was last asked, unless its blocks differ.
  for (const script of hasBlocks ? stirred : []) {
    const { length, parts } = script.layout;
    const ran = painted(length, [...script.functions.values(), ...(blocks.get(script) ?? [])]);
    for (const { file, offsets, lines, unsure } of parts) {
      const known = linesOf(file);
      known.unsure ??= unsure;
      for (let at = 0; at < offsets.length; at++) (ran[offsets[at]] ? known.ran : known.unrun).add(lines[at]);
    }
    for (const [place, range] of script.functions) script.functions.set(place, { ...range, count: 0 });
    stirred.delete(script);
  }
  if (files.size === 0) return;
  suite.append(suite.newFile(".lines"), {
    language: "javaScript",
    outside,
    files: [...files].map(([file, lines]) => ({
      file,
      ...lines,
      ran: [...lines.ran],
      unrun: [...lines.unrun],
    })),
  });
}

/**
 * Whether each letter of a script ran.
 * @param {number} length
 * @param {Range[]} ranges
 */
function painted(length, ranges) {
  const ran = new Uint8Array(length);
  ranges.sort((a, b) => a.startOffset - b.startOffset || b.endOffset - a.endOffset);
  for (const range of ranges) ran.fill(range.count > 0 ? 1 : 0, range.startOffset, range.endOffset);
  return ran;
}

/**
 * @param {Counted} counted
 * @param {string} path
 * @returns {Script | undefined}
 */
function scriptOf({ scriptId, functions }, path) {
  const files = watchedIn(path);
  if (files.length === 0) return undefined;
  // The debugger knows the text too, but takes a tenth of a second to start.
  const texts = compiled.get(path);
  const length = functions[0]?.ranges[0].endOffset;
  const fitting = [...(texts?.keys() ?? [textOf(path)])].filter((text) => text.length === length);
  const code = fitting.length === 1 ? fitting[0] : (counters?.sourceOf(scriptId) ?? "");
  const layout = texts?.get(code) ?? layoutOf(code, path, files);
  texts?.set(code, layout);
  return { files, layout, functions: new Map() };
}

module.exports = { flush, start };
