// Any ACP agent, played by the stand-in.

import assert from "node:assert/strict";
import { test } from "node:test";
import * as support from "../support/index.mjs";
import { converse, driver, IMAGE, MCP_SERVER } from "./converse.mjs";

const { crash, flood, hang, isAlive, print, rpcError, run, sandbox, say, usage, waitFor, waitForFile } =
  support;

/** Each list of steps is one turn. */
function setUp(t, turns, { standIn: options, launch } = {}) {
  const box = sandbox(t);
  const project = box.project({}, { git: false });
  const script = (typeof turns === "function" ? turns(project) : turns).map((steps, i) => ({
    turn: i + 1,
    steps,
  }));
  const agent = box.standIn(script, options);
  const received = (method) =>
    agent.log().flatMap(({ received }) => (received?.method === method ? received.params : []));
  return {
    project,
    agent,
    received,
    talk: converse(box, project, { agent: agent.spec, ...launch }),
  };
}

const option = (optionId, kind) => ({ optionId, kind });
const no = option("n", "reject_once");

test("an answer names an option that was offered, and the one-time one if there is one", async (t) => {
  const always = [option("session", "allow_always"), option("ever", "allow_always")];
  const offers = [
    [option("k7", "allow_once"), no],
    [...always, option("k8", "allow_once"), no],
    [...always, no],
  ];
  const { talk, agent } = setUp(t, [
    ...offers.map((options) => [run("echo yes", { options })]),
    [run("echo no", { options: [option("never", "reject_always"), ...offers[0]] })],
  ]);
  const turns = [await talk.turn("1"), await talk.turn("2"), await talk.turn("3")];
  await talk.turn("4", { allow: () => false });
  assert.deepEqual(agent.answers(), ["k7", "k8", "session", "n"]);
  assert.deepEqual(
    turns.map(({ notices, pid }) => [notices.length, pid === null]),
    [
      [0, false],
      [0, false],
      [1, true],
    ],
  );
});

test("a question expires when the agent ends its turn, and a late answer reaches no other", async (t) => {
  const { talk, agent, project } = setUp(t, [
    [run("echo > late", { giveUpAfter: 100 })],
    [run("echo > next")],
  ]);
  const first = await talk.turn("1", { allow: () => "later" });
  assert.equal(first.error, undefined);
  await waitFor(() => talk.events.some(({ expired }) => expired === 0));
  await talk.turn("2", {
    allow() {
      talk.answer(0, true);
      return false;
    },
  });
  assert.deepEqual(agent.answers(), ["expired", "id-reject_once"]);
  assert.ok(!project.has("late") && !project.has("next"));
});

test("a question that the agent takes back expires at once", async (t) => {
  const steps = (project) => [
    [run("echo", { giveUpAfter: 100, withdraw: true }), waitForFile(project.path("go"))],
  ];
  const { talk, project } = setUp(t, steps);
  const playing = talk.turn("1", { allow: () => "later" });
  await waitFor(() => talk.events.some(({ expired }) => expired === 0));
  project.write({ go: "" });
  assert.equal((await playing).error, undefined);
});

test("a cancel ends open questions and the process, and the next turn loads the conversation", async (t) => {
  const { talk, agent, received } = setUp(t, [[say("One.")], [run("echo"), hang()], [say("Three.")]]);
  const { id, pid } = await talk.turn("1");
  const cancelled = await talk.turn("2", { allow: () => void talk.cancel() });
  assert.deepEqual([cancelled.cancelled, cancelled.calls[0].status, isAlive(pid)], [true, "ended", false]);
  await waitFor(() => talk.events.some(({ expired }) => expired === 0));
  assert.equal((await talk.turn("3")).reply, "Three.");
  assert.equal(received("session/load")[0].sessionId, id);
  assert.ok(agent.answers().every((answer) => answer === "cancelled"));
});

test("a limit, words about a limit, a disabled account and other errors are told apart", async (t) => {
  const resetsAt = 1_900_000_000;
  const cases = [
    [support.usageLimit(resetsAt * 1000), "UsageLimit"],
    [say("Error: HTTP 429: usage limit reached, try again in 5h"), undefined],
    [
      rpcError(-32603, "Internal error", { details: "This organization has been disabled." }),
      "AccountDisabled",
    ],
    [rpcError(-32000, "Log in first"), "NotLoggedIn"],
    [support.fail(503), "ProviderDown"],
    [rpcError(-32603, "Internal error", { details: "[Errno 122] Disk quota exceeded" }), "Local"],
    [rpcError(-32000, "No space left on device"), "Local"],
    [rpcError(-32603, "No such model"), "Failed"],
  ];
  const { talk } = setUp(
    t,
    cases.map(([step]) => [step]),
  );
  for (const [, error] of cases) {
    const turn = await talk.turn("Go");
    assert.equal(turn.error, error, turn.message);
    if (error === "UsageLimit") assert.equal(turn.resetsAt, resetsAt);
  }
});

test("an agent that cancels its turn at a denial is told to go on", async (t) => {
  const { talk, agent } = setUp(t, [[run("echo"), say("Stopped."), support.stop("cancelled")], [say("On.")]]);
  assert.equal((await talk.turn("Go", { allow: () => false })).reply, "Stopped.\n\nOn.");
  assert.match(agent.prompts()[1], /That request was denied/);
});

test("an agent that asks for a login gets authenticate, in each new process", async (t) => {
  const login = (id, more) => ({ id, name: id, ...more });
  const logins = [
    login("setup", { type: "terminal" }),
    login("browser", { works: true }),
    login("other-browser"),
    login("api-key"),
    login("cached"),
  ];
  const tried = ({ received }) => received("authenticate").map(({ methodId }) => methodId);
  const asks = setUp(t, [[say("In.")], [crash()], [say("In again.")]], { standIn: { logins } });
  const first = await asks.talk.turn("1");
  assert.deepEqual([first.reply, tried(asks)], ["In.", ["cached", "api-key", "browser"]]);
  assert.match(first.notices.at(-1), /asks for a login, so Umpire tries "browser"/);
  await asks.talk.turn("2");
  const third = await asks.talk.turn("3");
  assert.deepEqual([third.reply, third.id], ["In again.", first.id]);

  const refuses = setUp(t, [], { standIn: { logins: [login("browser"), login("other-browser")] } });
  assert.deepEqual([(await refuses.talk.turn("1")).error, tried(refuses)], ["NotLoggedIn", ["browser"]]);
});

test("a crash gives the exit code and the last words, though a child holds the output open", async (t) => {
  const steps = [say("Half"), crash(7, "rate limit table loaded\nout of memory\n")];
  const box = sandbox(t);
  const agent = box.standIn([{ steps }]);
  const wrapped = process.platform === "win32" ? agent.spec : `acp:sh -c 'sleep 600 & exec ${agent.command}'`;
  const turn = await converse(box, box.project({}, { git: false }), { agent: wrapped }).turn("Go");
  assert.deepEqual([turn.error, turn.texts], ["Crashed", ["Half"]]);
  assert.match(turn.message, /exit code 7: .*out of memory/);
});

test("banners are passed over, and garbage is named", async (t) => {
  const { talk } = setUp(
    t,
    [
      [print("debug: hello\n[1]\n\n"), say("Fine.")],
      [print('{"jsonrpc":"2.0","id":\n'), hang()],
      [print("<html>\n".repeat(1001)), hang()],
    ],
    { standIn: { onStart: [print("Welcome!\r\n")] } },
  );
  assert.equal((await talk.turn("1")).reply, "Fine.");
  assert.equal((await talk.turn("2")).error, "Garbage");
  assert.match((await talk.turn("3")).message, /not its protocol \(<html>\)/);
  const plain = setUp(t, [], { standIn: { onStart: [print("Usage: tool FILE\n"), crash(0)] } });
  assert.match((await plain.talk.turn("1")).message, /Usage: tool FILE.*cmd:COMMAND/);
});

test("text that comes a byte at a time is intact, and a bad byte costs only itself", async (t) => {
  const notification = (text) => {
    const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
    return `${JSON.stringify({ jsonrpc: "2.0", method: "session/update", params: { sessionId: "s", update } })}\n`;
  };
  const steps = [
    print(notification("测试 ✓ 🙂"), { slowly: true }),
    print(Buffer.from(notification("\xff"), "latin1")),
    say("next"),
  ];
  assert.equal((await setUp(t, [steps]).talk.turn("Go")).reply, "测试 ✓ 🙂\ufffdnext");
});

test(
  "a 100 MB line is refused under a cap of 512 MiB, and one of 10 MB is read",
  support.onLinux,
  async (t) => {
    const box = sandbox(t);
    const agent = box.standIn([
      { turn: 1, steps: [support.longLine(100)] },
      { steps: [support.longLine(10)] },
    ]);
    // The cap is for Umpire alone: Node 26 does not start under it.
    const launch = { agent: `acp:prlimit --data=unlimited: ${agent.command}` };
    const talk = converse(box, box.project({}, { git: false }), launch, ["prlimit", `--data=${512 << 20}:`]);
    assert.match((await talk.turn("1")).message, /more than 32 MiB/);
    const next = await talk.turn("2");
    assert.deepEqual([next.texts[0].length, next.reply.length], [10_000_000, 1 << 20]);
  },
);

test("a flood arrives whole and in order, and an approval in the middle is answered", async (t) => {
  const { talk, agent } = setUp(t, [
    [flood(1000), run("echo"), flood(3000, { perSecond: 1e6, toTool: true })],
  ]);
  const turn = await talk.turn("Go");
  assert.equal(turn.reply, Array.from({ length: 1000 }, (_, i) => `chunk ${i}\n`).join(""));
  assert.equal(
    turn.tools.filter(({ id }) => id === "flood").reduce((sum, { output }) => sum + (output?.length ?? 0), 0),
    900_000,
  );
  assert.deepEqual(agent.answers(), ["id-allow_once"]);
});

test("a cancel ends a flood that has no end", async (t) => {
  const { talk } = setUp(t, [[flood(1e9, { perSecond: 1e9 })]]);
  const playing = talk.turn("Go");
  await waitFor(() => talk.events.length > 100);
  talk.cancel();
  assert.equal((await playing).cancelled, true);
});

test("usage is that of one turn, and what is unknown stays unknown", async (t) => {
  const { talk } = setUp(t, [[usage(5, 2, 0.25)], [usage(7, 3, 0.5)], [], [crash()], [usage(1, 1, 4)]]);
  const used = [];
  for (let i = 0; i < 5; i++) used.push((await talk.turn("Go")).usage);
  const figures = (inputTokens, outputTokens, costUsd) => ({ inputTokens, outputTokens, costUsd });
  assert.deepEqual(used, [figures(5, 2, 0.25), figures(7, 3, 0.5), null, undefined, figures(1, 1, null)]);
});

test("what Umpire does not know is refused or passed over, and the turn goes on", async (t) => {
  const steps = [
    support.request("fs/write_text_file", { path: "/x", content: "" }),
    support.update({ sessionUpdate: "novelty" }),
    say("On."),
  ];
  const { talk, agent } = setUp(t, [steps]);
  assert.equal((await talk.turn("Go")).reply, "On.");
  assert.deepEqual(agent.answers(), [-32601]);
});

const text = (text) => ({ type: "text", text });

test("a new message is a new paragraph, and replaced output a new line", async (t) => {
  const chunk = (messageId, words) =>
    support.update({ sessionUpdate: "agent_message_chunk", messageId, content: text(words) });
  const output = (words) =>
    support.update({
      sessionUpdate: "tool_call_update",
      toolCallId: "1",
      content: [{ type: "content", content: text(words) }],
    });
  const steps = [chunk("a", "On"), chunk("a", "e."), chunk("b", "Two."), ...["Wait", "1", "12"].map(output)];
  const turn = await setUp(t, [steps]).talk.turn("Go");
  assert.deepEqual(
    [turn.reply, turn.tools.map(({ output }) => output).join("")],
    ["One.\n\nTwo.", "Wait\n12"],
  );
});

test("a subagent keeps its title, and is done only if it says so", async (t) => {
  const child = (sessionId, more) => support.update({ sessionUpdate: "subagent_update", sessionId, ...more });
  const steps = [
    child("a", { title: "Reviewer" }),
    child("a", { state: { state: "idle", stopReason: "end_turn" } }),
    child("b", { state: { state: "idle", stopReason: "error", error: { code: -32603, message: "No" } } }),
    child("c", { state: { state: "unknown" } }),
  ];
  const { calls } = await setUp(t, [steps]).talk.turn("Go");
  assert.deepEqual(
    calls.map(({ title, status }) => `${title} ${status}`),
    ["Reviewer done", "Subagent failed", "Subagent ended"],
  );
});

test("a retry as Codex reports it is a notice", async (t) => {
  const error = { message: "Reconnecting... 1/5", additionalDetails: "HTTP 503", willRetry: true };
  const retry = support.update({ sessionUpdate: "session_info_update", _meta: { codex: { error } } });
  const turn = await setUp(t, [[retry, say("Back.")]]).talk.turn("Go");
  assert.equal(turn.reply, "Back.");
  assert.match(turn.notices.join(), /HTTP 503/);
});

test("the model, images and MCP servers reach the agent, and a slash or a dollar starts no command", async (t) => {
  const launch = { model: "large", mcp: MCP_SERVER };
  const { talk, received } = setUp(t, [[support.callTool("echo_word", { word: "ping" })]], { launch });
  const turn = await talk.turn("/api is broken", { images: [IMAGE] });
  assert.equal(turn.calls[0].output, "ping from-umpire");
  assert.equal(received("session/set_model")[0].modelId, "large");
  assert.deepEqual(received("session/prompt")[0].prompt, [
    { type: "text", text: "Task:\n/api is broken" },
    { type: "image", data: IMAGE.base64, mimeType: "image/png" },
  ]);
  await talk.turn("$ init fails");
  assert.deepEqual(received("session/prompt")[1].prompt, [text("Task:\n$ init fails")]);
});

test("an agent gets only what it says that it can take", async (t) => {
  const bare = setUp(t, [[], [crash()], [say("Afresh.")]], { standIn: { capabilities: {} } });
  assert.match((await bare.talk.turn("1", { images: [IMAGE] })).notices[0], /takes no images/);
  await bare.talk.turn("2");
  assert.equal((await bare.talk.turn("3")).error, "ConversationLost");
  assert.equal((await bare.talk.turn("3")).reply, "Afresh.");

  const capabilities = { sessionCapabilities: { resume: {} } };
  const resuming = setUp(t, [], { standIn: { capabilities }, launch: { conversation: "earlier" } });
  assert.equal((await resuming.talk.turn("1")).id, "earlier");
  assert.equal(resuming.received("session/resume").length, 1);
});

const INSTALL_HERMES =
  process.platform === "win32"
    ? "iex (irm https://hermes-agent.nousresearch.com/install.ps1)"
    : "curl -fsSL https://hermes-agent.nousresearch.com/install.sh | bash";

test("an added agent goes by its name, and the survey says what is missing", async (t) => {
  const box = sandbox(t);
  const agent = box.standIn([{ steps: [say("Mine.")] }]);
  support.writeFiles(box.data, { "agents.toml": `mine = '${agent.command}'\n` });
  const project = box.project({}, { git: false });
  assert.equal((await converse(box, project, { agent: "mine" }).turn("Go")).reply, "Mine.");

  const survey = Object.fromEntries((await box.start(driver, ["survey"])).json.map((one) => [one.name, one]));
  assert.equal(survey.mine.version, "1.0.0");
  assert.deepEqual([survey.hermes.path, survey.hermes.fix], [null, INSTALL_HERMES]);
  for (const name of ["amp", "antigravity"])
    assert.match(survey[name].note, /^Not tried against the real program/);
  assert.match(
    (await converse(box, project, { agent: "hermes" }).turn("Go")).message,
    /searched: .*hermes-agent\.nousresearch\.com\/install/,
  );
});
