// A project with a plan in implement, and a `cmd:` agent that runs a shell script for each task.

import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Project } from "./project.mjs";

// Unless its script speaks of the criteria itself, it names its verify command and every test file that it writes.
const AGENT = `turns=$HOME/turns
round=$(( $(grep -c "^$UMPIRE_TASK$" "$turns") + 1 ))
echo "$UMPIRE_TASK" >> "$turns"
cat > "$HOME/prompt-$UMPIRE_TASK-$round"
claims=$HOME/claims-$UMPIRE_TASK
grep -q 'PROVES\\|UNTESTABLE' "$HOME/play-$UMPIRE_TASK" || { echo "PROVES 1-9: verify" >> "$claims"; cat "$claims"; }
claim() { if [ -e "$claims" ]; then echo "PROVES 1-9: $1" | tee -a "$claims"; fi; }
put() { mkdir -p "$(dirname "$1")" && printf '%s\\n' "$2" > "$1" && case $1 in *test*) claim "$1" ;; esac; }
await_file() { until [ -e "$HOME/$1" ]; do sleep 0.05; done; }
. "$HOME/play-$UMPIRE_TASK"
`;

export const REQUIRES_TESTS = "testRequirements: {unit: {required: true}}";
export const testOf = (name, value) =>
  `require("node:test")("${name}", () => require("node:assert").equal(require("../${name}.js"), ${value}));`;
/** Shell lines that add a module and its test. */
export const feature = (name, value = 1) =>
  `put ${name}.js 'module.exports = ${value};'; put test/${name}.test.js '${testOf(name, value)}'`;
export const NODE_PROJECT = { "base.js": "module.exports = 1;\n", "test/base.test.js": testOf("base", 1) };

export class PlannedProject extends Project {
  /** Each task has the options of `taskText`, and `play`, the agent's script, which may use `$round`. */
  constructor(t, files, tasks) {
    super(t, { ...files, "../agent.sh": AGENT, "../turns": "" });
    this.commitAll().seed(tasks).data("state", "set", "--phase", "implement");
    for (const [id, { play = ":" }] of Object.entries(tasks)) this.write(`../play-${id}`, play);
    this.agent = `sh ${this.top}/agent.sh`;
  }

  startLoop = (...flags) => this.start(["loop", "--custom", this.agent, ...flags]);

  /** Runs the loop, which must exit with this code, and gives all that it printed. */
  async loop(exit, ...flags) {
    const { status, stdout, stderr } = await this.startLoop(...flags).done;
    assert.equal(status, exit, stdout + stderr);
    return stdout + stderr;
  }

  turns = () => this.read("../turns").split("\n").filter(Boolean);
  prompt = (id, round = 1) => this.read(`../prompt-${id}-${round}`);
  subjects = () => this.git("log", "--reverse", "--format=%s").split("\n").slice(1);
  phase = () => this.data("state", "get").phase;
  statuses = () => Object.fromEntries(this.data("tasks", "list").tasks.map((task) => [task.id, task.status]));
  changes = () => this.git("status", "--porcelain", "--", ".", ":!.hermes-coding", ":!collab_logs");

  async until(name) {
    for (const deadline = Date.now() + 120_000; !fs.existsSync(`${this.top}/${name}`); await sleep(20)) {
      assert.ok(Date.now() < deadline, `${name} never appeared`);
    }
  }
}
