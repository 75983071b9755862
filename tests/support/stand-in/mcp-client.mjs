import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

/** Starts an MCP server as ACP describes it, calls one tool, and ends the server. */
export async function callMcpTool({ command, args, env }, name, input) {
  const variables = Object.fromEntries(env.map(({ name, value }) => [name, value]));
  const server = spawn(command, args, {
    env: { ...process.env, ...variables },
    stdio: ["pipe", "pipe", "inherit"],
  });
  const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const clientInfo = { name: "stand-in", version: "1.0.0" };
  send({
    id: 1,
    method: "initialize",
    params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo },
  });
  for await (const line of createInterface({ input: server.stdout })) {
    const { id, result, error } = JSON.parse(line);
    if (id === 1) {
      send({ method: "notifications/initialized" });
      send({ id: 2, method: "tools/call", params: { name, arguments: input } });
    } else if (id === 2) {
      server.stdin.end();
      return {
        ok: !error && !result.isError,
        output: error?.message ?? result.content.map((part) => part.text).join("\n"),
      };
    }
  }
  return { ok: false, output: "The server ended." };
}
