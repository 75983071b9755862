// Opening a long run and a long diff, and using a large board, each beside one a hundredth the size.

import { setTimeout as sleep } from "node:timers/promises";
import { say, write } from "../support/index.mjs";
import { desktop } from "../window/desktop.mjs";
import { invoiceTools, planFiles } from "../window/samples.mjs";
import { median } from "./figures.mjs";
import { numbers, percentile, playRun, reportRatio, sql, timeClick } from "./window.mjs";

const REPEATS = 7;

/** Runs in the page: the time of each frame while the board scrolls, and while a filter is typed. */
async function boardFrames() {
  const timed = async (change) => {
    const start = performance.now();
    change();
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    return performance.now() - start;
  };
  const [list, filter] = [document.querySelector(".board .virtual"), document.querySelector("[name=filter]")];
  const [scroll, typing] = [[], []];
  for (let step = 0; step < 120; step++) scroll.push(await timed(() => list.scrollTo(0, step * 60)));
  for (const value of Array(5).fill(["t", "ta", "task", "task 1", "task", ""]).flat()) {
    typing.push(await timed(() => Object.assign(filter, { value }).dispatchEvent(new Event("input"))));
  }
  return { scroll, typing };
}

async function measure(scale) {
  const { box, open, close } = await desktop();
  const project = invoiceTools(box);
  const lines = Array.from(
    { length: 200 * scale },
    (_, n) => `export const value${n} = compute(${n}, "label ${n}");\n`,
  );
  await playRun(box, project, "Long diff", [write("values.js", lines.join(""))]);
  const talk = await playRun(box, project, "Long talk", [say("Start.")]);
  sql(
    box,
    `${numbers(1000 * scale)} INSERT INTO events (run, turn, at, shapes_state, event)
    SELECT '${talk}', 1, 0, 0, json_object('type', 'text', 'text', 'chunk ' || n || iif(n % 20, ' ', char(10, 10))) FROM numbers`,
  );
  project.write(planFiles(100 * scale));
  await project.umpire(["state", "set", "--phase", "implement"]);

  const page = await open(project.dir);
  const [run, diff] = [[], []];
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    await page.click(".place", "Long diff");
    await page.find(".review-task", "values.js");
    await sleep(500);
    diff.push(
      await page.run(timeClick, await page.find("[role=tab]", "Diff"), ".diff-line", "value1", false),
    );
    await sleep(1000);
    run.push(
      await page.run(
        timeClick,
        await page.find(".place", "Long talk"),
        ".prose",
        `chunk ${1000 * scale}`,
        false,
      ),
    );
  }
  await page.click("a[href='#/plan']");
  await page.find(".task");
  const { scroll, typing } = await page.run(boardFrames);
  await close();
  return {
    run: median(run),
    diff: median(diff),
    scroll: percentile(scroll, 0.95),
    typing: percentile(typing, 0.95),
  };
}

const [small, large] = [await measure(1), await measure(100)];
reportRatio(
  `Opening a run of 100,000 events (median of ${REPEATS})`,
  large.run,
  small.run,
  "1,000 events",
  "ms",
  2,
);
reportRatio(
  `Opening a diff of 20,000 lines (median of ${REPEATS})`,
  large.diff,
  small.diff,
  "200 lines",
  "ms",
  2,
);
reportRatio(
  "A frame of scrolling 10,000 tasks (95th percentile)",
  large.scroll,
  small.scroll,
  "100 tasks",
  "ms",
  2,
);
reportRatio("A key in their filter (95th percentile)", large.typing, small.typing, "100 tasks", "ms", 2);
