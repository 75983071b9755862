// A throwaway project, and the commands run in it with nothing of the user's own settings.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { removeWithResidents } from "../support/clean-up.mjs";

export const bin = path.resolve(process.env.UMPIRE_BIN ?? "target/debug");

export function taskText(
  id,
  { status = "pending", fields = "", title = `Do ${id}`, criteria = ["It works"] } = {},
) {
  const list = criteria.map((text, at) => `${at + 1}. ${text}\n`).join("");
  const head = `id: ${id}\nmodule: ${id.split(".")[0]}\npriority: 1\nstatus: ${status}\n${fields && `${fields}\n`}`;
  return `---\n${head}---\n\n# ${title}\n\n## Acceptance Criteria\n${list}`;
}

export const taskPath = (id) => `.hermes-coding/tasks/${id.replace(".", "/")}.md`;
export const INDEX = ".hermes-coding/tasks/index.json";

export class Project {
  /** `t` is the test that the project lives as long as. */
  constructor(t, files = {}) {
    this.top = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "umpire-plan-")));
    this.root = path.join(this.top, "project");
    this.env = {
      PATH: `${bin}${path.delimiter}${process.env.PATH}`,
      HOME: this.top,
      UMPIRE_HOME: path.join(this.top, "data"),
      GIT_CONFIG_NOSYSTEM: "1",
    };
    fs.mkdirSync(this.root);
    for (const [name, text] of Object.entries(files)) this.write(name, text);
    t.after(() => removeWithResidents(this.top));
  }

  path = (name) => path.join(this.root, name);
  read = (name) => fs.readFileSync(this.path(name), "utf8");
  has = (name) => fs.existsSync(this.path(name));
  edit = (name, change) => this.write(name, change(this.read(name)));

  write(name, text) {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), text);
  }

  /** Writes task files and their index, as a person might. */
  seed(tasks) {
    const index = {};
    for (const [id, options] of Object.entries(tasks)) {
      const module = id.split(".")[0];
      this.write(taskPath(id), taskText(id, options));
      index[id] = { module, filePath: `${id.replace(".", "/")}.md` };
    }
    this.write(INDEX, JSON.stringify({ tasks: index }));
    return this;
  }

  git(...args) {
    return execFileSync("git", args, {
      cwd: this.root,
      env: this.env,
      encoding: "utf8",
      stdio: "pipe",
    }).trim();
  }

  commitAll(message = "Begin") {
    if (!this.has(".git")) {
      this.git("init", "-q", "-b", "main");
      this.git("config", "user.name", "Test");
      this.git("config", "user.email", "test@example.com");
    }
    this.git("add", "-A");
    this.git("commit", "-q", "--allow-empty", "-m", message);
    return this;
  }

  run(...args) {
    const options = { cwd: this.root, env: this.env, encoding: "utf8", maxBuffer: 1 << 28 };
    return spawnSync(path.join(bin, "hermes-coding"), args, options);
  }

  /** Starts a command. `done` gives what `run` would. */
  start(args, program = path.join(bin, "hermes-coding")) {
    const child = spawn(program, args, { cwd: this.root, env: this.env, stdio: ["ignore", "pipe", "pipe"] });
    const result = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"]) {
      child[stream].setEncoding("utf8").on("data", (text) => {
        result[stream] += text;
      });
    }
    return { child, done: new Promise((done) => child.on("close", (status) => done({ ...result, status }))) };
  }

  json(...args) {
    const { status, stdout, stderr } = this.run(...args, "--json");
    assert.equal(status, 0, `${args.join(" ")}: ${stderr}${stdout}`);
    return JSON.parse(stdout);
  }

  data = (...args) => this.json(...args).data;
  ids = (...args) => this.data("tasks", "list", "--limit", "9999", ...args).tasks.map((task) => task.id);
  status = (id) => this.json("tasks", "get", id).status;

  /** Runs a command that must fail in this way, and gives its error. */
  refuses(exit, code, ...args) {
    const { status, stdout, stderr } = this.run(...args, "--json");
    assert.deepEqual([status, stdout], [exit, ""], `${args.join(" ")}: ${stderr}`);
    const { success, error } = JSON.parse(stderr);
    assert.deepEqual([success, error.code], [false, code], error.message);
    return error;
  }
}

export const create = (id, ...flags) => [
  "tasks",
  "create",
  id,
  "--module",
  id.split(".")[0],
  "--description",
  id,
  ...flags,
];
