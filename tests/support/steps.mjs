// What a scripted model or a stand-in agent does. A script is a list of `{ when, turn, steps }`. The first
// entry is played whose `when` (text or a RegExp) is in the prompt and whose `turn` is the prompt's number,
// counted from 1. Both are optional. Real agents join a prompt that got no reply to the next one.

const USUAL_WORDS = { 401: "Incorrect API key provided", 429: "Rate limit reached" };

export const say = (text) => ({ do: "say", text });
/** Names the test that shows a task's criterion. */
export const proves = (test, criterion = 1) => say(`\nPROVES ${criterion}: ${test}\n`);
/** A stand-in asks first, unless `ask` is false. */
export const write = (path, content, more = {}) => ({ do: "write", path, content, ...more });
/** A stand-in also takes `ask`, its own `options`, `giveUpAfter` (ms) and `withdraw` (it then says so). */
export const run = (command, more = {}) => ({ do: "run", command, ...more });
/** The provider's error. A stand-in reports it as its agent would. */
export const fail = (status, message = USUAL_WORDS[status] ?? "Internal server error") => ({
  do: "fail",
  status,
  message,
});
/** Never answers. */
export const hang = () => ({ do: "hang" });
export const sleep = (ms) => ({ do: "sleep", ms });
/** Goes on once the file exists. Give an absolute path. */
export const waitForFile = (path) => ({ do: "waitForFile", path });
/** Calls the tool whose name ends in `name`, such as an MCP server's. */
export const callTool = (name, args = {}) => ({ do: "callTool", name, args });

// For real agents only.

/** Starts one of the agent's own subagents, whose prompt is looked up in the same script. */
export const subagent = (prompt) => ({ do: "subagent", prompt });

// For stand-ins only.

export const crash = (code = 1, stderr = "") => ({ do: "crash", code, stderr });
/** Prints text or bytes as they are; with `slowly`, one byte at a time. */
export const print = (data, more = {}) => ({ do: "print", bytes: [...Buffer.from(data)], ...more });
/** Sends any `session/update`. */
export const update = (update) => ({ do: "update", update });
/** Asks about these ACP tool calls all at once, and logs each `answered` as "TITLE: allowed" or "TITLE: denied". */
export const askTogether = (...calls) => ({ do: "askTogether", calls });
/** Sends any request, and logs the code of its error as an answer. */
export const request = (method, params) => ({ do: "request", method, params });
/** Ends the turn with a JSON-RPC error. */
export const rpcError = (code, message, data) => ({ do: "rpcError", code, message, data });
/** Ends the turn with this ACP stop reason, whether or not anything was said. */
export const stop = (reason) => ({ do: "stop", reason });
export const usageLimit = (resetsAt) =>
  rpcError(-32603, "Usage limit reached", { resets_at: Math.ceil(resetsAt / 1000) });
/** Sends `count` numbered chunks. With `toTool`, they are 300 bytes each of one tool call's output. */
export const flood = (count, more = {}) => ({ do: "flood", count, perSecond: 1000, ...more });
export const longLine = (megabytes) => ({ do: "longLine", megabytes });
/** What the turn reports as used. */
export const usage = (inputTokens, outputTokens, cost) => ({ do: "usage", inputTokens, outputTokens, cost });

export function stepsFor(script, prompt, number) {
  const found = (when) => (when instanceof RegExp ? when.test(prompt) : prompt.includes(when));
  return script.find(({ when = "", turn = number }) => turn === number && found(when))?.steps ?? [];
}
