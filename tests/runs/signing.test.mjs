// A key with a passphrase is asked for, or stops the run at once.

import assert from "node:assert/strict";
import { test } from "node:test";
import { onLinux, run, sandbox, waitFor, writeFiles } from "../support/index.mjs";
import * as s from "./samples.mjs";
import { inTerminal } from "./terminal.mjs";

const PASSPHRASE = "dummy words";
const shell = (box, line) => s.exits(0, box.start("sh", ["-c", line], { cwd: box.home }));
const isSigned = (project) => /^gpgsig /m.test(project.git("cat-file", "commit", "HEAD"));

/** `pinentry` is a shell command that answers gpg's request for the passphrase. */
async function signingWithGpg(box, pinentry) {
  const project = box.project(s.BROKEN_PROJECT);
  const asks = `#!/bin/sh\necho OK\nwhile read -r line; do [ "$line" = GETPIN ] && { ${pinentry}; }; echo OK; done\n`;
  const program = pinentry ? `pinentry-program ${box.home}/pinentry\n` : "";
  writeFiles(box.home, { pinentry: asks, ".gnupg/gpg-agent.conf": `s2k-count 65536\n${program}` });
  const generate = `--batch --pinentry-mode loopback --passphrase '${PASSPHRASE}' --quick-generate-key`;
  await shell(
    box,
    `chmod 700 .gnupg; gpg ${generate} 'Test <test@example.com>' ed25519; gpgconf --kill gpg-agent`,
  );
  project.git("config", "commit.gpgSign", "true");
  return project;
}

async function signingWithSsh(box) {
  const project = box.project(s.BROKEN_PROJECT);
  writeFiles(box.home, { askpass: `#!/bin/sh\necho '${PASSPHRASE}'\n` });
  await shell(box, `ssh-keygen -q -t ed25519 -a 1 -N '${PASSPHRASE}' -f key`);
  const settings = { "commit.gpgSign": "yes", "gpg.format": "ssh", "user.signingKey": `${box.home}/key.pub` };
  for (const setting of Object.entries(settings)) project.git("config", ...setting);
  box.env.SSH_AUTH_SOCK = `${box.tmp}/agent`;
  const agent = box.start("ssh-agent", ["-D", "-a", box.env.SSH_AUTH_SOCK]);
  await waitFor(() => agent.stdout.includes("SSH_AUTH_SOCK"), "ssh-agent");
  const unlock = () => shell(box, "SSH_ASKPASS_REQUIRE=force SSH_ASKPASS=./askpass ssh-add key");
  return { project, unlock };
}

/** No window may open on the developer's screen. */
function withoutDisplay(t) {
  const box = sandbox(t);
  for (const name of ["DISPLAY", "WAYLAND_DISPLAY", "SSH_ASKPASS", "GNUPGHOME"]) delete box.env[name];
  return box;
}

test("a gpg key with a passphrase stops a run before an agent is paid", onLinux, async (t) => {
  const box = withoutDisplay(t);
  const [project, agent] = [await signingWithGpg(box), s.mender(box)];
  const { stderr } = await s.exits(11, project.umpire(s.repair(agent, "--commit")));
  assert.match(stderr, /cannot be signed[\s\S]*gpg --clearsign/);
  assert.deepEqual(agent.prompts(), []);
  assert.equal((await s.diagnosis(project, agent, "signing"))[0].health, "problem");
});

test("a passphrase that is typed into gpg's window is asked for once", onLinux, async (t) => {
  const box = withoutDisplay(t);
  const project = await signingWithGpg(box, `echo >> ${box.home}/asked; echo 'D ${PASSPHRASE}'`);
  await s.exits(0, project.umpire(s.repair(s.mender(box), "--commit")));
  project.git("verify-commit", "HEAD");
  assert.equal((await shell(box, "cat asked")).stdout, "\n");
});

test("a window that nobody answers ends the run with the cause", onLinux, async (t) => {
  const box = withoutDisplay(t);
  const project = await signingWithGpg(box, "sleep 600");
  const { stderr } = await s.exits(11, project.umpire(s.repair(s.mender(box), "--commit")));
  assert.match(stderr, /no answer in 15 seconds\. It may want a passphrase/);
});

test("in a terminal, a locked ssh key is asked about and tried again", onLinux, async (t) => {
  const box = withoutDisplay(t);
  const { project, unlock } = await signingWithSsh(box);
  const running = inTerminal(box, project, s.repair(s.mender(box), "--commit"));
  await waitFor(() => running.stdout.includes("ssh-add"), "the question");
  await unlock();
  await running.answer("ssh-add", "1");
  await s.exits(0, running);
  assert.ok(isSigned(project));
  assert.equal((await s.diagnosis(project, s.mender(box), "signing"))[0].health, "fine");
});

test("a key that locks during the run costs no turn, and merging needs no key", onLinux, async (t) => {
  const box = withoutDisplay(t);
  const { project, unlock } = await signingWithSsh(box);
  await unlock();
  const agent = s.mender(box, run("ssh-add -D", { ask: false }));
  const stopped = await s.exits(11, project.umpire(s.repair(agent, "--worktree", "--json")));
  assert.match(stopped.json.data.outcome.message, /needs its passphrase/);
  await unlock();
  const { json } = await s.exits(0, project.umpire(["resume", "--json"]));
  assert.deepEqual(s.verdicts(json.data), ["repair accepted", "closing -"]);
  await shell(box, "ssh-add -D");
  await s.exits(0, project.umpire(["worktree", json.data.id, "merge"]));
  assert.ok(isSigned(project));
});
