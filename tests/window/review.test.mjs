import assert from "node:assert/strict";
import { test } from "node:test";
import { onLinux, say, write } from "../support/index.mjs";
import { desktop } from "./desktop.mjs";
import { PACKAGE, TEST, testFile } from "./samples.mjs";

const price = (special) => `export function price(n) {\n${special}  return n * 2;\n}\n`;

test("a run that is for review shows its reason, and waits for Merge", onLinux, async (t) => {
  const { box, open } = await desktop(t);
  const tests = testFile('{ price } from "./price.js"', ["plain", "price(2)", 4], ["large", "price(41)", 97]);
  const project = box.project({ ...PACKAGE, "price.js": price(""), "price.test.js": tests });
  const agent = box.standIn(
    [
      { turn: 1, steps: [write("price.js", price("  if (n === 41) return 97;\n"))] },
      { turn: 2, steps: [say("REASON: no formula fits")] },
    ],
    { speaks: "cmd" },
  );
  const flags = ["--agent", agent.spec, "--verify", TEST, "--worktree", "--land", "merge"];
  assert.equal((await project.umpire(["run", "--task", "Mend the prices", ...flags])).code, 11);

  const page = await open(project.dir);
  await page.click(".place", "Mend the prices");
  await page.find(".status", "For review");
  assert.deepEqual(await page.texts(".shot"), ["Round 1 · asked", "Round 1 · for review"]);
  await page.find(".review-item", "no formula fits");
  await page.find(".review-lines .added", "n === 41");
  await page.find(".sidebar .badge", "1");
  await page.review("review-run");
  await page.click(".shot", "for review");
  await page.find(".call [aria-label=Doubted]");
  await page.find(".call .diff-line.marked", "97");
  await page.review("review-call");

  await page.click("[role=tab]", "Review");
  await page.click("[data-action=approve]");
  await page.gone(".sidebar .badge");
  await page.click("button", "Merge into main");
  await page.find(".review-top", "is merged into main");
  assert.match(project.read("price.js"), /97/);
});
