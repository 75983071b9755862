import { test } from "node:test";
import { onLinux, run, say, waitForFile, writeFiles } from "../support/index.mjs";
import { desktop } from "./desktop.mjs";
import { invoiceTools, startRepair } from "./samples.mjs";

test("a click counts when the run changes between press and release", onLinux, async (t) => {
  const { box, open } = await desktop(t);
  const page = await open(invoiceTools(box).dir);
  const askAfter = (file) => [waitForFile(`${box.root}/${file}`), run(`echo ${file}`)];
  const agent = box.standIn([{ steps: [say("Begun."), ...askAfter("first"), ...askAfter("second")] }]);
  await startRepair(page, agent, "Ask twice");
  await page.find(".transcript", "Begun.");

  await t.test("on a row of a list", async () => {
    await page.click(".place", "Needs you");
    await page.find("h1", "Needs you");
    await page.slowClick(".place", "Ask twice", async () => {
      writeFiles(box.root, { first: "" });
      await page.find(".approval", "echo first");
    });
    await page.find("h1", "Ask twice");
    await page.find(".place", "Needs you1");
    await page.click("button", "Allow once");
    await page.gone(".place", "Needs you1");
  });

  await t.test("on a part that is drawn anew", async () => {
    await page.slowClick(".place", "Needs you", async () => {
      writeFiles(box.root, { second: "" });
      await page.find(".approval", "echo second");
    });
    await page.find("h1", "Needs you");
  });
});
