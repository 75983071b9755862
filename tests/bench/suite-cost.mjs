// What a suite costs as Umpire judges a change, beside the plain command. Only the test command is timed.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { program } from "../support/index.mjs";
import { median, report } from "./figures.mjs";

const NOW = "$(date +%s%3N)";
/** The whole suite on the changed tree: not a baseline, a few chosen tests or an experiment. */
const IS_JUDGED =
  '[ "$UMPIRE_SUITE_COVERAGE" = 1 ] && [ -s "$UMPIRE_SUITE/watched" ] && [ ! -s "$UMPIRE_SUITE/only" ]';

/** The command, which adds its two clock readings and the shell's `times` to `file` if `when` holds. */
const noting = (command, file, when) =>
  `from=${NOW}; (${command}); code=$?; if ${when}; then { echo $from ${NOW}; times; } >> ${file}; fi; exit $code`;

/** The first note in the file, which is then removed. */
function takeNote(file) {
  const [clock, _shell, children] = fs.readFileSync(file, "utf8").split("\n");
  fs.rmSync(file);
  const [from, to] = clock.split(" ").map(Number);
  const parts = [...children.matchAll(/(\d+)m([\d.]+)s/g)];
  const cpu = parts.reduce((sum, [, minutes, seconds]) => sum + minutes * 60_000 + seconds * 1000, 0);
  return { wall: to - from, cpu };
}

/**
 * The medians `{ plain, umpire, ...rivals }`, each `{ wall, cpu }` in milliseconds. The sides take turns,
 * after one round that warms their caches. Processes that nobody waits for add no CPU time.
 *
 * - `project` is from `box.project`, with the suite passing in its last commit.
 * - `change(n)` gives the files to write before each run, as `{ path: text }`. Let the text depend on `n`,
 *   so that every run has the change to compile, as it has after a turn.
 * - `rivals` holds other commands to measure, by name.
 */
export async function suiteCost(box, project, { command, change, rivals = {}, rounds = 5 }) {
  const notes = join(box.tmp, "suite-cost");
  if (!project.has("umpire.toml")) {
    project.write({ "umpire.toml": "experiment_budget = 0\n" });
    project.git("add", "--force", "umpire.toml");
    project.git("commit", "--quiet", "--message", "Make no experiments");
  }

  const alone = (line) => async () => {
    const result = await box.start("sh", ["-c", noting(line, notes, "true")], { cwd: project.dir });
    assert.equal(result.code, 0, result.stdout + result.stderr);
  };
  const judged = async () => {
    const test = noting(command, notes, IS_JUDGED);
    const args = ["check", "repair", "--json", "--test", test];
    const result = await box.start(program("umpire"), args, { cwd: project.dir });
    assert.equal(result.json.data?.verdict, "accepted", result.stdout + result.stderr);
  };
  const others = Object.entries(rivals).map(([name, line]) => [name, alone(line)]);
  const sides = [["plain", alone(command)], ["umpire", judged], ...others];

  const samples = new Map(sides.map(([name]) => [name, []]));
  let runs = 0;
  for (let round = 0; round <= rounds; round++) {
    for (const [name, run] of sides) {
      project.write(change(++runs));
      await run();
      const note = takeNote(notes);
      if (round > 0) samples.get(name).push(note);
    }
  }
  const middle = (all) => ({
    wall: median(all.map(({ wall }) => wall)),
    cpu: median(all.map(({ cpu }) => cpu)),
  });
  return Object.fromEntries([...samples].map(([name, all]) => [name, middle(all)]));
}

/** Prints what `suiteCost` found. Umpire's CPU time is held to `limit` times the plain one, and to each rival's. */
export function reportCost(what, costs, limit) {
  const { plain, umpire, ...rivals } = costs;
  console.log(what);
  for (const [name, { wall, cpu }] of Object.entries(costs)) {
    const ratios = `${(cpu / plain.cpu).toFixed(2)} and ${(wall / plain.wall).toFixed(2)} times`;
    console.log(
      `  ${name}: CPU ${cpu.toFixed(0)} ms, wall ${wall} ms${name === "plain" ? "" : `; ${ratios}`}`,
    );
  }
  report("  CPU over the plain command", umpire.cpu / plain.cpu, limit, "times");
  for (const [name, { cpu }] of Object.entries(rivals)) {
    // Two sides that both cost next to nothing differ by noise alone.
    report(`  CPU over ${name}`, umpire.cpu / cpu, 1.03, "times");
  }
}
