import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { onLinux, program, run, sandbox, say, waitFor, writeFiles } from "../support/index.mjs";
import * as s from "./samples.mjs";
import { inTerminal } from "./terminal.mjs";

/** Each finding that is not fine, as `health check`, with its words. */
async function troubles(code, project, ...flags) {
  const { json } = await s.exits(code, project.umpire(["doctor", "--json", ...flags]));
  assert.deepEqual([json.success, json.data.ready], [code === 0, code === 0]);
  const found = json.data.findings.filter(({ health }) => health !== "fine");
  return Object.fromEntries(
    found.map((one) => [`${one.health} ${one.check}`, `${one.message} ${one.remedy}`]),
  );
}

test("the doctor's remedies take a project with real Hermes from not ready to ready", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.GREEN_PROJECT);
  const doctor = ["doctor", "--test", s.TESTS];
  assert.match(
    (await s.exits(3, project.umpire(doctor))).stdout,
    /PROBLEM +agent +Hermes was not found.*\n.*nousresearch\.com\/install/,
  );

  const model = await box.agent("hermes", []);
  const { stdout } = await s.exits(11, project.umpire(doctor));
  assert.match(stdout, /will not work yet/);
  fs.symlinkSync(program("umpire"), join(box.bin, "umpire"));
  for (const [remedy] of stdout.matchAll(/umpire rules allow .*/g))
    await s.exits(0, box.start("sh", ["-c", remedy], { cwd: project.dir }));
  await s.exits(0, project.umpire(["rules", "deny", "git push *"]));

  const ready = (await s.exits(0, project.umpire(doctor))).stdout;
  for (const check of ["agent", "login", "rules", "denials", "identity", "tests"])
    assert.match(ready, new RegExp(`^ok +${check} `, "m"));
  assert.match(ready, /passes, with 1 test.*Ready for a night's run/s);
  assert.ok(ready.split("\n").length < 16, ready);
  assert.deepEqual([model.requests.length, project.git("status", "--porcelain")], [0, ""]);
});

test("an unattended match does not start if its second player is not logged in", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.GREEN_PROJECT);
  await box.agent("claude", []);
  delete box.env.ANTHROPIC_API_KEY;
  const found = await troubles(11, project, "--agent", "claude", "--allow-all", "--test", s.TESTS);
  assert.match(found["problem login"], /Claude Code is not logged in.*claude auth login/);

  const first = box.standIn(s.MATCH);
  const match = s.pair(first, "--two", "claude", "--item", "add", "--allow-all");
  assert.match((await s.exits(11, project.umpire(match))).stderr, /not logged in.*umpire resume/s);
  assert.deepEqual(first.prompts(), []);
});

test("the doctor names what is wrong with the tests and with git, and starts no cmd: agent", async (t) => {
  const box = sandbox(t);
  const agent = box.standIn([], { speaks: "cmd" });
  const flags = (command = s.TESTS) => ["--agent", agent.spec, "--test", command];
  const [green, broken] = [box.project(s.GREEN_PROJECT), box.project(s.BROKEN_PROJECT)];
  assert.deepEqual(await troubles(0, green, ...flags()), {});
  assert.match((await troubles(0, broken, ...flags()))["warning tests"], /1 failing test.*add/);
  assert.match((await troubles(0, box.project(), "--agent", agent.spec))["warning tests"], /no test command/);
  assert.match((await troubles(3, green, ...flags("no-such-runner")))["problem tests"], /no-such-runner/);
  const endless = [...flags('node -e "setInterval(() => {}, 1000)"'), "--test-timeout", "1"];
  assert.ok((await troubles(7, green, ...endless))["problem tests"]);
  const loose = box.project(s.GREEN_PROJECT, { git: false });
  assert.match((await troubles(7, loose, ...flags()))["problem identity"], /git init/);
  await s.exits(2, green.umpire(["doctor", "--jobs", "0"]));

  writeFiles(box.home, { ".gitconfig": "[user]\nuseConfigOnly = true\n" });
  const { json } = await green.umpire(["doctor", "--json", ...flags()]);
  assert.match(`${json.error.message} ${json.error.suggestedAction}`, /user\.name/);
  assert.deepEqual(agent.log(), []);
});

test("the doctor runs no command that came with a clone until it is allowed", async (t) => {
  const box = sandbox(t);
  const project = box.project({ "umpire.toml": 'test = "git tag ran"\n' });
  project.git("remote", "add", "origin", box.tmp);
  const flags = ["--agent", box.standIn([], { speaks: "cmd" }).spec];
  assert.match((await troubles(11, project, ...flags))["problem tests"], /not confirmed `git tag ran`/);
  assert.equal(project.git("tag"), "");
  await s.exits(0, project.umpire(["rules", "allow", "git tag ran"]));
  await troubles(0, project, ...flags);
  assert.equal(project.git("tag"), "ran");
});

test("Ctrl-C ends the doctor and its tests", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project();
  const command = `echo $$ > '${box.tmp}/pid'; exec sleep 600`;
  const running = project.umpire(["doctor", "--agent", "cmd:true", "--test", command]);
  const pid = await waitFor(
    () => fs.existsSync(`${box.tmp}/pid`) && fs.readFileSync(`${box.tmp}/pid`, "utf8"),
    "the tests",
  );
  running.child.kill("SIGINT");
  await s.exits(130, running);
  await waitFor(() => !fs.existsSync(`/proc/${pid.trim()}`), "the tests to end");
});

test("an agent that cannot ask needs consent for a deny rule, and none without one", async (t) => {
  const box = sandbox(t);
  const project = box.project();
  const agent = box.standIn([{ steps: [say("Done.")] }], { speaks: "cmd" });
  const start = (...flags) => project.umpire(["run", "--task", "x", "--agent", agent.spec, ...flags]);
  assert.doesNotMatch((await s.exits(0, start("--unattended"))).stdout, /deny/);
  await s.exits(0, project.umpire(["rules", "deny", "git push *"]));
  for (const flags of [["--unattended"], ["--allow-all"], []])
    assert.match((await s.exits(11, start(...flags))).stderr, /`git push \*`.*cannot ask.*--accept-unasked/s);
  await s.exits(11, project.umpire(["resume"]));
  assert.equal(agent.prompts().length, 1);

  const { stdout } = await s.exits(0, project.umpire(["resume", "--accept-unasked"]));
  assert.match(stdout, /cannot deny `git push \*`/);
  await s.exits(0, project.umpire(["follow-up", (await s.latest(project)).id, "More"]));
  assert.equal(agent.prompts().length, 3, "the consent lasts for the run");
});

test("a person who watches is told, and --allow-all and a fallback need consent", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project();
  await s.exits(0, project.umpire(["rules", "deny", "git push *"]));
  const agent = box.standIn([], { speaks: "cmd" });
  const start = ["run", "--task", "x", "--agent"];
  assert.match((await s.exits(0, inTerminal(box, project, [...start, agent.spec]))).stdout, /cannot deny/);
  await s.exits(11, inTerminal(box, project, [...start, agent.spec, "--allow-all"]));

  const model = await box.agent("claude", []);
  await s.exits(11, project.umpire([...start, "claude", "--fallback", agent.spec, "--unattended"]));
  assert.deepEqual([model.requests.length, agent.prompts().length], [0, 1]);
});

test("a player cannot give that consent", async (t) => {
  const box = sandbox(t);
  const [project, other] = [box.project(), box.project()];
  const inner = `"${program("umpire")}" --workspace "${other.dir}" run --task x --agent cmd:true --accept-unasked`;
  const agent = box.standIn([{ steps: [run(`${inner} 2> said`, { ask: false })] }]);
  await s.exits(0, project.umpire(["run", "--task", "x", "--agent", agent.spec]));
  assert.match(project.read("said"), /consent/);
});
