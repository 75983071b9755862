// `cmd:` agents, and the stand-ins for Amp and Antigravity.

import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { delimiter } from "node:path";
import { test } from "node:test";
import * as support from "../support/index.mjs";
import { converse, IMAGE } from "./converse.mjs";

const { crash, fail, hang, isAlive, onLinux, print, run, sandbox, say, usage, waitFor, write } = support;

const ANTIGRAVITY = process.platform === "win32" ? "agy_acp_server" : "agy_acp_server.par";

function setUp(t, turns, standIn, launch = {}, env = {}) {
  const box = sandbox(t);
  Object.assign(box.env, env);
  const project = box.project({}, { git: false });
  const agent = box.standIn(
    turns.map((steps, i) => ({ turn: i + 1, steps })),
    standIn,
  );
  const starts = () => agent.log().flatMap(({ started }) => started ?? []);
  return { project, agent, starts, talk: converse(box, project, { agent: agent.spec, ...launch }) };
}

for (const [speaks, name, spec] of [
  ["cmd", "agent", "cmd:agent"],
  ["acp", "agent", "acp:agent"],
  ["amp", "amp", "amp"],
]) {
  test(`${spec}, behind a shim in a path with a space, gets 200 KB of awkward prompt on its input`, async (t) => {
    const box = sandbox(t);
    const agent = box.standIn([{ steps: [say("Read.")] }], { speaks, as: name });
    const folder = `${box.bin} with space`;
    renameSync(box.bin, folder);
    box.env.PATH = `${folder}${delimiter}${box.env.PATH}`;
    const prompt = `Line one " & %PATH%\nline two $(id) é\n${"FAILED test_x\n".repeat(15_000)}`;
    const turn = await converse(box, box.project({}, { git: false }), { agent: spec }).turn(prompt);
    assert.equal(turn.reply, "Read.", turn.message);
    assert.deepEqual(agent.prompts(), [prompt]);
    assert.doesNotMatch(agent.log()[0].started.args.join(), /Line one/);
  });
}

test("a cmd: agent starts once a turn, and its text survives any split", async (t) => {
  const steps = [print("测试 ✓ 🙂", { slowly: true }), print([0xff]), print("\nnext")];
  const { talk, starts } = setUp(t, [steps, [say("Two.")]], { speaks: "cmd" });
  const first = await talk.turn("1");
  assert.deepEqual([first.reply, first.id, first.usage], ["测试 ✓ 🙂\ufffd\nnext", null, null]);
  assert.match((await talk.turn("2", { images: [IMAGE] })).notices[0], /takes no images/);
  assert.equal(starts().length, 2);
});

test("a cmd: agent's exit code decides whether its words are an error", async (t) => {
  const { talk } = setUp(
    t,
    [[say("HTTP 429: usage limit")], [fail(429)], [crash(3, "broken")], [crash(130)]],
    {
      speaks: "cmd",
    },
  );
  assert.equal((await talk.turn("1")).error, undefined);
  assert.equal((await talk.turn("2")).error, "UsageLimit");
  assert.match((await talk.turn("3")).message, /exit code 3: broken/);
  assert.equal((await talk.turn("4")).error, "Interrupted");
});

test("a cmd: agent need not read its prompt, and leaves nothing running", onLinux, async (t) => {
  const box = sandbox(t);
  const talk = converse(box, box.project({}, { git: false }), { agent: "cmd:sleep 600 & echo $!" });
  const { reply } = await talk.turn("x".repeat(200_000));
  assert.match(reply, /^\d+\n$/);
  await waitFor(() => !isAlive(reply));
});

test("a program that cannot start is told from one that is missing", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project({ plain: "text" }, { git: false });
  const outcome = (agent) => converse(box, project, { agent }).turn("Go");
  for (const agent of ["cmd:nowhere -x", "cmd:true && nowhere", "acp:nowhere"]) {
    assert.equal((await outcome(agent)).error, "NotInstalled", agent);
  }
  assert.match((await outcome("acp:./plain")).message, /could not be started: it is not an executable file/);
  assert.match((await outcome("acp:echo Usage")).message, /not its protocol \(Usage\)/);
  // Linux refuses one argument of more than 128 KiB.
  support.writeFiles(box.data, { "agents.toml": `long = "true ${"x".repeat(200_000)}"` });
  assert.match((await outcome("long")).message, /could not be started: Argument list too long/);
});

test("Amp's stand-in plays a turn, continues its thread, is cancelled and fails", async (t) => {
  const first = [say("Hello."), write("a.txt", "a"), run("echo ran"), say("Bye."), usage(5, 2)];
  const turns = [first, [say("Wait."), hang()], [fail(401)], [fail(429)]];
  const { talk, project, starts } = setUp(
    t,
    turns,
    { speaks: "amp", as: "amp" },
    { agent: "amp", model: "high" },
  );
  const turn = await talk.turn("1");
  assert.equal(turn.reply, "Hello.\n\nBye.");
  assert.deepEqual(turn.usage, { inputTokens: 5, outputTokens: 2, costUsd: null });
  assert.deepEqual(
    turn.calls.map(({ kind, status }) => `${kind} ${status}`),
    ["edit done", "command done"],
  );
  assert.equal(turn.tools[0].edits[0].path, project.path("a.txt"));

  const playing = talk.turn("2");
  await waitFor(() => talk.events.some(({ text }) => text === "Wait."));
  talk.cancel();
  assert.equal((await playing).cancelled, true);
  const { args, pid } = starts()[1];
  assert.deepEqual(
    [...args.slice(0, 3), args.at(-1), isAlive(pid)],
    ["threads", "continue", turn.id, "--mode=high", false],
  );
  assert.match((await talk.turn("3")).message, /not logged in.*amp login/);
  assert.equal((await talk.turn("4")).error, "UsageLimit");

  const byModel = setUp(t, [], { speaks: "amp", as: "amp" }, { agent: "amp", model: "acme/large" });
  await byModel.talk.turn("1");
  assert.equal(byModel.starts()[0].args.at(-1), "--model=acme/large");

  const lost = setUp(t, [], { speaks: "amp", as: "amp" }, { agent: "amp", conversation: "T-gone" });
  assert.equal((await lost.talk.turn("1")).error, "ConversationLost");
});

test("Antigravity's stand-in is logged in, put in its asking mode, and resumed", async (t) => {
  const turns = [[run("echo")], [say("API key not valid. Please pass a valid API key.")], [say("Back.")]];
  const { talk, agent } = setUp(
    t,
    turns,
    { as: ANTIGRAVITY },
    { agent: "antigravity" },
    { GEMINI_API_KEY: "dummy" },
  );
  assert.equal((await talk.turn("1")).questions.length, 1);
  assert.equal((await talk.turn("2")).error, "NotLoggedIn");
  assert.equal((await talk.turn("3")).reply, "Back.");
  const opening = (how) => ["initialize", "authenticate", how, "session/set_mode", "session/prompt"];
  assert.deepEqual(
    agent.log().flatMap(({ received }) => received?.method ?? []),
    [...opening("session/new"), "session/prompt", ...opening("session/load")],
  );
});

test("Antigravity's stand-in asks for a command in its own words, and fails as a reply", async (t) => {
  const call = { kind: "execute", title: "run_command", rawInput: { CommandLine: "rm a", Cwd: "sub" } };
  const options = [{ optionId: "1", name: "Yes", kind: "allow_once" }];
  const turns = [
    [
      support.askTogether(call),
      support.request("session/request_permission", {
        toolCall: { toolCallId: "interaction_1", title: "Which?" },
        options,
      }),
    ],
    [run("echo"), say("Agent execution error: model unreachable: Error 502")],
    [say("Usage Limit Reached\n\nYour limit will reset in 2 hours, 5 minutes.")],
  ];
  const { talk, project } = setUp(t, turns, { as: ANTIGRAVITY }, { agent: "antigravity" });
  const { questions, notices } = await talk.turn("1");
  assert.deepEqual(
    questions.map(({ action }) => [action.command, action.cwd]),
    [["rm a", project.path("sub")]],
  );
  assert.match(notices.join(), /left unanswered: Which/);
  assert.equal((await talk.turn("2")).error, "ProviderDown");
  assert.ok((await talk.turn("3")).resetsAt > Date.now() / 1000 + 7200);
});

test("a stand-in for Hermes's gateway gives its reason before its error, and loses a turn", async (t) => {
  const internal = (details) => support.rpcError(-32603, "Internal error", { details });
  const turns = [
    [say("One.")],
    [say("Acme rate-limited every attempt.\n\nProvider said: slow down"), internal("admitted_turn_failed")],
    [internal("unknown_execution: the turn's outcome is unknown")],
  ];
  const { talk, agent } = setUp(t, turns, { as: "hermes" }, { agent: "hermes" });
  await talk.turn("1");
  assert.match((await talk.turn("2")).message, /usage limit \(slow down/);
  assert.equal((await talk.turn("3")).error, "ConversationLost");
  assert.equal(agent.prompts().length, 3);
});
