// From a night's work to a merged branch, on the review alone.

import assert from "node:assert/strict";
import { test } from "node:test";
import { PlannedProject } from "../plan/looping.mjs";
import { changed, docs, FILES, failing, halfShown, NODE, proved } from "../plan/night.mjs";
import { onLinux } from "../support/index.mjs";
import { desktop } from "./desktop.mjs";

const card = (task) => `.review-item[data-key^="${task}:"]`;
const filesOn = (project, branch) => project.git("ls-tree", "--name-only", branch).split("\n");

/** The window shares the project's data folder and its agent's scripts. */
async function morning(t, tasks) {
  const project = new PlannedProject(t, FILES, tasks);
  const { box, open } = await desktop(t);
  Object.assign(box.env, { UMPIRE_HOME: project.env.UMPIRE_HOME, HOME: project.top });
  const openReview = async () => {
    const page = await open(project.root);
    await page.click("a[href='#/plan']");
    await page.find(".headline");
    return page;
  };
  return { project, openReview };
}

async function sendBack(page, task, comment) {
  await page.click(`${card(task)} [data-action=sendBack]`);
  await page.type("dialog textarea", comment);
  await page.click("dialog [type=submit]");
}

async function revert(page, task) {
  await page.click(`${card(task)} [data-action=revert]`);
  await page.click("dialog .primary", "Revert");
  await page.gone(card(task));
}

test("a finished plan goes through Approve, Send back, Revert and Merge", onLinux, async (t) => {
  const tasks = { "a.one": proved("one"), "a.base": changed, "a.half": halfShown, "a.docs": docs };
  const { project, openReview } = await morning(t, tasks);
  await project.loop(0, ...NODE, "--worktree");
  const page = await openReview();
  await page.find(".headline", "1 task proved, 3 need you");
  await page.click(".review-task summary", "a.one");
  await page.find(".proofs", "failed before, passes now");
  assert.equal(await page.has("button", "Merge into main"), false);
  await page.find(".sidebar .badge", "1");
  await page.review("review-plan");

  // A key goes to the marked card, and the mark then moves on.
  await page.press("a");
  await page.find(`${card("a.base")}[data-state=approved]`);
  await page.find(`${card("a.half")}[aria-current=true]`);
  await page.click(`${card("a.base")} [data-action=takeBack]`);
  await page.find(`${card("a.base")}[data-state=open]`);

  await sendBack(page, "a.base", "Make it three");
  await page.find(`${card("a.base")} .added`, "3)");
  await page.find(`${card("a.base")} .removed`, "1)");
  await page.click(`${card("a.base")} [data-action=approve]`);
  await page.click(`${card("a.half")} [data-action=approve]`);
  await revert(page, "a.docs");
  await page.find(".headline", "1 task proved, 2 approved, 1 reverted");
  assert.deepEqual(filesOn(project, "main"), ["base.js", "test"]);

  await page.click("button", "Merge into main");
  await page.find(".review-top", "is merged into main");
  await page.find(".review-top", "passes in a fresh checkout");
  await page.review("review-merged");
  assert.deepEqual(filesOn(project, "main"), ["base.js", "left.js", "one.js", "test"]);
  assert.deepEqual([project.read("base.js"), project.changes()], ["module.exports = 3;\n", ""]);
  await page.click(".review-task summary", "a.base");
  await page.find(".review-task[open]", "Answer the review");
  for (const commit of await page.texts(".review-task code.fixed"))
    project.git("merge-base", "--is-ancestor", commit, "main");
});

test("so does a plan that a crash left half done, across a restart", onLinux, async (t) => {
  const hanging = { play: "put half.js x; touch ~/hangs; await_file never" };
  const tasks = {
    "a.base": changed,
    "a.docs": docs,
    "a.late": failing,
    "a.cut": hanging,
    "a.next": proved("next"),
  };
  const { project, openReview } = await morning(t, tasks);
  const loop = project.startLoop(...NODE, "--worktree");
  await project.until("hangs");
  loop.child.kill("SIGKILL");

  let page = await openReview();
  await page.find(".headline", "3 tasks need you, 1 failed, 1 not started");
  await page.click(`${card("a.base")} [data-action=approve]`);
  await page.find(`${card("a.base")}[data-state=approved]`);
  await page.click(`${card("a.late")} [data-action=sendBack]`);
  await page.type("dialog textarea", "It is one");
  await page.end("SIGTERM");

  page = await openReview();
  await page.resize(900, 600);
  await page.find(`${card("a.base")}[data-state=approved]`);
  await page.review("review-half-done");
  await page.click(`${card("a.late")} [data-action=sendBack]`);
  assert.equal(await page.value("dialog textarea"), "It is one");
  await page.click("dialog [type=submit]");
  await page.find(".headline", "1 task proved");
  await revert(page, "a.docs");
  await page.click("button", "Merge into main");
  await page.find(".review-top", "is merged into main");
  await page.find(".headline", "1 task proved, 1 approved, 1 needs you, 1 reverted, 1 not started");
  assert.deepEqual(filesOn(project, "main"), ["base.js", "late.js", "test"]);
  assert.deepEqual([project.changes(), project.turns().includes("a.next")], ["", false]);
});
