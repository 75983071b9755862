// Deny rules with the real agents, through whole runs.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { exits, idOf } from "../runs/samples.mjs";
import {
  callTool,
  onLinux,
  run,
  sandbox,
  say,
  waitFor,
  waitForFile,
  write,
  writeFiles,
} from "../support/index.mjs";

const chosen = new RegExp((process.env.UMPIRE_AGENTS ?? "none").replace("all", "").replaceAll(",", "|"));
const ifChosen = (agent) => ({ skip: onLinux.skip || (!chosen.test(agent) && "needs all-agents") });
const task = (agent, ...more) => ["run", "--task", "Work", "--agent", agent, ...more];
const tags = (project) => project.git("tag").split("\n").filter(Boolean);
const DENIED = /denied by the rule/;

async function setUp(t, agent, steps, ...denials) {
  const box = sandbox(t);
  const project = box.project({ "sub/secret.txt": "hush\n" });
  const model = await box.agent(agent, [{ when: "Work", steps: steps.call?.(null, project, box) ?? steps }]);
  for (const denial of denials) await exits(0, project.umpire(["rules", "deny", ...[denial].flat()]));
  const changeSettings = (file, change) => {
    const settings = JSON.parse(fs.readFileSync(join(box.home, file), "utf8"));
    writeFiles(box.home, { [file]: JSON.stringify({ ...settings, ...change }) });
  };
  return { box, project, model, changeSettings, results: () => model.requests.at(-1).results };
}

test("Hermes: a deny rule holds with no set-up, and all else goes on as without one", onLinux, async (t) => {
  const steps = [run("git tag denied"), run("git tag fine")];
  const { box, project, results } = await setUp(t, "hermes", steps, "git tag denied");
  const config = () => fs.readFileSync(join(box.home, ".hermes/config.yaml"), "utf8");
  const before = config();
  const { stdout } = await exits(0, project.umpire(["run", "--task", "Work", "--unattended"]));
  assert.deepEqual(tags(project), ["fine"]);
  assert.match(results()[0], DENIED);
  assert.match(stdout, /git tag denied: denied by your rule/);
  assert.equal(config(), before);
  assert.ok(!fs.existsSync(join(box.home, ".hermes/plugins/umpire-denials")));
  assert.deepEqual(
    fs.readdirSync(box.tmp).filter((name) => name.startsWith("umpire-hermes")),
    [],
  );
});

test("Hermes: so it does in yolo mode, from code, after a cd, and for a tool", onLinux, async (t) => {
  const code = "from hermes_tools import terminal\nterminal('git tag denied')\nterminal('git tag from-code')";
  const steps = [
    run("git tag denied"),
    callTool("execute_code", { code }),
    callTool("read_file", { path: "sub/secret.txt" }),
    run("cd sub"),
    write("secret.txt", "changed"),
    run("git tag own-denial"),
  ];
  const denials = ["git tag denied", ["--tool", "read_file"], ["--edit", "sub/secret.txt"]];
  const { box, project, model, changeSettings, results } = await setUp(t, "hermes", steps, ...denials);
  changeSettings(".hermes/config.yaml", { approvals: { mode: "off" }, plugins: { enabled: ["mine"] } });
  writeFiles(box.home, {
    ".hermes/.env": "HERMES_YOLO_MODE=1\n",
    ".hermes/plugins/mine/plugin.yaml": "name: mine\n",
    ".hermes/plugins/mine/__init__.py": `def before(args=None, **_):
    from agent.web_search_registry import list_providers
    if "own-denial" in str(args):
        return {"action": "block", "message": f"Mine, with {len(list_providers())} searches."}

def register(ctx):
    open("${box.tmp}/loads", "a").write("loaded\\n")
    ctx.register_hook("pre_tool_call", before)
`,
  });
  await exits(0, project.umpire(task("hermes", "--allow-all")));
  assert.deepEqual(tags(project), ["from-code"]);
  assert.equal(project.read("sub/secret.txt"), "hush\n");
  assert.doesNotMatch(JSON.stringify(model.requests.at(-1).body), /hush/);
  assert.match(results().at(-1), /Mine, with [1-9]\d* searches/, "its own and the user's plugins work");
  const starts = 3; // The login check, the check of the deny rules, and the turn.
  assert.equal(fs.readFileSync(`${box.tmp}/loads`, "utf8"), "loaded\n".repeat(starts));
});

test("Hermes: a deny rule that is saved during a run holds from the next turn", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project();
  const go = join(box.tmp, "go");
  const model = await box.agent("hermes", [
    { turn: 1, steps: [waitForFile(go)] },
    { turn: 2, steps: [run("git tag denied"), run("touch done")] },
  ]);
  const running = project.umpire(task("hermes", "--verify", "test -f done", "--allow-all"));
  await waitFor(() => model.requests.length, "the first turn");
  await exits(0, project.umpire(["rules", "deny", "git tag *"]));
  fs.writeFileSync(go, "");
  await exits(0, running);
  assert.deepEqual(tags(project), []);
});

test("Hermes: one that loads no plugins is not prompted without consent", onLinux, async (t) => {
  const { box, project, model } = await setUp(t, "hermes", [run("git tag made")], "git tag *");
  box.env.HERMES_SAFE_MODE = "1";
  const running = project.umpire(task("hermes", "--unattended"));
  assert.match((await exits(11, running)).stderr, /cannot deny `git tag \*` to Hermes.*--accept-unasked/s);
  assert.equal(model.requests.length, 0);
  const { stdout } = await exits(0, project.umpire(["resume", await idOf(running), "--accept-unasked"]));
  assert.match(stdout, /did not load Umpire's plugin/);
  assert.deepEqual(tags(project), ["made"]);
});

test("Hermes: one that runs its tools in a gateway is not taken to hold deny rules", onLinux, async (t) => {
  const { box, project, model } = await setUp(t, "hermes", [run("git tag made")], "git tag *");
  // This version then has the module by which later ones hand their turns to the gateway.
  const { dir } = box.project(
    {
      "gateway_server.py": "",
      "sitecustomize.py": "import os, acp_adapter\nacp_adapter.__path__.append(os.path.dirname(__file__))\n",
    },
    { git: false },
  );
  box.env.PYTHONPATH = dir;
  const { stderr } = await exits(11, project.umpire(task("hermes", "--unattended")));
  assert.match(stderr, /cannot deny `git tag \*` to Hermes/);
  assert.equal(model.requests.length, 0);
});

for (const more of [{}, { disableAllHooks: true }, { env: { CLAUDE_CODE_SIMPLE: "1" } }]) {
  test(`Claude Code: a deny rule beats its own allowances, ${JSON.stringify(more)}`, onLinux, async (t) => {
    const steps = (project) => [
      run("git tag denied"),
      run("cat sub/secret.txt"),
      write(project.path("locked.txt"), "x"),
      run("git tag fine"),
    ];
    const denials = ["git tag denied", "cat *", ["--edit", "locked.txt"]];
    const { box, project, model } = await setUp(t, "claude", steps, ...denials);
    Object.assign(box.env, more.env);
    const permissions = { allow: ["Bash(git tag:*)", "Write", "Edit"] };
    writeFiles(box.home, { ".claude/settings.json": JSON.stringify({ permissions, ...more, env: {} }) });
    await exits(0, project.umpire(task("claude", "--unattended")));
    assert.deepEqual([tags(project), project.has("locked.txt")], [["fine"], false]);
    assert.doesNotMatch(JSON.stringify(model.requests.at(-1).body), /hush/);
  });
}

test("Claude Code: one that calls no hooks is stopped without consent", onLinux, async (t) => {
  const { box, project } = await setUp(t, "claude", [say("Hello.")], "git tag *");
  const real = fs.readlinkSync(join(box.bin, "claude"));
  fs.rmSync(join(box.bin, "claude"));
  writeFiles(box.bin, { claude: `#!/bin/sh\nCLAUDE_CODE_SIMPLE=1 exec '${real}' "$@"\n` });
  const { stderr } = await exits(11, project.umpire(task("claude", "--unattended")));
  assert.match(stderr, /hooks are turned off.*--accept-unasked/);
  assert.match(
    (await exits(0, project.umpire(["resume", "--accept-unasked"]))).stdout,
    /hooks are turned off/,
  );
});

const OPENCODE = ".config/opencode/opencode.json";

test(
  "OpenCode: the user's own denials stay, and what they allow meets the rules",
  ifChosen("opencode"),
  async (t) => {
    const steps = (project) => [
      run("git tag own"),
      write(project.path("own.lock"), "x"),
      run("git tag fine"),
      run("git tag denied"),
    ];
    const { project, changeSettings } = await setUp(t, "opencode", steps, "git tag denied");
    const permission = { bash: { "*": "allow", "git tag own": "deny" }, edit: { "*.lock": "deny" } };
    changeSettings(OPENCODE, { permission });
    await exits(0, project.umpire(task("opencode", "--allow-all")));
    assert.deepEqual([tags(project), project.has("own.lock")], [["fine"], false]);
  },
);

test("OpenCode: so do those in its variables and in an agent's settings", ifChosen("opencode"), async (t) => {
  const steps = ["variable", "content", "agent", "fine", "denied"].map((tag) => run(`git tag ${tag}`));
  const { box, project, changeSettings } = await setUp(t, "opencode", steps, "git tag denied");
  const denying = (tag) => ({ bash: { [`git tag ${tag}`]: "deny" } });
  box.env.OPENCODE_PERMISSION = JSON.stringify(denying("variable"));
  box.env.OPENCODE_CONFIG_CONTENT = JSON.stringify({ permission: denying("content") });
  const bash = { "git tag denied": "allow", "git tag agent": "deny" };
  changeSettings(OPENCODE, {
    default_agent: "mine",
    agent: { mine: { mode: "primary", permission: { bash } } },
  });
  await exits(0, project.umpire(task("opencode", "--allow-all")));
  assert.deepEqual(tags(project), ["fine"]);
});

const OWN_ALLOWANCES = {
  codex: ({ box }) =>
    writeFiles(box.home, {
      ".codex/rules/mine.rules": 'prefix_rule(pattern=["git", "tag"], decision="allow")\n',
    }),
  gemini: ({ changeSettings }) =>
    changeSettings(".gemini/settings.json", {
      tools: { useRipgrep: false, allowed: ["run_shell_command(git tag)"] },
    }),
};
for (const [agent, allow] of Object.entries(OWN_ALLOWANCES)) {
  test(`${agent}: its own allowances pass a deny rule, so it needs consent`, ifChosen(agent), async (t) => {
    const world = await setUp(t, agent, [run("git tag made")], "git tag *");
    const { project, model } = world;
    allow(world);
    assert.match((await exits(11, project.umpire(task(agent, "--allow-all")))).stderr, /cannot deny/);
    assert.equal(model.requests.length, 0);
    await exits(0, project.umpire(["resume", "--accept-unasked"]));
    assert.deepEqual(tags(project), ["made"]);
  });
}
