// Adds Umpire's reporter to vitest's arguments.
"use strict";

const { join } = require("node:path");
const suite = require("../node/suite.cjs");
const { offer } = require("./server.cjs");

function start() {
  const given = process.argv.slice(2);
  if (/^(list|bench|init)$/.test(given[0]) || given.some((word) => /^(--version|--help|-v|-h)$/.test(word)))
    return;
  process.env[suite.INSIDE] = "vitest";
  const send = suite.openSession("vitest");
  Reflect.set(globalThis, Symbol.for("umpire.session"), { send, describe: suite.describe, offer });

  if (/^(watch|dev)$/.test(given[0])) process.argv[2] = "run";
  const added = [
    "--run",
    "--no-cache",
    `--bail=${suite.stopsEarly() ? 1 : 0}`,
    `--reporter=${join(__dirname, "reporter.mjs")}`,
  ];
  if (!given.some((word) => /^--reporter(=|$)/.test(word))) added.push("--reporter=default");
  const files = suite.wantedFiles();
  if (files.length > 0) {
    if (!given.some((word) => word.startsWith("--passWithNoTests"))) added.push("--passWithNoTests=true");
    added.push(...files);
    send("partial");
  }
  // A flag that is given twice crashes vitest.
  suite.rewriteArguments(/^(-w|--(run|watch|bail|no-cache))(=|$)/, added);
}

module.exports = { start };
