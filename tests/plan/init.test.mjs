import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { test } from "node:test";
import { Project } from "./project.mjs";

const SKILL = ".claude/skills/hermes-coding/SKILL.md";
const RECORD = ".claude/skills/hermes-coding/installed.json";
const withTests = (script) => ({ "package.json": JSON.stringify({ scripts: { test: script } }) });

test("init writes the config and the skills, and adds to .gitignore once", (t) => {
  const project = new Project(t, { ".gitignore": "dist\r\nlogs" });
  project.refuses(2, "INVALID_INPUT", "init");
  project.refuses(2, "INVALID_INPUT", "init", "--tool", "notepad");
  assert.match(project.data("init", "--tool", "codex").warnings[0], /AGENTS\.md/);
  project.data("init");
  assert.deepEqual(JSON.parse(project.read(".hermes-coding/config.json")), {
    tool: "codex",
    toolCommand: "codex --yolo exec",
  });
  assert.equal(project.read(".gitignore"), "dist\r\nlogs\r\n.hermes-coding/.loop.lock\r\n");
  for (const folder of [".claude/skills", ".agents/skills"]) {
    for (const skill of ["hermes-coding", "baseline-fixer", "ham-tdd", "ping-pong"]) {
      assert.match(
        project.read(`${folder}/${skill}/SKILL.md`),
        new RegExp(`^---\nname: ${skill}\ndescription: `),
      );
    }
  }
  assert.ok(!project.has(".hermes-coding/state.json") && !project.has(".hermes-coding/tasks"));
});

test("init takes any agent that --agent does", (t) => {
  const project = new Project(t);
  for (const tool of ["cmd:my-agent --quiet", "acp:my-agent acp"]) {
    assert.equal(project.data("init", "--tool", tool).tool, tool);
    assert.equal(project.data("init").tool, tool);
  }
  project.refuses(2, "INVALID_INPUT", "init", "--tool", "cmd:");
});

test("init keeps a user's edits, and refreshes a skill that is only out of date", (t) => {
  const project = new Project(t, { ".claude/skills/ping-pong/SKILL.md": "My own skill" });
  project.data("init", "--tool", "claude");
  const fresh = project.read(SKILL);
  project.write(SKILL, `${fresh}Mine\n`);
  assert.deepEqual(project.data("init").skills.kept, [".claude/skills/ping-pong/SKILL.md", SKILL]);
  assert.equal(project.read(SKILL), `${fresh}Mine\n`);

  project.write(SKILL, "An earlier release's text\r\n");
  const hash = createHash("sha256").update("An earlier release's text\n").digest("hex");
  project.edit(RECORD, (text) => JSON.stringify({ ...JSON.parse(text), "hermes-coding/SKILL.md": hash }));
  project.data("init");
  assert.equal(project.read(SKILL), fresh);
});

test("init replaces the skills that would install the npm release, and saves them", (t) => {
  const bootstrap = ".claude/skills/hermes-coding/bootstrap-cli.sh";
  const project = new Project(t, {
    [SKILL]: "source bootstrap-cli.sh",
    [bootstrap]: "npm install -g hermes-coding",
  });
  const { backup, kept } = project.data("init", "--tool", "claude").skills;
  assert.deepEqual(kept, []);
  assert.doesNotMatch(project.read(SKILL) + project.read(bootstrap), /npm|source bootstrap/);
  assert.equal(project.read(`${backup}/${SKILL.slice(1)}`), "source bootstrap-cli.sh");
});

test("the pre-commit hook goes where core.hooksPath says, runs the tests, and replaces no hook", (t) => {
  const project = new Project(t, withTests('test "$CI" = true && test -f fine')).commitAll();
  project.git("config", "core.hooksPath", "tools/hooks");
  assert.equal(project.data("init", "--tool", "claude", "--no-hook").hook.installed, false);
  assert.equal(project.data("init").hook.installed, true);
  assert.ok(!project.has(".git/hooks/pre-commit"));
  assert.throws(() => project.commitAll("Red"));
  project.write("fine", "");
  project.commitAll("Green");
  project.write("tools/hooks/pre-commit", "mine");
  assert.equal(project.data("init").hook.installed, false);
  assert.equal(project.read("tools/hooks/pre-commit"), "mine");
});

test("init leaves alone hooks that all repositories share, and follows no link out of the project", (t) => {
  const project = new Project(t, withTests("true")).commitAll();
  const shared = project.path("../shared-hooks");
  fs.mkdirSync(shared);
  project.git("config", "--global", "core.hooksPath", shared);
  assert.match(project.data("init", "--tool", "amp").hook.detail, /share/);
  fs.rmSync(project.path(".claude"), { recursive: true });
  fs.symlinkSync(shared, project.path(".claude"));
  project.refuses(5, "PERMISSION_DENIED", "init");
  assert.deepEqual(fs.readdirSync(shared), []);
});

test("the stop hook joins the user's settings once, and only when asked for", (t) => {
  const settings = ".claude/settings.json";
  const project = new Project(t, {
    ...withTests("true"),
    [settings]: '{"model": "mine", "hooks": {"Stop": [{"hooks": []}]}}',
  });
  assert.match(project.data("init", "--tool", "claude").stopHook.detail, /--stop-hook/);
  project.data("init", "--stop-hook");
  project.data("init", "--stop-hook");
  const { model, hooks } = JSON.parse(project.read(settings));
  assert.deepEqual([model, hooks.Stop.length], ["mine", 2]);
  const options = { cwd: project.commitAll().root, env: project.env, input: "{}", encoding: "utf8" };
  const { status, stderr } = spawnSync("sh", ["-c", hooks.Stop[1].hooks[0].command], options);
  assert.deepEqual([status, stderr], [0, ""]);
});

test("the skills read the phase where it is, and the baseline fixer's note is taken", (t) => {
  const project = new Project(t);
  project.data("init", "--tool", "claude");
  project.data("state", "set", "--phase", "breakdown");
  const shell = (line) =>
    spawnSync("sh", ["-c", line], { cwd: project.root, env: project.env, encoding: "utf8" });
  const [, path] = /`([.\w]*\.phase)`/.exec(project.read(SKILL));
  assert.equal(shell(`hermes-coding state get --json | jq -r ${path}`).stdout, "breakdown\n");
  const [note] = /hermes-coding progress append .*/.exec(
    project.read(".claude/skills/baseline-fixer/SKILL.md"),
  );
  assert.equal(shell(note).status, 0);
});
