// Has turbo run every task, to the end, with no cache.
"use strict";

/**
 * Turbo's strict mode drops Umpire's variables, and passes on this one. Loose mode would show the tests
 * variables that the project keeps from them.
 */
const CARRIER = "TURBO_UMPIRE";

function packVariables() {
  const ours = Object.entries(process.env).filter(([name]) =>
    /^(UMPIRE_|NX_|WIREIT_|pnpm_config_bail)/.test(name),
  );
  process.env[CARRIER] = JSON.stringify(Object.fromEntries(ours));
}

function unpackVariables() {
  const packed = process.env[CARRIER];
  delete process.env[CARRIER];
  if (packed && !process.env.UMPIRE_SUITE) Object.assign(process.env, JSON.parse(packed));
}

const OTHER_COMMANDS =
  /^(bin|boundaries|completion|daemon|devtools|docs|exec|gen|generate|get-mfe-port|hook|info|link|login|logout|ls|prune|query|scan|setup|telemetry|unlink|watch)$/;
const UNWANTED = /^--(affected|cache|continue|force|no-cache|remote-only|remote-cache-read-only)(=|$)/;

/** @param {string} program */
function start(program) {
  const { rewriteArguments } = require("../node/suite.cjs");
  if (OTHER_COMMANDS.test(process.argv[2])) return;
  const [major, minor] = require(`${program}/../../package.json`).version.split(".").map(Number);
  const noCache =
    major > 2 || (major === 2 && minor >= 3) ? ["--cache=local:,remote:"] : ["--force", "--no-cache"];
  rewriteArguments(
    UNWANTED,
    [...noCache, "--continue"],
    (flag, next) => flag === "--cache" || /^(true|false)$/.test(next),
  );
  for (let at = 2; at < process.argv.length && process.argv[at] !== "--"; at++) {
    const [, flag = "", filter] = /^(--filter=|-F=?)?(.*)$/s.exec(process.argv[at]) ?? [];
    if (flag || /^(--filter|-F)$/.test(process.argv[at - 1]))
      process.argv[at] = flag + withoutCommits(filter);
  }
}

/**
 * Tests that are picked by what changed since a commit would come and go between Umpire's runs.
 * @param {string} filter
 */
function withoutCommits(filter) {
  const rest = filter.replace(/(\.\.\.)?\[[^\]]*\](?![^{]*\})/, "");
  if (rest === filter || filter.startsWith("!")) return filter;
  return /^[.^]*$/.test(rest) ? "*" : rest;
}

module.exports = { packVariables, start, unpackVariables };
