// The Edit forms, while an editor has the same file open.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { onLinux } from "../support/index.mjs";
import { desktop } from "./desktop.mjs";
import { planFiles, taskFile } from "./samples.mjs";

const PRD = ".hermes-coding/prd.md";
const DRAFT = ".hermes-coding/drafts/tasks/a.md";
const TASK = ".hermes-coding/tasks/m0/t0.md";

test("each Edit form merges with an editor's change, or keeps both", onLinux, async (t) => {
  const { box, open } = await desktop(t);
  const project = box.project({
    ...planFiles(1),
    [PRD]: "# Cart\r\n\r\n1. Euros\r\n2. Tax\r\n",
    [DRAFT]: taskFile("cart.total", "Totals"),
  });
  const page = await open(project.dir);
  const inEditor = (file, from, to) => project.write({ [file]: project.read(file).replace(from, to) });
  const save = async (from, to) => {
    await page.type("dialog textarea", (await page.value("dialog textarea")).replace(from, to));
    await page.click("dialog button", "Save");
  };
  const edit = async (selector) => {
    await page.click(selector, "Edit");
    await page.find("dialog textarea");
  };

  await page.click(".place", "Plan");
  await page.click("a, button", "Clarify");
  await edit("button");
  inEditor(PRD, "Euros", "Pounds");
  await save("Tax", "No tax");
  await page.find(".toasts", "Both edits are in it");
  assert.equal(project.read(PRD), "# Cart\r\n\r\n1. Pounds\r\n2. No tax\r\n");

  await page.find(".requirements", "No tax");
  await edit("button");
  inEditor(PRD, "Pounds", "Yen <b>only</b>");
  await save("Pounds", "Francs");
  await page.find("dialog .note", "The same lines were changed");
  assert.match(await page.value("dialog textarea"), /Francs\n=======\n1\. Yen <b>only/);
  assert.match(project.read(PRD), /Yen/);
  assert.match(project.read((await page.texts("dialog .note code"))[0]), /Francs/);
  await page.review("edit-conflict");
  await page.click("dialog button", "Save");
  await page.find("dialog .bad", "still has a conflict");
  await save(/<<<<<<<.*>>>>>>> the file/s, "1. Yen and francs");
  await page.gone("dialog");
  assert.equal(project.read(PRD), "# Cart\r\n\r\n1. Yen and francs\r\n2. No tax\r\n");

  await page.click("a, button", "Breakdown");
  await edit(".draft button");
  rmSync(project.path(DRAFT));
  await save("Totals", "Sums");
  await page.find("dialog .note", "was removed");
  assert.equal(project.has(DRAFT), false);
  await page.click("dialog button", "Save");
  await page.find(".draft", "Sums");

  await page.click("a, button", "Implement");
  await page.click("[data-task='m0.t0']");
  await edit("dialog button");
  inEditor(TASK, "It has a test", "It has two tests");
  await save("priority: 1", "priority: 3");
  await page.gone("dialog");
  assert.match(project.read(TASK), /priority: 3.*It has two tests/s);
});
