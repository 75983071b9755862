// What end-to-end tests and benchmarks import. docs/contributing.md shows how they use it.

export { TOKENS_PER_REPLY } from "./dialects.mjs";
export { onLinux } from "./isolate.mjs";
export { REAL_AGENTS } from "./real-agents.mjs";
export { isAlive, program, repository, sandbox, tools, writeFiles } from "./sandbox.mjs";
export * from "./steps.mjs";
export { waitFor } from "./wait.mjs";
