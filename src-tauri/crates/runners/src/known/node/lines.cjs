// Line coverage from V8's own counters, for whatever runner this process belongs to.
"use strict";

const { readdirSync, readFileSync } = require("node:fs");
const { SourceMap } = require("node:module");
const { dirname, isAbsolute, join, resolve, sep } = require("node:path");
const { fileURLToPath } = require("node:url");
const { parentPort, threadId } = require("node:worker_threads");
const suite = require("./suite.cjs");

/**
 * @typedef {import("node:inspector").Profiler.ScriptCoverage} Counted
 * @typedef {{file: string, line: number}} Origin
 * @typedef {{length: number, words: (Origin & {offset: number})[]}} Layout
 */

const { parse } = JSON;
/** @type {Map<string, string>} The hash of each script's text, by the script's id. */
const scripts = new Map();
/** @type {Map<string, Layout>} */
const layouts = new Map();
/** @type {import("node:inspector").Session} */
let session;
/** @type {(method: string, parameters?: object) => any} */
let ask;

function start() {
  if (!process.features.inspector || Reflect.has(process, "permission")) return;
  const { Session } = require("node:inspector");
  session = new Session();
  try {
    session.connect();
  } catch {
    return; // The process that leads `node --test` has no inspector, and runs no test.
  }
  /** @type {Function} */
  const theirPost = Session.prototype.post;
  ask = (method, parameters) => {
    let answer;
    theirPost.call(
      session,
      method,
      parameters,
      (/** @type {unknown} */ _error, /** @type {unknown} */ result) => {
        answer = result;
      },
    );
    return answer;
  };

  // Taking the counters resets them, so where the project measures coverage too, it takes them.
  const theirFolder = process.env.NODE_V8_COVERAGE;
  if (theirFolder) {
    process.on("exit", () => record(borrow(theirFolder)));
    return;
  }
  let borrowing = false;
  /** @type {(this: unknown, method: string, ...rest: any[]) => void} */
  Session.prototype.post = function (method, ...rest) {
    borrowing ||= method === "Profiler.startPreciseCoverage";
    const reply = rest.at(-1);
    if (method === "Profiler.takePreciseCoverage" && typeof reply === "function") {
      rest[rest.length - 1] = (/** @type {unknown} */ error, /** @type {{result: Counted[]}} */ taken) => {
        // Not from inside the inspector's own callback.
        queueMicrotask(() => {
          record(taken?.result);
          reply(error, taken);
        });
      };
    }
    return theirPost.call(this, method, ...rest);
  };

  ask("Profiler.enable");
  ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  const flush = () => borrowing || record(ask("Profiler.takePreciseCoverage")?.result);
  process.on("exit", flush);
  flushBeforeResults(flush);
}

/**
 * Jest and vitest may kill a worker as soon as it has sent a file's result.
 * @param {() => void} flush
 */
function flushBeforeResults(flush) {
  const isJestWorker = process.env.JEST_WORKER_ID !== undefined;
  /** @param {any} message */
  const isResult = (message) =>
    (isJestWorker && Array.isArray(message) && message[0] === 0) ||
    (message?.__vitest_worker_response__ && message.type === "testfileFinished") ||
    (message?.taskId !== undefined && "result" in message);
  /** @type {(owner: any, name: string) => void} */
  const wrap = (owner, name) => {
    const send = owner[name];
    /** @param {unknown[]} given */
    owner[name] = function (...given) {
      if (isResult(given[0])) flush();
      return send.apply(this, given);
    };
  };
  if (!process.env[suite.INSIDE]?.match(/^(jest|vitest)$/)) return;
  if (parentPort) wrap(Object.getPrototypeOf(parentPort), "postMessage");
  else if (process.send) wrap(process, "send");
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

/**
 * @param {string} url
 * @param {string} [base]
 */
function pathOf(url, base) {
  try {
    if (url.startsWith("file:")) return fileURLToPath(url);
  } catch {
    return "";
  }
  return base ? resolve(base, url) : url;
}

/** @param {string} path */
function isSource(path) {
  return (
    isAbsolute(path) && !path.includes(`${sep}node_modules${sep}`) && !path.startsWith(dirname(__dirname))
  );
}

/** @param {string} path */
function isInside(path) {
  return suite.realPath(path).startsWith(suite.workspace + sep);
}

/** @param {Counted[]} counted */
function record(counted = []) {
  const sources = counted.filter(({ url }) => isSource(pathOf(url)));
  const ours = sources.filter(({ url }) => isInside(pathOf(url)));
  if (ours.length === 0) return;
  if (scripts.size === 0) {
    // It stays on: switching the debugger off makes V8 forget its blocks.
    session.on("Debugger.scriptParsed", ({ params }) => scripts.set(params.scriptId, params.hash));
    ask("Debugger.enable");
    ask("Debugger.setSkipAllPauses", { skip: true });
  }
  const files = new Map();
  for (const { scriptId, url, functions } of ours) {
    const key = `${url} ${scripts.get(scriptId) ?? scriptId}`;
    if (!layouts.has(key)) {
      const source = ask("Debugger.getScriptSource", { scriptId })?.scriptSource ?? "";
      layouts.set(key, { length: source.length, words: wordsOf(source, pathOf(url)) });
    }
    const { length, words } = /** @type {Layout} */ (layouts.get(key));
    const ran = new Uint8Array(length);
    const ranges = functions.flatMap((each) => each.ranges);
    ranges.sort((a, b) => a.startOffset - b.startOffset || b.endOffset - a.endOffset);
    for (const range of ranges) ran.fill(range.count > 0 ? 1 : 0, range.startOffset, range.endOffset);
    for (const { offset, file, line } of words) {
      if (!files.has(file)) files.set(file, { ran: new Set(), unrun: new Set() });
      files.get(file)[ran[offset] ? "ran" : "unrun"].add(line);
    }
  }
  suite.append(suite.newFile(".lines"), {
    language: "javaScript",
    outside: sources.map(({ url }) => pathOf(url)).filter((path) => !isInside(path)),
    files: [...files].map(([file, { ran, unrun }]) => ({ file, ran: [...ran], unrun: [...unrun] })),
  });
}

/**
 * Where each word of a script starts, and the line of source that it came from.
 * @param {string} source
 * @param {string} file
 */
function wordsOf(source, file) {
  const map = sourceMapOf(source, file);
  const words = [];
  let start = 0;
  for (const [row, text] of source.split("\n").entries()) {
    for (const { index } of text.startsWith("//#") ? [] : text.matchAll(/[\p{L}\p{N}_$]+|["'`]/gu)) {
      const origin = map ? map(row, index) : { file, line: row + 1 };
      if (origin) words.push({ offset: start + index, ...origin });
    }
    start += text.length + 1;
  }
  return words;
}

/**
 * @param {string} source
 * @param {string} file
 * @returns {((row: number, column: number) => Origin | undefined) | undefined}
 */
function sourceMapOf(source, file) {
  const url = [...source.matchAll(/^\/\/# sourceMappingURL=(\S+)/gm)].at(-1)?.[1];
  if (!url) return undefined;
  try {
    const inline = url.startsWith("data:");
    const place = inline ? file : resolve(dirname(file), decodeURIComponent(url));
    const text = inline
      ? Buffer.from(url.slice(url.indexOf(",") + 1), "base64").toString()
      : readFileSync(place, "utf8");
    const payload = parse(text);
    const map = new SourceMap(payload);
    const base = resolve(dirname(place), payload.sourceRoot ?? "");
    // A transform's own map names its one source in many ways, but the script is named after it.
    const isTransform =
      payload.sources.length === 1 &&
      pathOf(payload.sources[0], base).endsWith(file.slice(file.lastIndexOf(sep)));
    /** @param {string} name */
    const sourceFile = (name) => (inline && isTransform ? file : pathOf(name, base));
    return (row, column) => {
      const entry = /** @type {import("node:module").SourceMapping} */ (map.findEntry(row, column));
      const { generatedLine, originalSource, originalLine } = entry;
      if (generatedLine !== row || originalSource == null) return undefined;
      return { file: sourceFile(originalSource), line: originalLine + 1 };
    };
  } catch {
    return undefined;
  }
}

module.exports = { start };
