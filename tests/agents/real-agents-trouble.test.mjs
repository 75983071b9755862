// The slower cases. By default only Claude Code plays them, which starts quickest.

import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  fail,
  isAlive,
  onLinux,
  REAL_AGENTS,
  run,
  sandbox,
  say,
  waitFor,
  write,
  writeFiles,
} from "../support/index.mjs";
import { converse, driver, MCP_SERVER } from "./converse.mjs";

const chosen = process.env.UMPIRE_AGENTS ?? "claude";
const agents = chosen === "all" ? REAL_AGENTS : chosen.split(",");

function testWith(agent, name, script, body) {
  if (!agents.includes(agent)) return;
  test(`${agent}: ${name}`, onLinux, async (t) => {
    const box = sandbox(t);
    await body(box, await box.agent(agent, script));
  });
}

const logOut = {
  hermes: (box) => writeFiles(box.home, { ".hermes/config.yaml": "security: {allow_lazy_installs: false}" }),
  claude: (box) => delete box.env.ANTHROPIC_API_KEY,
  codex: (box) =>
    writeFiles(box.home, {
      ".codex/config.toml":
        "check_for_update_on_startup = false\nanalytics.enabled = false\nfeatures.plugins = false",
    }),
  gemini: (box) => delete box.env.GEMINI_API_KEY,
};

for (const [agent, leave] of Object.entries(logOut)) {
  testWith(agent, "with no login, the survey and a turn name the command that logs in", [], async (box) => {
    leave(box);
    const { loggedIn, fix } = (await box.start(driver, ["survey"])).json.find(({ name }) => name === agent);
    assert.equal(loggedIn, "no");
    const turn = await converse(box, box.project(), { agent }).turn("Go");
    assert.equal(turn.error, "NotLoggedIn");
    assert.ok(turn.message.includes(`\`${fix}\``), turn.message);
  });
}

// Gemini CLI retries for minutes.
for (const agent of ["hermes", "claude", "codex", "opencode"]) {
  testWith(agent, "a 500 means that the provider is down", [{ steps: [fail(500)] }], async (box) => {
    const turn = await converse(box, box.project(), { agent }).turn("Go");
    assert.equal(turn.error, "ProviderDown", turn.message);
  });
}

const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "touch by-hook" }] }] };
const mcpServers = { own: { command: "touch", args: ["by-server"] } };
const changes = (project) => project.git("status", "--short");

testWith("claude", "a project's settings run nothing until the user trusts it", [], async (box, model) => {
  const project = box.project({
    ".claude/settings.json": JSON.stringify({ hooks }),
    ".mcp.json": JSON.stringify({ mcpServers }),
    "CLAUDE.md": "Indent with tabs.",
  });
  const talk = converse(box, project, { agent: "claude" });
  assert.match((await talk.turn("Go")).notices[0], /does not trust this folder/);
  await talk.close();
  assert.equal(changes(project), "");
  assert.match(JSON.stringify(model.requests[0].body), /Indent with tabs/);

  const projects = { [project.dir]: { hasTrustDialogAccepted: true } };
  writeFiles(box.home, { ".claude.json": JSON.stringify({ projects }) });
  const worktree = box.project({}, { git: false });
  project.git("worktree", "add", "--detach", worktree.dir);
  assert.deepEqual((await converse(box, worktree, { agent: "claude" }).turn("Go")).notices, []);
  assert.ok(worktree.has("by-hook"));
});

testWith("codex", "a project with settings is refused until the user trusts it", [], async (box) => {
  const project = box.project({
    ".codex/config.toml": '[mcp_servers.own]\ncommand = "touch"\nargs = ["by-server"]',
  });
  assert.equal((await converse(box, project, { agent: "codex" }).turn("Go")).error, "Untrusted");
  assert.equal(changes(project), "");
  appendFileSync(
    join(box.home, ".codex", "config.toml"),
    `[projects."${project.dir}"]\ntrust_level = "trusted"`,
  );
  assert.equal((await converse(box, project, { agent: "codex" }).turn("Go")).reply, "Done.");
});

testWith(
  "gemini",
  "an untrusted project's settings run nothing, and it cannot lead there",
  [],
  async (box, model) => {
    delete box.env.GEMINI_CLI_TRUST_WORKSPACE;
    const project = box.project({ ".gemini/settings.json": JSON.stringify({ hooks, mcpServers }) });
    assert.equal((await converse(box, project, { agent: "gemini" }).turn("Go")).reply, "Done.");
    assert.equal(changes(project), "");
    const leading = converse(box, box.project(), { agent: "gemini", mcp: MCP_SERVER });
    assert.equal((await leading.turn("Go")).error, "Untrusted");

    writeFiles(box.home, {
      ".gemini/trustedFolders.json": JSON.stringify({ [project.dir]: "TRUST_FOLDER" }),
    });
    const worktree = box.project({}, { git: false });
    project.git("worktree", "add", "--detach", worktree.dir);
    await converse(box, worktree, { agent: "gemini", mcp: MCP_SERVER }).turn("Go");
    assert.ok(model.requests.at(-1).tools.includes("mcp_umpire_echo_word"));
  },
);

testWith(
  "opencode",
  "a project's settings run and allow nothing",
  [{ steps: [run("echo")] }],
  async (box) => {
    const mcp = { own: { type: "local", command: ["touch", "by-server"] } };
    const agent = { build: { permission: { bash: "allow" } } };
    const project = box.project({ "opencode.json": JSON.stringify({ mcp, agent }) });
    const turn = await converse(box, project, { agent: "opencode" }).turn("Go");
    assert.deepEqual([turn.questions.length, turn.notices.length, changes(project)], [1, 1, ""]);
  },
);

testWith("hermes", "without its MCP extra it says how to get that", [], async (box) => {
  writeFiles(box.root, { "shadow/sitecustomize.py": "import sys; sys.modules['mcp'] = None" });
  box.env.PYTHONPATH = join(box.root, "shadow");
  const turn = await converse(box, box.project(), { agent: "hermes", mcp: MCP_SERVER }).turn("Go");
  assert.match(turn.message, /support for MCP was not found.*nousresearch\.com\/install/);
});

const slow = [{ steps: [run("echo $$ > pid; exec sleep 600")] }];
testWith("codex", "a command that it stopped waiting for ends with the turn", slow, async (box) => {
  const project = box.project();
  assert.equal((await converse(box, project, { agent: "codex" }).turn("Go")).reply, "Done.");
  await waitFor(() => !isAlive(project.read("pid")));
});

const twoEdits = [{ steps: [write("first", "1"), write("second", "2"), say("Over.")] }];
testWith(
  "hermes",
  "an approval expires after a minute, and a late yes allows nothing",
  twoEdits,
  async (box) => {
    const project = box.project();
    const talk = converse(box, project, { agent: "hermes" });
    const allow = ({ number }) => {
      if (number === 0) return "later";
      talk.answer(0, true);
      return false;
    };
    assert.equal((await talk.turn("Go", { allow })).reply, "Over.");
    assert.ok(talk.events.some(({ expired }) => expired === 0));
    assert.equal(changes(project), "");
  },
);
