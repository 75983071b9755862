// Memory, open files and time per turn, early and late in a run of 1,000 turns.

import assert from "node:assert/strict";
import fs from "node:fs";
import { sandbox, waitFor } from "../support/index.mjs";
import { median, report } from "./figures.mjs";

const box = sandbox();
const project = box.project({ "count.txt": "" });
const agent = "cmd:cat >/dev/null; echo Working; date +%s%N > count.txt";
const running = project.umpire([
  "run",
  "--task",
  "Count",
  "--verify",
  "echo failing; false",
  "--rounds",
  "1000",
  "--agent",
  agent,
]);

async function sampleAt(round) {
  await waitFor(() => running.stdout.includes(`Round ${round} `), `round ${round}`, 1_800_000);
  const process = `/proc/${running.child.pid}`;
  const handles = [];
  await waitFor(() => handles.push(fs.readdirSync(`${process}/fd`).length) >= 21);
  return {
    mib: Number(/VmRSS:\s+(\d+)/.exec(fs.readFileSync(`${process}/status`, "utf8"))[1]) / 1024,
    handles: median(handles),
  };
}
const [early, late] = [await sampleAt(100), await sampleAt(950)];
assert.equal((await running).code, 10);

const id = /^Run (\w+)/.exec(running.stdout)[1];
const { turns } = (await project.umpire(["show", id, "--json"])).json.data;
const pace = (from) => (turns[from + 99].startedAt - turns[from].startedAt) / 99;
console.log(
  `Around turn 100: ${early.mib.toFixed(0)} MiB, ${early.handles} open files, ${pace(50).toFixed(0)} ms a turn`,
);
report("Memory around turn 950", late.mib, early.mib * 1.5, "MiB");
report("Open files around turn 950", late.handles, early.handles + 10, "");
report("Time a turn around turn 950", pace(900), pace(50) * 1.5, "ms");
await box.close();
