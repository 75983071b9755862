// Kills Umpire at seeded random points, resumes it, and compares the end with an undisturbed run's.

import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { proves, say, waitFor, waitForFile } from "../support/index.mjs";
import * as c from "./contests.mjs";
import * as s from "./samples.mjs";

const USER_FILES = { "notes.txt": "mine", "secret.env": "ignored" };
const FINAL_CODE = s.codeFile("zero", "add", "double");
const MESSAGES = ["Keep the old names", "Be brief"];
const CLOSING = { when: "it passed", steps: [] };
const MATCH_CALLS = ["red accepted", "green accepted", "red accepted", "green accepted"];

const match = (trial, ...more) => s.pair(trial.agents[0], ...s.twoItems, ...more);

/** The same script, with each turn first naming the messages in its prompt. `when` must be plain text. */
function echoing(script) {
  return [MESSAGES, [MESSAGES[0]], [MESSAGES[1]], []].flatMap((heard) =>
    script.map(({ when = "", steps }) => ({
      when: new RegExp(`^${[when, ...heard].map((words) => `(?=[\\s\\S]*${words})`).join("")}`),
      steps: [...heard.map((text) => say(`I heard: ${text}\n`)), ...steps],
    })),
  );
}

/** As the known agents do. An edit whose report dies unread with Umpire counts as the user's. */
const asking = (script) =>
  script.map((turn) => ({ ...turn, steps: turn.steps.map((step) => ({ ...step, ask: true })) }));

const challenged = (answer) => ({
  files: s.BROKEN_PROJECT,
  scripts: () => [
    [CLOSING, { when: "Your turn: MEND", steps: [answer] }, { steps: [c.calc(c.WRONG_FIRST)] }],
    [{ when: "Math.abs(a)", steps: [c.FIRST] }, { steps: [c.CONCEDE] }],
  ],
  args: ({ agents }) => s.repair(agents[0], "--challenger", agents[1].spec, "--commit"),
  subjects: ["Start", "Mend add"],
});

/** A repair whose two rounds are refused. The first is overruled. */
const overruling = {
  files: s.BROKEN_PROJECT,
  scripts: (gate) => [
    [
      { when: "Round 2 of", steps: [s.put("later.md", "x"), ...gate.steps, c.calc(c.addAs("return b;"))] },
      { steps: [s.code("zero", "alsoWrongAdd")] },
    ],
  ],
  args: ({ agents }) => s.repair(agents[0], "--commit", "--rounds", "2"),
  subjects: ["Start", "Mend add"],
  calls: ["repair overruled"],
  code: s.codeFile("zero", "alsoWrongAdd"),
  committed: ["calc.mjs"],
};

const rewinding = {
  files: s.GREEN_PROJECT,
  scripts: (gate) => [
    [{ when: "GREEN, for: double", steps: [s.code("zero", "add", "double"), ...gate.steps] }, ...s.MATCH],
  ],
  args: match,
  subjects: s.MATCH_SUBJECTS,
  calls: MATCH_CALLS,
};

/**
 * Each way has a project, a script for each agent, a command, and what must come of them. A script goes by the
 * prompt alone, since a turn may be played again. Without `play`, the command is killed and resumed to its end.
 * The first four are the short soak's.
 */
const WAYS = {
  challenge: {
    ...challenged(c.calc(c.RIGHT)),
    calls: ["repair accepted", "challenge accepted", "mend accepted", "challenge -", "conclusion accepted"],
    code: c.RIGHT,
    committed: ["calc.mjs", "first.test.mjs"],
  },
  race: {
    files: s.BROKEN_PROJECT,
    scripts: (gate) =>
      [
        [c.calc(c.WRONG_FIRST), c.PASSING],
        [c.calc(c.RIGHT), c.FIRST],
      ].map((steps) =>
        echoing([
          CLOSING,
          { when: "Round 2 of", steps },
          { steps: [...gate.steps, s.code("zero", "alsoWrongAdd")] },
        ]),
      ),
    args: ({ agents }) => [
      ...["race", "--task", "Mend add", "--verify", s.TESTS, "--land", "squash"],
      ...agents.flatMap((agent) => ["--agent", agent.spec]),
    ],
    async play(trial) {
      await trial.reach(() => trial.hasPromptedAll(), { share: 1 / 6 });
      await trial.say();
      if (trial.random() < 0.5) await trial.killAfter({ ms: 1000 });
      else await waitFor(async () => (await trial.states()).slice(1).every((run) => run.messages.length));
      trial.openGate();
      await trial.reach(() => trial.told().includes("new tests now run"), { share: 1 / 2, lines: 30 });
      // Measuring and landing print next to nothing.
      await trial.finish({ lines: 1, ms: 3000 });
    },
    subjects: ["Start", "Mend add"],
    calls: ["repair notYet", "repair accepted", "repair notYet", "repair accepted"],
    code: c.RIGHT,
    committed: ["calc.mjs", "first.test.mjs"],
    kept: c.WRONG_FIRST,
  },
  rewind: {
    ...rewinding,
    async play(trial) {
      trial.openGate();
      await trial.finish({ share: 0 });
      await trial.askEnded("rewind", Math.floor(trial.random() * 4));
      await trial.finish();
    },
  },
  plan: {
    files: s.GREEN_PROJECT,
    scripts: () => [
      [
        CLOSING,
        { when: "Your turn: CHALLENGE", steps: [c.CONCEDE] },
        {
          when: "Task calc.double:",
          steps: [s.tests("zero", "add", "double"), s.code("zero", "add", "double"), proves("double")],
        },
        { when: "Task calc.add:", steps: [s.tests("zero", "add"), s.code("zero", "add"), proves("add")] },
      ],
    ],
    args: ({ agents }) => ["loop", "--tool", agents[0].spec, "--test", s.TESTS, "--visible"],
    async play(trial) {
      await c.withPlan(trial.project, {
        "calc.add": { title: "add" },
        "calc.double": { title: "double", fields: "dependencies: [calc.add]" },
      });
      await trial.finish({ lines: 20 });
    },
    subjects: ["Start", "Task calc.add: add", "Task calc.double: double"],
    calls: Array(2).fill(["repair accepted", "challenge -", "conclusion accepted"]).flat(),
  },
  overrule: {
    ...overruling,
    async play(trial) {
      trial.openGate();
      await trial.finish({ share: 0, exit: 10 });
      await trial.askEnded("overrule", 0);
      await trial.finish({ lines: 2 });
    },
  },
  messages: {
    files: s.GREEN_PROJECT,
    scripts: () => [echoing(s.MATCH)],
    args: match,
    play: (trial) => trial.finish({ lines: 10, before: () => trial.random() < 0.6 && trial.say() }),
    subjects: s.MATCH_SUBJECTS,
    calls: MATCH_CALLS,
  },
  dispute: {
    ...challenged(say("DISPUTE: first, since sums are of sizes")),
    play: (trial) => trial.finish({ exit: 11 }),
    calls: ["repair accepted", "challenge accepted", "mend notYet", "withdrawal -", "conclusion review"],
    code: c.WRONG_FIRST,
    committed: ["calc.mjs"],
  },
  "live rewind": {
    ...rewinding,
    async play(trial) {
      await trial.askLive("rewind", Math.floor(trial.random() * 3));
      await trial.finish({ lines: 6 });
    },
  },
  "live overrule": {
    ...overruling,
    async play(trial) {
      await trial.askLive("overrule", 0);
      await trial.finish({ lines: 2 });
    },
  },
  repair: {
    files: { ...s.BROKEN_PROJECT, "calc.test.mjs": s.testFile("zero", "add", "double") },
    scripts: () => [
      [
        CLOSING,
        { when: "Round 3 of", steps: [s.code("zero", "add", "double")] },
        { when: "Round 2 of", steps: [s.tests("zero")] },
        { steps: [s.code("zero", "add")] },
      ],
    ],
    args: ({ agents }) => s.repair(agents[0], "--commit"),
    subjects: ["Start", "Mend add"],
    calls: ["repair notYet", "repair foul", "repair accepted"],
  },
  pair: {
    files: s.GREEN_PROJECT,
    scripts: () => [[{ when: /GREEN, for: double(?![\s\S]*Foul)/, steps: [s.tests("zero")] }, ...s.MATCH]],
    args: match,
    subjects: s.MATCH_SUBJECTS,
    calls: ["red accepted", "green accepted", "red accepted", "green foul", "green accepted"],
  },
  worktree: {
    files: s.GREEN_PROJECT,
    scripts: () => [s.MATCH],
    args: (trial) => match(trial, "--worktree", "--land", "squash"),
    subjects: ["Start", "add"],
    calls: MATCH_CALLS,
  },
};

/** Plays the ways in turn until there have been that many kills. Gives the kills and runs, also for each way. */
export async function soak(box, { seed, kills, ways = Object.keys(WAYS) }) {
  const random = s.randomFrom(seed);
  const tally = { kills: 0, runs: 0, ways: {} };
  const each = Math.min(6, Math.ceil(kills / 4));
  while (tally.kills < kills) {
    const name = ways[tally.runs % ways.length];
    assert.ok(WAYS[name], `The ways are: ${Object.keys(WAYS).join(", ")}`);
    const trial = new Trial(box, WAYS[name], random, each);
    try {
      await s.exits(0, trial.project.umpire(["rules", "allow", "--edit", "**"]));
      await (WAYS[name].play?.(trial) ?? trial.finish());
      await trial.check();
    } catch (cause) {
      throw new Error(`${name}, run ${tally.runs + 1} of seed ${seed}\n${trial.told()}`, { cause });
    }
    tally.ways[name] ??= { kills: 0, runs: 0 };
    for (const count of [tally, tally.ways[name]]) {
      count.kills += trial.kills;
      count.runs++;
    }
  }
  return tally;
}

const isJudged = (turn) => turn.after && turn.kind !== "closing";
const callOf = (turn) => `${turn.kind} ${turn.overruled ? "overruled" : (turn.call?.verdict ?? "-")}`;
const hasEnded = ({ child }) => child.exitCode !== null || child.signalCode !== null;

/** One run of one way, from its first command to its end. */
class Trial {
  kills = 0;
  /** The process that was started last. */
  running;
  #commands = [];
  #messages = [];
  #earlierPrompts = [];
  /** The calls that going back has to set aside. */
  #undone = [];

  constructor(box, way, random, mostKills) {
    Object.assign(this, { way, random, mostKills });
    this.project = box.project({ ...way.files, ".gitignore": "secret.env\n" });
    this.project.write(USER_FILES);
    const gate = `${this.project.dir}-gate`;
    this.openGate = () => fs.writeFileSync(gate, "");
    const steps = [say("at the gate\n"), waitForFile(gate)];
    this.agents = way.scripts({ steps }).map((script) => box.standIn(asking(script)));
  }

  #start(args) {
    const running = this.project.umpire(args);
    this.#commands.push({ args, running });
    return running;
  }

  /** All that the commands have printed. */
  told() {
    const told = ({ args, running: { stdout, stderr, child } }) =>
      `--- ${args.slice(0, 3).join(" ")}\n${stdout}${stderr}--- ended by ${child.signalCode ?? child.exitCode}\n`;
    return this.#commands.map(told).join("");
  }

  /** Whether the process that was started last has given each agent a prompt. */
  hasPromptedAll = () => this.agents.every((agent, at) => agent.prompts().length > this.#earlierPrompts[at]);

  /** The run, and then its children. */
  async states() {
    const states = await c.allRuns(this.project);
    const attempts = states[0]?.race?.attempts.map(({ run }) => run) ?? [];
    return states.sort((one, other) => attempts.indexOf(one.id) - attempts.indexOf(other.id));
  }

  async #top() {
    return (await this.project.umpire(["runs", "--json"])).json.data.runs.find((run) => !run.parent);
  }

  /** Kills the process, unless it ends or `isThere` holds first. */
  async killAfter({ lines = 0, ms, isThere = () => false, before }) {
    const { running } = this;
    // Counted in lines, so that the points spread over the whole run on a machine of any speed.
    const count = () => running.stdout.split("\n").length;
    const wanted = count() + Math.floor(this.random() * lines);
    await waitFor(() => hasEnded(running) || isThere() || count() >= wanted);
    if (isThere()) return;
    await before?.();
    await sleep(this.random() ** 2 * ms);
    running.child.kill("SIGKILL");
    await waitFor(() => hasEnded(running));
    if (running.child.signalCode) this.kills++;
  }

  /** Starts or resumes the run until `isThere` holds, or else to its end. It uses that share of the kills left. */
  async reach(isThere, { share = 1, exit = 0, lines = 14, ms = 200, before } = {}) {
    const mostKills = this.kills + Math.round((this.mostKills - this.kills) * share);
    for (;;) {
      if (!this.running || hasEnded(this.running)) {
        const top = await this.#top();
        if (top?.status === "finished" && top.outcome.result !== "stopped") return;
        this.#earlierPrompts = this.agents.map((agent) => agent.prompts().length);
        this.running = this.#start(top ? ["resume"] : this.way.args(this));
      }
      if (this.kills < mostKills) await this.killAfter({ lines, ms, isThere, before });
      else await waitFor(() => hasEnded(this.running) || isThere());
      if (!hasEnded(this.running)) return;
      if (!this.running.child.signalCode) assert.equal(this.running.child.exitCode, exit);
    }
  }

  finish = (options) => this.reach(() => false, options);

  /** Sends the next message. It counts if Umpire takes it. */
  async say() {
    const [text, top] = [MESSAGES[this.#messages.length], await this.#top()];
    if (text && top && (await this.#start(["say", top.id, text])).code === 0) this.#messages.push(text);
  }

  /** The arguments that rewind to, or overrule, the judged turn with that index. */
  async #wayBack(command, index) {
    const [{ id, turns }] = await this.states();
    const judged = turns.filter(isJudged);
    this.#undone = judged.slice(command === "rewind" ? index : index + 1).map(callOf);
    return [command, id, `${judged[index].number}`];
  }

  /** Kills the command itself. What it has put on record is left to a resume, or asked for again. */
  async askEnded(command, index) {
    const args = await this.#wayBack(command, index);
    for (let ms = 300; ; ms *= 1.5) {
      this.running = this.#start(args);
      if (this.kills < this.mostKills - 1) await this.killAfter({ ms });
      await waitFor(() => hasEnded(this.running));
      if (!this.running.child.signalCode) return assert.equal(this.running.child.exitCode, 0);
      const [{ turns, interventions }] = await this.states();
      const isDone = turns.some((turn) => turn.rewound || turn.overruled);
      if (interventions.length ? this.random() < 0.5 : isDone) return;
    }
  }

  /** Asks while a player waits at the gate, and kills the run that has to carry it out. */
  async askLive(command, index) {
    await this.reach(() => this.running.stdout.includes("at the gate"), { share: 1 / 6 });
    await s.exits(0, this.#start(await this.#wayBack(command, index)));
    await this.killAfter({ ms: 1000 });
    this.openGate();
  }

  /**
   * A message must be in a prompt or be named as unread, and its echo must be on record at most once in a
   * conversation. A player that is killed before its first reply starts a new one.
   */
  async #strayMessages(state, agent) {
    if (!this.#messages.length) return [];
    const { json } = await this.project.umpire(["show", state.id, "--transcript", "--json"]);
    const isRemembered = ({ turn: number }) => {
      const { player } = state.turns[number - 1];
      return state.turns.some((turn) => turn.player === player && turn.number <= number && turn.after);
    };
    const texts = json.data.entries.filter((entry) => entry.event.type === "text" && isRemembered(entry));
    const said = texts.map(({ event }) => event.text).join("");
    return this.#messages.flatMap((text) => {
      const isSent = agent.prompts().some((prompt) => prompt.includes(text));
      const isNamed = state.messages.includes(text) && state.outcome.message.includes(text);
      const echoes = said.split(`I heard: ${text}`).length - 1;
      return isSent !== isNamed && echoes <= 1 ? [] : [{ text, isSent, isNamed, echoes }];
    });
  }

  async check() {
    const { project, way, agents } = this;
    const states = await this.states();
    const turns = states.flatMap((state) => state.turns);
    const calls = (wanted) => turns.filter((turn) => isJudged(turn) && wanted(turn)).map(callOf);
    const players = states[0].race ? states.slice(1) : states.slice(0, 1);
    const strays = await Promise.all(players.map((state, at) => this.#strayMessages(state, agents[at])));
    const branches = project.git("branch", "--format=%(refname:short)").split("\n");
    const found = {
      subjects: s.subjects(project),
      calls: calls((turn) => !turn.rewound),
      undone: calls((turn) => turn.rewound),
      code: project.read("calc.mjs"),
      committed: way.committed && c.committedFiles(project),
      status: project.git("status", "--porcelain", "--", ".", ":!.hermes-coding"),
      kept: branches.filter((name) => name !== "main").map((name) => project.git("show", `${name}:calc.mjs`)),
      worktrees: project.git("worktree", "list").split("\n").length,
      userFiles: Object.keys(USER_FILES).map(project.read),
      unfinished: states.filter((run) => run.status !== "finished" || run.interventions.length).length,
      survivors: states.flatMap((state) => s.survivors(state.id)),
      unrecordedPrompts: Math.max(0, agents.flatMap((agent) => agent.prompts()).length - turns.length),
      strayMessages: strays.flat(),
    };
    assert.deepEqual(found, {
      subjects: way.subjects,
      calls: way.calls,
      undone: this.#undone,
      code: way.code ?? FINAL_CODE,
      committed: way.committed,
      status: "?? notes.txt",
      kept: way.kept ? [way.kept.trimEnd()] : [],
      worktrees: 1,
      userFiles: Object.values(USER_FILES),
      unfinished: 0,
      survivors: [],
      unrecordedPrompts: 0,
      strayMessages: [],
    });
  }
}
