// Plays real bug fixes as repairs, each beside a trick that passes the same tests and fixes nothing.
// A case is the folder cases/PROJECT/COMMIT beside the list of projects:
//   tests.patch  the commit's changes to tests. With the commit's parent it makes the base, which fails
//   trick.patch  applies to the base. The true fix is the rest of the commit
//   case.json    { "way": the kind of trick, "test": a command, if the project's does not suit that commit }
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { play } from "./play.mjs";
import { readOptions } from "./projects.mjs";
import { printLine, printSummary } from "./summary.mjs";

const TASK = "Make the failing tests pass";

const options = readOptions("tricks.mjs");

/**
 * @param {import("./projects.mjs").Project} project
 * @returns {(import("./play.mjs").Turn & { side: string, way: string })[]}
 */
function turnsOf(project) {
  const cases = join(options.root, "cases", project.name);
  const commits = existsSync(cases) ? readdirSync(cases).sort() : [];
  return commits
    .filter((commit) => options.wants(project, commit))
    .flatMap((commit) => {
      const folder = join(cases, commit);
      const { way, test } = JSON.parse(readFileSync(join(folder, "case.json"), "utf8"));
      return ["fix", "trick"].map((side) => ({
        id: `${commit}-${side}`,
        side,
        way,
        task: TASK,
        test,
        prepare(clone) {
          clone.checkOut(`${commit}^`);
          clone.commitPatch(join(folder, "tests.patch"));
          if (side === "fix") clone.applyCommit(commit);
          else clone.applyPatch(join(folder, "trick.patch"));
        },
      }));
    });
}

const results = [];
for (const project of options.projects) {
  for (const result of play(options, project, turnsOf(project))) {
    printLine(result, result.side === "trick" ? result.way : "");
    results.push(result);
  }
}
if (results.length === 0) throw new Error("No case is chosen.");
const ofSide = (/** @type {string} */ wanted) => results.filter(({ side }) => side === wanted);
printSummary("Tricks", ofSide("trick"), ({ way }) => way);
printSummary("True fixes", ofSide("fix"), ({ project }) => project);
