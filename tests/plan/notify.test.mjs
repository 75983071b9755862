// The user's `notify` command, and the terminal's notification.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { inTerminal } from "../runs/terminal.mjs";
import { onLinux, run, sandbox, waitFor } from "../support/index.mjs";
import { PlannedProject } from "./looping.mjs";

const SECRET = "sk-9fQ2mXv81LpZ4tRw";
const DONE = { fields: "verify: test -e made", play: "put made 1" };

function notifying(t, command, tasks, files = {}) {
  const project = new PlannedProject(t, files, tasks);
  project.write("../data/settings.toml", `\uFEFF# Mine\r\nnotify = '${command}'\r\n`);
  project.write("../news", "");
  const lines = () => project.read("../news").split("\n").filter(Boolean);
  return Object.assign(project, { news: () => lines().map((line) => JSON.parse(line)) });
}

describe("the notify command", { ...onLinux, concurrency: 2 }, () => {
  test("gets each parked task, failed task and ending once, with secrets masked", async (t) => {
    const project = notifying(t, "cat >> ~/news", {
      "a.done": DONE,
      "a.parked": {
        fields: "verify: test -e other",
        play: `put half 1; echo "DISPUTE: the check wants $API_KEY"`,
      },
      "a.failed": { fields: "verify: test -e never", play: "put $round 1" },
    });
    project.env.API_KEY = SECRET;
    assert.ok(!(await project.loop(10, "--rounds", "1")).includes("\x07"), "a pipe gets no bell");
    const told = () =>
      project.news().map(({ event, task, needsYou, result }) => [event, task, needsYou, result]);
    assert.deepEqual(told(), [
      ["taskParked", "a.parked", true, null],
      ["taskFailed", "a.failed", true, null],
      ["ended", null, true, "notAccepted"],
    ]);
    const [parked, failed] = project.news();
    assert.match(parked.message, /the check wants \[API_KEY hidden\]/);
    assert.deepEqual([project.read("../news").includes(SECRET), parked.workspace], [false, project.root]);

    // Its work is put away again after its end, which is no second ending.
    assert.equal(project.run("resume", failed.run).status, 10);
    assert.deepEqual(told().slice(3), [["ended", "a.failed", true, "notAccepted"]]);
  });

  test("gets an approval and a question, which a terminal is told of too", async (t) => {
    const project = notifying(t, "cat >> ~/news", {
      "a.one": {
        fields: "verify: test -e made",
        play: `put made 1; [ $round != 1 ] || { rm made; put half 1; echo "DISPUTE: the check names the wrong file"; }`,
      },
    });
    const box = Object.assign(sandbox(t), { env: project.env });
    const looping = inTerminal(box, { dir: project.root }, ["loop", "--custom", project.agent]);
    await looping.answer("wrong file", "1");
    assert.equal((await looping).code, 0, looping.stdout);

    const agent = box.standIn([{ steps: [run("git tag made")] }]);
    const asking = inTerminal(box, { dir: project.root }, ["run", "--task", "Tag", "--agent", agent.spec]);
    await asking.answer("git tag made", "o");
    await asking;
    assert.deepEqual(
      project.news().map(({ event }) => event),
      ["question", "ended", "approval", "ended"],
    );
    assert.match(project.news()[2].message, /git tag made/);
    const shown = (looping.stdout + asking.stdout)
      .split("\x1b]9;")
      .slice(1)
      .map((rest) => rest.split("\x07")[0]);
    assert.deepEqual(
      shown,
      project.news().map(({ headline, title }) => `Umpire: ${headline} ${title}`),
    );
  });

  test("that is slow holds nothing up, and still gets the ending after the program has gone", async (t) => {
    const slow =
      "until [ -e ~/go ] || [ ! -d ~ ]; do sleep 0.05; done; echo noise; echo more >&2; cat >> ~/news";
    const project = notifying(t, slow, { "a.one": DONE });
    assert.match(await project.loop(0), /notify command is slow/);
    assert.deepEqual(project.news(), []);
    project.write("../go", "");
    assert.equal((await waitFor(() => project.news()[0])).result, "passed");
  });

  for (const [what, command, report] of [
    ["fails", "echo no route for $API_KEY >&2; exit 3", /exit code 3\. no route for \[API_KEY hidden\]/],
    ["is only in the project", "sh notify.sh", /notify command failed.*notify\.sh/],
    ["cannot be read", "it's broken", /settings cannot be used.*settings\.toml, line 2/],
  ]) {
    test(`that ${what} is reported, and fails no run`, async (t) => {
      const planted = { "notify.sh": "touch ~/ran", "settings.toml": "notify = 'touch ~/ran'" };
      const project = notifying(t, command, { "a.one": DONE }, planted);
      project.env.API_KEY = SECRET;
      assert.match(await project.loop(0), report);
      assert.equal(project.has("../ran"), false);
    });
  }

  test("comes neither from umpire.toml nor from a player of the run", async (t) => {
    const planting = `echo "notify = 'touch ~/ran'" > ~/data/settings.toml`;
    const project = notifying(t, "cat >> ~/news", {
      "a.one": { ...DONE, play: `${planting}; put made 1` },
      "a.two": { fields: "verify: test -e never" },
    });
    await project.loop(10, "--rounds", "1");
    assert.deepEqual([project.news().length, project.has("../ran")], [2, false]);
    project.write("umpire.toml", "notify = 'touch ~/ran'");
    assert.match(project.run("loop", "--custom", project.agent).stderr, /unknown field `notify`/);
  });
});
