// Planned projects with real installs: virtual environments, npm and pnpm. No registry is asked.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { delimiter, join } from "node:path";
import { PlannedProject } from "../plan/looping.mjs";
import { tools } from "../support/index.mjs";

export const PYTHON = join(tools, "runners-py/bin/python");
export const UV = join(tools, "runners-py/bin/uv");
export const JOBS = ["--jobs", "2", "--rounds", "1"];
export const LAND = ["--worktree", "--land", "squash", "--rounds", "1"];

/** Neither task ends its first turn until both have begun. */
export const together = (own, other) => `touch ~/${own}; await_file ${other}`;

export class InstalledProject extends PlannedProject {
  constructor(t, files, tasks = { "a.none": {} }) {
    super(t, files, tasks);
    Object.assign(this.env, {
      PATH: this.env.PATH + delimiter + join(tools, "runners-js/node_modules/.bin"),
      // Where macOS has it, the path holds a space too.
      UMPIRE_HOME: join(this.top, "Application Support"),
      UV_OFFLINE: "1",
      PIP_NO_INDEX: "1",
      PIP_FIND_LINKS: this.top,
      npm_config_offline: "true",
      npm_config_update_notifier: "false",
    });
    this.write(
      "../.gitconfig",
      "[user]\nname = Test\nemail = t@example.com\n[protocol.file]\nallow = always\n",
    );
    this.write(".git/info/exclude", ".hermes-coding\ncollab_logs\n");
  }

  sh = (line) =>
    execFileSync("sh", ["-ec", line], {
      cwd: this.root,
      env: this.env,
      encoding: "utf8",
      stdio: "pipe",
    }).trim();

  /** Runs a command, which must exit with this code, and gives all that it printed. */
  async exits(code, ...args) {
    const { status, stdout, stderr } = await this.start(args).done;
    assert.equal(status, code, stdout + stderr);
    return stdout + stderr;
  }

  /** A repair by an agent that runs `script`. `turns()` counts its turns. */
  repair(code, verify, script, ...flags) {
    this.write("../repair.sh", `cat > /dev/null; echo repair >> ~/turns\n${script}\n`);
    const agent = `cmd:sh ${this.top}/repair.sh`;
    return this.exits(code, "run", "--task", "Change it", "--verify", verify, "--agent", agent, ...flags);
  }

  /** Makes a virtual environment that has pytest and pip. Gives its folder of packages. */
  venv(folder) {
    const packages = `-c "import sysconfig; print(sysconfig.get_path('purelib'))"`;
    const own = this.sh(`${PYTHON} -m venv --without-pip ${folder}; ${folder}/bin/python ${packages}`);
    this.sh(`${PYTHON} ${packages} > ${own}/runners.pth`);
    return own;
  }

  /** A wheel that pip finds, whose module has `VERSION`. */
  wheel(name, version) {
    const info = `../wheel/${name}-${version}.dist-info`;
    this.write(`../wheel/${name}.py`, `VERSION = ${version}\n`);
    this.write(`${info}/METADATA`, `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n`);
    this.write(`${info}/WHEEL`, "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
    this.write(`${info}/RECORD`, `${name}.py,,\n`);
    this.sh(`cd ../wheel; ${PYTHON} -m zipfile -c ../${name}-${version}-py3-none-any.whl *; rm -r ../wheel`);
  }

  /** An npm package that exports its major version. Gives the path of its archive. */
  tarball(name, major) {
    this.write("../package/package.json", JSON.stringify({ name, version: `${major}.0.0` }));
    this.write("../package/index.js", `module.exports = ${major};\n`);
    this.sh(`cd ..; tar czf ${name}-${major}.tgz package; rm -r package`);
    return `${this.top}/${name}-${major}.tgz`;
  }
}
