// Writes to Umpire's journal from outside.

import { execFileSync } from "node:child_process";
import { join } from "node:path";

/** Runs SQL on the journal in that data folder. It waits for a run that is writing. */
export function runSql(data, script) {
  const program = "import sqlite3, sys; sqlite3.connect(sys.argv[1], 60).executescript(sys.argv[2])";
  execFileSync("python3", ["-c", program, join(data, "umpire.db"), script]);
}
