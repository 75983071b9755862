// One suite for every real agent that can use a scripted model. UMPIRE_AGENTS is `all` or a list of names.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import * as support from "../support/index.mjs";
import { converse, driver, IMAGE, MCP_SERVER } from "./converse.mjs";

const { callTool, fail, isAlive, onLinux, REAL_AGENTS, run, say, sleep, subagent, waitFor, write } = support;

const chosen = process.env.UMPIRE_AGENTS ?? "hermes,claude";
const OTHER_MODEL = {
  hermes: "other",
  claude: "claude-other",
  codex: "gpt-5.6-luna",
  gemini: "gemini-2.5-flash-lite",
  opencode: "local/other",
};
const AWKWARD = 'Two lines,\nwith " & %PATH% $(id) 测试 🙂';

const QUOTED = `rm -rf 'none' "$PWD/none"`;

const script = Object.entries({
  "[401]": [fail(401)],
  "[429]": [say("I will look first."), run("./check.sh"), fail(429)],
  "[talk]": [say("HTTP 429: you hit your usage limit, the log says.")],
  "[work]": [
    say("Let me see."),
    write("a.txt", "new\n"),
    run("./check.sh", { ask: false }),
    run("rm -rf junk"),
    say("Finished."),
  ],
  "[edit]": [write("b.txt", "new\n"), say("I went on.")],
  "[remove]": [run("rm -rf keep"), say("I went on.")],
  "That request was denied": [say("I went on.")],
  "[quoted]": [run(QUOTED)],
  "[folder]": [callTool("run_shell_command", { command: "touch here", dir_path: "keep" })],
  "[tool]": [callTool("echo_word", { word: "ping" })],
  "[slow]": [run("./slow.sh")],
  "[child]": [sleep(1000), write("child.txt", "from the child\n")],
  "[parent]": [subagent("[child]"), say("Handed over.")],
}).map(([when, steps]) => ({ when, steps }));

const files = {
  "a.txt": "old\n",
  "junk/file": "",
  "keep/file": "",
  "check.sh": "#!/bin/sh\necho checked\n",
  "slow.sh": "#!/bin/sh\necho $$ > pid.new && mv pid.new pid && exec sleep 600\n",
};

const overwritten = (project, name) => [{ path: project.path(name), old: "old\n", new: "new\n" }];
const shownEdits = (turn) => turn.tools.findLast(({ edits }) => edits.length)?.edits;

function documented(label) {
  const page = readFileSync(join(support.repository, "docs", "agents.md"), "utf8");
  const row = page.split("\n").find((line) => line.startsWith(`| ${label} |`));
  const [version, edit, check, remove, tokens, cost, subagents] = row
    .split("|")
    .slice(2)
    .map((cell) => cell.trim());
  return { version, edit, check, remove, tokens, cost, subagents };
}

const agents = chosen === "all" ? REAL_AGENTS : chosen.split(",");

for (const agent of agents) {
  test(agent, onLinux, async (t) => {
    const box = support.sandbox(t);
    const model = await box.agent(agent, script);
    const project = box.project(files, { name: "my prøject" });
    const lastRequest = () => model.requests.at(-1);
    const seen = {};
    let talk = converse(box, project, { agent, mcp: MCP_SERVER });
    let label;
    let conversation;

    await t.test("is found, with its version and its login", async () => {
      const status = (await box.start(driver, ["survey"])).json.find(({ name }) => name === agent);
      assert.equal(status.loggedIn, agent === "opencode" ? "unknown" : "yes");
      assert.equal(model.requests.length, 0);
      ({ label, version: seen.version } = status);
    });

    await t.test("plays a turn, with its approvals allowed", async () => {
      const turn = await talk.turn(`[work] ${AWKWARD}`);
      assert.equal(turn.reply, "Let me see.\n\nFinished.", turn.message);
      assert.ok(turn.texts.length > 2, "the reply is streamed");
      assert.ok(lastRequest().prompt.includes(AWKWARD));
      assert.equal(project.read("a.txt"), "new\n");
      assert.ok(!project.has("junk"));
      assert.match(turn.tools.map(({ output }) => output).join(), /checked/);

      const edit = turn.questions.find(({ action }) => action.type === "edit");
      assert.deepEqual(edit.action.paths, [project.path("a.txt")]);
      assert.deepEqual(edit.edits, overwritten(project, "a.txt"));
      // Hermes's question does not say which call it is about.
      assert.deepEqual(shownEdits(turn), agent === "hermes" ? undefined : edit.edits);
      const asked = (command) =>
        turn.questions.some(({ action }) => action.command === command) ? "asks" : "runs";
      Object.assign(seen, { edit: "asks", check: asked("./check.sh"), remove: asked("rm -rf junk") });
      conversation = turn.id;
    });

    await t.test("counts one turn's usage, and takes words about a limit for words", async () => {
      const { reply, usage } = await talk.turn("[talk]");
      assert.match(reply, /^HTTP 429/);
      const { input, output } = support.TOKENS_PER_REPLY;
      if (usage?.inputTokens) assert.deepEqual([usage.inputTokens, usage.outputTokens], [input, output]);
      seen.tokens = usage?.inputTokens ? "yes" : "unknown";
      seen.cost = usage?.costUsd ? "yes" : "unknown";
    });

    await t.test("goes on after a denied edit and a denied command", async () => {
      for (const prompt of ["[edit]", "[remove]"]) {
        const turn = await talk.turn(prompt, { allow: () => false });
        assert.deepEqual([turn.questions.length, turn.reply], [1, "I went on."]);
      }
      assert.ok(!project.has("b.txt") && project.has("keep"));
    });

    await t.test("asks for a command as it is written, and with its folder", async () => {
      const asked = async (prompt) => (await talk.turn(prompt)).questions.map(({ action }) => action);
      assert.equal((await asked("[quoted]"))[0].command, QUOTED);
      if (agent === "gemini") assert.equal((await asked("[folder]"))[0].cwd, project.path("keep"));
    });

    await t.test("takes an image", async () => {
      await talk.turn("Look at this.", { images: [IMAGE] });
      assert.ok(JSON.stringify(lastRequest().body).includes(IMAGE.base64));
    });

    await t.test("calls Umpire's MCP server without asking", async () => {
      const turn = await talk.turn("[tool]");
      assert.match(lastRequest().results.join(), /ping from-umpire/);
      assert.deepEqual(turn.questions, []);
    });

    await t.test("ends a turn only when its subagents are quiet", async () => {
      const turn = await talk.turn("[parent]");
      assert.equal(turn.error, undefined, turn.message);
      const started = turn.calls.find(({ kind }) => kind === "subagent");
      if (turn.notices.some((notice) => notice.includes("Umpire stopped it"))) {
        seen.subagents = "stopped";
        assert.match(
          model.requests.findLast(({ prompts }) => prompts.length > 1).prompt,
          /finish the task yourself/,
        );
      } else if (started) {
        seen.subagents = "waited for";
        assert.equal(project.read("child.txt"), "from the child\n");
        assert.ok(turn.calls.some(({ kind, parent }) => kind === "edit" && parent === started.id));
        assert.equal(turn.questions.length, 1);
      } else {
        seen.subagents = "off";
        assert.ok(!model.requests.some(({ prompt }) => prompt.includes("[child]")));
      }
    });

    await t.test("is cancelled in the middle of a command, which ends too", async () => {
      const playing = talk.turn("[slow]");
      await Promise.race([waitFor(() => project.has("pid")), playing]);
      talk.cancel();
      const turn = await playing;
      assert.deepEqual([turn.cancelled, turn.pid], [true, null]);
      await waitFor(() => !isAlive(project.read("pid")));
    });

    await t.test("resumes in a new process, with another model and its MCP server", async () => {
      await talk.close();
      talk = converse(box, project, { agent, conversation, model: OTHER_MODEL[agent], mcp: MCP_SERVER });
      const turn = await talk.turn("[tool] again");
      assert.deepEqual([turn.reply, turn.id], ["Done.", conversation], turn.message);
      assert.match(lastRequest().prompts[0], /\[work\]/);
      assert.equal(lastRequest().model, OTHER_MODEL[agent].replace("local/", ""));
      assert.match(lastRequest().results.join(), /ping from-umpire/);
      // At a change of model, Codex also asks for a summary.
      const used = (agent === "codex" ? 3 : 2) * support.TOKENS_PER_REPLY.input;
      assert.equal(turn.usage?.inputTokens ?? null, seen.tokens === "yes" ? used : null);
    });

    await t.test("a 429 in the middle of a turn is a usage limit", async () => {
      const turn = await talk.turn("[429]");
      assert.equal(turn.error, "UsageLimit", turn.message);
      assert.equal(turn.questions.length, agent === "hermes" ? 0 : 1, "it still asks after a resume");
    });

    await t.test("an unknown conversation is lost, and a 401 means not logged in", async () => {
      await talk.close();
      const unknown = conversation.replace(/.{6}$/, "000000");
      talk = converse(box, project, { agent, conversation: unknown });
      const lost = await talk.turn("Go on.");
      assert.equal(lost.error, "ConversationLost", lost.message);
      const turn = await talk.turn("[401]");
      assert.equal(turn.error, "NotLoggedIn", turn.message);
    });

    await t.test("does what docs/agents.md says", () => {
      const row = documented(label);
      assert.deepEqual(seen, process.env.UMPIRE_LATEST ? { ...row, version: seen.version } : row);
    });
  });
}

if (agents.includes("claude")) {
  test("claude: a write that needs no approval shows the text that it replaced", onLinux, async (t) => {
    const box = support.sandbox(t);
    await box.agent("claude", [{ steps: [write("a.txt", "new\n")] }]);
    const settings = JSON.stringify({ permissions: { allow: ["Edit", "Write"] } });
    support.writeFiles(box.home, { ".claude/settings.json": settings });
    const project = box.project(files);
    const turn = await converse(box, project, { agent: "claude" }).turn("Go");
    assert.deepEqual([turn.questions, shownEdits(turn)], [[], overwritten(project, "a.txt")]);
  });
}

if (agents.includes("hermes")) {
  test("hermes: with the plugin, a question after a cd names the real place", onLinux, async (t) => {
    const box = support.sandbox(t);
    const project = box.project(files);
    const [top, inner] = [project.path("top"), project.path("keep/inner")];
    const steps = [write("top", ""), run("cd keep"), run("ls"), write("astray", ""), write(inner, "")];
    await box.agent("hermes", [{ when: "Go", steps }]);
    await box.start(driver, ["plugin", "install"]);
    const turn = await converse(box, project, { agent: "hermes" }).turn("Go");
    assert.deepEqual(
      turn.questions.map(({ action }) => action.paths ?? action.cwd),
      [[top], null, project.path("keep"), [inner]],
    );
    assert.ok(!project.has("keep/astray"));
  });
}
