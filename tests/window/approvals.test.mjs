// You see what you approve, and an answer goes only where it was meant.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { askTogether, hang, onLinux, run, waitFor, write } from "../support/index.mjs";
import { desktop } from "./desktop.mjs";
import { invoiceTools } from "./samples.mjs";
import { KEYS, until } from "./webdriver.mjs";

const TWO_LINES = "echo 'one\ntwo' > lines.txt";
const WIDE = `${"x".repeat(1500)} the end of a wide line`;
const LONG = `${WIDE}\n${Array.from({ length: 1200 }, (_, n) => `line ${n + 1}\n`).join("")}`;
const command = (text) => ({ kind: "execute", title: text, rawInput: { command: text } });

/** Runs in the page: whether a click on the middle of each match would reach it. */
const areInView = (selector) =>
  [...document.querySelectorAll(selector)].map((control) => {
    const { x, y, width, height } = control.getBoundingClientRect();
    return control.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });

test("approvals in a window of 900 by 600", onLinux, async (t) => {
  const { box, open } = await desktop(t);
  const project = invoiceTools(box);
  const agent = box.standIn([
    {
      steps: [
        askTogether(
          { title: "mcp__db__query", rawInput: { sql: "DROP TABLE\u202e users", limit: 5 } },
          { kind: "delete", title: "Tidy up", locations: [{ path: project.path("total.js") }] },
        ),
        write("long.txt", LONG),
        run(TWO_LINES),
        askTogether(command("touch a"), command("touch b")),
        hang(),
      ],
    },
  ]);
  const answers = () => agent.log().flatMap(({ answered }) => answered ?? []);
  const page = await open(project.dir);
  await page.resize(900, 600);
  await until("the smallest size", () => page.run(() => innerWidth === 900));
  project.umpire(["run", "--task", "Ask for much", "--agent", agent.spec]);
  await page.click(".place", "Ask for much");

  await t.test("a tool shows its arguments, and a deletion what would be lost", async () => {
    await page.find(".approval h2", "asks to delete");
    await page.find(".tool", "Deletetotal.js");
    await page.find(".approval .diff-line.removed", "Math.floor");
    await page.find(".approval h2", "mcp__db__query");
    await page.find(".argument", "sqlDROP TABLE\\u{202e} users");
    await page.find(".argument", "limit5");
  });

  await t.test("a key answers the card that the user is in, and not the one that then moves up", async () => {
    await page.run((card) => card.scrollIntoView(), await page.find(".approval", "asks to delete"));
    await page.review("deletion");
    await page.click(".approval h2", "asks to delete");
    await page.press(KEYS.alt, "d");
    await page.gone(".approval", "asks to delete");
    await page.press(KEYS.alt, "d");
    await page.steady();
    assert.deepEqual(answers(), ["Tidy up: denied"]);
    await page.press(KEYS.alt, "o");
    await page.find(".approval", "long.txt");
    assert.deepEqual(answers(), ["Tidy up: denied", "mcp__db__query: allowed"]);
  });

  await t.test("a long edit is whole, with its buttons in view", async () => {
    const [shown] = await page.texts(".approval .subject");
    for (const part of [WIDE, "line 301", "line 1200"]) assert.ok(shown.includes(part), part);
    await page.steady();
    assert.deepEqual(await page.run(areInView, ".approval button"), [true, true, true, true]);
    await page.review("long-edit", { bothThemes: false });
    await page.click("button", "Show all");
    await page.find("dialog .subject", "line 1200");
    await page.press(KEYS.escape);
    await page.click("button", "Deny");
  });

  await t.test("Always allow saves a command with its line break", async () => {
    await page.find(".approval pre", TWO_LINES);
    await page.click("button", "Always allow");
    await waitFor(() => project.has("lines.txt"));
  });

  await t.test("a slow double click answers one card", async () => {
    await page.click(".place", "Needs you");
    await page.find(".waiting-runs .approval:nth-child(2)");
    const [first] = await page.texts(".approval pre");
    await page.slowDoubleClick(".approval button", "Allow once");
    await page.steady();
    assert.deepEqual(answers().slice(2), [`${first}: allowed`]);
    await page.click("button", "Deny");
  });

  const patterns = async () =>
    (await project.umpire(["rules", "list", "--json"])).json.data.rules.map(({ pattern }) => pattern);

  await t.test("a rule keeps its line break when it is edited", async () => {
    await page.click(".place", "Rules");
    await page.click(".rule button", "Edit");
    assert.equal(await page.value("[name=edited]"), TWO_LINES);
    await page.append("[name=edited]", "2");
    await page.click("dialog button", "Save");
    await page.gone("dialog");
    assert.deepEqual(await patterns(), [`${TWO_LINES}2`]);
  });

  await t.test("a slow double click removes one rule, and Undo brings it back", async () => {
    await project.umpire(["rules", "deny", "echo 'a\nb'"]);
    await page.find(".rule", "Deny");
    await page.slowDoubleClick(".rule button", "Remove");
    await sleep(200);
    assert.deepEqual(await patterns(), ["echo 'a\nb'"]);
    await page.review("undo");
    await page.click(".undo button", "Undo");
    await page.gone(".undo");
    assert.deepEqual(await patterns(), ["echo 'a\nb'", `${TWO_LINES}2`]);
  });
});
