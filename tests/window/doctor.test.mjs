import assert from "node:assert/strict";
import { test } from "node:test";
import { onLinux, write } from "../support/index.mjs";
import { desktop } from "./desktop.mjs";
import { FIXED, invoiceTools, planFiles } from "./samples.mjs";

test("a problem shows where a run or a loop is started, and consent lets it go on", onLinux, async (t) => {
  const { box, open } = await desktop(t);
  const project = invoiceTools(box);
  project.write(planFiles(1));
  const agent = box.standIn([{ steps: [write("total.js", FIXED)] }], { speaks: "cmd" });
  const idle = box.standIn([], { speaks: "cmd" });
  const choose = async (form, { spec }) => {
    await page.choose(`${form} [name=agent]`, "other");
    await page.type(`${form} [name=agent-command]`, spec);
  };
  // A run from before the deny rule, which ends unfinished.
  const earlier = ["run", "--task", "Earlier", "--verify", "false", "--rounds", "1", "--unattended"];
  await project.umpire([...earlier, "--agent", idle.spec]);
  await project.umpire(["rules", "deny", "git push *"]);
  const page = await open(project.dir);

  await page.click("a", "Earlier");
  await page.click("button", "Try again");
  await page.find("dialog", "cannot deny");
  assert.equal(idle.prompts().length, 1);
  await page.click("dialog button", "Go on all the same");
  await page.find("main", "Deny the same in its own settings");

  await page.click(".place", "Plan");
  await page.click("a, button", "Implement");
  await page.click("button", "Go on with these tasks");
  await page.click("button", "Start the loop");
  await choose("dialog", { spec: "acp:no-such-agent" });
  await page.click("dialog [type=submit]");
  await page.find("dialog [data-check=agent][data-health=problem]", "Install it");
  await page.review("doctor-loop");
  await page.click("dialog button", "Cancel");

  await page.click("a", "+ New run");
  await page.type(".repair [name=task]", "Round totals");
  await choose(".repair", agent);
  await page.click(".repair summary", "More options");
  await page.choose(".repair [name=approvals]", "unattended");
  await page.click(".repair button", "Check that this run will work");
  await page.find("[data-check=tests][data-health=warning]", "rounds a discount");
  await page.review("doctor-report");
  await page.click("button", "Start the repair");
  await page.find(".repair .checkup", "The run was not started");
  await page.find("[data-check=denials][data-health=problem]", "git push *");
  await page.review("doctor-consent");
  assert.deepEqual(agent.prompts(), []);
  await page.click(".repair .checkup .tick");
  await page.click("button", "Start the repair");
  await page.find(".status", "Passed");
});
