// Drives the agents crate through its `converse` example.

import { join } from "node:path";
import { createInterface } from "node:readline";
import { program, repository, waitFor } from "../support/index.mjs";

export const driver = program(join("examples", "converse"));

export const MCP_SERVER = [process.execPath, [join(repository, "tests", "agents", "mcp-server.mjs")]];

/** One pixel. */
export const IMAGE = {
  mediaType: "image/png",
  base64: "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
};

/** `launch` is `{ agent, model, conversation, mcp }`. `through` is a command that starts the driver. */
export function converse(box, project, launch, through = []) {
  const [file, ...args] = [...through, driver, JSON.stringify(launch)];
  const running = box.start(file, args, { cwd: project.dir, input: null });
  const send = (order) => running.child.stdin.write(`${JSON.stringify(order)}\n`);
  const events = [];
  let decide;
  createInterface({ input: running.child.stdout }).on("line", (line) => {
    const event = JSON.parse(line);
    events.push(event);
    const verdict = event.question && decide(event.question);
    if (typeof verdict === "boolean") talk.answer(event.question.number, verdict);
  });
  const talk = {
    pid: running.child.pid,
    events,
    answer: (number, allow) => send({ answer: [number, allow ? null : "The user said no."] }),
    cancel: () => send("cancel"),
    /** Plays a turn. `allow` answers each question with true or false, or leaves it open. */
    async turn(prompt, { allow = () => true, images = [] } = {}) {
      const first = events.length;
      decide = allow;
      send({ prompt: [prompt, images] });
      const all = (kind) => events.slice(first).flatMap((event) => event[kind] ?? []);
      const gone = () => running.child.stdout.readableEnded;
      await waitFor(
        () => events.findLastIndex((event) => event.end) >= first || gone(),
        "the end of the turn",
      );
      const [end] = all("end");
      if (!end) throw new Error(`The driver ended: ${(await running).stderr}`);
      const tools = all("tool");
      const calls = [...new Map(tools.map((tool) => [tool.id, tool])).values()];
      return { ...end, texts: all("text"), notices: all("notice"), questions: all("question"), tools, calls };
    },
    close() {
      running.child.stdin.end();
      return running;
    },
  };
  return talk;
}
