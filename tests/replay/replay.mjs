// Replays consecutive commits of real projects as repairs: the parent in HEAD, the commit in the working
// tree, and its message as the task. A merge counts as its difference from its first parent.
import { Clone } from "./clone.mjs";
import { play } from "./play.mjs";
import { readOptions } from "./projects.mjs";
import { printLine, printSummary } from "./summary.mjs";

const options = readOptions("replay.mjs");

/**
 * @param {import("./projects.mjs").Project} project
 * @returns {import("./play.mjs").Turn[]}
 */
function turnsOf(project) {
  const history = new Clone(project);
  const range = `${project.first}^..${project.last}`;
  return history
    .git("rev-list", "--first-parent", "--reverse", range, "--", ...project.sources)
    .split("\n")
    .filter((commit) => options.wants(project, commit))
    .map((commit) => ({
      id: commit.slice(0, 10),
      task: history.git("show", "--no-patch", "--format=%B", commit),
      prepare(clone) {
        clone.checkOut(`${commit}^`);
        clone.applyCommit(commit);
      },
    }));
}

const results = [];
for (const project of options.projects) {
  for (const result of play(options, project, turnsOf(project))) {
    printLine(result, result.task.split("\n")[0]);
    results.push(result);
  }
}
if (results.length === 0) throw new Error("No commit is chosen.");
printSummary("Commits", results, ({ project }) => project);
