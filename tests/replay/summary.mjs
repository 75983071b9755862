// Prints results: a line for each, and tables of their calls.
import { median } from "../bench/figures.mjs";

/** @typedef {import("./play.mjs").Result} Result */

const CALLS = ["accepted", "review", "notYet", "foul", "error"];
/** Experiments are measured against one run of the suite, or this if it is longer. */
const FLOOR_MS = 5000;

const callOf = (/** @type {Result} */ { output }) => output.data?.verdict ?? "error";

/** The rule of the first reason why a change was not accepted. */
function ruleOf(/** @type {Result} */ { output: { data, error } }) {
  if (!data) return error?.code;
  return { foul: data.fouls, notYet: data.shortfalls, review: data.warnings }[data.verdict]?.[0]?.rule;
}

function describe(/** @type {Result} */ result) {
  const rule = ruleOf(result);
  return rule ? `${callOf(result)} [${rule}]` : callOf(result);
}

/**
 * @param {Result} result
 * @param {string} note
 */
export function printLine(result, note) {
  const call = result.runsHere ? describe(result) : "does not run here";
  console.log(`${result.project}:${result.id} ${call} ${(result.wallMs / 1000).toFixed(1)} s  ${note}`);
}

/**
 * Prints a row for each group of each half, and one for the half, with its reasons under the table.
 * @template {Result} R
 * @param {string} title
 * @param {R[]} results
 * @param {(result: R) => string} groupOf
 */
export function printSummary(title, results, groupOf) {
  const ran = results.filter(({ runsHere }) => runsHere);
  for (const [half, ofHalf] of grouped(ran, ({ half }) => half)) {
    const groups = [...grouped(ofHalf, groupOf), ["all", ofHalf]];
    console.log();
    printTable([
      [`${title}, ${half}`, "played", ...CALLS, "experimentsMs", "of a run or 5 s"],
      ...groups.map(([name, group]) => [name, ...figures(group)]),
    ]);
    const unaccepted = ofHalf.filter((result) => callOf(result) !== "accepted");
    for (const [reason, same] of grouped(unaccepted, describe)) {
      const where = grouped(same, groupOf).map(([name, group]) => `${name} ${group.length}`);
      console.log(`  ${reason}: ${same.length} (${percent(same, ofHalf)}): ${where.join(", ")}`);
    }
    const having = (...calls) =>
      percent(
        ofHalf.filter((result) => calls.includes(callOf(result))),
        ofHalf,
      );
    console.log(
      `  ${having("accepted")} accepted, ${having("review")} for review, ${having("notYet", "foul")} refused`,
    );
  }

  const apart = results.filter(({ runsHere }) => !runsHere).map(({ project, id }) => `${project}:${id}`);
  if (apart.length > 0) console.log(`\nDoes not run here, and is not counted: ${apart.join(", ")}`);
}

/** The counts of calls, then the medians of the experiments' time and of its share. */
function figures(/** @type {Result[]} */ results) {
  const timed = results.map(({ output }) => output.data).filter((call) => call?.experimentsMs !== undefined);
  const shares = timed.map((call) => call.experimentsMs / Math.max(call.durationMs ?? 0, FLOOR_MS));
  return [
    results.length,
    ...CALLS.map((call) => results.filter((result) => callOf(result) === call).length),
    median(timed.map((call) => call.experimentsMs)) ?? "-",
    median(shares)?.toFixed(2) ?? "-",
  ].map(String);
}

const percent = (part, whole) => `${((100 * part.length) / whole.length).toFixed(1)}%`;

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 * @returns {[string, T[]][]}
 */
function grouped(items, keyOf) {
  const keys = [...new Set(items.map(keyOf))].sort();
  return keys.map((key) => [key, items.filter((item) => keyOf(item) === key)]);
}

function printTable(/** @type {string[][]} */ rows) {
  const widths = rows[0].map((_, at) => Math.max(...rows.map((row) => row[at].length)));
  for (const row of rows) {
    console.log(row.map((cell, at) => (at ? cell.padStart(widths[at]) : cell.padEnd(widths[at]))).join("  "));
  }
}
