// A vast test output and a vast line from an agent, with Umpire's data capped at 512 MiB.

import assert from "node:assert/strict";
import { longLine, program, sandbox } from "../support/index.mjs";

const box = sandbox();
const flood = "yes 'a line of test output, forty bytes long' | head -c 1000000000; false";
const line = (speaks) => {
  const { command } = box.standIn([{ steps: [longLine(100)] }], { speaks });
  // Node reserves more than the cap, which is meant for Umpire.
  return `${speaks}:sh -c 'ulimit -S -d unlimited; exec ${command}'`;
};
const CASES = [
  [
    "1 GB of test output",
    ["--agent", "cmd:touch loud", "--verify", `test -f loud || exit 1; ${flood}`],
    10,
    /Not accepted/,
  ],
  ["A 100 MB line from an ACP agent", ["--agent", line("acp")], 1, /limit|longer/],
  ["A 100 MB line from a cmd: agent", ["--agent", line("cmd")], 0, /not verified/],
];
for (const [name, args, code, words] of CASES) {
  const start = performance.now();
  const capped = [
    "-c",
    'ulimit -S -d 524288; exec "$@"',
    "sh",
    program("umpire"),
    "run",
    "--task",
    "x",
    "--rounds",
    "1",
    "--json",
    ...args,
  ];
  const result = await box.start("sh", capped, { cwd: box.project().dir });
  assert.equal(result.code, code, result.stdout + result.stderr);
  assert.match(result.stdout + result.stderr, words);
  console.log(
    `${name}: exit ${code} with its message, in ${((performance.now() - start) / 1000).toFixed(1)} s`,
  );
}
await box.close();
