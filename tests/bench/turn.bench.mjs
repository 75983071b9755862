// Umpire's own time for a turn of a match: from one turn's start to the next, less the time in the tests.
// The player is a shell script that copies one file, and its time counts as Umpire's.

import assert from "node:assert/strict";
import fs from "node:fs";
import { sandbox, writeFiles } from "../support/index.mjs";
import { median, report, timed } from "./figures.mjs";
import { clocked, readClock } from "./test-clock.mjs";

const ITEMS = 8;
const box = sandbox();
// A clean-up in the background would disturb the timing.
fs.appendFileSync(`${box.home}/.gitconfig`, "[gc]\nauto = 0\n[maintenance]\nauto = false\n");

const upTo = (count, text) => Array.from({ length: count + 1 }, (_, n) => text(n)).join("\n");
const code = (count) => upTo(count, (n) => `def times_${n}(value):\n    return value * ${n + 2}\n`);
const tests = (count) =>
  `import unittest\nimport calc\n\nclass Calc(unittest.TestCase):\n${upTo(count, (n) => `    def test_${n}(self):\n        self.assertEqual(calc.times_${n}(1000), ${(n + 2) * 1000})\n`)}`;

for (let n = 1; n <= ITEMS; n++) writeFiles(box.tmp, { [`RED,${n}`]: tests(n), [`GREEN,${n}`]: code(n) });
const player = `cmd:read _ _ phase _ n; case $phase in RED,) to=test_calc.py;; *) to=calc.py;; esac; cp ${box.tmp}/$phase$n $to`;

for (const files of [1000, 50_000]) {
  const filler = Array.from({ length: files - 2 }, (_, n) => [
    `lib/part${Math.floor(n / 100)}/module${n}.py`,
    `VALUE = ${n}\n`,
  ]);
  const project = box.project({
    ...Object.fromEntries(filler),
    "calc.py": code(0),
    "test_calc.py": tests(0),
  });
  project.write({ "notes.txt": "An untracked file, as most working trees have." });
  project.git("gc", "--quiet");
  const status = timed(15, "git", ["status"], { cwd: project.dir, env: box.env });
  const suiteRuns = `${box.tmp}/suite-runs-${files}`;
  const items = Array.from({ length: ITEMS }, (_, n) => ["--item", `${n + 1}`]).flat();
  // The command notes its own times, since a red runs its new test once more to see that it is steady.
  const command = clocked("python3 -m unittest test_calc", suiteRuns);
  const result = await project.umpire([
    "pair",
    "--test",
    command,
    "--one",
    player,
    "--no-refactor",
    "--json",
    ...items,
  ]);
  assert.equal(result.code, 0, result.stdout + result.stderr);

  const { turns } = result.json.data;
  const { runs, inTests } = readClock(suiteRuns);
  const own = turns
    .slice(1)
    .map(
      ({ startedAt }, index) =>
        startedAt - turns[index].startedAt - inTests(turns[index].startedAt, startedAt),
    );
  console.log(`${files} files: git status takes ${status.toFixed(0)} ms`);
  console.log(`  the test command ran ${runs} times for the baseline and ${turns.length} turns`);
  report(
    `  own time (median of ${own.length} turns)`,
    median(own),
    files > 1000 ? 3 * status + 150 : 150,
    "ms",
  );
}
await box.close();
