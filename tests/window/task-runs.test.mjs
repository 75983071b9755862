import assert from "node:assert/strict";
import { test } from "node:test";
import { onLinux, program, proves, say, write, writeFiles } from "../support/index.mjs";
import { desktop } from "./desktop.mjs";
import { FIXED, invoiceTools, planFiles, STILL_WRONG, TEST, testFile } from "./samples.mjs";

const put = (file, text) => write(file, text, { ask: false });
const feature = [
  put("cents.js", "export const cents = (euros) => euros * 100;\n"),
  put("cents.test.js", testFile('{ cents } from "./cents.js"', ["cents", "cents(2)", 200])),
  proves("cents"),
];

test("a task that its loop left undone goes on from its own screen", onLinux, async (t) => {
  const { box, open } = await desktop(t);
  const page = await open();
  await page.find("h1");

  /** Opens the run of the only task, once its loop has ended with this exit code. */
  async function leftUndone(name, script, jobs, exit) {
    const project = invoiceTools(box, name);
    project.write({ "total.js": FIXED, ...planFiles(1) });
    project.commit("Plan");
    await project.umpire(["state", "set", "--phase", "implement"]);
    const flags = ["--tool", box.standIn(script).spec, "--test", TEST, "--rounds", "1", "--jobs", jobs];
    const loop = await project.umpire(["loop", ...flags, "--unattended", "--no-challenge"]);
    assert.equal(loop.code, exit, loop.stdout + loop.stderr);
    await box.start(program("umpire-desktop"), [project.dir]);
    await page.find(".project", name);
    await page.click(".place", "m0.t0");
    await page.find(".review-top", "work is set aside");
    return project;
  }

  await t.test("a failed one is overruled, which shows as in progress", async () => {
    const project = await leftUndone("failed", [{ steps: [put("total.js", STILL_WRONG)] }], "1", 10);
    await page.review("task-set-aside");
    project.write({
      ".git/hooks/pre-commit": `#!/bin/sh\nuntil [ -e '${box.root}/hooked' ]; do sleep 0.1; done\n`,
    });
    await page.click(".shot", "Round 1");
    await page.click("button", "Overrule and accept");
    await page.click("dialog button", "Overrule");
    await page.find(".intervention", "The overruling of round 1");
    await page.review("overruling");
    writeFiles(box.root, { hooked: "" });
    await page.gone(".intervention");
    await page.find(".outcome", "waits to be resumed");
    await page.click("button", "Resume");
    await page.find(".sidebar .place", "1/1");
    assert.equal(project.read("total.js"), STILL_WRONG);
  });

  await t.test("a parked one, whose worktree is gone, is resumed and answered", async () => {
    const script = [
      { when: "The disputed test stands", steps: [put("total.js", FIXED), ...feature] },
      { steps: [put("total.js", STILL_WRONG), say("DISPUTE: rounds a discount should cut")] },
    ];
    const project = await leftUndone("parked", script, "2", 11);
    await page.click("button", "Resume");
    await page.find(".question", "should cut");
    await page.click("button", "The test stands");
    await page.find(".sidebar .place", "1/1");
    assert.equal(project.has("cents.js"), true);
  });
});
