// A model provider on loopback that follows a script. Each reply is chosen from the request alone,
// because agents send side requests and run subagents at the same time.

import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { dialects } from "./dialects.mjs";
import { stepsFor } from "./steps.mjs";
import { toolCalls } from "./tool-calls.mjs";
import { waitFor } from "./wait.mjs";

/** What agents add to a conversation in the user's name. */
const NOT_A_PROMPT =
  /^\s*(<(system-reminder|environment_context|session_context|turn_aborted|recommended_plugins)|# AGENTS\.md|\[Request interrupted|\[System: )/;

/**
 * `script` is a list as in steps.mjs, or a function from a request to its turn's steps.
 * `requests` holds `{ prompt, prompts, results, tools, model, body }`: the last prompt, all prompts of the
 * conversation, the tool results since the last prompt, the names of the tools, and the whole request.
 */
export async function startModel(script) {
  const model = { script, requests: [] };
  const server = createServer((request, response) => {
    answer(model, request, response).catch((error) => {
      if (!response.headersSent) sendError(response, 400, `The script failed: ${error.message}`);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  model.url = `http://127.0.0.1:${server.address().port}`;
  model.close = () => server.close().closeAllConnections();
  return model;
}

async function answer(model, incoming, response) {
  const dialect = dialects.find(({ path }) => incoming.method === "POST" && path.test(incoming.url));
  if (!dialect) return response.writeHead(404).end();
  const body = await json(incoming);
  const { items, tools, name, streams, aside } = dialect.read(body, incoming.url);
  const reply = (content) => dialect.reply(response, { ...content, model: name, streams });
  if (aside || tools.length === 0) return reply({ text: "Scripted" });

  const request = { ...conversation(items), tools, model: name, body };
  model.requests.push(request);
  const { script } = model;
  const steps = Array.isArray(script)
    ? stepsFor(script, request.prompt, request.prompts.length)
    : ((await script(request)) ?? []);
  let answered = request.results.length;
  let text = "";
  for (const step of steps) {
    const calls = toolCalls(step, tools);
    if (calls.length > answered) return reply({ text, call: calls[answered] });
    if (calls.length > 0 || answered > 0) answered -= calls.length;
    else if (step.do === "say") text += step.text;
    else if (step.do === "sleep") await sleep(step.ms);
    else if (step.do === "waitForFile") await waitFor(() => existsSync(step.path), step.path);
    else if (step.do === "fail") return sendError(response, step.status, step.message);
    else if (step.do === "hang") return;
    else throw new Error(`a model cannot ${step.do}`);
  }
  reply({ text: text || "Done." });
}

function conversation(items) {
  const prompts = [];
  let results = [];
  let previous;
  for (const { kind, text } of items) {
    if (kind === "prompt" && NOT_A_PROMPT.test(text)) continue;
    if (kind === "result") results.push(text);
    if (kind === "prompt") {
      prompts.push(previous === "prompt" ? `${prompts.pop()}\n${text}` : text);
      results = [];
    }
    previous = kind;
  }
  return { prompt: prompts.at(-1) ?? "", prompts, results };
}

function sendError(response, code, message) {
  const type = { 401: "authentication_error", 429: "rate_limit_error" }[code] ?? "api_error";
  response.writeHead(code, { "content-type": "application/json", "retry-after": "1" });
  response.end(JSON.stringify({ type: "error", error: { type, code, message } }));
}
