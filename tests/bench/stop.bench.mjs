// How long a stopped run takes to end, when its agent's processes ignore SIGTERM and some have left their group.

import { isAlive, sandbox, waitFor } from "../support/index.mjs";

const PROCESSES = 50;
const LIMIT_MS = 2000;
const AGENT = `#!/bin/sh
trap '' TERM INT
for n in $(seq ${PROCESSES / 2}); do
  sleep 600 & echo $! >> "$HOME/started"
  setsid sleep 600 & echo $! >> "$HOME/started"
done
mv "$HOME/started" pids
wait
`;

for (const signal of ["SIGINT", "SIGTERM"]) {
  const box = sandbox();
  const times = [];
  for (let round = 0; round < 5; round++) {
    const project = box.project({ "agent.sh": AGENT });
    const run = project.umpire(["run", "--task", "Wait", "--agent", "cmd:./agent.sh"]);
    await waitFor(() => project.has("pids"));
    const pids = project.read("pids").trim().split("\n").map(Number);
    const began = performance.now();
    run.child.kill(signal);
    await run;
    times.push(performance.now() - began);
    if (pids.some(isAlive)) throw new Error(`A process outlived ${signal}.`);
  }
  await box.close();
  const slowest = Math.max(...times);
  console.log(
    `${signal} to the end of Umpire and ${PROCESSES} processes, slowest of 5: ${slowest.toFixed(0)} ms`,
  );
  if (slowest > LIMIT_MS) process.exitCode = 1;
}
