// Start-up time, idle memory and idle CPU with 1,000 stored runs, beside an empty Tauri window.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { program, say, waitFor } from "../support/index.mjs";
import { desktop, isRunning } from "../window/desktop.mjs";
import { invoiceTools } from "../window/samples.mjs";
import { median, report } from "./figures.mjs";
import { numbers, playRun, reportRatio, sql } from "./window.mjs";

const [STARTS, SETTLE_MS, IDLE_MS, TICK_MS] = [7, 5000, 10_000, 10];
const { box, close } = await desktop();
const project = invoiceTools(box);
const id = await playRun(box, project, "Round totals", [say("Done.")]);
sql(
  box,
  `${numbers(999)} INSERT INTO runs SELECT 'copy' || n, project, started_at - n, finished, replace(summary, id, 'copy' || n) FROM runs, numbers;
   ${numbers(999)} INSERT INTO events (run, turn, at, shapes_state, event)
     SELECT 'copy' || n, turn, at, shapes_state, event FROM numbers, events WHERE run = '${id}' ORDER BY n, seq;`,
);

function readyTimes() {
  const log = readdirSync(join(box.data, "logs")).map((name) =>
    readFileSync(join(box.data, "logs", name), "utf8"),
  );
  return [...log.join("").matchAll(/^(\S+) .*the window is ready/gm)].map(([, time]) => Date.parse(time));
}

const APPS = {
  empty: { file: program("examples/empty-window"), readyAt: (app) => Number(app.stdout), times: [] },
  umpire: {
    file: program("umpire-desktop"),
    readyAt: (_, since) => readyTimes().find((time) => time > since),
    times: [],
  },
};

async function measureIdle(pid) {
  const children = execFileSync("ps", ["-o", "pid=", "--ppid", String(pid)], { encoding: "utf8" }).match(
    /\d+/g,
  );
  const sum = (file, figure) =>
    [pid, ...children].reduce(
      (total, one) => total + figure(readFileSync(`/proc/${one}/${file}`, "utf8")),
      0,
    );
  const ticks = () =>
    sum("stat", (text) =>
      text
        .split(") ")[1]
        .split(" ")
        .slice(11, 13)
        .reduce((a, b) => a + Number(b), 0),
    );
  const before = ticks();
  await sleep(IDLE_MS);
  return {
    cpu: (100 * (ticks() - before) * TICK_MS) / IDLE_MS,
    mib: sum("smaps_rollup", (text) => /Pss: +(\d+)/.exec(text)[1] / 1024),
  };
}

// The first start of each only warms the caches.
for (let round = 0; round <= STARTS; round++) {
  for (const measured of Object.values(APPS)) {
    const since = Date.now();
    const app = box.start(measured.file);
    const readyAt = await waitFor(() => measured.readyAt(app, since), `${measured.file} to draw`);
    if (round > 0) measured.times.push(readyAt - since);
    if (round === STARTS) measured.idle = await sleep(SETTLE_MS).then(() => measureIdle(app.child.pid));
    app.child.kill();
    await waitFor(() => !isRunning(app.child.pid));
    await sleep(500);
  }
}

const { empty, umpire } = APPS;
reportRatio(
  `Start to a usable window (median of ${STARTS})`,
  median(umpire.times),
  median(empty.times),
  "an empty window",
  "ms",
  1.25,
);
reportRatio(
  "Idle memory (PSS, all processes)",
  umpire.idle.mib,
  empty.idle.mib,
  "an empty window",
  "MiB",
  1.3,
);
report(`Idle CPU, beside ${empty.idle.cpu.toFixed(1)}% for an empty window`, umpire.idle.cpu, 1, "%");
await close();
