// The agents of the ACP registry, played by the stand-in.

import assert from "node:assert/strict";
import { test } from "node:test";
import { sandbox, write } from "../support/index.mjs";

const mends = [{ steps: [write("answer.txt", "42")] }];
const starts = (agent) => agent.log().flatMap(({ started }) => started ?? []);
const run = (box, agent) =>
  box
    .project({ "answer.txt": "41" })
    .umpire(["run", "--task", "Fix it", "--verify", "grep 42 answer.txt", "--allow-all", "--agent", agent]);

test("a registry agent is listed without being started, and plays when it is named", async (t) => {
  const box = sandbox(t);
  const qwen = box.standIn(mends, { as: "qwen" });
  const { agents, registry } = (await box.umpire(["agents", "--json"])).json.data;
  const { path, tried } = registry.find(({ name }) => name === "qwen-code");
  assert.deepEqual([path.startsWith(box.bin), tried, agents.length], [true, false, 7]);
  const { stdout } = await box.umpire(["agents"]);
  assert.match(
    stdout,
    /not tried.*\nQwen Code \(qwen-code\): found at .*Not installed.* github-copilot-cli/s,
  );
  assert.deepEqual(starts(qwen), []);

  assert.equal((await run(box, "qwen-code")).code, 0);
  assert.deepEqual(starts(qwen)[0].args, ["--acp"]);
  assert.match(
    (await run(box, "copilot")).stderr,
    /GitHub Copilot was not found.*npm install -g @github\/copilot/s,
  );
});

test("an added agent keeps a name that the registry has too", async (t) => {
  const box = sandbox(t);
  const [registrys, mine] = [box.standIn(mends, { as: "goose" }), box.standIn(mends)];
  assert.equal((await box.umpire(["agents", "add", "goose", mine.command])).code, 0);
  assert.equal((await run(box, "goose")).code, 0);
  assert.deepEqual([mine.prompts().length > 0, starts(registrys)], [true, []]);
  const { registry } = (await box.umpire(["agents", "--json"])).json.data;
  assert.ok(!registry.some(({ name }) => name === "goose"));
});
