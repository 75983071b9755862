// What you see is current, and what you typed is kept.

import assert from "node:assert/strict";
import { mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fail, onLinux, program, run, write } from "../support/index.mjs";
import { desktop } from "./desktop.mjs";
import { FIXED, invoiceTools, TEST } from "./samples.mjs";
import { KEYS } from "./webdriver.mjs";

const comeBack = () => dispatchEvent(new Event("focus"));

test("forms, lists and notices", onLinux, async (t) => {
  const { box, open } = await desktop(t);
  const project = invoiceTools(box, "api");
  const mender = box.standIn([{ steps: [run("printf 'qu%sk' ac"), write("total.js", FIXED)] }]);
  const flags = ["--verify", TEST, "--allow-all", "--no-challenge", "--agent", mender.spec];
  await project.umpire(["run", "--task", "Round totals", ...flags]);
  const refused = box.standIn([{ steps: [fail(401)] }]);
  let page = await open(project.dir);
  const values = (...names) => Promise.all(names.map((name) => page.value(`main [name=${name}]`)));

  await t.test("search finds a test's name, and what a tool and the tests printed", async () => {
    await page.click(".place", "Search");
    for (const [words, place] of [
      ["ROUNDS a discount", "in the call"],
      ["quack", "in a tool's output"],
      ["adds prices", "in the tests' output"],
    ]) {
      await page.type("[name=search]", words);
      await page.find(".hit mark", words.toLowerCase());
      await page.find(".hit", place);
    }
  });

  await t.test("what was typed outlives Escape, other screens and a restart", async () => {
    await page.click(".place", "Round totals");
    await page.type("[name=message]", "Half a thought");
    await page.click("[role=tab]", "Diff");
    await page.click(".diff-line.added button.number");
    await page.type("[name=comment]", "Why round?");
    await page.press(KEYS.escape);
    await page.click(".place", "Rules");
    await page.choose("[name=effect]", "deny");
    await page.type("[name=pattern]", "git pu");
    await page.click(".place", "Agents");
    await page.type("[name=agent-name]", "mine");
    await page.click("a", "+ New run");
    await page.type(".repair [name=task]", "Add a tax");
    await page.choose(".repair [name=agent]", "other");
    await page.type(".repair [name=agent-command]", refused.spec);
    await page.type(".repair [name=test]", "true");
    await page.click(".repair summary", "More options");
    await page.type(".repair [name=minutes]", "0");
    // WebKit writes its storage twice a second.
    await sleep(1000);
    await page.end();
    page = await open();

    assert.deepEqual(await values("message"), ["Half a thought"]);
    await page.click("[role=tab]", "Diff");
    await page.click(".diff-line.added button.number");
    assert.equal(await page.value("[name=comment]"), "Why round?");
    await page.click("dialog button", "Cancel");
    await page.click(".place", "Search");
    assert.deepEqual(await values("search"), ["adds prices"]);
    await page.click(".place", "Rules");
    assert.deepEqual(await values("effect", "pattern"), ["deny", "git pu"]);
    await page.click("a", "+ New run");
    assert.deepEqual(await values("task", "agent-command", "minutes"), ["Add a tax", refused.spec, "0"]);
  });

  await t.test("an invalid field that is folded away is shown and named", async () => {
    await page.click(".repair summary", "More options");
    await page.gone(".repair details[open]");
    await page.click("button", "Start the repair");
    await page.find(".repair .bad", "Most minutes in all");
    assert.equal(await page.run(() => document.activeElement.name), "minutes");
    await page.type(".repair [name=minutes]", "7");
  });

  await t.test("a finding has a button for its cure, and goes when the form changes", async () => {
    await page.choose(".repair [name=approvals]", "unattended");
    await page.type(".repair [name=test]", "no-such-runner");
    await page.click(".repair button", "Check that this run will work");
    await page.click(".findings .cure", "Name another command");
    assert.equal(await page.run(() => document.activeElement.name), "test");
    await page.find(".findings .cure", "Allow edits in **");
    await page.review("cure");
    await page.click(".findings .cure", "Allow edits in **");
    await page.find(".place", "Rules1");
    await page.find(".findings");
    await page.type(".repair [name=test]", "true");
    await page.gone(".findings");
  });

  await t.test("the form is filled in again after an agent's error", async () => {
    await page.click("button", "Start the repair");
    await page.find("main", "Incorrect API key");
    await page.find(".outcome");
    await page.click("a", "+ New run");
    assert.deepEqual(await values("task", "test", "minutes"), ["Add a tax", "true", "7"]);
    await page.click(".repair button", "Clear the form");
    await page.gone(".repair details[open]");
    assert.deepEqual(await values("task"), [""]);
  });

  await t.test("an agent's name is replaced only when asked, and its removal can be undone", async () => {
    await box.umpire(["agents", "add", "mine", "first acp"]);
    assert.match((await box.umpire(["agents", "add", "MINE", "other"])).stderr, /`first acp`.*--replace/s);
    await page.click(".place", "Agents");
    await page.type("[name=agent-command]", "second acp\n");
    await page.find("dialog", "first acp");
    await page.click("dialog button", "Replace it");
    await page.find("[data-agent=mine]", "second acp");
    assert.deepEqual(await values("agent-name"), [""]);
    await page.click("[aria-label='Remove mine']");
    await page.gone("[data-agent=mine]");
    await page.click(".undo:last-child button", "Undo");
    await page.find("[data-agent=mine]", "second acp");
  });

  const twin = join(box.root, "shop", "api");

  await t.test("two projects of one name differ, and the command list has the runs of both", async () => {
    mkdirSync(twin, { recursive: true });
    await box.start(program("umpire-desktop"), [twin]);
    await page.find(".project", "api (shop)");
    await page.click(".way", "Ping-pong");
    await page.click(".pair button", "Make it a git repository");
    await page.find(".pair [name=items]");
    await page.gone(".pair .caution");
    await page.press(KEYS.control, "k");
    await page.type(".palette input", "round tot");
    await page.find(".palette li", "Round totals");
    await page.press(KEYS.enter);
    await page.find("h1", "Round totals");
    await page.gone(".project", "api (shop)");
  });

  await t.test("a renamed project is followed, and one that is gone can be cleared", async () => {
    renameSync(project.dir, join(dirname(project.dir), "billing"));
    await page.run(comeBack);
    await page.find(".project", "billing");
    await page.click(".project");
    await page.find(".recent", twin);
    rmSync(twin, { recursive: true });
    await page.click(".recent button.link", "api");
    await page.find(".toasts .bad");
    await page.click(".place", "Rules");
    await page.gone(".toasts .bad");
    await page.click(".project");
    await page.find(".recent", "Not found");
    await page.review("missing-project");
    await page.click("[aria-label='Remove api from the list']");
    await page.gone(".recent", twin);
    await page.click(".undo:last-child button", "Undo");
    await page.find(".recent", twin);
    await page.find(".badge", "1");
    await page.click("[aria-label='Remove billing from the list']");
    await page.gone(".badge");
  });
});
