// What the window's benchmarks share.

import { runSql } from "../support/journal.mjs";
import { report } from "./figures.mjs";

export const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];

export function reportRatio(what, figure, baseline, baselineName, unit, limit) {
  report(
    `${what}, ${figure.toFixed(0)} ${unit} beside ${baseline.toFixed(0)} ${unit} for ${baselineName}`,
    figure / baseline,
    limit,
    "times",
  );
}

/** Fills the journal faster than playing would. */
export const sql = (box, script) => runSql(box.data, script);

export const numbers = (count) =>
  `WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${count})`;

/** Plays one unverified turn from the command line, and gives the run's id. */
export async function playRun(box, project, task, steps) {
  const { code, stderr } = await project.umpire([
    "run",
    "--task",
    task,
    "--agent",
    box.standIn([{ steps }]).spec,
    "--allow-all",
  ]);
  if (code !== 0) throw new Error(stderr);
  const { data } = (await project.umpire(["runs", "--json"])).json;
  return data.runs.find(({ title }) => title === task).id;
}

/** Runs in the page: clicks, and gives the milliseconds until the frame after `awaited` holds `text`, or is gone. */
export async function timeClick(element, awaited, text, gone) {
  const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  const shown = () =>
    [...document.querySelectorAll(awaited)].some((found) => found.textContent.includes(text));
  const start = performance.now();
  element.click();
  do await frame();
  while (shown() === Boolean(gone));
  return performance.now() - start;
}
