import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  callTool,
  crash,
  hang,
  onLinux,
  run,
  say,
  update,
  usageLimit,
  waitFor,
  waitForFile,
  write,
  writeFiles,
} from "../support/index.mjs";
import { desktop } from "./desktop.mjs";
import { FIXED, invoiceTools, PIXEL, pasteImage, startRepair, TEST } from "./samples.mjs";

const quietly = { ask: false };
const mend = write("total.js", FIXED, quietly);

test("the plugin goes into real Hermes only with consent, is updated and is removed", onLinux, async (t) => {
  const { box, open } = await desktop(t);
  await box.agent("hermes", []);
  const page = await open();
  const folder = join(box.home, ".hermes", "plugins", "umpire-approvals");
  await page.click(".place", "Agents");
  await page.click("button", "Make Hermes ask");
  await page.find("dialog", "config.yaml");
  await page.review("plugin-consent");
  await page.click("dialog button", "Cancel");
  await page.gone("dialog");
  assert.equal(existsSync(folder), false);

  await page.click("button", "Make Hermes ask");
  await page.click("dialog button", "Install the plugin");
  await page.find("[data-agent=hermes]", "Hermes asks before every command");
  await page.review("plugin");

  writeFiles(folder, { "__init__.py": "# An older one.\n" });
  await page.click("button", "Check again");
  await page.click("button", "Update the plugin");
  await page.click("dialog button", "Install the plugin");
  await page.click("button", "Remove the plugin");
  await page.find("button", "Make Hermes ask");
  assert.equal(existsSync(folder), false);
});

test("the controls that a plain run does not need", onLinux, async (t) => {
  const { box, open } = await desktop(t);
  box.standIn([{ when: "Round totals", steps: [mend] }], { speaks: "amp", as: "amp" });
  const project = invoiceTools(box);
  const broken = project.read("total.js");
  const page = await open(project.dir);

  /** Starts a run from a terminal, which is quicker than the form, and opens it. */
  async function watch(agent, task, ...more) {
    project.umpire(["run", "--task", task, "--agent", agent.spec, ...more]);
    await page.click(".place", task);
    await page.find("h1", task);
  }

  await t.test("the chosen fallback takes over at a usage limit", async () => {
    const limited = box.standIn([{ steps: [usageLimit(Date.now() + 3_600_000)] }]);
    await startRepair(page, limited, "Round totals", { choices: { fallback: "amp" } });
    await page.find(".status", "Passed");
    await page.find(".transcript", "Amp takes over");
    assert.equal(project.read("total.js"), FIXED);
    project.write({ "total.js": broken });
  });

  await t.test(
    "a turn's diff and its tool output show while it is played, and a dead process is noticed",
    async () => {
      const steps = [
        run("printf '\\033[31mred\\033[0m plain'", quietly),
        write("draft.md", "So far\n", quietly),
      ];
      const agent = box.standIn([
        {
          steps: [...steps, waitForFile(`${box.root}/more`), write("draft.md", "Further\n", quietly), hang()],
        },
      ]);
      const running = project.umpire(["run", "--task", "Draft it", "--agent", agent.spec]);
      await page.click(".place", "Draft it");
      await page.click(".tool summary", "printf");
      await page.find(".tool pre", "red plain");
      await page.click("[role=tab]", "Diff");
      await page.find(".diff .diff-line.added", "So far");
      writeFiles(box.root, { more: "" });
      await page.find(".diff .diff-line.added", "Further");

      running.child.kill("SIGKILL");
      await page.find(".status", "Interrupted");
      await page.find(".place [aria-label=Interrupted]");
      await page.click(".place", "Needs you");
      await page.find(".waiting-runs button", "Resume");
      await page.review("needs-you-interrupted");
      await page.click(".waiting-runs button", "Give up");
      await page.find(".empty", "Nothing needs you");
      project.git("clean", "-fq");
    },
  );

  await t.test("a team member that crashed has no tick, and the way on is a button", async () => {
    const agent = box.standIn([
      { when: "Your turn: CODE", steps: [crash(1, "It broke")] },
      { turn: 1, steps: [callTool("delegate", { role: "coder", task: "Mend it" })] },
    ]);
    await watch(agent, "Work together", "--team", "--verify", TEST);
    await page.find(".page-header button", "Resume");
    await page.find(".member", "Coder");
    assert.equal(await page.has(".member:has([aria-label=Done])", "Coder"), false);
    assert.doesNotMatch((await page.texts(".outcome")).join(), /umpire /);
    await page.review("team-crashed");
  });

  await t.test("a subagent is a row under its player, also after a reload", async () => {
    const child = (state) =>
      update({ sessionUpdate: "subagent_update", sessionId: "child", state: { state } });
    const agent = box.standIn([
      { turn: 1, steps: [child("running"), waitForFile(`${box.root}/go`), child("idle")] },
    ]);
    await watch(agent, "Get some help");
    await page.find("li:has(> .member) .subagent [aria-label=Working]");
    await page.review("subagent");
    writeFiles(box.root, { go: "" });
    await page.find(".outcome");
    await page.reload();
    await page.click("[role=tab]", "Call");
    await page.find(".subagent [aria-label=Ended]");
    assert.deepEqual(await page.texts(".subagent"), ["✓ Subagent"]);
  });

  await t.test("an approval that the agent gave up on expires, and cannot be given late", async () => {
    const steps = [run("touch late", { giveUpAfter: 100, withdraw: true }), say("Never mind."), hang()];
    await watch(box.standIn([{ steps }]), "Ask and give up");
    await page.find(".transcript", "Never mind.");
    await page.find(".transcript", "expired");
    await page.gone("button", "Allow once");
    await page.review("expired");
    await page.click("button", "Stop");
    await page.find(".status", "Stopped");
    assert.equal(project.has("late"), false);
  });

  const agent = box.standIn([
    { turn: 1, steps: [mend] },
    { when: "Like this", steps: [say("I see it.")] },
  ]);

  await t.test("a follow-up carries its image", async () => {
    await watch(agent, "Mend the rounding", "--verify", TEST, "--commit");
    await page.find(".status", "Passed");
    await page.run(pasteImage, PIXEL);
    await page.find(".thumbnails img");
    await page.type("[name=message]", "Like this");
    await page.review("follow-up");
    await page.click("button", "Follow up");
    await page.find(".transcript", "I see it.");
    await waitFor(
      async () => (await project.umpire(["runs", "--json"])).json.data.runs[0].outcome,
      "its end",
    );
    await page.gone(".thumbnails img");
    assert.deepEqual(await page.texts(".transcript .said"), ["You Like this (1 image)"]);
    const withImages = agent
      .log()
      .map(({ received }) => received?.params?.prompt ?? [])
      .filter((blocks) => blocks.some(({ data, mimeType }) => data === PIXEL && mimeType === "image/png"));
    assert.equal(withImages.length, 1);
    assert.match(JSON.stringify(withImages), /Like this/);
  });

  await t.test("a rewind past the user's commit asks a second time, and keeps the commit", async () => {
    project.write({ "mine.md": "Mine\n" });
    project.commit("By hand");
    const mine = project.git("rev-parse", "HEAD");
    const rewind = async () => {
      await page.click("button", "Rewind to before this turn");
      await page.click("dialog button", "Rewind");
      await page.find("dialog", "By hand");
    };
    await page.click(".shot", "Round 1");
    await rewind();
    await page.review("rewind-anyway");
    await page.click("dialog button", "Cancel");
    await page.gone("dialog");
    assert.equal(project.git("rev-parse", "HEAD"), mine);

    await rewind();
    await page.click("dialog button", "Rewind anyway");
    await page.find(".shot.rewound", "Round 1");
    assert.equal(project.git("log", "--format=%s"), "Start");
    assert.deepEqual([project.read("total.js"), project.read("mine.md")], [broken, "Mine\n"]);
    assert.match(project.git("for-each-ref", "--contains", mine, "--format=%(refname)"), /^refs\/umpire\//);
  });

  await t.test(
    "+ Task refuses an unknown dependency, and keeps what a terminal added meanwhile",
    async () => {
      const create = (id) =>
        project.umpire(["tasks", "create", "--id", id, "--module", "cart", "--description", id]);
      await create("cart.total");
      await page.click(".place", "Plan");
      await page.click("button", "+ Task");
      const fields = {
        id: "cart.tax",
        description: "Tax: a fifth",
        criteria: "It rounds\nIt adds",
        needs: "cart.none",
        verify: "node --test",
      };
      for (const [name, value] of Object.entries(fields)) await page.type(`dialog [name=${name}]`, value);
      await page.click("dialog button", "Add task");
      await page.find("dialog .bad", "cart.none");
      await page.review("add-task");

      await create("cart.meanwhile");
      await page.type("dialog [name=needs]", "cart.total");
      await page.click("dialog button", "Add task");
      await page.find("[data-column=waiting] [data-task='cart.tax']", "needs cart.total");
      await page.find("[data-task='cart.meanwhile']");
      const { json } = await project.umpire(["tasks", "get", "cart.tax", "--json"]);
      assert.deepEqual(
        [json.description, json.acceptanceCriteria, json.verify],
        ["Tax: a fifth", ["It rounds", "It adds"], "node --test"],
      );
    },
  );
});
