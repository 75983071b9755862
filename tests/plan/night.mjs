// The tasks of a night's work, for the tests of its review. Each `play` is the agent's script.

import { feature, testOf } from "./looping.mjs";

export const NODE = ["--test", "node --test", "--rounds", "1", "--no-challenge"];
export const baseTest = (value) =>
  `const { test } = require("node:test");\nconst assert = require("node:assert");\ntest("base", () => {\n  assert.equal(require("../base.js"), ${value});\n});`;
export const FILES = { "base.js": "module.exports = 1;\n", "test/base.test.js": `${baseTest(1)}\n` };

const wasSentBack = 'grep -q "sends it back" "$HOME/prompt-$UMPIRE_TASK-$round"';
const base = (value) =>
  `put base.js 'module.exports = ${value};'; put test/base.test.js '${baseTest(value)}'`;

export const proved = (name) => ({ criteria: [`${name} is one`], play: feature(name) });

/** Changes what a test expects. Sent back, it makes that three. */
export const changed = {
  criteria: ["base is more"],
  play: `if ${wasSentBack}; then ${base(3)}; else ${base(2)}; fi; echo "REASON: The task asks for more."`,
};

/** Shows only its first criterion, until it is sent back. */
export const halfShown = {
  criteria: ["left is one", "right is one"],
  play: `${feature("left")}; echo "PROVES 1: left"; if ${wasSentBack}; then ${feature("right")}; echo "PROVES 2: right"; fi`,
};

export const docs = { fields: "kind: docs", criteria: ["It is told"], play: "put GUIDE.md 'How to count'" };

/** Fails, until it is sent back. */
export const failing = {
  play: `if ${wasSentBack}; then ${feature("late")}; else put test/late.test.js '${testOf("late", 1)}'; put late.js 'module.exports = 2;'; fi`,
};

/** Its code and its test need `name`. */
export const building = (name, on) => ({
  fields: `dependencies: [${on}]`,
  play: `put top.js 'module.exports = require("./${name}.js") + 1;'; put test/top.test.js '${testOf("top", 2)}'`,
});
