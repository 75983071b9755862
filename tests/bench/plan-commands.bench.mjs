// CPU time and peak memory of the plan's reading commands, beside an empty Node process.

import { execFileSync } from "node:child_process";
import path from "node:path";
import { bin, Project } from "../plan/project.mjs";

const LIMITS = { 10: 0.5, 1000: 1.5, 10000: 12 };
const MAX_MIB = 50;

// wait4 gives the CPU time of a process and its children, finer than time(1) prints it.
const MEASURE = `
import json, os, statistics, sys
runs, *command = sys.argv[1:]
usage = []
for _ in range(int(runs)):
    pid = os.posix_spawnp(command[0], command, os.environ, file_actions=[(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)])
    _, status, used = os.wait4(pid, 0)
    assert status == 0
    usage.append(used)
unit = 1 << (20 if sys.platform == "darwin" else 10)
print(json.dumps({"ms": statistics.median(u.ru_utime + u.ru_stime for u in usage) * 1000, "mib": max(u.ru_maxrss for u in usage) / unit}))`;

const cleanUps = [];
for (const [count, limit] of Object.entries(LIMITS)) {
  const project = new Project({ after: (cleanUp) => cleanUps.push(cleanUp) }).commitAll();
  const id = (n) => `m${Math.floor(n / 100)}.t${n}`;
  const task = (n) => ({
    status: n < count / 2 ? "completed" : "pending",
    fields: `estimatedMinutes: 30${n ? `\ndependencies:\n  - ${id(n - 1)}` : ""}`,
    criteria: ["An empty cart costs nothing", "Prices add up in cents", "A negative price is refused"],
  });
  project.seed(Object.fromEntries(Array.from({ length: count }, (_, n) => [id(n), task(n)])));
  project.data("state", "set", "--phase", "implement");
  project.data("status");
  const measure = (...command) =>
    JSON.parse(
      execFileSync("python3", ["-c", MEASURE, "15", ...command], { cwd: project.root, env: project.env }),
    );

  const baseline = measure(process.execPath, "-e", "0");
  console.log(`${count} tasks; node -e 0 takes ${baseline.ms.toFixed(1)} ms (median CPU time of 15 runs)`);
  for (const command of ["tasks next", "tasks list", "status"]) {
    const { ms, mib } = measure(path.join(bin, "hermes-coding"), ...command.split(" "), "--json");
    const ratio = ms / baseline.ms;
    const verdict = ratio <= limit && mib <= MAX_MIB ? "within" : "OVER";
    console.log(
      `  ${command.padEnd(10)} ${ms.toFixed(1)} ms, ${ratio.toFixed(2)} x node, ${mib.toFixed(0)} MiB: ${verdict} ${limit} x and ${MAX_MIB} MiB`,
    );
    if (verdict === "OVER") process.exitCode = 1;
  }
}
for (const cleanUp of cleanUps) await cleanUp();
