// One test's own world: a home folder, a data folder, a PATH with only the agents that it asks for,
// projects, and the processes that it starts.

import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { removeWithResidents } from "./clean-up.mjs";
import { inherited } from "./isolate.mjs";
import { startModel } from "./model.mjs";
import { realAgent } from "./real-agents.mjs";

const here = dirname(fileURLToPath(import.meta.url));
const windows = process.platform === "win32";
const AGENT_PROGRAM =
  /^(hermes|claude|codex|codex-acp|gemini|opencode|amp|agy|copilot|cursor-agent|goose|qwen|droid|kimi)(\.\w+)?$/;

export const repository = join(here, "..", "..");
export const tools = inherited.UMPIRE_TOOLS;

/** The path of one of Umpire's programs. */
export const program = (name) =>
  join(inherited.UMPIRE_BIN ?? join(repository, "target", "debug"), windows ? `${name}.exe` : name);

/** `t` is the test's context, and cleans up. Without it, call `close`. */
export function sandbox(t) {
  const box = new Sandbox();
  t?.after(() => box.close());
  return box;
}

class Sandbox {
  #cleanUps = [];
  #count = 0;

  constructor() {
    this.root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "umpire-")));
    for (const name of ["home", "data", "bin", "tmp"]) {
      this[name] = join(this.root, name);
      fs.mkdirSync(this[name], { mode: 0o700 });
    }
    const { PATH, Path, NODE_TEST_CONTEXT, CI, ...rest } = inherited;
    const path = (PATH ?? Path).split(delimiter).map((folder) => this.#withoutAgents(folder));
    /** What every process gets. Change it freely. */
    this.env = {
      ...rest,
      PATH: [this.bin, ...path].join(delimiter),
      HOME: this.home,
      USERPROFILE: this.home,
      TMPDIR: this.tmp,
      UMPIRE_HOME: this.data,
      LANG: "C.UTF-8",
      GIT_CONFIG_NOSYSTEM: "1",
    };
    writeFiles(this.home, {
      ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n",
    });
  }

  /** The developer's own agents, which are logged in, must be out of reach. */
  #withoutAgents(folder) {
    const names = fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? fs.readdirSync(folder) : [];
    if (!names.some((name) => AGENT_PROGRAM.test(name))) return folder;
    const copy = this.#newFolder("path");
    for (const name of names.filter((name) => !AGENT_PROGRAM.test(name))) {
      fs.symlinkSync(join(folder, name), join(copy, name));
    }
    return copy;
  }

  #newFolder(name, within = this.root) {
    const folder = join(within, `${++this.#count}`, name);
    fs.mkdirSync(folder, { recursive: true });
    return folder;
  }

  /** Puts a real agent on the PATH, and gives the scripted model that it talks to. */
  async agent(name, script) {
    const model = await startModel(script);
    this.#cleanUps.push(model.close);
    const { command, path, env, files } = realAgent(name, model.url);
    fs.symlinkSync(path, join(this.bin, command));
    Object.assign(this.env, env);
    writeFiles(this.home, files);
    return model;
  }

  /**
   * A scripted agent. `speaks` is `acp`, `cmd` or `amp`; `as` also puts it on the PATH under that name.
   * `onStart` holds steps to play before the handshake, and `capabilities` replaces ACP's.
   * With `logins`, which are ACP's methods, it opens no conversation before it has had one that `works`.
   * Give `spec` to `--agent`. `log()` lists `{ started | received | prompt | answer }`.
   */
  standIn(script, { speaks = "acp", as, ...more } = {}) {
    const folder = this.#newFolder("stand-in");
    const [file, logFile] = [join(folder, "script.json"), join(folder, "log.jsonl")];
    const keepPatterns = (_, value) =>
      value instanceof RegExp ? { pattern: value.source, flags: value.flags } : value;
    fs.writeFileSync(file, JSON.stringify({ script, speaks, logFile, ...more }, keepPatterns));
    fs.writeFileSync(logFile, "");
    const command = [process.execPath, join(here, "stand-in", "main.mjs"), file]
      .map((word) => `"${word}"`)
      .join(" ");
    if (as && windows) writeFiles(this.bin, { [`${as}.cmd`]: `@${command} %*\r\n` });
    else if (as) writeFiles(this.bin, { [as]: `#!/bin/sh\nexec ${command} "$@"\n` });
    const log = () =>
      fs
        .readFileSync(logFile, "utf8")
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line));
    const logged = (key) => () => log().flatMap((entry) => entry[key] ?? []);
    return {
      spec: `${speaks}:${command}`,
      command,
      log,
      prompts: logged("prompt"),
      answers: logged("answer"),
    };
  }

  /** A folder with these files, committed unless `git` is false. A file that starts with `#!` can be run. */
  project(files = {}, { name = "project", git = true, within } = {}) {
    const dir = this.#newFolder(name, within);
    const project = {
      dir,
      path: (file) => join(dir, file),
      read: (file) => fs.readFileSync(join(dir, file), "utf8"),
      has: (file) => fs.existsSync(join(dir, file)),
      write: (files) => writeFiles(dir, files),
      git: (...args) =>
        execFileSync("git", args, {
          cwd: dir,
          env: this.env,
          encoding: "utf8",
          stdio: "pipe",
          maxBuffer: 1 << 30,
        }).trimEnd(),
      commit: (message) => {
        project.git("add", "--all");
        project.git("commit", "--quiet", "--allow-empty", "--message", message);
      },
      umpire: (args, options) => this.umpire(args, { cwd: dir, ...options }),
    };
    project.write(files);
    if (git) {
      project.git("init", "--quiet");
      project.commit("Start");
    }
    return project;
  }

  umpire(args, options) {
    return this.start(program("umpire"), args, options);
  }

  /**
   * Starts a program. Await the result for `{ code, signal, stdout, stderr, json }`; meanwhile it has
   * `child`, and `stdout` and `stderr` so far. `input` is all of its input, or `null` to keep that open.
   */
  start(file, args = [], { cwd = this.root, env, input = "" } = {}) {
    const child = spawn(file, args, { cwd, env: { ...this.env, ...env } });
    const running = new Promise((resolve, reject) => {
      child.on("error", reject).on("close", (code, signal) => resolve(ended(running, code, signal)));
    });
    for (const stream of ["stdout", "stderr"]) {
      running[stream] = "";
      child[stream].setEncoding("utf8").on("data", (text) => {
        running[stream] += text;
      });
    }
    // A program may end without reading its input.
    child.stdin.on("error", () => {});
    if (input !== null) child.stdin.end(input);
    this.#cleanUps.push(() => stop(child, running));
    return Object.assign(running, { child });
  }

  async close() {
    for (const cleanUp of this.#cleanUps.splice(0).reverse()) await cleanUp();
    await removeWithResidents(this.root);
  }
}

function ended({ stdout, stderr }, code, signal) {
  return {
    code,
    signal,
    stdout,
    stderr,
    get json() {
      return JSON.parse(stdout);
    },
  };
}

async function stop(child, running) {
  const timer = setTimeout(() => child.kill("SIGKILL"), 5000);
  child.kill();
  for (const stream of child.stdio) stream.destroy();
  await running.catch(() => {});
  clearTimeout(timer);
}

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const file = join(folder, name);
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(file, content, { mode: String(content).startsWith("#!") ? 0o755 : 0o644 });
  }
}

export function isAlive(pid) {
  try {
    return process.kill(Number(pid), 0);
  } catch {
    return false;
  }
}
