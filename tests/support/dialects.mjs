// The four model APIs that the agents speak. Every reply reports the same usage.

export const TOKENS_PER_REPLY = { input: 100, output: 10 };
const { input, output } = TOKENS_PER_REPLY;

let count = 0;
const newId = (prefix) => `${prefix}_${++count}`;
const blocks = (content) =>
  typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []);
const texts = (content) => blocks(content).flatMap((block) => block.text ?? []);
const result = (content) => ({ kind: "result", text: texts(content).join("\n") });
const said = (role, content) =>
  role === "user" ? texts(content).map((text) => ({ kind: "prompt", text })) : [{ kind: role }];
/** In two, so that tests see streaming. */
const pieces = (text) => text.match(/^\S+|.+/gs) ?? [];

function sendJson(response, value) {
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(value));
}

function sendEvents(response, events, last = "") {
  const lines = events.map(
    (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
  );
  response.writeHead(200, { "content-type": "text/event-stream" }).end(lines.join("") + last);
}

const chatCompletions = {
  path: /\/chat\/completions$/,
  read: (body) => ({
    name: body.model,
    streams: body.stream,
    tools: (body.tools ?? []).map((tool) => tool.function.name),
    items: body.messages.flatMap(({ role, content }) =>
      role === "tool" ? result(content) : said(role, content),
    ),
  }),
  reply(response, { text, call, model, streams }) {
    const head = { id: newId("chat"), created: 0, model };
    const usage = { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
    const finish_reason = call ? "tool_calls" : "stop";
    const tool_calls = call && [
      {
        index: 0,
        id: call.id,
        type: "function",
        function: { name: call.name, arguments: JSON.stringify(call.args) },
      },
    ];
    if (!streams) {
      const choices = [
        { index: 0, message: { role: "assistant", content: text, tool_calls }, finish_reason },
      ];
      return sendJson(response, { ...head, object: "chat.completion", choices, usage });
    }
    const chunk = (choice) => ({
      ...head,
      object: "chat.completion.chunk",
      choices: [{ index: 0, ...choice }],
    });
    const deltas = [{ role: "assistant" }, ...pieces(text).map((content) => ({ content })), { tool_calls }];
    const end = { ...chunk({ delta: {}, finish_reason }), usage };
    sendEvents(response, [...deltas.map((delta) => chunk({ delta })), end], "data: [DONE]\n\n");
  },
};

const anthropicMessages = {
  path: /\/v1\/messages(\?|$)/,
  read: (body) => ({
    name: body.model,
    streams: body.stream,
    tools: (body.tools ?? []).map((tool) => tool.name),
    items: body.messages.flatMap(({ role, content }) =>
      blocks(content).flatMap((block) =>
        block.type === "tool_result" ? result(block.content) : said(role, [block]),
      ),
    ),
  }),
  reply(response, { text, call, model, streams }) {
    const usage = { input_tokens: input, output_tokens: output };
    const stop_reason = call ? "tool_use" : "end_turn";
    const content = [
      ...(text ? [{ type: "text", text }] : []),
      ...(call ? [{ type: "tool_use", id: call.id, name: call.name, input: call.args }] : []),
    ];
    const message = {
      id: newId("msg"),
      type: "message",
      role: "assistant",
      model,
      content,
      stop_reason,
      usage,
    };
    if (!streams) return sendJson(response, message);
    const inPieces = (block, index) => {
      const [empty, deltas] =
        block.type === "text"
          ? [{ text: "" }, pieces(text).map((text) => ({ type: "text_delta", text }))]
          : [{ input: {} }, [{ type: "input_json_delta", partial_json: JSON.stringify(block.input) }]];
      return [
        { type: "content_block_start", index, content_block: { ...block, ...empty } },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ];
    };
    sendEvents(response, [
      { type: "message_start", message: { ...message, content: [], stop_reason: null } },
      ...content.flatMap(inPieces),
      { type: "message_delta", delta: { stop_reason }, usage },
      { type: "message_stop" },
    ]);
  },
};

const openAiResponses = {
  path: /\/responses$/,
  read: (body) => ({
    name: body.model,
    // Codex asks for a title with all its tools.
    aside: Boolean(body.text?.format),
    tools: [body, ...body.input]
      .flatMap(({ tools }) => tools ?? [])
      .flatMap((tool) => tool.tools?.map(({ name }) => `${tool.name}.${name}`) ?? tool.name ?? tool.type),
    items: body.input.flatMap((item) =>
      item.type?.endsWith("_output") ? result(item.output) : said(item.role, item.content),
    ),
  }),
  reply(response, { text, call }) {
    const events = [{ type: "response.created", response: { id: newId("resp") } }];
    if (text) {
      const item = { type: "message", id: newId("msg"), role: "assistant", content: [] };
      events.push(
        { type: "response.output_item.added", item },
        ...pieces(text).map((delta) => ({ type: "response.output_text.delta", item_id: item.id, delta })),
        { type: "response.output_item.done", item: { ...item, content: [{ type: "output_text", text }] } },
      );
    }
    if (call) {
      const [name, namespace] = call.name.split(".").reverse();
      const payload =
        typeof call.args === "string"
          ? { type: "custom_tool_call", input: call.args }
          : { type: "function_call", arguments: JSON.stringify(call.args) };
      events.push({
        type: "response.output_item.done",
        item: { ...payload, call_id: call.id, name, namespace },
      });
    }
    const usage = { input_tokens: input, output_tokens: output, total_tokens: input + output };
    sendEvents(response, [
      ...events,
      { type: "response.completed", response: { ...events[0].response, usage } },
    ]);
  },
};

const gemini = {
  path: /:(streamG|g)enerateContent/,
  read: (body, url) => ({
    name: url.match(/models\/([^:]+):/)[1],
    streams: url.includes(":stream"),
    tools: (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name),
    items: body.contents.flatMap(({ role, parts }) =>
      parts.flatMap((part) =>
        part.functionResponse ? result(JSON.stringify(part.functionResponse.response)) : said(role, [part]),
      ),
    ),
  }),
  reply(response, { text, call, streams }) {
    const parts = [...pieces(text).map((text) => ({ text })), ...(call ? [{ functionCall: call }] : [])];
    const usageMetadata = {
      promptTokenCount: input,
      candidatesTokenCount: output,
      totalTokenCount: input + output,
    };
    const last = (parts) => ({
      candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }],
      usageMetadata,
    });
    if (!streams) return sendJson(response, last(parts));
    const early = parts
      .slice(0, -1)
      .map((part) => ({ candidates: [{ content: { role: "model", parts: [part] } }] }));
    sendEvents(response, [...early, last(parts.slice(-1))]);
  },
};

export const dialects = [chatCompletions, anthropicMessages, openAiResponses, gemini];
