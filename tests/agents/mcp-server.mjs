// An MCP server with one tool, which answers with its argument and a variable that it was given.

import { createInterface } from "node:readline";

const inputSchema = {
  type: "object",
  properties: { word: { type: "string" } },
  required: ["word"],
};
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "umpire", version: "1.0.0" },
  }),
  "tools/list": () => ({ tools: [{ name: "echo_word", description: "Repeats a word.", inputSchema }] }),
  "tools/call": ({ arguments: { word } }) => ({
    content: [{ type: "text", text: `${word} ${process.env.SERVER_TOKEN}` }],
  }),
};

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = methods[method]?.(params) ?? {};
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
});
