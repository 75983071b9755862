// Opening the review of 200 tasks, beside that of two. A loop has really played each task.

import { setTimeout as sleep } from "node:timers/promises";
import { PlannedProject } from "../plan/looping.mjs";
import { desktop } from "../window/desktop.mjs";
import { median } from "./figures.mjs";
import { reportRatio, timeClick } from "./window.mjs";

const REPEATS = 9;

async function measure(count) {
  // Every tenth task is for review. Shell commands stand in for a suite, which would grow with the plan.
  const task = (n) => ({
    fields: `verify: "test -e done/${n}"`,
    criteria: ["It is there", "It is named", "It is whole"],
    play: `put done/${n} x; echo "PROVES 1-${n % 10 ? 3 : 2}: verify"`,
  });
  const cleanUps = [];
  const tasks = Object.fromEntries(Array.from({ length: count }, (_, n) => [`m${n % 9}.t${n}`, task(n)]));
  const project = new PlannedProject({ after: (work) => cleanUps.push(work) }, { "README.md": "" }, tasks);
  await project.loop(0, "--test", "true", "--no-challenge");
  const command = Array.from({ length: REPEATS }, () => {
    const start = performance.now();
    project.run("review");
    return performance.now() - start;
  });

  const { box, open, close } = await desktop();
  box.env.UMPIRE_HOME = project.env.UMPIRE_HOME;
  const [page, window] = [await open(project.root), []];
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    await page.click("a[href='#/rules']");
    await sleep(500);
    window.push(
      await page.run(timeClick, await page.find("a[href='#/plan']"), ".review-task", "criteria", false),
    );
  }
  await close();
  for (const work of cleanUps) await work();
  return { command: median(command), window: median(window) };
}

const [small, large] = [await measure(2), await measure(200)];
reportRatio(
  `Opening a review of 200 tasks (median of ${REPEATS})`,
  large.window,
  small.window,
  "2 tasks",
  "ms",
  2,
);
reportRatio(
  `\`umpire review\` on them (median of ${REPEATS})`,
  large.command,
  small.command,
  "2 tasks",
  "ms",
  2,
);
