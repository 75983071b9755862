// Which line of which file each word of a script came from, and whether that can be believed.
"use strict";

// Taken now, because tests replace them.
const { existsSync, readFileSync, renameSync, statSync, writeFileSync } = require("node:fs");
const { SourceMap } = require("node:module");
const { basename, dirname, join, resolve } = require("node:path");
const { fileURLToPath } = require("node:url");
const suite = require("./suite.cjs");

const { parse, stringify } = JSON;

/**
 * @typedef {object} Word
 * @property {string} text
 * @property {number} offset in the script, as are its row and column
 * @property {number} row
 * @property {number} column
 * @property {number} line in the file that it came from
 * @typedef {{file: string, offsets: number[], lines: number[], unsure?: string}} Part The words from one file.
 * @typedef {{length: number, parts: Part[]}} Layout
 * @typedef {{payload: import("node:module").SourceMapPayload, files: string[]}} Mapping
 */

const NO_MAP = "The code that ran is not this file's text, and has no source map.";
const WRONG_MAP = "The source map of the code that ran does not fit this file.";
const WORD = /[\w$\u00aa-\ufdff]+|["'`]/g;
/** With a fitting map, nearly every line shares a word with the code made of it. With a shifted one, few do. */
const LEAST_AGREEMENT = 0.6;

/** @type {Map<string, string[]>} */
const sources = new Map();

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

/** @param {string} file */
function textOf(file) {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}

/**
 * The files that a file on disk was built from, or else the file itself.
 * @param {string} file
 */
function sourcesOf(file) {
  if (!sources.has(file)) {
    const mapping = /\.[cm]?js$/.test(file) ? mappingOf(textOf(file), file) : undefined;
    sources.set(file, mapping?.files ?? [file]);
  }
  return sources.get(file) ?? [];
}

/**
 * A suite may start a process for each file of tests, so the first to work a layout out leaves it for the rest.
 * @param {string} code the script as V8 has it
 * @param {string} file what the script is named after
 * @param {string[]} wanted the file itself, or its sources
 * @returns {Layout}
 */
function layoutOf(code, file, wanted) {
  const kept = join(suite.folder, `layout-${file.length}-${code.length}`);
  const head = `${file}\n${code}\n`;
  const found = textOf(kept);
  if (found.startsWith(head)) return parse(found.slice(head.length));
  const layout = { length: code.length, parts: partsOf(code, file, wanted) };
  try {
    const draft = suite.newFile(".draft");
    writeFileSync(draft, head + stringify(layout));
    renameSync(draft, kept);
  } catch {
    // The next process works it out again.
  }
  return layout;
}

/**
 * @param {string} code
 * @param {string} script
 * @param {string[]} wanted
 * @returns {Part[]}
 */
function partsOf(code, script, wanted) {
  const mapping = mappingOf(code, script);
  const placed = mapping && byMap(wordsOf(code), mapping);
  return wanted.map((file) => {
    /** @type {(words: Word[], unsure?: string) => Part} */
    const part = (words, unsure) => ({
      file,
      offsets: words.map(({ offset }) => offset),
      lines: words.map(({ line }) => line),
      unsure,
    });
    const text = textOf(file);
    const mapped = placed?.get(file);
    // A file that ran as it is written needs no map, whatever its last line claims.
    if (mapping && mapped && !(file === script && code === text)) {
      const recorded = mapping.payload.sourcesContent?.[mapping.files.indexOf(file)];
      const fits = isMadeOf(text, recorded, file, script) && agrees(mapped, text);
      return fits ? part(mapped) : part([], WRONG_MAP);
    }
    if (file !== script || !code || !keepsLines(code, text)) return part([], mapping ? WRONG_MAP : NO_MAP);
    const lines = linesOf(text);
    return part(wordsOf(code).filter((word) => lines[word.row]?.has(word.text)));
  });
}

/** @param {string} code */
function wordsOf(code) {
  /** @type {Word[]} */
  const words = [];
  let start = 0;
  let row = 0;
  for (const line of code.split("\n")) {
    for (let found = line.startsWith("//#") ? null : WORD.exec(line); found; found = WORD.exec(line)) {
      const column = found.index;
      words.push({ offset: start + column, row, column, text: found[0], line: row + 1 });
    }
    start += line.length + 1;
    row += 1;
  }
  return words;
}

/**
 * The words of each line.
 * @param {string} text
 */
function linesOf(text) {
  return text.split("\n").map((line) => new Set(line.match(WORD)));
}

/**
 * Whether each word is on its line of the text, as when types are blanked out. A wrapper may open on
 * the first line, and close after the last.
 * @param {string} code
 * @param {string} text
 */
function keepsLines(code, text) {
  if (code === text) return true;
  const lines = linesOf(text);
  return wordsOf(code).every(({ row, text }) => row === 0 || lines[row]?.has(text));
}

/**
 * Whether a map was made of the file as it is now. A build may be older.
 * @param {string} text
 * @param {string | undefined | null} recorded the map's own copy
 * @param {string} source
 * @param {string} built
 */
function isMadeOf(text, recorded, source, built) {
  if (typeof recorded === "string") return keepsLines(recorded, text);
  const time = (/** @type {string} */ file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return time(built) >= time(source);
}

/**
 * One transform of several may have moved lines and left the map as it was.
 * @param {Word[]} words
 * @param {string} text
 */
function agrees(words, text) {
  const lines = linesOf(text);
  const mapped = words.filter(({ line }) => lines[line - 1]?.size !== 0);
  const count = (/** @type {Word[]} */ some) => new Set(some.map(({ line }) => line)).size;
  const found = mapped.filter(({ line, text }) => lines[line - 1]?.has(text));
  return count(found) >= LEAST_AGREEMENT * count(mapped);
}

/**
 * @param {Word[]} words
 * @param {Mapping} mapping
 */
function byMap(words, { payload, files }) {
  const map = new SourceMap({ ...payload, sources: files, sourceRoot: "" });
  /** @type {Map<string, Word[]>} */
  const placed = new Map(files.map((file) => [file, []]));
  for (const word of words) {
    const entry = /** @type {import("node:module").SourceMapping} */ (map.findEntry(word.row, word.column));
    const { generatedLine, originalSource: file, originalLine } = entry;
    if (generatedLine === word.row) placed.get(file)?.push(Object.assign(word, { line: originalLine + 1 }));
  }
  return placed;
}

/**
 * @param {string} code
 * @param {string} file
 * @returns {Mapping | undefined}
 */
function mappingOf(code, file) {
  const url = [...code.matchAll(/^\/\/# sourceMappingURL=(\S+)/gm)].at(-1)?.[1];
  if (!url) return undefined;
  try {
    const inline = url.startsWith("data:");
    const place = inline ? file : resolve(dirname(file), decodeURIComponent(url));
    const payload = parse(
      inline ? Buffer.from(url.slice(url.indexOf(",") + 1), "base64").toString() : textOf(place),
    );
    const base = resolve(dirname(place), payload.sourceRoot ?? "");
    /** @type {string[]} */
    const files = payload.sources.map((/** @type {string} */ name) => suite.realPath(pathOf(name, base)));
    // A transform's own map names its one source in many ways, but the script is named after it.
    const isTransform =
      inline && files.length === 1 && basename(files[0]) === basename(file) && !existsSync(files[0]);
    return { payload, files: isTransform ? [file] : files };
  } catch {
    return undefined;
  }
}

module.exports = { layoutOf, pathOf, sourcesOf, textOf };
