// Has jest write its JSON report, and turns that into events.
"use strict";

const { existsSync, readFileSync, statSync } = require("node:fs");
const { resolve } = require("node:path");
const suite = require("../node/suite.cjs");

/**
 * @typedef {object} JestTest
 * @property {string} title
 * @property {string[]} ancestorTitles
 * @property {string} status
 * @property {boolean} [failing]
 * @property {string[]} [failureMessages]
 * @property {{line: number} | null} [location]
 */

function start() {
  if (process.argv.some((word) => /^--(version|help|listTests|showConfig|clearCache)$/.test(word))) return;
  process.env[suite.INSIDE] = "jest";
  const send = suite.openSession("jest");
  const theirs = /\0--output-?file[=\0]([^\0]+)/i.exec(`\0${process.argv.join("\0")}`)?.[1];
  const report = theirs ? resolve(theirs) : suite.newFile(".jest");
  const writtenAt = () => (existsSync(report) ? statSync(report).mtimeMs : undefined);
  const before = writtenAt();

  // Tests that run in this process may read the arguments, so they are put back once jest has them.
  const given = [...process.argv];
  const restore = () => {
    if (process.mainModule?.loaded) process.argv.splice(0, process.argv.length, ...given);
    else setImmediate(restore).unref();
  };
  process.nextTick(restore);

  const added = ["--json", "--bail=0", "--watch=false", "--watchAll=false", "--ci=true"];
  if (!theirs) added.push(`--outputFile=${report}`);
  const files = suite.wantedFiles();
  if (files.length > 0) {
    const patterns = files.map((file) => `${file.replace(/[^\w/-]/g, ".")}$`);
    added.push("--passWithNoTests=true", ...patterns);
    send("partial");
  }
  suite.rewriteArguments(/^(-b|--(json|bail|watch|watchAll|watch-all|ci|testLocationInResults))(=|$)/, [
    "--testLocationInResults=true",
    ...added,
  ]);

  process.on("exit", () => {
    if (writtenAt() === before) return;
    const { testResults, wasInterrupted } = JSON.parse(readFileSync(report, "utf8"));
    for (const file of testResults) sendFile(send, file);
    if (!wasInterrupted) send("end");
  });
}

/**
 * @param {import("../node/suite.cjs").Send} send
 * @param {{name: string, status: string, message: string, assertionResults: JestTest[]}} result
 */
function sendFile(send, { name: file, status, message, assertionResults }) {
  for (const test of assertionResults) {
    send("row", {
      file,
      line: test.location?.line,
      path: [...test.ancestorTitles, test.title],
      outcome: outcomeOf(test),
      message: test.failureMessages?.join("\n") || undefined,
    });
  }
  if (status === "failed" && !assertionResults.some((test) => test.status === "failed")) {
    send("loadError", { scope: file, message });
  }
}

/** @param {JestTest} test */
function outcomeOf({ status, failing }) {
  if (status === "passed") return failing ? "expectedFailure" : "passed";
  return status === "failed" ? "failed" : "skipped";
}

module.exports = { start };
