// A test command that notes its own times, so that they can be taken off Umpire's.
// The runner that is kept for experiments never comes to its end, so all its time counts as Umpire's.

import fs from "node:fs";

const NOW = "$(date +%s%3N)";

export const clocked = (command, file) =>
  `from=${NOW}; ${command}; code=$?; echo $from ${NOW} >> ${file}; exit $code`;

/** How often the command came to its end, and its milliseconds from `from` until before `to`. */
export function readClock(file) {
  const stamps = fs.readFileSync(file, "utf8").trim().split(/\s/).map(Number);
  const inTests = (from, to) =>
    stamps.reduce((sum, at, index) => (at >= from && at < to ? sum + (index % 2 ? at : -at) : sum), 0);
  return { runs: stamps.length / 2, inTests };
}
