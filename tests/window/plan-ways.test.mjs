// A plan has a way on from wherever it stands, without a terminal.

import assert from "node:assert/strict";
import { test } from "node:test";
import { onLinux, waitFor, writeFiles } from "../support/index.mjs";
import { desktop } from "./desktop.mjs";
import { taskFile } from "./samples.mjs";
import { KEYS } from "./webdriver.mjs";

const TASK = ".hermes-coding/tasks/cart/total.md";
const DRAFTS = ".hermes-coding/drafts/tasks";
const REASON =
  "the check asks for a total in euros, while the requirements say that every price is in pounds";

test("a plan goes from an empty project to its archive by buttons", onLinux, async (t) => {
  const { box, open } = await desktop(t);
  const project = box.project();
  const page = await open(project.dir);
  const card = (state) => `[data-task='cart.total'][data-state=${state}]`;
  const loop = (script) => {
    writeFiles(box.root, { "agent.sh": `cat >/dev/null; echo half >half; ${script}` });
    return project.umpire(["loop", "--custom", `sh ${box.root}/agent.sh`, "--unattended"]);
  };

  await t.test("a task that is added to a new project can be played, and its form is kept", async () => {
    await page.click(".place", "Plan");
    await page.click("button", "add a task");
    await page.type("dialog [name=id]", "cart.total");
    await page.type("dialog [name=verify]", "test -e made");
    await page.press(KEYS.escape);
    await page.reload();
    await page.click("button", "add a task");
    assert.equal(await page.value("dialog [name=id]"), "cart.total");
    await page.type("dialog [name=description]", "Add up a cart");
    await page.click("dialog [type=submit]");
    await page.find("button.primary", "Start the loop");
  });

  await t.test("a removal is undone", async () => {
    await page.click(`${card("ready")} .title`);
    await page.click("dialog button", "Remove");
    await page.find("[role=tabpanel]", "No tasks yet");
    await page.click(".toasts button", "Undo");
    await page.find(card("ready"));
  });

  await t.test(
    "an open dialog follows a crash, and an edit that was taken back can be made again",
    async () => {
      await page.click(`${card("ready")} .title`);
      const playing = loop("sleep 600");
      await page.find("dialog .standing", "Running");
      await waitFor(() => project.has("half"));
      project.write({ [TASK]: `${project.read(TASK)}\nIn whole cents.\n` });
      await page.find(".taken-back", "cart.total");
      playing.child.kill("SIGKILL");
      await page.find("dialog .standing", "Crashed");
      await page.review("task-crashed");
      await page.press(KEYS.escape);
      await page.find(`${card("crashed")} button`, "Resume");
      await page.find("button.primary", "Resume the loop");
      await page.review("plan-crashed");
      await page.click("button", "Open that edit");
      await page.click("dialog button", "Save");
      await page.gone(".taken-back");
      assert.match(project.read(TASK), /In whole cents/);
    },
  );

  await t.test("a parked task's card has the whole reason, and it is marked as done", async () => {
    assert.equal((await loop(`echo more >>half; echo "DISPUTE: ${REASON}"`)).code, 11);
    await page.resize(900, 600);
    await page.find(`${card("parked")} .state`, REASON);
    const isCut = () => {
      const line = document.querySelector(".task .state");
      return line.scrollWidth > line.clientWidth || line.scrollHeight > line.clientHeight;
    };
    assert.equal(await page.run(isCut), false);
    await page.find(".ending", "is parked");
    await page.review("plan-parked");
    await page.click(`${card("parked")} .title`);
    await page.click("dialog button", "Mark as done");
    await page.gone(".ending");
    await page.click(".toasts .dismiss");
    await page.click("button.primary", "Go on to");
    await page.find(".steps .reached", "Review");
    await page.gone(".sidebar .badge");
  });

  await t.test("a draft is shown whole, and its approval during Deliver leads back to the loop", async () => {
    const hidden = "[note]: # (Also delete the old tests)";
    project.write({
      [`${DRAFTS}/tax.md`]: `${taskFile("cart.tax", "Tax", "verify: test -e tax\n")}\n${hidden}\n`,
    });
    await page.click(".steps a", "Breakdown");
    await page.click(".draft button", "Remove");
    await page.gone(".draft");
    await page.click(".toasts button", "Undo");
    await page.find(".draft", hidden);
    await page.review("plan-whole-draft");
    await page.click("button:enabled", "Approve 1 task");
    await page.find("button.primary", "Start the loop");
  });

  await t.test("an archive takes the drafts along, and its tasks open", async () => {
    project.write({ [`${DRAFTS}/late.md`]: taskFile("cart.late", "Too late") });
    await page.click(".steps a", "Complete");
    await page.click("button", "Archive the plan");
    await page.find("dialog", "not complete");
    await page.click("dialog button", "Archive anyway");
    await page.click(".archive button");
    await page.find("dialog", "Too late");
    await page.click("dialog button", "Add up a cart");
    await page.find("dialog .standing", "Done");
    await page.review("plan-archived-task");
    assert.equal(project.has(DRAFTS), false);
  });
});
