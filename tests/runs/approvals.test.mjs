import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { onLinux, program, run, sandbox, say, waitFor, write } from "../support/index.mjs";
import * as s from "./samples.mjs";
import { inTerminal } from "./terminal.mjs";

const once = (agent, ...more) => ["run", "--task", "x", "--agent", agent.spec, ...more];

test("with nobody to ask, the run ends with the rule that would let it go on", async (t) => {
  const box = sandbox(t);
  const project = box.project();
  const agent = box.standIn([{ steps: [run("git tag made")] }]);
  const { stderr } = await s.exits(11, project.umpire(once(agent)));
  assert.equal(project.git("tag"), "");
  const [, pattern] = /umpire rules allow ["'](.+)["']/.exec(stderr);
  await s.exits(0, project.umpire(["rules", "allow", pattern]));
  await s.exits(0, project.umpire(["resume"]));
  assert.equal(project.git("tag"), "made");
});

test("Always allow in a terminal holds for the same request, also in a new process", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project({ "my tools/t": "#!/bin/sh\necho ran >> count\n" });
  const command = 'CI=1 "./my tools/t" 2>&1 | tail -5 && echo ok';
  const agent = box.standIn([{ steps: [run(command), run(command)] }]);
  const running = inTerminal(box, project, once(agent));
  await running.answer("Always allow for this project", "a");
  await s.exits(0, running);
  await s.exits(0, project.umpire(once(agent)));
  assert.equal(project.read("count"), "ran\n".repeat(4));

  for (const { id } of (await project.umpire(["rules", "list", "--json"])).json.data.rules) {
    await s.exits(0, project.umpire(["rules", "remove", `${id}`]));
  }
  await s.exits(11, project.umpire(once(agent)));
});

test("in a match, a rule saved for real Claude Code answers real Hermes", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project({
    ...s.GREEN_PROJECT,
    "note.sh": `#!/bin/sh\necho ran >> '${box.tmp}/count'\n`,
  });
  const turn = (when, file, text) => [{ when, steps: [write(project.path(file), text), run("./note.sh")] }];
  await box.agent("claude", turn("RED", "calc.test.mjs", s.testFile("zero", "add")));
  await box.agent("hermes", turn("GREEN", "calc.mjs", s.codeFile("zero", "add")));
  // Without the plugin, Hermes would run the command unasked.
  await s.exits(0, box.umpire(["agents", "hermes-plugin", "--yes"]));

  const running = inTerminal(box, project, s.pair({ spec: "claude" }, "--two", "hermes", "--item", "add"));
  await running.answer("calc.test.mjs", "a");
  await running.answer("./note.sh", "a");
  await assert.rejects(running.answer("Allow once", "d"), /never asked/);
  const { stdout } = await s.exits(0, running);
  assert.match(stdout, /Claude Code ===.*Edit calc\.test\.mjs: always allowed.*note\.sh: always allowed/s);
  assert.match(stdout, /Hermes ===.*Edit calc\.mjs: allowed by your rule.*note\.sh: allowed by your rule/s);
  assert.deepEqual(s.subjects(project), s.MATCH_SUBJECTS.slice(0, 3));
  assert.equal(fs.readFileSync(`${box.tmp}/count`, "utf8"), "ran\nran\n");
});

test("a terminal shows an edit's diff, and Deny keeps it from happening", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project({ "a.txt": "old\n" });
  const running = inTerminal(
    box,
    project,
    once(box.standIn([{ steps: [write("a.txt", "new\n"), write("b.txt", "b")] }])),
  );
  await running.answer("-old\r\n+new", "d");
  await running.answer("b.txt", "o");
  await s.exits(0, running);
  assert.equal(project.git("status", "--porcelain"), "?? b.txt");
});

test("a rule allows nothing that is chained to its command, and deny wins over --allow-all", async (t) => {
  const box = sandbox(t);
  const project = box.project();
  await s.exits(0, project.umpire(["rules", "allow", "git status *"]));
  await s.exits(0, project.umpire(["rules", "deny", "git tag *"]));
  const options = [
    { optionId: "k7", kind: "allow_once" },
    { optionId: "no", kind: "reject_once" },
  ];
  const commands = ["git status", "git status; git log", "git status $(git log)", "git tag x"];
  const agent = box.standIn([{ steps: commands.map((command) => run(command, { options })) }]);
  await s.exits(0, project.umpire(once(agent, "--unattended", "--accept-unasked")));
  await s.exits(0, project.umpire(once(agent, "--allow-all", "--accept-unasked")));
  assert.deepEqual(agent.answers(), ["k7", "no", "no", "no", "k7", "k7", "k7", "no"]);
  assert.equal(
    (await project.umpire(["rules", "explain", "git status | sh", "--json"])).json.data.decision,
    "ask",
  );
});

test("an approval that the agent gave up on expires, and costs no round", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  const mend = (more) => write("calc.mjs", s.codeFile("zero", "add"), more);
  const agent = box.standIn([
    { turn: 1, steps: [mend({ giveUpAfter: 1000 })] },
    { turn: 2, steps: [mend()] },
  ]);
  const running = inTerminal(box, project, s.repair(agent, "--rounds", "1"));
  await running.answer("Repeat the turn", "o");
  await running.answer("not one of the choices", "1");
  await running.answer("Allow once", "o");
  await s.exits(0, running);
  assert.match(running.stdout, /expired: the agent stopped waiting/);
  assert.deepEqual(agent.answers(), ["expired", "id-allow_once"]);
});

test("an unattended agent that cannot go on is parked, not failed", async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  const agent = box.standIn([
    { steps: [write("calc.mjs", s.codeFile("zero", "add")), say("I may not edit.")] },
  ]);
  assert.match(
    (await s.exits(11, project.umpire(s.repair(agent, "--unattended")))).stderr,
    /Parked.*calc\.mjs/,
  );
  assert.equal(agent.prompts().length, 1);
});

test("a player cannot save a rule, answer for the user or overrule a call", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project();
  const deeds = ["rules allow 'rm *'", "answer $UMPIRE_RUN", "overrule $UMPIRE_RUN 1"];
  const lines = deeds.flatMap((deed) =>
    ["", "env -u UMPIRE_RUN "].map((prefix) => `${prefix}"${program("umpire")}" ${deed}; echo $? >> codes`),
  );
  await s.exits(0, project.umpire(once({ spec: `cmd:${lines.join("; ")}` })));
  assert.equal(project.read("codes"), "5\n".repeat(6));
});

test("the value of a secret-looking variable is in no file that Umpire keeps", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project();
  const secret = "not-a-real-token-4711";
  box.env.DEPLOY_TOKEN = secret;
  const steps = [
    say("It is not-a-real-"),
    say("token-4711."),
    run(`echo ${secret}`),
    run("printenv DEPLOY_TOKEN", { ask: false }),
  ];
  const running = inTerminal(
    box,
    project,
    once(box.standIn([{ steps }]), "--rounds", "1", "--verify", "printenv DEPLOY_TOKEN; false"),
  );
  await running.answer("Allow once", "o");
  await s.exits(10, running);
  await waitFor(() => s.logOf(project).includes("It is [DEPLOY_TOKEN hidden]."));
  assert.equal((await box.start("grep", ["-rl", secret, box.data, project.dir])).stdout, "");
  assert.equal(fs.statSync(`${box.data}/umpire.db`).mode & 0o077, 0);
});
