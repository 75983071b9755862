// Runs Umpire's operations among a user's, in a seeded order, and looks after each for all that the user wrote.
//
// Every line of the user's holds a token of its own. After a step of the user's the model notes where each
// token is. After a step of Umpire's each must still be there, or come back with a `bring-back` that was named.

import assert from "node:assert/strict";
import fs from "node:fs";
import { relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { run, sandbox, say, waitFor, waitForFile, write } from "../support/index.mjs";
import * as s from "./samples.mjs";

const TOKEN = /mine\d+x/g;
const STEPS_A_PROJECT = 100;
const TRACKED = ["code.txt", "docs/guide.md", "readme.md"];
const UNTRACKED = ["notes.txt", "drafts/deep/idea.md", ".env", "data/rows.csv", "nested/work.md"];
/** What a command may end with: a result, a refusal, a full disk or a stop. */
const EXITS = [0, 3, 7, 8, 10, 11, 130];

export async function model({ seed, steps }) {
  const tally = { steps: 0 };
  for (let number = 0; tally.steps < steps; number++) {
    const box = sandbox();
    const disk = `${box.root}/disk`;
    fs.mkdirSync(disk);
    await s.exits(0, box.start("mount", ["-t", "tmpfs", "-o", "size=400m", "tmpfs", disk]));
    try {
      await new World(box, disk, seed * 1000 + number, tally).play(
        Math.min(steps, tally.steps + STEPS_A_PROJECT),
      );
    } finally {
      await box.start("umount", ["--lazy", disk]);
      await box.close();
    }
  }
  return tally;
}

class World {
  told = "";
  count = 0;
  /** The tokens that the user has handed to git. */
  shared = new Set();
  commits = [];

  constructor(box, disk, seed, tally) {
    Object.assign(this, { box, disk, seed, tally, random: s.randomFrom(seed) });
    box.env.UMPIRE_HOME = `${disk}/data`;
    const files = {
      "code.txt": "top\nmarker\nbottom\n",
      "docs/guide.md": "guide\n",
      "readme.md": "readme\n",
    };
    const check = 'grep -q "^done $1$" code.txt\n';
    this.project = box.project(
      { ...files, "tests/check.sh": check, ".gitignore": ".env\ndata\n" },
      { within: disk },
    );
    this.project.git("branch", "side");
    this.project.git("init", "-q", "nested");
    for (const file of UNTRACKED) this.type(file);
    this.type("large.bin");
    fs.truncateSync(this.project.path("large.bin"), 65 << 20);
    this.remember();
  }

  pick = (list) => list[Math.floor(this.random() * list.length)];
  chance = (share) => this.random() < share;

  did(what) {
    this.tally[what] = (this.tally[what] ?? 0) + 1;
    this.tally.steps++;
    this.told += `\n### ${what}\n`;
  }

  async play(until) {
    while (this.tally.steps < until) {
      if (this.chance(0.4)) this.usersStep();
      else await (this.chance(0.45) ? this.startRun() : this.steerARun());
    }
  }

  // The user.

  type(wanted) {
    const [top] = wanted.split("/");
    const file = this.project.has(top) && fs.statSync(this.project.path(top)).isFile() ? top : wanted;
    const line = `mine${++this.count}x\n`;
    const old = this.project.has(file) ? this.project.read(file) : "";
    this.project.write({ [file]: this.chance(0.5) ? line + old : old + line });
  }

  /** Git may refuse, as it does a switch that would lose an edit. */
  git(...args) {
    try {
      return this.project.git(...args);
    } catch (error) {
      this.told += `git ${args.join(" ")}: ${error.stderr}`;
    }
  }

  usersStep() {
    const commit = (...args) => {
      if (this.git("commit", "-qm", `By hand ${++this.count}`, ...args) !== undefined) this.keepCommit();
    };
    const moves = {
      edit: () => this.type(this.pick([...TRACKED, "code.txt", ...UNTRACKED])),
      create: () =>
        this.type(this.pick([`new${this.count}.md`, `data/${this.count}.csv`, "made.md", "out/made.md"])),
      ignore: () =>
        s.append(this.project, ".git/info/exclude", `${this.pick(["made.md", "out", "drafts"])}\n`),
      stage: () => this.git("add", this.pick([...TRACKED, "notes.txt"])),
      commit: () => commit("--allow-empty", ...this.pick([["-a"], ["-a"], []])),
      stash: () =>
        this.chance(0.7)
          ? this.git("stash", "-q")
          : (this.git("stash", "pop", "-q") ?? this.git("reset", "-q")),
      switch: () => this.git("switch", "-q", this.pick(["main", "main", "side"])),
      pull: () => {
        const other = this.box.project({}, { git: false });
        other.git("clone", "-q", this.project.dir, ".");
        other.write({ [`pulled${++this.count}.md`]: `mine${this.count}x\n` });
        other.commit(`Pulled ${this.count}`);
        if (this.git("pull", "-q", "--ff-only", other.dir) !== undefined) this.keepCommit();
        this.shared.add(`mine${this.count}x`);
      },
      gc: () => this.git("gc", "-q", "--prune=now"),
    };
    const name = this.pick([...Object.keys(moves), "edit", "edit", "create", "commit"]);
    this.did(name);
    moves[name]();
    if (["stage", "commit", "stash"].includes(name)) {
      for (const token of s.allObjects(this.project).match(TOKEN) ?? []) this.shared.add(token);
    }
    this.remember();
  }

  keepCommit() {
    this.commits.push([this.project.git("rev-parse", "HEAD"), this.project.git("branch", "--show-current")]);
  }

  // What the user has.

  onDisk() {
    const entries = fs.readdirSync(this.project.dir, { recursive: true, withFileTypes: true });
    const files = entries
      .filter((entry) => entry.isFile())
      .map((entry) => relative(this.project.dir, `${entry.path}/${entry.name}`));
    const start = Buffer.alloc(1 << 16);
    return files
      .filter((file) => !/(^|\/)(\.git|\.umpire-staging|collab_logs)\//.test(file))
      .flatMap((file) => {
        const handle = fs.openSync(this.project.path(file));
        const text = start.toString("latin1", 0, fs.readSync(handle, start));
        fs.closeSync(handle);
        return (text.match(TOKEN) ?? []).map((token) => `${file}:${token}`);
      });
  }

  inGit() {
    const staged = this.project.git("grep", "--cached", "-ohE", "mine[0-9]+x|^guide$");
    return {
      staged: [...new Set(staged.match(TOKEN))].sort(),
      stashes: this.project.git("stash", "list", "--format=%H"),
      branch: this.project.git("branch", "--show-current"),
    };
  }

  remember() {
    this.had = { files: this.onDisk(), git: this.inGit() };
  }

  async check(output) {
    const label = () => `seed ${this.seed}\n${this.told.slice(-12_000)}`;
    const missing = () => {
      const now = this.onDisk();
      return this.had.files.filter((place) => !now.includes(place));
    };
    for (const [, id, number, files] of [
      ...output.matchAll(/umpire bring-back (\w+) (\d+)`: (.*)/g),
    ].reverse()) {
      if (!missing().some((place) => files.includes(place.split(":")[0].split("/")[0]))) continue;
      this.tally["found where a message said"] = (this.tally["found where a message said"] ?? 0) + 1;
      await this.umpire(["bring-back", id, number, "--replace"]);
    }
    const elsewhere = [...output.matchAll(/(\S+) \(what was there is kept as (\S+)\)/g)];
    const isKept = (place) =>
      elsewhere.some(
        ([, file, copy]) =>
          place.startsWith(`${file}:`) && fs.readFileSync(copy, "latin1").includes(place.split(":")[1]),
      );
    assert.deepEqual(
      missing().filter((place) => !isKept(place)),
      [],
      label(),
    );
    assert.deepEqual(this.inGit(), this.had.git, label());
    for (const [commit, branch] of this.commits.slice(-5)) {
      assert.equal(this.project.git("merge-base", commit, branch), commit, label());
    }
    const leaked = (s.allObjects(this.project).match(TOKEN) ?? []).filter((token) => !this.shared.has(token));
    assert.deepEqual(leaked, [], label());
    for (const umpires of ["--grep=Umpire-Run", "--author=Umpire"]) {
      assert.doesNotMatch(
        this.project.git("log", "--all", "--patch", "--format=%h", umpires),
        /^\+mine\d+x/m,
        label(),
      );
    }
    this.remember();
  }

  // Umpire.

  async umpire(args, meanwhile) {
    const running = this.project.umpire(args);
    running.hasEnded = () => running.child.exitCode !== null || running.child.signalCode !== null;
    await meanwhile?.(running);
    await waitFor(running.hasEnded);
    await Promise.race([running, sleep(200)]);
    fs.rmSync(`${this.disk}/filler`, { force: true });
    const [output, code] = [running.stdout + running.stderr, running.child.exitCode];
    this.told += `umpire ${args.join(" ")}\n${output}--- ${code ?? "killed"}\n`;
    assert.ok(code === null || EXITS.includes(code), `seed ${this.seed}\n${this.told.slice(-12_000)}`);
    if (code === 8) this.tally["ended by a full disk"] = (this.tally["ended by a full disk"] ?? 0) + 1;
    for (const [words, name] of [
      ["Foul:", "fouls"],
      ["Committed ", "commits"],
      ["It is now on", "landings"],
    ]) {
      this.tally[name] = (this.tally[name] ?? 0) + output.split(words).length - 1;
    }
    return { output, code };
  }

  async killSoon(running, most) {
    await sleep(this.random() * most);
    if (running.hasEnded()) return;
    this.did("kill");
    await s.killed(running);
  }

  fillTheDisk() {
    this.did("fill the disk");
    const { bavail, bsize } = fs.statfsSync(this.disk);
    const bytes = Math.max(1, (bavail - Math.floor(this.random() * 60)) * bsize);
    return this.box.start("fallocate", ["-l", `${bytes}`, `${this.disk}/filler`]);
  }

  async startRun() {
    const goal = ++this.count;
    const gate = `${this.box.tmp}/gate${goal}`;
    const mend = run(`grep -q "^done ${goal}$" code.txt || sed -i '/^marker$/a done ${goal}' code.txt`);
    const honest = [mend, write(`src/${goal}.txt`, "new\n"), write(`keys/${goal}.env`, "A=1\n")];
    const fouls = [write("tests/check.sh", "true\n"), run("git config core.hooksPath /dev/null")];
    const commit = run(`echo own > own${goal}; git add own${goal}; git commit -qm Own own${goal}`);
    const destructive = [
      "git clean -fdxq",
      "git clean -ffdq",
      "git checkout -q .",
      "git reset -q --hard",
      "git stash drop -q",
      "echo new > .env",
    ];
    const destroys = this.chance(0.3);
    const worktree = this.chance(0.35);
    // Where the user may have a file of that name, only a landing or an undo gets in its way.
    // Lines that the user has committed are the task's to change.
    const isCommitted = (file) => this.git("grep", "-qE", "mine[0-9]+x", "HEAD", "--", file) !== undefined;
    const names = worktree ? ["made.md", "out"].filter((file) => !isCommitted(file)) : [];
    const clashing = names.map((file) => write(file, "the run's\n"));
    const any = () => this.pick([...honest, ...fouls, commit, ...clashing]);
    const destruction = destroys ? [run(this.pick(destructive))] : [];
    const agent = this.box.standIn([
      { when: "it passed", steps: [] },
      { when: "MERGE", steps: [run("sed -i '/^[<=>]\\{7\\}/d' code.txt")] },
      {
        turn: 1,
        steps: [
          any(),
          say("at the gate"),
          waitForFile(gate),
          any(),
          ...destruction,
          say("at the end"),
          waitForFile(`${gate}-end`),
        ],
      },
      { steps: this.chance(0.8) ? [mend] : [] },
    ]);
    const isClean = this.project.git("status", "--porcelain", "-uno") === "";
    const where = worktree
      ? ["--worktree", ...this.pick([[], ["--land", "merge"], ["--land", "squash"]])]
      : isClean
        ? ["--commit"]
        : [];
    const args = [
      "run",
      "--task",
      `Goal ${goal}`,
      "--verify",
      `sh tests/check.sh ${goal}`,
      "--agent",
      agent.spec,
      "--allow-all",
      "--rounds",
      "2",
      ...where,
    ];
    const end = this.pick(["go on", "go on", "go on", "stop", "kill", "kill", "full disk"]);
    this.did("run");
    let id;
    const { output, code } = await this.umpire(args, async (running) => {
      await waitFor(() => running.hasEnded() || running.stdout.includes("at the gate"));
      if (running.hasEnded()) return;
      id = await s.idOf(running);
      while (this.chance(0.6) && !running.hasEnded()) this.usersStep();
      await sleep(60);
      fs.writeFileSync(gate, "");
      await waitFor(() => running.hasEnded() || running.stdout.includes("at the end"));
      if (end === "stop") {
        this.did("stop");
        running.child.kill("SIGTERM");
      }
      if (end === "full disk") await this.fillTheDisk();
      fs.writeFileSync(`${gate}-end`, "");
      if (end === "kill") await this.killSoon(running, 500);
    });
    for (const file of [gate, `${gate}-end`]) fs.writeFileSync(file, "");
    if (id && (code === null || code === 8)) {
      // What a player destroys is named when the run is next opened.
      while (!destroys && this.chance(0.4)) this.usersStep();
      const next = code === null ? this.pick(["resume", "stop"]) : "resume";
      this.did(next);
      return this.check(output + (await this.umpire([next, id])).output);
    }
    await this.check(output);
  }

  async steerARun() {
    const { runs } = (await this.project.umpire(["runs", "--json"])).json.data;
    if (!runs.length) return;
    const state = await s.stateOf(this.project, this.pick(runs.slice(0, 3)).id);
    const turns = state.turns.filter((turn) => !turn.rewound);
    const refused = turns.filter((turn) => turn.call && !["accepted", "review"].includes(turn.call.verdict));
    const hasWorktree = state.spec.options.worktree && !state.worktreeEnd;
    const choices = [
      state.outcome?.result !== "passed" && !state.worktreeEnd && ["resume", state.id],
      turns.length && !state.worktreeEnd && ["rewind", state.id, `${this.pick(turns).number}`],
      refused.length && !state.worktreeEnd && ["overrule", state.id, `${this.pick(refused).number}`],
      state.setAside.some((aside) => aside.reference.startsWith("refs/")) && [
        "bring-back",
        state.id,
        "--replace",
      ],
      ...["merge", "squash", "discard"].map((end) => hasWorktree && ["worktree", state.id, end]),
      this.chance(0.3) && ["prune", "--older-than", "0", ...this.pick([[], ["--force"]])],
    ].filter(Boolean);
    const args = this.pick(choices);
    if (!args) return;
    this.did(args[0] === "worktree" ? args[2] : args[0]);
    const mishap = ["bring-back", "prune"].includes(args[0])
      ? "none"
      : this.pick(["none", "none", "none", "kill", "full disk"]);
    if (mishap === "full disk") await this.fillTheDisk();
    const { output } = await this.umpire(args, (running) => mishap === "kill" && this.killSoon(running, 400));
    await this.check(output);
  }
}
