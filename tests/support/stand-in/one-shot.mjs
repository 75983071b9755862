// The stand-in as a program that reads all of its input first: a `cmd:` agent, or Amp.

import { randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { common, play, print, printLong } from "./play.mjs";

export async function serve({ speaks, args, stepsOf, log, logged }) {
  const prompt = await text(process.stdin);
  if (speaks === "amp") return playAmp(() => stepsOf(prompt), args, log, logged);
  await play(stepsOf(prompt), {
    say: (step) => print(step.text),
    fail: ({ status, message }) => common.crash({ code: 1, stderr: `HTTP ${status}: ${message}\n` }),
    longLine: ({ megabytes }) => printLong(megabytes),
  });
}

async function playAmp(steps, args, log, logged) {
  const continues = args[0] === "threads" && args[1] === "continue";
  const session_id = continues ? args[2] : `T-${randomUUID()}`;
  if (!continues) log({ session: session_id });
  if (!logged("session").includes(session_id))
    return common.crash({ code: 1, stderr: "Error: Thread not found\n" });

  const send = (message) => print(`${JSON.stringify({ ...message, session_id })}\n`);
  const message = (role, block) =>
    send({ type: role, message: { role, content: [block] }, parent_tool_use_id: null });
  async function useTool(step, name, input) {
    const id = randomUUID();
    await message("assistant", { type: "tool_use", id, name, input });
    const { ok, output } = await common[step.do](step);
    await message("user", { type: "tool_result", tool_use_id: id, content: output, is_error: !ok });
  }
  let usage;
  await send({ type: "system", subtype: "init", cwd: process.cwd(), tools: [], mcp_servers: [] });
  const ending = await play(steps(), {
    say: (step) => message("assistant", { type: "text", text: step.text }),
    run: (step) => useTool(step, "Bash", { cmd: step.command }),
    write: (step) => useTool(step, "create_file", { path: step.path, content: step.content }),
    fail: ({ status, message }) => ({
      end: { subtype: "error_during_execution", is_error: true, error: `HTTP ${status}: ${message}` },
    }),
    usage({ inputTokens, outputTokens }) {
      usage = { input_tokens: inputTokens, output_tokens: outputTokens };
    },
  });
  await send({ type: "result", usage, ...(ending ?? { subtype: "success", is_error: false, result: "" }) });
}
