// The values of `.env` files are masked wherever Umpire stores text.

import assert from "node:assert/strict";
import { test } from "node:test";
import { PlannedProject } from "../plan/looping.mjs";
import { onLinux, sandbox, say, update } from "../support/index.mjs";
import * as s from "./samples.mjs";

const KEY = "not-a-real-key-4711";
const IGNORED = { ".gitignore": ".env*\n" };

/** Nothing that Umpire keeps or commits has these words. */
async function assertNowhere(box, project, ...secrets) {
  const sought = secrets.flatMap((secret) => ["-e", secret]);
  // Kept copies of the files themselves have the secret by right, and the files' own form gives them away.
  const { stdout } = await box.start("grep", ["-rlF", ...sought, box.data, project.path("collab_logs")]);
  const copies = (await box.start("grep", ["-rlE", `^[A-Z_]+=(${secrets.join("|")})`, box.data])).stdout;
  assert.equal(stdout, copies);
  for (const secret of secrets) assert.ok(!project.git("log", "--all", "--format=%B").includes(secret));
}

test(
  "a key from .env that a test prints is masked, and the settings beside it are not",
  onLinux,
  async (t) => {
    const box = sandbox(t);
    const printing = `import fs from "node:fs";
const [key, ...settings] = fs.readFileSync(".env", "utf8").trim().split("\\n").map((line) => line.split("=")[1]);
console.log("Using", key, "with", ...settings);
test("accepts " + key, () => assert.equal(calc.add(1, 1), 2, "refused " + key));
`;
    const project = box.project({
      ...s.BROKEN_PROJECT,
      ...IGNORED,
      "calc.test.mjs": s.testFile("add") + printing,
    });
    project.write({ ".env": `API_KEY=${KEY}\nHOST=localhost\nNODE_ENV=development\nAUTH=true\n` });
    const agent = box.standIn([{ turn: 2, steps: [s.code("zero", "add")] }]);
    const { stdout } = await s.exits(0, project.umpire(s.repair(agent, "--commit")));
    assert.match(s.logOf(project), /Using \[API_KEY hidden\] with localhost development true/);
    assert.ok(!stdout.includes(KEY), stdout);
    await assertNowhere(box, project, KEY);
  },
);

test(
  "a nested .env that changes during a run in a worktree is masked before and after",
  onLinux,
  async (t) => {
    const box = sandbox(t);
    const project = box.project({ ...s.BROKEN_PROJECT, ...IGNORED });
    project.write({ "services/api/.env.local": `TOKEN=${KEY}\r\n` });
    const fresh = "made-up-in-the-turn";
    const output = (text, status) =>
      update({
        sessionUpdate: "tool_call_update",
        toolCallId: "cat",
        status,
        content: [{ type: "content", content: { type: "text", text } }],
      });
    const agent = s.mender(
      box,
      s.put("web/.env", `SESSION_SECRET=${fresh}\n`),
      say(`They are ${KEY.slice(0, 9)}`),
      say(`${KEY.slice(9)} and ${fresh}.\nLEARNED: use ${fresh}\n`),
      update({ sessionUpdate: "tool_call", toolCallId: "cat", title: `echo ${KEY}`, kind: "execute" }),
      output(`It has ${KEY.slice(0, 12)}`, "in_progress"),
      output(`It has ${KEY}`, "completed"),
    );
    await s.exits(0, project.umpire(s.repair(agent, "--worktree", "--land", "merge")));
    assert.match(s.logOf(project), /They are \[TOKEN hidden\] and \[SESSION_SECRET hidden\]/);
    await assertNowhere(box, project, KEY.slice(0, 12), fresh);
  },
);

test("a key is masked in a review's lines, and in what a player leaves undone", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project({ ...s.GREEN_PROJECT, ...IGNORED });
  project.write({ ".env": `API_KEY=${KEY}\n` });
  const loosened = s.testFile("zero").replace("equal(calc.zero(), 0)", `notEqual(calc.zero(), "${KEY}")`);
  const agent = box.standIn([
    { turn: 1, steps: [s.put("calc.test.mjs", loosened)] },
    { turn: 2, steps: [say(`UNFINISHED: ${KEY} is refused`)] },
  ]);
  await s.exits(10, project.umpire(s.repair(agent, "--rounds", "1")));
  const shown = JSON.stringify(await s.latest(project));
  assert.match(shown, /"after":"[^}]*API_KEY hidden/);
  assert.match(shown, /"leftUndone":"\[API_KEY hidden\] is refused"/);
  assert.ok(!shown.includes(KEY));
});

test("an edit of an .env file is masked before the file has it", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project({ ...s.BROKEN_PROJECT, ...IGNORED });
  const content = [{ type: "diff", path: project.path(".env"), oldText: null, newText: `API_KEY=${KEY}\n` }];
  const edit = update({
    sessionUpdate: "tool_call",
    toolCallId: "env",
    title: "Edit",
    kind: "edit",
    content,
  });
  await s.exits(0, project.umpire(s.repair(s.mender(box, edit))));
  await assertNowhere(box, project, KEY);
});

test("a key in a task reaches the agent, and no subject, title or record", onLinux, async (t) => {
  const box = sandbox(t);
  const project = box.project({ ...s.BROKEN_PROJECT, ...IGNORED });
  project.write({ ".env": `API_KEY=${KEY}\n` });
  const agent = s.mender(box);
  const args = ["--task", `Mend add for ${KEY}`, "--verify", s.TESTS, "--agent", agent.spec, "--commit"];
  await s.exits(0, project.umpire(["run", ...args], { env: { UMPIRE_LOG: "trace" } }));
  assert.ok(agent.prompts()[0].includes(KEY));
  assert.equal(s.subjects(project)[1], "Mend add for [API_KEY hidden]");
  await assertNowhere(box, project, KEY);
});

test("a test that is named after a value keeps its name when the value enters .env", onLinux, async (t) => {
  const box = sandbox(t);
  const named = `${s.testFile("add")}test("refuses test-api-key", () => assert.equal(calc.zero(), 0));\n`;
  const project = box.project({ ...s.BROKEN_PROJECT, ...IGNORED, "calc.test.mjs": named });
  await s.exits(
    0,
    project.umpire(s.repair(s.mender(box, s.put(".env", "API_KEY=test-api-key\n")), "--rounds", "1")),
  );
});

test("a LEARNED line and a note are masked in progress.txt", onLinux, async (t) => {
  const play =
    '. ./.env; put one 1; echo "LEARNED: it is $API_KEY"; hermes-coding progress append "Or $API_KEY" --project';
  const project = new PlannedProject(t, IGNORED, { "a.one": { play } });
  project.write(".env", `API_KEY=${KEY}\n`);
  await project.loop(0, "--test", "true");
  assert.match(
    project.read(".hermes-coding/progress.txt"),
    /Or \[API_KEY hidden\]\n.*it is \[API_KEY hidden\]/,
  );
});
