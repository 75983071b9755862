// What a slow suite costs: a whole one-round repair over its two plain runs, and the time to "not yet".
// The suite is CPU-bound, in 40 modules of 10 tests. The changed module's tests come last.

import assert from "node:assert/strict";
import fs from "node:fs";
import { PYTHON } from "../runs/installed.mjs";
import { sandbox } from "../support/index.mjs";
import { report, timed } from "./figures.mjs";

const box = sandbox();
const [MODULES, TESTS] = [40, 10];
const COMMAND = `${PYTHON} -m pytest -q`;
const range = (length) => Array.from({ length }, (_, n) => n);

const WORK =
  "def digits(n):\n    return n % 7\n\n\ndef churn(steps):\n    return sum(digits(n) for n in range(steps))\n";
const FEES = `def fee(amount):
    if amount > 500:
        return 0
    return amount // 10


def total(amounts):
    return sum(amount + fee(amount) for amount in amounts)
`;
const MENDED = FEES.replace(
  "    return amount // 10",
  "    if amount < 50:\n        return 5\n    return amount // 10",
);

function project(steps, ownTest) {
  const slow = (name, check) => `def test_${name}():\n    assert work.churn(${steps})\n    assert ${check}\n`;
  const tests = (module, check) =>
    [`from shop import ${module}, work\n`, ...range(TESTS).map((n) => slow(n, check(n)))].join("\n\n");
  const parts = range(MODULES - 1).flatMap((part) => [
    [`shop/part${part}.py`, `def scale${part}(n):\n    return n * ${part}\n`],
    [
      `tests/test_part${part}.py`,
      tests(`part${part}`, (n) => `part${part}.scale${part}(${n}) == ${n * part}`),
    ],
  ]);
  return box.project({
    ...Object.fromEntries(parts),
    ".gitignore": "__pycache__/\n",
    "shop/__init__.py": "",
    "shop/work.py": WORK,
    "shop/fees.py": FEES,
    "tests/test_till.py": tests("fees", (n) => `fees.total([${100 + n * 10}]) == ${110 + n * 11}`) + ownTest,
  });
}

const plain = ({ dir }) => timed(1, "sh", ["-c", `${COMMAND}; true`], { cwd: dir, env: box.env });

/** The steps that make the suite take this long here. */
function stepsFor(seconds) {
  const [few, many] = [1, 100_000].map((steps) => plain(project(steps + 1, "")));
  return Math.round(((seconds * 1000 - few) / (many - few)) * 100_000);
}

async function repair(folder, newFees, code) {
  fs.writeFileSync(`${box.tmp}/fees.py`, newFees);
  const player = `cmd:cp ${box.tmp}/fees.py shop/fees.py`;
  const options = ["--verify", COMMAND, "--agent", player, "--rounds", "1", "--no-challenge", "--json"];
  const began = performance.now();
  const result = await folder.umpire(["run", "--task", "A fee is at least 5", ...options]);
  assert.equal(result.code, code, result.stdout + result.stderr);
  return { took: performance.now() - began, turn: result.json.data.turns[0] };
}

const steps = stepsFor(10);
const least = "\n\ndef test_least():\n    assert fees.fee(20) == 5\n";
const failing = project(steps, least);
const twoRuns = plain(failing) + plain(failing);
const mended = await repair(failing, MENDED, 0);
assert.equal(mended.turn.call.verdict, "accepted");
assert.ok(mended.turn.call.mutants.alive.length > 0, "a mutant that lives is the dear case");
console.log(`Two plain runs: ${twoRuns.toFixed(0)} ms; the repair: ${mended.took.toFixed(0)} ms`);
report("A one-round repair", mended.took / twoRuns, 1.6, "times two plain runs");

const long = project(steps * 6, "");
const suite = plain(long);
const { turn } = await repair(long, FEES.replace("// 10", "// 9"), 10);
assert.equal(turn.call.verdict, "notYet");
console.log(`A plain run: ${suite.toFixed(0)} ms; the turn: ${turn.endedAt - turn.startedAt} ms`);
report('Time to "not yet"', (turn.endedAt - turn.startedAt) / suite, 0.2, "of the suite");
await box.close();
