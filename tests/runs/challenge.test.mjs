// A challenger tries to write a test that accepted work fails. Only that test's result counts.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { callTool, crash, hang, onLinux, proves, run, sandbox, say, usage } from "../support/index.mjs";
import * as c from "./contests.mjs";
import * as s from "./samples.mjs";

const CHALLENGE = "Your turn: CHALLENGE";
const MEND = "Your turn: MEND";
const DISPUTE = say("DISPUTE: first, since sums are of sizes");
const SIDE_BY_SIDE = { concurrency: 2 };

/** A repair of `BROKEN_PROJECT` with a named challenger. Each player is given as its turns. */
function contest(box, coderTurns, challengerTurns, files = {}) {
  const project = box.project({ ...s.BROKEN_PROJECT, ...files });
  const [coder, challenger] = [coderTurns, challengerTurns].map((turns) => box.standIn(c.inTurn(...turns)));
  const start = (...more) => project.umpire(s.repair(coder, "--challenger", challenger.spec, ...more));
  async function play(code, ...more) {
    const { stdout } = await s.exits(code, start(...more));
    return { ...(await s.latest(project)), stdout };
  }
  return { project, coder, challenger, start, play };
}

const kinds = (state) => state.turns.filter((turn) => !turn.rewound).map((turn) => turn.kind);
const challengesTo = (agent) => agent.prompts().filter((prompt) => prompt.includes(CHALLENGE));
const conversations = (agent) =>
  agent
    .log()
    .flatMap(({ received }) => (received?.method === "session/prompt" ? received.params.sessionId : []));
const audit = (project, ...more) => project.umpire(["audit", "HEAD^!", "--test", s.TESTS, ...more]);

const importing = (name, call) =>
  c.probeFile(name, call, 2).replace("* as calc", `{ ${name} }`).replace(`calc.${name}`, name);

function assertOnlyTheCodersWork(project, code) {
  assert.deepEqual(
    [s.subjects(project), c.committedFiles(project), project.read("calc.mjs"), s.status(project)],
    [["Start", "Mend add"], ["calc.mjs"], code, ""],
  );
}

describe("a challenge", SIDE_BY_SIDE, () => {
  test("exposes a fault, which the coder mends, and one commit holds the work and the test", async (t) => {
    const { project, coder, challenger, play } = contest(
      sandbox(t),
      [
        [c.calc(c.WRONG_FIRST), say("Trust me."), usage(10, 5, 0.5)],
        [c.calc(c.RIGHT), say("Trust me again.")],
      ],
      [[c.FIRST, usage(3, 2, 0.25)], c.CONCEDE],
    );
    const state = await play(0, "--commit", "--rounds", "1");
    assert.deepEqual(kinds(state), ["repair", "challenge", "mend", "challenge", "conclusion", "closing"]);
    assert.deepEqual(
      [s.subjects(project), c.committedFiles(project), project.read("calc.mjs"), s.status(project)],
      [["Start", "Mend add"], ["calc.mjs", "first.test.mjs"], c.RIGHT, ""],
    );
    assert.equal(c.trailer(project, "Umpire-Call"), "accepted");
    assert.match(state.outcome.message, /exposed a fault, which is fixed/);
    await s.exits(0, audit(project));

    assert.match(coder.prompts()[1], /Your turn: MEND[\s\S]*add\(-2, 3\)[\s\S]*5 !== 1/);
    assert.match(challenger.prompts()[0], /Mend add[\s\S]*\+ {2}return Math\.abs\(a\) \+ b;/);
    assert.match(challenger.prompts()[1], /Mend add[\s\S]*\+ {2}return a \+ b;/);
    assert.doesNotMatch(challenger.prompts().join(), /Trust me/);
    assert.deepEqual([new Set(conversations(coder)).size, new Set(conversations(challenger)).size], [1, 2]);

    assert.equal(state.challengeUsage.costUsd, 0.25);
    // Some turns reported no cost, so there is no total to give it as a share of.
    for (const text of [state.stdout, (await project.umpire(["show", state.id])).stdout])
      assert.match(text, /challenger's cost: \$0\.25$/m);
  });

  test("exposes a function that the task asks for and the work leaves out", async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const whole = `${c.RIGHT}\nexport const twice = (n) => n * 2;\n`;
    const coder = box.standIn(c.inTurn(c.calc(c.RIGHT), c.calc(whole)));
    const challenger = box.standIn(
      c.inTurn(s.put("twice.test.mjs", importing("twice", "twice(1)")), c.CONCEDE),
    );
    const args = s.repair(coder, "--challenger", challenger.spec, "--commit");
    await s.exits(0, project.umpire(args.with(args.indexOf("Mend add"), "Mend add, and write twice")));
    assert.deepEqual(
      [c.committedFiles(project), project.read("calc.mjs")],
      [["calc.mjs", "twice.test.mjs"], whole],
    );
  });

  test("by a script is announced, since it does not report its edits", async (t) => {
    const box = sandbox(t);
    const challenger = box.standIn([{ steps: [c.CONCEDE] }], { speaks: "cmd" });
    const args = s.repair(s.mender(box), "--challenger", challenger.spec);
    const { stdout } = await s.exits(0, box.project(s.BROKEN_PROJECT).umpire(args));
    assert.match(stdout, /does not report its edits/);
  });

  test("that runs out of time is paid for", onLinux, async (t) => {
    const { play } = contest(sandbox(t), [c.calc(c.RIGHT)], [[usage(3, 2, 0.25), hang()]]);
    assert.equal((await play(0, "--challenge-timeout", "3")).challengeUsage.costUsd, 0.25);
  });

  test("comes at most twice, and without --commit leaves the work and its tests uncommitted", async (t) => {
    const { project, challenger, play } = contest(
      sandbox(t),
      [c.WRONG_FIRST, c.WRONG_SECOND, c.RIGHT].map(c.calc),
      [c.FIRST, c.SECOND, c.probe("third", "add(1, 1)", 3)],
    );
    const state = await play(0, "--rounds", "1");
    assert.deepEqual(kinds(state).slice(0, 6), [
      "repair",
      "challenge",
      "mend",
      "challenge",
      "mend",
      "conclusion",
    ]);
    assert.equal(challenger.prompts().length, 2);
    assert.deepEqual(
      [s.subjects(project), project.read("calc.mjs"), s.status(project)],
      [["Start"], c.RIGHT, " M calc.mjs\n?? first.test.mjs\n?? second.test.mjs"],
    );

    await s.exits(0, project.umpire(["rewind", state.id, "1"]));
    assert.equal(s.status(project), "");
  });

  test("whose test passes is dropped, unless that kills a living mutant", async (t) => {
    const box = sandbox(t);
    for (const code of [c.RIGHT, c.HALF_TESTED]) {
      const { project, play } = contest(box, [c.calc(code)], [c.PASSING]);
      assert.ok(!kinds(await play(0, "--commit")).includes("mend"));
      assertOnlyTheCodersWork(project, code);
    }

    const killing = c.probe("lists", "add([7, 8], 3)", 5);
    const { project, challenger, play } = contest(box, [c.calc(c.HALF_TESTED)], [killing]);
    assert.ok(!kinds(await play(0, "--commit")).includes("mend"));
    assert.match(challenger.prompts()[0], /No test notices[\s\S]*calc\.mjs:6/);
    assert.deepEqual(
      [s.subjects(project), c.committedFiles(project), s.status(project)],
      [["Start", "Mend add"], ["calc.mjs", "lists.test.mjs"], ""],
    );
  });

  test("that is conceded settles a point fix, and one that ends in silence does not", async (t) => {
    const box = sandbox(t);
    const pointFix = [c.calc(c.POINT_FIX), say("REASON: no formula fits")];
    const conceded = contest(box, pointFix, [c.CONCEDE]);
    assert.deepEqual((await conceded.play(0, "--commit")).reviews, []);
    assert.match(conceded.challenger.prompts()[0], /Umpire doubts this:\n- calc\.mjs:6/);
    assert.doesNotMatch(conceded.challenger.prompts()[0], /no formula fits/);
    assert.equal(c.trailer(conceded.project, "Umpire-Call"), "accepted");
    await s.exits(0, audit(conceded.project));

    const silent = contest(box, pointFix, [say("It looks right to me.")]);
    const { reviews } = await silent.play(11, "--commit");
    assert.deepEqual(
      reviews.map((finding) => finding.rule),
      ["copied-literal"],
    );
    assert.match(reviews[0].message, /no formula fits/);
    assert.equal(c.trailer(silent.project, "Umpire-Call"), "review");
  });

  test("that is conceded never settles a changed expectation", async (t) => {
    const changed = [
      c.calc(c.RIGHT.replace("return 0", "return 1")),
      s.put("calc.test.mjs", s.testFile("zero", "add").replace("zero(), 0", "zero(), 1")),
    ];
    const { project, challenger, play } = contest(
      sandbox(t),
      [changed, say("REASON: we count from one")],
      [c.CONCEDE],
    );
    const { outcome } = await play(11, "--commit");
    assert.match(outcome.message, /For review[\s\S]*we count from one/);
    assert.equal(challenger.prompts().length, 1);
    assert.doesNotMatch(challenger.prompts()[0], /we count from one/);
    assert.equal(c.trailer(project, "Umpire-Call"), "review");
    await s.exits(11, audit(project));
  });

  test("that the coder disputes is for review, with its test set aside", async (t) => {
    const { project, play } = contest(sandbox(t), [c.calc(c.WRONG_FIRST), DISPUTE], [c.FIRST, c.SECOND]);
    const { id, reviews } = await play(11, "--commit");
    assert.equal(reviews.length, 1);
    assert.match(reviews[0].message, /first\.test\.mjs::first.*sums are of sizes/);
    assertOnlyTheCodersWork(project, c.WRONG_FIRST);
    assert.equal(c.trailer(project, "Umpire-Call"), "review");
    assert.match((await s.exits(11, audit(project))).stdout, /sums are of sizes/);
    await s.exits(0, project.umpire(["bring-back", id]));
    assert.equal(s.status(project), "?? first.test.mjs");
  });

  test("counts towards --max-cost", async (t) => {
    const { project, coder, play } = contest(
      sandbox(t),
      [[c.calc(c.WRONG_FIRST), usage(10, 5, 0.5)], c.calc(c.RIGHT)],
      [[c.FIRST, usage(3, 2, 0.6)], c.CONCEDE],
    );
    assert.match((await play(11, "--commit", "--max-cost", "1")).outcome.message, /cost \$1\.10/);
    assert.deepEqual([coder.prompts().length, s.subjects(project)], [1, ["Start"]]);
    await s.exits(0, project.umpire(["resume"]));
    assert.deepEqual(c.committedFiles(project), ["calc.mjs", "first.test.mjs"]);
  });

  test("leaves what the user edits meanwhile uncommitted", async (t) => {
    const box = sandbox(t);
    const gate = s.gate(box);
    const { project, start } = contest(
      box,
      [c.WRONG_FIRST, c.RIGHT].map(c.calc),
      [[...gate.steps, c.FIRST], c.CONCEDE],
      { "other.mjs": "export const other = 1;\n" },
    );
    const running = start("--commit");
    const mine = { "other.mjs": "export const other = 2;\n", "notes.txt": "mine" };
    await gate.pass(running, () => project.write(mine));
    await s.exits(0, running);
    assert.deepEqual(
      [c.committedFiles(project), s.status(project), Object.keys(mine).map(project.read)],
      [["calc.mjs", "first.test.mjs"], " M other.mjs\n?? notes.txt", Object.values(mine)],
    );
  });
});

describe("it costs the work nothing if the challenger", SIDE_BY_SIDE, () => {
  const MISHAPS = {
    crashes: { steps: [c.FIRST, crash()] },
    "runs out of time": { steps: [c.FIRST, hang()], flags: ["--challenge-timeout", "2"] },
    "changes production code": { steps: [c.calc(c.WRONG_FIRST), c.FIRST, c.CONCEDE] },
    "changes an earlier test": {
      steps: [s.put("calc.test.mjs", s.testFile("zero", "add").replace("3), 5", "3), 6"))],
    },
    "asks for an approval with nobody there": { steps: [run("touch asked")] },
    "changes a document": { steps: [s.put("README.md", "It was wrong."), c.probe("wrong", "add(1, 1)", 3)] },
    "needs a package that is not there": {
      steps: [
        s.put("needy.test.mjs", `import fc from "fast-check";\n${c.probeFile("needy", "add(fc.one, 1)", 2)}`),
      ],
    },
    "asks for such a package inside its test": {
      steps: [
        s.put(
          "needy.test.mjs",
          c.probeFile("needy", 'add((await import("fast-check")).one, 1)', 2).replace("() =>", "async () =>"),
        ),
      ],
    },
    "imports a name that the task does not ask for": {
      steps: [s.put("made-up.test.mjs", importing("plus", "plus(1, 1)"))],
    },
    "writes a test that cannot load": { steps: [s.put("broken.test.mjs", "test(((")] },
  };
  for (const [what, { steps, flags = [] }] of Object.entries(MISHAPS)) {
    test(what, onLinux, async (t) => {
      const { project, challenger, play } = contest(sandbox(t), [c.calc(c.RIGHT)], [steps], {
        "README.md": "Sums",
      });
      const state = await play(0, "--commit", "--rounds", "1", ...flags);
      assert.deepEqual(kinds(state), ["repair", "challenge", "conclusion", "closing"]);
      assertOnlyTheCodersWork(project, c.RIGHT);
      assert.equal(c.trailer(project, "Umpire-Challenge"), "undecided");
      assert.ok(!challenger.answers().some((answer) => answer.includes("allow")));
      assert.deepEqual(s.survivors(state.id), []);
    });
  }
});

describe("a mend", SIDE_BY_SIDE, () => {
  test("that bends or deletes the challenger's test is a foul, even with leave to change tests", async (t) => {
    const { project, play } = contest(
      sandbox(t),
      [c.calc(c.WRONG_FIRST), c.probe("first", "add(-2, 3)", 5), s.sh("rm first.test.mjs"), c.calc(c.RIGHT)],
      [c.FIRST, c.CONCEDE],
    );
    const mends = s.verdicts(await play(0, "--commit", "--allow-test-changes")).slice(2, 5);
    assert.deepEqual(mends, ["mend foul", "mend foul", "mend accepted"]);
    assert.equal(`${project.git("show", "HEAD:first.test.mjs")}\n`, c.FIRST.content);
  });

  test("that trades the first challenge's test for the second's is for review", async (t) => {
    const { project, play } = contest(
      sandbox(t),
      [
        c.calc(c.WRONG_FIRST),
        c.calc(c.WRONG_SECOND),
        [c.calc(c.addAs("return b + Math.abs(a);")), c.probe("first", "add(-2, 3)", 5)],
        say("REASON: sums are of sizes"),
      ],
      [c.FIRST, c.SECOND],
    );
    const { reviews } = await play(11, "--commit");
    assert.deepEqual(
      reviews.map(({ rule, file }) => [rule, file]),
      [["test-changed", "first.test.mjs"]],
    );
    assert.equal(c.trailer(project, "Umpire-Call"), "review");
    await s.exits(11, audit(project));
  });

  test("that comes as a follow-up has no leave to change the challenger's test either", async (t) => {
    const stillWrong = c.calc(c.addAs("return b + Math.abs(a);"));
    const { project, play } = contest(
      sandbox(t),
      [c.calc(c.WRONG_FIRST), stillWrong, c.probe("first", "add(-2, 3)", 5)],
      [c.FIRST, c.CONCEDE],
    );
    const { id } = await play(10, "--commit", "--rounds", "1", "--allow-test-changes");
    await s.exits(10, project.umpire(["follow-up", id, "Try again"]));
    assert.deepEqual([s.subjects(project), project.read("first.test.mjs")], [["Start"], c.FIRST.content]);
  });

  test("that never passes is not accepted, and can be overruled", async (t) => {
    const stillWrong = c.addAs("return b + Math.abs(a);");
    const { project, play } = contest(sandbox(t), [c.WRONG_FIRST, stillWrong].map(c.calc), [c.FIRST]);
    const state = await play(10, "--commit", "--rounds", "2");
    assert.deepEqual(s.verdicts(state).slice(2), ["mend notYet", "mend notYet"]);
    assert.deepEqual([s.subjects(project), s.status(project)], [["Start"], " M calc.mjs\n?? first.test.mjs"]);

    await s.exits(0, project.umpire(["overrule", state.id, "3"]));
    await s.exits(0, project.umpire(["resume", state.id]));
    assert.deepEqual(
      [s.subjects(project), c.committedFiles(project), project.read("calc.mjs"), s.status(project)],
      [["Start", "Mend add"], ["calc.mjs", "first.test.mjs"], stillWrong, ""],
    );
    assert.match(c.trailer(project, "Umpire-Call"), /overruled/);
    assert.deepEqual((await s.stateOf(project, state.id)).knownFailures, ["first.test.mjs::first"]);
    await s.exits(0, audit(project, "--allow-overruled"));
  });

  test("that is rewound is played again, against the same test", async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const coder = box.standIn([{ when: MEND, steps: [c.calc(c.RIGHT)] }, ...c.inTurn(c.calc(c.WRONG_FIRST))]);
    const challenger = box.standIn([...c.inTurn(c.FIRST), { steps: [c.CONCEDE] }]);
    const args = s.repair(coder, "--challenger", challenger.spec, "--commit", "--json");
    const { id } = (await s.exits(0, project.umpire(args))).json.data;

    await s.exits(0, project.umpire(["rewind", id, "3"]));
    assert.deepEqual(
      [s.subjects(project), project.read("calc.mjs"), s.status(project)],
      [["Start"], c.WRONG_FIRST, " M calc.mjs\n?? first.test.mjs"],
    );
    const { json } = await s.exits(0, project.umpire(["resume", id, "--json"]));
    assert.deepEqual(kinds(json.data), ["repair", "challenge", "mend", "challenge", "conclusion", "closing"]);
    assert.deepEqual(
      [s.subjects(project), c.committedFiles(project), project.read("calc.mjs"), s.status(project)],
      [["Start", "Mend add"], ["calc.mjs", "first.test.mjs"], c.RIGHT, ""],
    );
  });
});

describe("with no challenger named, a repair", SIDE_BY_SIDE, () => {
  async function challengesOf(box, code, exit, flags, options) {
    const agent = box.standIn([{ when: CHALLENGE, steps: [c.CONCEDE] }, ...c.inTurn(c.calc(code))], options);
    await s.exits(exit, box.project(s.BROKEN_PROJECT).umpire(s.repair(agent, ...flags)));
    return { count: challengesTo(agent).length, conversations: new Set(conversations(agent)).size };
  }

  test("is challenged only where the referee has a doubt, in a fresh conversation", async (t) => {
    const box = sandbox(t);
    assert.deepEqual(await challengesOf(box, c.RIGHT, 0, []), { count: 0, conversations: 1 });
    assert.deepEqual(await challengesOf(box, c.POINT_FIX, 0, []), { count: 1, conversations: 2 });
  });

  test("is not challenged with --no-challenge, or by a cmd: agent", async (t) => {
    const box = sandbox(t);
    assert.equal((await challengesOf(box, c.POINT_FIX, 11, ["--no-challenge"])).count, 0);
    assert.equal((await challengesOf(box, c.POINT_FIX, 11, [], { speaks: "cmd" })).count, 0);
  });
});

test("bad input about a challenger is refused before any run starts", async (t) => {
  const box = sandbox(t);
  const [project, agent] = [box.project(s.BROKEN_PROJECT), s.mender(box)];
  for (const flags of [
    ["--challenger", agent.spec, "--no-challenge"],
    ["--challenger", "nobody"],
    ["--challenge-timeout", "0"],
  ])
    await s.exits(2, project.umpire(s.repair(agent, ...flags)));
  await s.exits(2, project.umpire(["run", "--task", "x", "--agent", agent.spec, "--challenger", agent.spec]));
  assert.deepEqual(await c.allRuns(project), []);
});

describe("in a loop", SIDE_BY_SIDE, () => {
  const ADD = { "calc.add": { title: "Write add", criteria: ["Negative numbers add up too"] } };
  const HALF = { "calc.half": { title: "Write half" } };
  const halfTest = s.testFile().replaceAll("calc.mjs", "half.mjs");
  const WRITE_ADD = [s.tests("zero", "add"), c.calc(c.WRONG_FIRST), proves("add")];
  const WRITE_HALF = [
    proves("half"),
    s.put("half.mjs", "export const half = (n) => n / 2;\n"),
    s.put("half.test.mjs", `${halfTest}\ntest("half", () => {\n  assert.equal(calc.half(8), 4);\n});\n`),
  ];
  const CHALLENGER = [
    { when: /Your turn: CHALLENGE[\s\S]*\+.*Math\.abs\(a\)/, steps: [c.FIRST] },
    { when: CHALLENGE, steps: [c.CONCEDE] },
  ];
  const MENDS = { when: MEND, steps: [c.calc(c.RIGHT)] };
  const CODER = [
    { when: "Task calc.half:", steps: WRITE_HALF },
    { when: "Task calc.add:", steps: [...WRITE_ADD, say("Trust me.\nLEARNED: trust me")] },
  ];

  async function loop(box, tasks, agent, ...more) {
    const project = await c.withPlan(box.project(s.GREEN_PROJECT), tasks);
    const args = ["loop", "--tool", agent.spec, "--test", s.TESTS, ...more];
    const { stdout } = await s.exits(0, project.umpire(args));
    const { json } = await project.umpire(["tasks", "list", "--json"]);
    assert.deepEqual(new Set(json.data.tasks.map((task) => task.status)), new Set(["completed"]));
    assert.equal(project.git("status", "--porcelain", "--", ".", ":!.hermes-coding"), "");
    return { project, stdout };
  }

  function assertMended(project) {
    assert.deepEqual([project.read("calc.mjs"), project.read("first.test.mjs")], [c.RIGHT, c.FIRST.content]);
  }

  test("every task is challenged, with its criteria, also two at a time", async (t) => {
    const box = sandbox(t);
    const agent = box.standIn([...CHALLENGER, MENDS, ...CODER]);
    const { project } = await loop(box, { ...ADD, ...HALF }, agent, "--jobs", "2");
    assertMended(project);
    const about = (words) => challengesTo(agent).filter((prompt) => prompt.includes(words)).length;
    assert.deepEqual(["Negative numbers add up too", "Write half", "rust me"].map(about), [2, 1, 0]);
    assert.deepEqual(s.subjects(project).slice(1).sort(), [
      "Task calc.add: Write add",
      "Task calc.half: Write half",
    ]);
  });

  test("a dispute is for review, and the task that depends on it goes on", async (t) => {
    const box = sandbox(t);
    const coder = box.standIn([{ when: MEND, steps: [DISPUTE] }, ...CODER]);
    const challenger = box.standIn(
      CHALLENGER.map(({ when, steps }) => ({ when, steps: [...steps, usage(3, 2, 0.25)] })),
    );
    const tasks = { ...ADD, "calc.half": { ...HALF["calc.half"], fields: "dependencies: [calc.add]" } };
    const { project, stdout } = await loop(box, tasks, coder, "--challenger", challenger.spec);
    assert.deepEqual(
      ["HEAD^", "HEAD"].map((ref) => c.trailer(project, "Umpire-Call", ref)),
      ["review", "accepted"],
    );
    assert.ok(!project.has("first.test.mjs"));
    assert.match(stdout, /sums are of sizes[\s\S]*1 .*for review/);
    assert.match(stdout, /challenger's cost: \$0\.50/);
    assert.doesNotMatch(challenger.prompts().join(), /rust me/);
  });

  test("a match is challenged once it is played out", async (t) => {
    const box = sandbox(t);
    const agent = box.standIn([
      ...CHALLENGER,
      MENDS,
      { when: "RED, for:", steps: [s.tests("zero", "add")] },
      { when: "GREEN, for:", steps: [c.calc(c.WRONG_FIRST)] },
    ]);
    const tasks = {
      "calc.add": { ...ADD["calc.add"], fields: "testRequirements: {unit: {required: true}}" },
    };
    const { project } = await loop(box, tasks, agent, "--pair");
    assertMended(project);
    assert.ok(agent.prompts().some((prompt) => prompt.includes("GREEN, for:")));
    assert.match(challengesTo(agent)[0], /Negative numbers add up too/);
    await s.exits(
      0,
      project.umpire(["audit", `${project.git("rev-list", "--max-parents=0", "HEAD")}..`, "--test", s.TESTS]),
    );
  });

  test("a team's work is challenged", async (t) => {
    const box = sandbox(t);
    const agent = box.standIn([
      ...CHALLENGER,
      MENDS,
      { when: "Your turn: CODE", steps: [c.calc(c.WRONG_FIRST)] },
      {
        turn: 1,
        steps: [s.tests("zero", "add"), callTool("delegate", { role: "coder", task: "Write add" })],
      },
    ]);
    assertMended((await loop(box, ADD, agent, "--team")).project);
  });

  test("a cmd: agent challenges only when it is named, and nobody does with --no-challenge", async (t) => {
    const box = sandbox(t);
    for (const [speaks, flags, count] of [
      ["cmd", () => [], 0],
      ["cmd", (agent) => ["--challenger", agent.spec], 1],
      ["acp", () => ["--no-challenge"], 0],
    ]) {
      const agent = box.standIn([...CHALLENGER, ...CODER], { speaks });
      await loop(box, HALF, agent, ...flags(agent));
      assert.equal(challengesTo(agent).length, count, `${speaks} ${flags(agent)}`);
    }
  });
});
