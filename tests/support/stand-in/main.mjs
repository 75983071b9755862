// A scripted agent. Its one argument is the file that the sandbox wrote for it.

import { appendFileSync, readFileSync } from "node:fs";
import { say, stepsFor } from "../steps.mjs";
import { play } from "./play.mjs";

const [file, ...args] = process.argv.slice(2);
const withPatterns = (key, value) =>
  key === "when" && value.pattern ? new RegExp(value.pattern, value.flags) : value;
const {
  script,
  speaks,
  logFile,
  onStart = [],
  capabilities,
  logins,
} = JSON.parse(readFileSync(file, "utf8"), withPatterns);

const log = (entry) => appendFileSync(logFile, `${JSON.stringify(entry)}\n`);
const logged = (key) =>
  readFileSync(logFile, "utf8")
    .split("\n")
    .slice(0, -1)
    .flatMap((line) => JSON.parse(line)[key] ?? []);

/** Turns are counted over all of this stand-in's processes. */
function stepsOf(prompt) {
  log({ prompt });
  const steps = stepsFor(script, prompt, logged("prompt").length);
  // An empty reply is an error, except from a `cmd:` agent.
  const isSilent = steps.every((step) => ["sleep", "waitForFile", "usage"].includes(step.do));
  return isSilent && speaks !== "cmd" ? [...steps, say("Done.")] : steps;
}

log({ started: { pid: process.pid, args, cwd: process.cwd() } });
await play(onStart, {});
const { serve } = await import(speaks === "acp" ? "./acp.mjs" : "./one-shot.mjs");
await serve({ speaks, args, capabilities, logins, stepsOf, log, logged });
