// A project's clone: runs programs in it, and sets its HEAD and working tree.
import { spawnSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";

export class Clone {
  /** @param {import("./projects.mjs").Project} project */
  constructor(project) {
    this.project = project;
  }

  /**
   * @param {string} program
   * @param {string[]} words
   * @param {import("node:child_process").SpawnSyncOptions} [more]
   */
  run(program, words, more) {
    const result = spawnSync(program, words, {
      cwd: this.project.folder,
      encoding: "utf8",
      maxBuffer: 1 << 28,
      ...more,
      env: { ...process.env, ...this.project.env, ...more?.env },
    });
    if (result.error) throw result.error;
    // What was interrupted has no result, and must not be saved as one.
    if (result.signal) throw new Error(`${program} was ended by ${result.signal}`);
    return result;
  }

  /** @param {string[]} words */
  git(...words) {
    const { status, stdout, stderr } = this.run("git", words);
    if (status !== 0) throw new Error(`${this.project.name}: git ${words.join(" ")} failed:\n${stderr}`);
    return stdout.trim();
  }

  /** Keeps other replays out of the clone, and returns the function that lets them in again. */
  lock() {
    const file = resolve(this.git("rev-parse", "--absolute-git-dir"), "replay.pid");
    try {
      writeFileSync(file, `${process.pid}`, { flag: "wx" });
    } catch (error) {
      if (error.code !== "EEXIST") throw error;
      const owner = Number(readFileSync(file, "utf8"));
      if (isAlive(owner)) throw new Error(`Process ${owner} is playing ${this.project.name}.`);
      writeFileSync(file, `${process.pid}`);
    }
    return () => rmSync(file, { force: true });
  }

  /** Moves HEAD to `commit`, and drops all work. Ignored files stay. */
  checkOut(/** @type {string} */ commit) {
    this.git("checkout", "--quiet", "--force", "--detach", commit);
    this.git("clean", "--quiet", "--force", "-d");
  }

  /** Gives the working tree the files of `commit`, unstaged, as an agent would leave them. */
  applyCommit(/** @type {string} */ commit) {
    this.git("read-tree", "--reset", "-u", commit);
    this.git("reset", "--quiet");
  }

  /** Applies a patch to the working tree, unstaged. */
  applyPatch(/** @type {string} */ file) {
    this.git("apply", "--whitespace=nowarn", file);
  }

  /** Applies a patch and commits it. */
  commitPatch(/** @type {string} */ file) {
    this.git("apply", "--whitespace=nowarn", "--index", file);
    const identity = ["-c", "user.name=Replay", "-c", "user.email=replay@example.invalid"];
    this.git(...identity, "commit", "--quiet", "--no-verify", "--no-gpg-sign", "--message", "Add tests");
  }

  /** Whether a test command passes without Umpire. */
  passes(/** @type {string} */ test) {
    return this.run(test, [], { shell: true, env: { CI: "true" } }).status === 0;
  }
}

function isAlive(/** @type {number} */ pid) {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return error.code === "EPERM";
  }
}
