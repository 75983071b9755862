import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { callTool, onLinux, run, sandbox, subagent } from "../support/index.mjs";
import { converse, driver } from "./converse.mjs";

const WITH_SECRET = "API_KEY=sk-abcdefghijklmnopqrstuvwxyz012345 touch allowed";

test("with the plugin, real Hermes asks once for every command", onLinux, async (t) => {
  const box = sandbox(t);
  const code = "open('from-code', 'w')";
  const steps = [
    run(WITH_SECRET),
    run("touch denied"),
    run("rm -rf junk"),
    callTool("execute_code", { code }),
    subagent("Help"),
  ];
  const model = await box.agent("hermes", [{ when: "Work", steps }]);
  const project = box.project({ "junk/file": "" });
  const plugin = async (...verb) => (await box.start(driver, ["plugin", ...verb])).json;
  assert.equal(await plugin(), "missing");
  assert.equal(await plugin("install"), "installed");

  const talk = converse(box, project, { agent: "hermes" });
  const turn = await talk.turn("Work", { allow: ({ action }) => /allowed|junk/.test(action.command) });
  assert.deepEqual(
    turn.questions.map(({ action }) => action.command ?? action.name),
    [WITH_SECRET, "touch denied", "rm -rf junk", "execute_code"],
  );
  assert.deepEqual(turn.questions.at(-1).details, [{ name: "code", text: code }]);
  assert.equal(turn.questions[0].expiresIn, 59);
  assert.deepEqual(["allowed", "denied", "junk", "from-code"].map(project.has), [true, false, false, false]);
  assert.match(model.requests.at(-1).results.at(-1), /Do this part yourself/);
  assert.deepEqual(turn.notices, []);

  assert.equal(await plugin("remove"), "missing");
  assert.ok(!existsSync(join(box.home, ".hermes", "plugins", "umpire-approvals")));
});
