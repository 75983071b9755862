// The list of projects, and the options that choose from it.
import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { parseArgs } from "node:util";

/**
 * @typedef {object} Project
 * @property {string} name
 * @property {string} half `tune` or `held`.
 * @property {string} folder A clone with its dependencies, relative to the list. Its work is overwritten.
 * @property {string} test The test command.
 * @property {Record<string, string>} [env]
 * @property {string[]} sources Git pathspecs. A commit is replayed if it changes a file that they match.
 * @property {string} first The oldest commit to replay.
 * @property {string} last The newest.
 */

/**
 * @typedef {object} Options
 * @property {string} root The list's folder.
 * @property {Project[]} projects The chosen ones.
 * @property {(project: Project, commit: string) => boolean} wants
 * @property {string} umpire
 * @property {string} out
 */

const HELP = `LIST --out DIR [--half HALF] [--only PROJECT[:COMMIT]]... [--umpire BIN]

  LIST      A JSON array of projects, as tests/replay/projects.mjs describes
  --out     Keeps each result. One that is already there is counted, and not played again
  --half    Only the projects of this half
  --only    Only this project, or one of its commits. Different projects can be played side by side
  --umpire  The program [default: umpire in $UMPIRE_BIN, or in target/debug]`;

/**
 * Reads the command line, and exits with code 2 if it is wrong.
 * @param {string} script
 * @returns {Options}
 */
export function readOptions(script) {
  try {
    return parse();
  } catch (error) {
    console.error(`${error.message}\n\nUsage: node tests/replay/${script} ${HELP}`);
    process.exit(2);
  }
}

function parse() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      out: { type: "string" },
      half: { type: "string" },
      only: { type: "string", multiple: true },
      umpire: { type: "string" },
    },
  });
  if (positionals.length !== 1 || !values.out) throw new Error("Give one list, and --out.");

  const root = dirname(resolve(positionals[0]));
  /** @type {Project[]} */
  const listed = JSON.parse(readFileSync(positionals[0], "utf8"));
  const ofHalf = listed.filter(({ half }) => !values.half || half === values.half);
  if (ofHalf.length === 0) throw new Error("No project is chosen.");
  const only = values.only?.map((choice) => choice.split(":")) ?? ofHalf.map(({ name }) => [name]);
  for (const [name] of only) {
    if (!ofHalf.some((project) => project.name === name)) throw new Error(`No project ${name} to choose.`);
  }

  return {
    root,
    projects: ofHalf
      .filter((project) => only.some(([name]) => name === project.name))
      .map((project) => ({ ...project, folder: resolve(root, project.folder) })),
    wants: (project, commit) =>
      only.some(
        ([name, start = ""]) =>
          name === project.name && (commit.startsWith(start) || start.startsWith(commit)),
      ),
    umpire: resolve(values.umpire ?? resolve(process.env.UMPIRE_BIN ?? "target/debug", "umpire")),
    out: resolve(values.out),
  };
}
