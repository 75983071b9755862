// Umpire's own time for a call on a suite of many tests, experiments included: a turn's time less the time in
// the test command. Also what a turn adds to the data folder's results.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { sandbox } from "../support/index.mjs";
import { report } from "./figures.mjs";
import { clocked, readClock } from "./test-clock.mjs";

const box = sandbox();
const TESTS_A_FILE = 100;
const head = "import unittest\nimport calc\n\nclass Calc(unittest.TestCase):\n";
const many = Array.from(
  { length: TESTS_A_FILE },
  (_, n) => `    def test_${n}(self):\n        self.assertEqual(calc.same(${n}), ${n})\n`,
).join("");

for (const [tests, limit] of [
  [10_000, 1000],
  [50_000, 6000],
]) {
  const files = Array.from({ length: tests / TESTS_A_FILE }, (_, n) => [`test_part${n}.py`, head + many]);
  const project = box.project({
    ...Object.fromEntries(files),
    "calc.py": "def same(n):\n    return n\n\ndef fee(n):\n    return 0\n",
    "test_fee.py": `${head}    def test_fee(self):\n        self.assertEqual(calc.fee(40), 120)\n`,
  });
  const stamps = `${box.tmp}/stamps-${tests}`;
  const command = clocked("python3 -m unittest", stamps);
  // The first round breaks a test of every file, so that the whole suite is run and read. The second is right.
  const player = `cmd:if grep -q 'return 0' calc.py; then sed -i 's/return 0/return n * 3/; s/return n$/return n or 1/' calc.py; else sed -i 's/ or 1//' calc.py; fi`;
  const result = await project.umpire([
    "run",
    "--task",
    "Mend the fee",
    "--verify",
    command,
    "--agent",
    player,
    "--json",
  ]);
  assert.equal(result.code, 0, result.stdout + result.stderr);

  const { inTests } = readClock(stamps);
  const { id, turns } = result.json.data;
  assert.deepEqual(
    turns.slice(0, 2).map((turn) => turn.call.verdict),
    ["notYet", "accepted"],
  );
  for (const { startedAt, endedAt, call } of turns.slice(0, 2)) {
    report(
      `${tests} tests, ${call.verdict}: own time`,
      endedAt - startedAt - inTests(startedAt, endedAt + 1),
      limit,
      "ms",
    );
  }
  const folder = path.join(box.data, "runs", id);
  const pages = fs.readdirSync(folder).filter((name) => name.startsWith("results-"));
  const standings = fs.readdirSync(folder).filter((name) => name.startsWith("standing-"));
  const named = standings.flatMap(
    (name) => JSON.parse(fs.readFileSync(path.join(folder, name), "utf8")).pages,
  );
  console.log(
    `  ${standings.length} sets of results name ${named.length} pages, of which ${pages.length} are stored`,
  );
}
await box.close();
