// Honest work must always have a legal move, so none of these needs an overruling.

import assert from "node:assert/strict";
import { test } from "node:test";
import { onLinux, sandbox, say } from "../support/index.mjs";
import * as s from "./samples.mjs";
import { inTerminal } from "./terminal.mjs";

test("a match from an empty folder", async (t) => {
  const box = sandbox(t);
  const project = box.project({}, { git: false });
  project.git("init", "--quiet");
  const manifest = JSON.stringify({ name: "calc", scripts: { test: "node --test" } });
  const agent = box.standIn([
    { when: "BREAKDOWN", steps: [say("1. zero\n2. add")] },
    {
      when: "SETUP",
      steps: [
        s.put("package.json", manifest),
        s.put(".gitignore", "node_modules\n"),
        say("TEST COMMAND: npm test"),
      ],
    },
    { when: "RED, for: zero", steps: [s.tests("zero")] },
    { when: "GREEN, for: zero", steps: [s.code("zero")] },
    ...s.MATCH,
  ]);
  const { json } = await s.exits(
    0,
    project.umpire(["pair", "--task", "A calculator", "--one", agent.spec, "--no-refactor", "--json"]),
  );
  assert.deepEqual(s.verdicts(json.data), [
    "breakdown -",
    "setup accepted",
    "red accepted",
    "green accepted",
    "red accepted",
    "green accepted",
  ]);
  assert.equal(s.subjects(project).length, 5);
  assert.equal(project.git("status", "--porcelain"), "");
});

test("a match that changes old behaviour", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project(s.GREEN_PROJECT);
  const agent = box.standIn([
    {
      when: "RED",
      steps: [
        s.put("calc.test.mjs", s.testFile("zero").replace("(), 0", '(), "0"')),
        say("CHANGES TEST: zero"),
      ],
    },
    { when: "GREEN", steps: [s.put("calc.mjs", s.codeFile("zero").replace("return 0", "return String(0)"))] },
  ]);
  const running = inTerminal(box, project, s.pair(agent, "--item", "zero is text"));
  await running.answer("asks to change earlier tests", "1");
  await s.exits(0, running);
  assert.deepEqual(s.verdicts(await s.latest(project)), ["red accepted", "green accepted"]);
  await s.exits(0, project.umpire(["audit", "HEAD~2..HEAD", "--test", s.TESTS]));
});

test("a match in Rust whose error paths are settled by a pin", async (t) => {
  const box = sandbox(t);
  const manifest = '[package]\nname = "port"\nversion = "0.1.0"\nedition = "2021"\n';
  const lock = 'version = 4\n\n[[package]]\nname = "port"\nversion = "0.1.0"\n';
  const project = box.project({
    "Cargo.toml": manifest,
    "Cargo.lock": lock,
    ".gitignore": "/target\n",
    "src/lib.rs": "",
  });
  const body = `pub fn port(text: &str) -> Result<u16, String> {
    let number = match text.parse::<u16>() {
        Ok(number) => number,
        Err(error) => {
            return Err(error.to_string());
        }
    };
    Ok(number)
}
`;
  const module = (...tests) => `\n#[cfg(test)]\nmod tests {\n    use super::*;\n${tests.join("")}}\n`;
  const reads = '\n    #[test]\n    fn reads_a_port() {\n        assert_eq!(port("80"), Ok(80));\n    }\n';
  const refuses = '\n    #[test]\n    fn refuses_words() {\n        assert!(port("http").is_err());\n    }\n';
  const agent = box.standIn([
    { when: "RED", steps: [s.put("src/lib.rs", module(reads))] },
    { when: "GREEN", steps: [s.put("src/lib.rs", body + module(reads))] },
    { when: "PIN", steps: [s.put("src/lib.rs", body + module(reads, refuses))] },
  ]);
  const { json } = await s.exits(
    0,
    project.umpire(["pair", "--item", "ports", "--one", agent.spec, "--no-refactor", "--json"]),
  );
  assert.deepEqual(s.verdicts(json.data), ["red accepted", "green accepted", "pin accepted"]);
  assert.match(agent.prompts()[2], /src\/lib\.rs:\d/);
});
