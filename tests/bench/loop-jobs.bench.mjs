// Twelve independent tasks, with an agent that takes 10 s a turn: four at a time beside one at a time.

import { feature, NODE_PROJECT, PlannedProject } from "../plan/looping.mjs";

const WANTED = 3.2;
const cleanUps = [];

async function seconds(jobs) {
  const tasks = Array.from({ length: 12 }, (_, n) => [
    `a.t${n}`,
    { play: `sleep 10; ${feature(`t${n}`, n)}` },
  ]);
  const project = new PlannedProject(
    { after: (cleanUp) => cleanUps.push(cleanUp) },
    NODE_PROJECT,
    Object.fromEntries(tasks),
  );
  const began = performance.now();
  await project.loop(0, "--jobs", `${jobs}`, "--test", "node --test");
  const took = (performance.now() - began) / 1000;
  console.log(`--jobs ${jobs}: ${took.toFixed(1)} s for ${project.subjects().length} commits`);
  return took;
}

const ratio = (await seconds(1)) / (await seconds(4));
console.log(`${ratio.toFixed(2)} times sooner with four jobs; the aim is at least ${WANTED}`);
if (ratio < WANTED) process.exitCode = 1;
for (const cleanUp of cleanUps) await cleanUp();
