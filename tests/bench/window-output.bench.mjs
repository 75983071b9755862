// How long an agent's words take to reach the screen, and how soon an approval and Stop answer, while four
// agents each send 1,000 chunks a second. The baseline is one agent that sends 20.

import { flood, run } from "../support/index.mjs";
import { desktop } from "../window/desktop.mjs";
import { invoiceTools, startRepair } from "../window/samples.mjs";
import { median, report } from "./figures.mjs";
import { percentile, timeClick } from "./window.mjs";

const [WATCH_MS, LIMIT_MS, PRESSES] = [8000, 100, 5];

/** Runs in the page. Each chunk holds the time at which it was sent, and counts once its frame is drawn. */
async function delays(watchMs) {
  const all = [];
  let seen = 0;
  for (const end = Date.now() + watchMs; Date.now() < end; ) {
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const now = Date.now();
    const text = [...document.querySelectorAll(".prose")]
      .slice(-3)
      .map((passage) => passage.textContent)
      .join(" ");
    const fresh = (text.match(/\d{13}/g) ?? []).map(Number).filter((sent) => sent > seen);
    // What the first frame holds was drawn before the watch began.
    if (seen) all.push(...fresh.map((sent) => now - sent));
    seen = fresh.at(-1) ?? seen;
  }
  return all;
}

async function measure(agents, perSecond) {
  const { box, open, close } = await desktop();
  const page = await open(invoiceTools(box).dir);
  const talk = flood(perSecond * 600, { perSecond, stamped: true });
  await page.find(".way");
  for (let other = 1; other < agents; other++) {
    const work = { type: "repair", task: "Talk", agent: { name: box.standIn([{ steps: [talk] }]).spec } };
    const spec = { workspace: invoiceTools(box).dir, work, testCommand: null, rounds: 1 };
    await page.run((given) => window.__TAURI_INTERNALS__.invoke("start_run", { spec: given }), spec);
  }
  const asks = Array.from({ length: PRESSES }, (_, index) => run(`echo ask-${index}`));
  await startRepair(page, box.standIn([{ steps: [...asks, talk] }]), "Talk on screen");
  const approvals = [];
  for (const { command } of asks) {
    await page.find(".approval", command);
    await page.steady();
    approvals.push(
      await page.run(timeClick, await page.find("button", "Allow once"), ".approval", command, true),
    );
  }
  await page.find(".prose");
  const output = await page.run(delays, WATCH_MS);
  const stop = await page.run(timeClick, await page.find("button", "Stop"), ".status", "Stopp", false);
  await close();
  return { output: percentile(output, 0.95), approval: median(approvals), stop };
}

const [quiet, busy] = [await measure(1, 20), await measure(4, 1000)];
const names = {
  output: "Output to the screen (95th percentile)",
  approval: `An approval (median of ${PRESSES})`,
  stop: "Stop, until the window says that the run is stopping",
};
for (const [key, name] of Object.entries(names)) {
  report(`${name}, beside ${quiet[key].toFixed(0)} ms for one quiet agent`, busy[key], LIMIT_MS, "ms");
}
