// The stand-in as an ACP agent.

import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { callMcpTool } from "./mcp-client.mjs";
import { common, play, print, printLong } from "./play.mjs";

const OPTIONS = ["allow_always", "allow_once", "reject_once"].map((kind) => ({
  optionId: `id-${kind}`,
  kind,
}));

const line = (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
const send = (message) => print(line(message));
const text = (text) => ({ type: "text", text });
const waiting = new Map();
let count = 0;
let totalCost = 0;

export async function serve({ capabilities, logins, stepsOf, log, logged }) {
  let mcpServers = [];
  let turn;
  let loggedIn = !logins;
  const logInFirst = { error: { code: -32000, message: "Authentication required" } };
  const methods = {
    initialize: () => ({
      result: {
        protocolVersion: 1,
        agentInfo: { name: "stand-in", version: "1.0.0" },
        authMethods: logins,
        agentCapabilities: capabilities ?? { loadSession: true, promptCapabilities: { image: true } },
      },
    }),
    "session/new": (params) => {
      if (!loggedIn) return logInFirst;
      const sessionId = randomUUID();
      log({ session: sessionId });
      mcpServers = params.mcpServers;
      return { result: { sessionId } };
    },
    "session/load": async (params) => {
      if (!loggedIn) return logInFirst;
      if (!logged("session").includes(params.sessionId))
        return { error: { code: -32002, message: "Not found" } };
      mcpServers = params.mcpServers;
      await agentOf(params.sessionId).say({ text: "Replayed history." });
      return { result: { modes: { currentModeId: "default", availableModes: [] } } };
    },
    "session/resume": () => ({ result: {} }),
    "session/set_mode": () => ({ result: {} }),
    "session/set_model": () => ({ result: {} }),
    authenticate({ methodId }) {
      loggedIn ||= logins.some(({ id, works }) => id === methodId && works);
      return loggedIn ? { result: {} } : logInFirst;
    },
    "session/prompt": async ({ sessionId, prompt }) => {
      turn = new AbortController();
      const cancelled = new Promise((end) => turn.signal.addEventListener("abort", end));
      const agent = agentOf(sessionId, log, mcpServers);
      const steps = stepsOf(prompt.flatMap((block) => block.text ?? []).join("\n"));
      const ending = await Promise.race([play(steps, agent, turn.signal), cancelled]);
      if (turn.signal.aborted) return { result: { stopReason: "cancelled" } };
      return ending ?? { result: { stopReason: "end_turn", usage: agent.used } };
    },
  };
  const unknown = () => ({ error: { code: -32601, message: "Method not found" } });
  for await (const received of createInterface({ input: process.stdin })) {
    const message = JSON.parse(received);
    const { id, method, params } = message;
    log({ received: message });
    if (method === "session/cancel") turn?.abort();
    else if (!method) waiting.get(id)?.(message.result?.outcome ?? message.error);
    else if (id !== undefined) {
      Promise.resolve((methods[method] ?? unknown)(params)).then((answer) => send({ id, ...answer }));
    }
  }
  process.exit(0);
}

function agentOf(sessionId, log, mcpServers) {
  const notification = (update) => line({ method: "session/update", params: { sessionId, update } });
  const notify = (update) => print(notification(update));
  const chunk = (words) => ({ sessionUpdate: "agent_message_chunk", content: text(words) });
  const rpcError = ({ code, message, data }) => ({ end: { error: { code, message, data } } });

  async function isAllowed(toolCallId, { options = OPTIONS, giveUpAfter, withdraw }) {
    const id = `ask-${++count}`;
    const answer = new Promise((resolve) => waiting.set(id, resolve));
    const params = {
      sessionId,
      toolCall: { toolCallId },
      options: options.map((one) => ({ name: one.kind, ...one })),
    };
    await send({ id, method: "session/request_permission", params });
    const outcome = await Promise.race([
      answer,
      ...(giveUpAfter ? [sleep(giveUpAfter, { outcome: "expired" })] : []),
    ]);
    if (withdraw && outcome?.outcome === "expired")
      await send({ method: "$/cancel_request", params: { requestId: id } });
    log({ answer: outcome?.optionId ?? outcome?.outcome ?? "error" });
    return options.some(({ optionId, kind }) => optionId === outcome?.optionId && kind.startsWith("allow"));
  }

  async function useTool(step, call, act = common[step.do]) {
    const toolCallId = `tool-${++count}`;
    await notify({ sessionUpdate: "tool_call", toolCallId, status: "pending", ...call });
    const allowed = step.ask === false || (await isAllowed(toolCallId, step));
    const { ok, output } = allowed ? await act(step) : { ok: false };
    const content = output ? [{ type: "content", content: text(output) }] : undefined;
    await notify({
      sessionUpdate: "tool_call_update",
      toolCallId,
      status: ok ? "completed" : "failed",
      content,
    });
  }

  return {
    rpcError,
    stop: ({ reason }) => ({ end: { result: { stopReason: reason } } }),
    say: (step) => notify(chunk(step.text)),
    update: (step) => notify(step.update),
    async request({ method, params }) {
      const id = `request-${++count}`;
      const answer = new Promise((resolve) => waiting.set(id, resolve));
      await send({ id, method, params: { sessionId, ...params } });
      log({ answer: (await answer)?.code });
    },
    async askTogether({ calls }) {
      const ask = async (call) => {
        const toolCallId = `tool-${++count}`;
        await notify({ sessionUpdate: "tool_call", toolCallId, status: "pending", ...call });
        log({ answered: `${call.title}: ${(await isAllowed(toolCallId, {})) ? "allowed" : "denied"}` });
      };
      await Promise.all(calls.map(ask));
    },
    fail: ({ status, message }) => rpcError({ code: -32603, message: `HTTP ${status}: ${message}` }),
    run: (step) =>
      useTool(step, { kind: "execute", title: step.command, rawInput: { command: step.command } }),
    write(step) {
      const path = resolve(step.path);
      const oldText = existsSync(path) ? readFileSync(path, "utf8") : null;
      const content = [{ type: "diff", path, oldText, newText: step.content }];
      return useTool(step, { kind: "edit", title: `Write ${step.path}`, locations: [{ path }], content });
    },
    callTool: (step) =>
      useTool({ ...step, ask: false }, { kind: "other", title: step.name }, async () => {
        const result = await callMcpTool(mcpServers[0], step.name, step.args);
        log({ toolResult: result });
        return result;
      }),
    toolOutput: (words) =>
      notify({
        sessionUpdate: "tool_call_update",
        toolCallId: "flood",
        title: "Flood",
        content: [{ type: "content", content: text(words) }],
      }),
    async longLine({ megabytes }) {
      const [start, end] = notification(chunk("<long>")).split("<long>");
      await print(start);
      await printLong(megabytes);
      await print(end);
    },
    usage({ inputTokens, outputTokens, cost }, agent) {
      agent.used = { inputTokens, outputTokens, totalTokens: inputTokens + outputTokens };
      if (cost === undefined) return;
      totalCost += cost;
      return notify({
        sessionUpdate: "usage_update",
        used: 1,
        size: 2,
        cost: { amount: totalCost, currency: "USD" },
      });
    },
  };
}
