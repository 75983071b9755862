import assert from "node:assert/strict";
import { test } from "node:test";
import { onLinux } from "../support/index.mjs";
import { desktop } from "./desktop.mjs";
import { invoiceTools } from "./samples.mjs";

test("the registry's agents are offered, and none is chosen or started unasked", onLinux, async (t) => {
  const { box, open } = await desktop(t);
  const goose = box.standIn([], { as: "goose" });
  const page = await open(invoiceTools(box).dir);
  await page.find(".repair [name=agent]");
  assert.equal(await page.value(".repair [name=agent]"), "hermes");
  const offered = await page.run(() =>
    [...document.querySelectorAll(".repair [name=agent] optgroup option")].map((one) => one.textContent),
  );
  assert.deepEqual(offered.slice(0, 2), ["goose", "Auggie CLI (not installed)"]);
  const chosen = await page.run(() => [...document.querySelectorAll("select")].map((list) => list.value));
  assert.ok(!chosen.includes("goose"), "in no way of working");

  await page.click(".place", "Agents");
  await page.find(".agent[data-agent=goose]", "not tried against the real program");
  await page.click("summary", "more agents from the ACP registry");
  await page.find("[data-agent=github-copilot-cli]", "npm install -g @github/copilot");
  await page.run(() => document.querySelector(".registry").scrollIntoView({ block: "center" }));
  await page.review("registry");
  assert.deepEqual(goose.log(), []);
});
