// How a run fits in with the user's shell and git.

import assert from "node:assert/strict";
import { test } from "node:test";
import { onLinux, sandbox, writeFiles } from "../support/index.mjs";
import * as s from "./samples.mjs";

test("the command line keeps its own PATH, and shows it when an agent is missing", onLinux, async (t) => {
  const box = sandbox(t);
  writeFiles(box.home, { ".profile": 'PATH="$PATH:$HOME/tools"\n', "tools/mine": "#!/bin/sh\n" });
  box.env.SHELL = "/bin/sh";
  const { stderr } = await box.project().umpire(["run", "--task", "x", "--agent", "acp:mine"]);
  assert.ok(stderr.includes(box.env.PATH), stderr);
});

test("checkpoints need no identity or signer, and only mark the agent's git", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  writeFiles(box.home, {
    signer: "#!/bin/sh\nsleep 600\n",
    ".gitconfig": `[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n[gpg]\nprogram = ${box.home}/signer\n`,
  });
  const agent = {
    spec: "cmd:rm calc.test.mjs; git config --list > .git/seen; env | grep ^GIT_ | sort >> .git/seen",
  };
  const { json } = await s.exits(10, project.umpire(s.repair(agent, "--rounds", "1", "--json")));
  assert.deepEqual(s.verdicts(json.data), ["repair foul"]);
  assert.equal(project.git("log", "-1", "--format=%an %G?", json.data.setAside[0].reference), "Umpire N");
  const mark = `GIT_COMMITTER_NAME=Umpire player ${json.data.id}`;
  assert.equal(
    project.read(".git/seen"),
    `${project.git("config", "--list")}\n${mark}\nGIT_CONFIG_NOSYSTEM=1\n`,
  );

  const unpaid = box.standIn([]);
  const { stderr } = await s.exits(7, project.umpire(s.repair(unpaid, "--commit")));
  assert.match(stderr, /user\.name/);
  assert.deepEqual(unpaid.log(), []);
});

test("a commit waits for another git's index.lock, and never deletes it", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.BROKEN_PROJECT);
  const lock = project.path(".git/index.lock");
  const agent = box.standIn([{ turn: 1, steps: [s.code("zero", "add"), s.put(lock, "theirs")] }]);
  const held = await s.exits(1, project.umpire(s.repair(agent, "--commit")));
  assert.match(held.stderr, /index\.lock/);
  assert.deepEqual([s.subjects(project), project.read(".git/index.lock")], [["Start"], "theirs"]);

  // The other git now ends just after Umpire's has run into its lock.
  const git = (await box.start("sh", ["-c", "command -v git"])).stdout.trim();
  const said = `${box.tmp}/said-$$`;
  writeFiles(box.bin, {
    git: `#!/bin/sh\n'${git}' "$@" 2> "${said}"\ncode=$?\ngrep -qF '${lock}' "${said}" && rm '${lock}'\ncat "${said}" >&2\nexit $code\n`,
  });
  await s.exits(0, project.umpire(["resume"]));
  assert.deepEqual([s.subjects(project), project.git("status", "--porcelain")], [["Start", "Mend add"], ""]);
  assert.equal(agent.prompts().filter((prompt) => prompt.includes("Mend add")).length, 1);
});
