// The steps that mean the same in every protocol.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { waitFor } from "../wait.mjs";

export const print = (data) => new Promise((resolve) => process.stdout.write(data, resolve));

export const common = {
  write({ path, content }) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return { ok: true, output: "" };
  },
  async run({ command }) {
    const child = spawn(command, { shell: true, stdio: ["ignore", "pipe", "inherit"] });
    const [output, [code]] = await Promise.all([text(child.stdout), once(child, "exit")]);
    return { ok: code === 0, output };
  },
  sleep: ({ ms }) => sleep(ms),
  hang: () => sleep(2 ** 31 - 1),
  waitForFile: ({ path }) => waitFor(() => existsSync(path), path),
  async crash({ code, stderr }) {
    await new Promise((resolve) => process.stderr.write(stderr, resolve));
    process.exit(code);
  },
  async print({ bytes, slowly }) {
    if (!slowly) return print(Buffer.from(bytes));
    for (const byte of bytes) await print(Buffer.of(byte)).then(() => sleep(1));
  },
  async flood({ count, perSecond, toTool, stamped }, agent) {
    const start = Date.now();
    for (let i = 0; i < count; i++) {
      const early = start + (i * 1000) / perSecond - Date.now();
      if (early > 10) await sleep(early);
      await (toTool
        ? agent.toolOutput(`${`chunk ${i}`.padEnd(299)}\n`)
        : agent.say({ text: stamped ? `${Date.now()}${i % 10 ? " " : "\n\n"}` : `chunk ${i}\n` }));
    }
  },
};

/** Plays steps until one of the agent's own ends the turn by giving `{ end }`. */
export async function play(steps, agent, signal) {
  for (const step of steps) {
    if (signal?.aborted) return;
    const act = agent[step.do] ?? common[step.do];
    if (!act) throw new Error(`This stand-in cannot ${step.do}.`);
    const outcome = await act(step, agent);
    if (outcome?.end) return outcome.end;
  }
}

/** Prints `megabytes` of x without holding them. */
export async function printLong(megabytes) {
  const piece = "x".repeat(1_000_000);
  for (let i = 0; i < megabytes; i++) await print(piece);
}
