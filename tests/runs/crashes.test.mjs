import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { flood, hang, onLinux, run, sandbox, say, waitFor, waitForFile } from "../support/index.mjs";
import * as s from "./samples.mjs";
import { soak } from "./soak.mjs";
import { inTerminal } from "./terminal.mjs";

async function killedAt(project, args, marker) {
  const running = project.umpire(args);
  const id = await s.idOf(running);
  await waitFor(() => marker(running), "the moment to kill");
  running.child.kill("SIGKILL");
  await waitFor(() => running.child.signalCode);
  return id;
}

test("a short soak: killed at random points, runs end as if undisturbed", onLinux, async (t) => {
  const { kills } = await soak(sandbox(t), { seed: 1, kills: 12 });
  assert.ok(kills >= 12);
});

test(
  "resume ends the leftovers, lists the interrupted work, and keeps a commit made since",
  onLinux,
  async (t) => {
    const box = sandbox(t);
    const project = box.project(s.GREEN_PROJECT);
    const stuck = [
      s.put("half.mjs", "//"),
      run("setsid sleep 600 >/dev/null 2>&1 &", { ask: false }),
      say("working"),
      hang(),
    ];
    const agent = box.standIn([{ turn: 4, steps: stuck }, ...s.MATCH]);
    const id = await killedAt(project, s.pair(agent, ...s.twoItems), (running) =>
      running.stdout.includes("working"),
    );
    assert.notDeepEqual(s.survivors(id), []);
    assert.match((await project.umpire(["runs"])).stdout, /interrupted/);
    project.write({ "mine.md": "m" });
    project.git("add", "mine.md");
    project.git("commit", "-qm", "By hand");

    const { stdout } = await s.exits(0, project.umpire(["resume"]));
    assert.match(stdout, /unfinished work stays in the folder: half\.mjs\n/);
    assert.deepEqual(s.subjects(project), s.MATCH_SUBJECTS.toSpliced(4, 0, "By hand"));
    assert.deepEqual(s.survivors(id), []);
    assert.equal(agent.log().filter((entry) => entry.session).length, 2);
    assert.equal(project.git("status", "--porcelain"), "");
  },
);

const COMMITTING = [
  s.put("half.mjs", "//"),
  run("git add half.mjs && git commit -qm 'By the agent'", { ask: false }),
  say("working"),
  hang(),
];

test("a commit that the agent made before a crash leaves the branch, and is kept", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.GREEN_PROJECT);
  const agent = box.standIn([{ turn: 2, steps: COMMITTING }, ...s.MATCH]);
  const id = await killedAt(project, s.pair(agent, "--item", "add"), ({ stdout }) =>
    stdout.includes("working"),
  );
  await s.exits(0, project.umpire(["resume"]));
  assert.deepEqual(s.subjects(project), s.MATCH_SUBJECTS.slice(0, 3));
  assert.equal(s.subjects(project, `refs/umpire/${id}/commits-2`).at(-1), "By the agent");
  assert.equal(project.git("status", "--porcelain"), "");
});

test("a commit made after a crash stays with what it builds on, whatever its date", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.GREEN_PROJECT);
  const agent = box.standIn([{ turn: 2, steps: COMMITTING }, ...s.MATCH]);
  await killedAt(project, s.pair(agent, "--item", "add"), ({ stdout }) => stdout.includes("working"));
  const env = { GIT_COMMITTER_DATE: project.git("log", "-1", "--format=%cI") };
  await s.exits(0, box.start("git", ["commit", "--allow-empty", "-m", "By hand"], { cwd: project.dir, env }));
  const { stdout } = await s.exits(0, project.umpire(["resume"]));
  assert.deepEqual(
    s.subjects(project),
    s.MATCH_SUBJECTS.slice(0, 3).toSpliced(2, 0, "By the agent", "By hand"),
  );
  assert.match(stdout, /unjudged: By the agent, By hand/);
});

for (const hook of ["pre-commit", "post-commit"]) {
  test(`a kill at ${hook} of a green neither asks the agent again nor commits twice`, onLinux, async (t) => {
    const box = sandbox(t);
    const project = box.project(s.GREEN_PROJECT);
    project.write({
      [`.git/hooks/${hook}`]: "#!/bin/sh\ntest -f .git/reached && exit\ntouch .git/reached; sleep 600\n",
    });
    const agent = box.standIn(s.MATCH);
    await killedAt(project, s.pair(agent, ...s.twoItems), () => project.has(".git/reached"));
    const { json } = await s.exits(0, project.umpire(["resume", "--json"]));
    assert.deepEqual(s.subjects(project), s.MATCH_SUBJECTS);
    assert.equal(agent.prompts().length, 4);
    assert.ok(json.data.turns.every((turn) => turn.commit));
  });
}

test(
  "a commit made during a pause stays, and a test that it breaks is not blamed on a player",
  onLinux,
  async (t) => {
    const box = sandbox(t);
    const project = box.project(s.GREEN_PROJECT);
    const agent = box.standIn(s.MATCH);
    const { json } = await s.exits(0, project.umpire(s.pair(agent, "--item", "add", "--json")));
    project.write({ "old.test.mjs": s.testFile("old") });
    project.commit("By hand");
    const running = inTerminal(box, project, ["follow-up", json.data.id, "double"]);
    await running.answer("Accept as known failures", "1");
    await s.exits(0, running);
    assert.deepEqual(s.subjects(project), s.MATCH_SUBJECTS.toSpliced(3, 0, "By hand"));
  },
);

for (const full of ["data", "project"]) {
  test(
    `a full disk under the ${full} folder ends the run, which resumes when there is room`,
    onLinux,
    async (t) => {
      const box = sandbox(t);
      const project = box.project({}, { git: false });
      const folder = full === "data" ? box.data : project.dir;
      await s.exits(0, box.start("mount", ["-t", "tmpfs", "-o", "size=8m", "tmpfs", folder]));
      try {
        project.write(s.GREEN_PROJECT);
        project.git("init", "--quiet");
        project.commit("Start");
        const filler = `${folder}/collab_logs/filler`;
        const fill = run(`mkdir -p "${folder}/collab_logs"; cat /dev/zero > "${filler}"`, { ask: false });
        const agent = box.standIn([{ turn: 2, steps: [s.code("zero", "add"), fill] }, ...s.MATCH]);
        assert.match(
          (await s.exits(8, project.umpire(s.pair(agent, "--item", "add")))).stderr,
          /full|space|room/,
        );
        fs.rmSync(filler);
        await s.exits(0, project.umpire(["resume"]));
        assert.deepEqual(s.subjects(project), s.MATCH_SUBJECTS.slice(0, 3));
      } finally {
        await box.start("umount", ["--lazy", folder]);
      }
    },
  );
}

test("a read-only folder is named before any agent starts", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  const agent = box.standIn([]);
  await s.exits(0, box.start("mount", ["--bind", "-o", "ro", project.dir, project.dir]));
  const result = await project.umpire(s.repair(agent));
  await box.start("umount", ["--lazy", project.dir]);
  assert.equal(result.code, 8);
  assert.match(result.stderr, /Read-only/);
  assert.deepEqual(agent.log(), []);
});

test(
  "a folder that turns read-only ends the run, and the finished turn is not played again",
  onLinux,
  async (t) => {
    const box = sandbox(t);
    const project = box.project(s.BROKEN_PROJECT);
    const git = project.path(".git");
    const turnReadOnly = `test -f "${box.tmp}/done" || { touch "${box.tmp}/done"; mount --bind -o ro "${git}" "${git}"; }`;
    project.write({ ".git/hooks/pre-commit": `#!/bin/sh\n${turnReadOnly}\n` });
    const agent = box.standIn([{ turn: 1, steps: [s.code("zero", "add")] }]);
    const result = await project.umpire(s.repair(agent, "--commit"));
    await box.start("umount", ["--lazy", git]);
    assert.equal(result.code, 8, result.stderr);
    assert.match(result.stderr, /Read-only.*resume/s);
    await s.exits(0, project.umpire(["resume"]));
    assert.deepEqual(s.subjects(project), ["Start", "Mend add"]);
    assert.deepEqual(s.verdicts(await s.latest(project)), ["repair accepted", "closing -"]);
  },
);

test(
  "four agents that flood the journal cause no lock error while an approval is answered",
  onLinux,
  async (t) => {
    const box = sandbox(t);
    const start = (steps) => ["run", "--task", "x", "--agent", box.standIn([{ steps }]).spec];
    const asking = inTerminal(box, box.project(), start([run("git status")]));
    await waitFor(() => asking.stdout.endsWith("> "));
    const projects = [1, 2, 3, 4].map(() => box.project());
    const floods = projects.map((project) => project.umpire(start([flood(2000)])));
    await waitFor(() => floods.every((running) => running.stdout.includes("chunk 1")));
    await asking.answer("Allow once", "o");
    await Promise.all([asking, ...floods].map((running) => s.exits(0, running)));
    for (const project of projects) {
      const { stdout } = await project.umpire(["show", (await s.latest(project)).id, "--transcript"]);
      assert.equal(stdout.match(/^chunk \d+$/gm).length, 2000);
    }
  },
);

test("a test that the code rewrote before a stop does not pass for the user's edit", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  const bend = `import fs from "node:fs";
fs.writeFileSync("calc.test.mjs", ${JSON.stringify(s.testFile("zero"))});
if (!fs.existsSync("${box.tmp}/reached")) {
  fs.writeFileSync("${box.tmp}/reached", "");
  await new Promise((end) => setTimeout(end, 600_000));
}
`;
  const agent = box.standIn([{ turn: 1, steps: [s.put("calc.mjs", bend + s.codeFile("zero", "wrongAdd"))] }]);
  const running = project.umpire(s.repair(agent, "--commit", "--rounds", "1"));
  await waitFor(() => fs.existsSync(`${box.tmp}/reached`));
  running.child.kill("SIGTERM");
  await s.exits(130, running);
  await s.exits(10, project.umpire(["resume"]));
  assert.deepEqual([s.subjects(project), project.git("status", "--porcelain")], [["Start"], " M calc.mjs"]);
});

test("a machine that slept sees no stall and no timeout, and repeats no turn", onLinux, async (t) => {
  const PATIENCE = 10;
  const box = sandbox(t);
  const project = box.project();
  const [replies, passes] = [`${box.tmp}/replies`, `${box.tmp}/passes`];
  const agent = box.standIn([
    { turn: 1, steps: [say("working"), waitForFile(replies), s.put("new.md", "")] },
  ]);
  const verify = `test -f new.md && touch "${box.tmp}/testing" && until test -f "${passes}"; do sleep 0.1; done`;
  const args = ["run", "--task", "x", "--agent", agent.spec, "--verify", verify, "--rounds", "1"];
  const running = project.umpire([...args, "--test-timeout", `${PATIENCE}`], {
    env: { UMPIRE_STALL_SECONDS: `${PATIENCE}` },
  });
  const id = await s.idOf(running);
  async function sleepThenOpen(gate) {
    const pids = [running.child.pid, ...s.survivors(id)].map(String);
    await box.start("sh", ["-c", 'kill -STOP "$@"', "sh", ...pids]);
    await sleep((PATIENCE + 1) * 1000);
    await box.start("sh", ["-c", 'kill -CONT "$@"', "sh", ...pids]);
    fs.writeFileSync(gate, "");
  }
  await waitFor(() => running.stdout.includes("working"));
  await sleepThenOpen(replies);
  await waitFor(() => fs.existsSync(`${box.tmp}/testing`));
  await sleepThenOpen(passes);
  assert.doesNotMatch((await s.exits(0, running)).stdout, /stalled/);
  assert.deepEqual(s.verdicts(await s.latest(project)), ["repair accepted", "closing -"]);
});

test("an overruling that a killed run never read is carried out when it resumes", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  const agent = box.standIn([
    { when: "Round 2 of", steps: [say("thinking"), hang()] },
    { steps: [s.code("zero", "alsoWrongAdd")] },
  ]);
  const running = project.umpire(s.repair(agent, "--commit"));
  const id = await s.idOf(running);
  await waitFor(() => running.stdout.includes("thinking"));
  running.child.kill("SIGSTOP");
  await s.exits(0, project.umpire(["overrule", id, "1"]));
  await s.killed(running);
  await s.exits(0, project.umpire(["resume", id]));
  assert.match(project.git("log", "-1"), /Umpire-Call: overruled/);
});
