import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  flood,
  hang,
  longLine,
  onLinux,
  say,
  waitFor,
  waitForFile,
  write,
  writeFiles,
} from "../support/index.mjs";
import { desktop, isRunning } from "./desktop.mjs";
import { FIXED, invoiceTools, STILL_WRONG, startRepair } from "./samples.mjs";
import { KEYS } from "./webdriver.mjs";

const quietly = { ask: false };
const MARKUP = "<img src=x onerror=window.hacked=1>";

test("text from agents stays text, and a vast transcript stays light", onLinux, async (t) => {
  const { box, open, opened } = await desktop(t);
  const project = invoiceTools(box);
  const page = await open(project.dir);

  await t.test("markup, file names and links", async () => {
    const links =
      "[web](http://127.0.0.1:1/docs) [script](javascript:window.hacked=1) [file](file:///tmp/x) ![picture](http://127.0.0.1:1/p.png)";
    const steps = [
      say(`${MARKUP}\n\n<script>window.hacked=1</script>\n\n${links}`),
      write(`${MARKUP}.txt`, `${MARKUP}\n`, quietly),
      write("go.sh", "#!/bin/sh\n", quietly),
      write("total.js", FIXED, quietly),
    ];
    await startRepair(page, box.standIn([{ turn: 1, steps }]), `${MARKUP}</title>`);
    await page.find(".review-task", `${MARKUP}.txt`);
    await page.find(".transcript", "<script>window.hacked=1</script>");
    await page.click("button", "Export as HTML");
    const exported = await page.run((code) => code.textContent, await page.find(".toasts code"));
    assert.doesNotMatch(readFileSync(exported, "utf8"), /<img/);
    await page.click("[role=tab]", "Diff");
    await page.find(".diff-line.added", MARKUP);
    assert.deepEqual(
      await page.run(() => [
        window.hacked ?? null,
        document.querySelectorAll("body img, body script").length,
      ]),
      [null, 0],
    );

    assert.deepEqual(await page.texts(".transcript a"), ["web", "picture"]);
    await page.click(".transcript a", "web");
    await page.click("[aria-label='Open go.sh']");
    await waitFor(() => opened().length === 2);
    assert.deepEqual(
      opened().toSorted(),
      [project.dir, "http://127.0.0.1:1/docs"],
      "a script is shown in its folder",
    );
  });

  await t.test("the page may run no inline script and use no other part of Tauri", async () => {
    const ran = await page.run(() => {
      document.body.append(
        Object.assign(document.createElement("script"), { textContent: "window.inline = 1" }),
      );
      return "inline" in window;
    });
    assert.equal(ran, false);
    const refusal = await page.run(() =>
      window.__TAURI_INTERNALS__.invoke("plugin:app|version").catch(String),
    );
    assert.match(refusal, /not allowed/);
  });

  await t.test("20,000 updates to one tool call and a 10 MB line", async () => {
    const quarters = ["One. ", "Two. ", "Three. ", "Four. "];
    const steps = [
      ...quarters.flatMap((words) => [flood(5000, { toTool: true, perSecond: 20_000 }), say(words)]),
      longLine(10),
      say("\n\nThat was all."),
      hang(),
    ];
    await startRepair(page, box.standIn([{ steps }]), "Talk a lot");
    for (const words of [...quarters.slice(0, 3), "That was all."])
      await page.find(".transcript", words.trim());
    await page.click("button", "Stop");
    await page.find(".status", "Stopped");
    await page.click(".place", "Rules");
    await page.click(".place", "Talk a lot");
    await page.click("[role=tab]", "Call");
    await page.find(".transcript", "That was all.");
    const weigh = () => [document.querySelectorAll("*").length, document.body.textContent.length];
    const [elements, characters] = await page.run(weigh);
    assert.ok(elements < 2000 && characters < 400_000, `${elements} elements and ${characters} characters`);
    await page.click("button", "Show earlier");
    await page.find("button", "Show later");
  });
});

test(
  "a run outlives a reload, resumes after a crash, and is asked about before closing",
  onLinux,
  async (t) => {
    const { box, open } = await desktop(t);
    const project = invoiceTools(box);
    const agent = box.standIn([
      { when: "Once more", steps: [say("Thinking it over."), hang()] },
      { turn: 1, steps: [say("Before the reload."), write("total.js", STILL_WRONG), say(" After it.")] },
      {
        when: "753",
        steps: [say("Second round."), waitForFile(`${box.root}/go`), write("total.js", FIXED, quietly)],
      },
    ]);
    const agentPid = () => agent.log().findLast(({ started }) => started).started.pid;
    let page = await open(project.dir);
    await startRepair(page, agent, "Round totals");
    await page.find(".approval");
    await page.reload();
    await page.find(".transcript", "Before the reload.");
    await page.click("button", "Allow once");
    await page.find(".transcript", "Second round.");
    assert.equal((await page.texts(".prose")).filter((text) => text.includes("Before the reload")).length, 1);

    const leftOver = agentPid();
    await page.end("SIGKILL");
    page = await open();
    await page.find(".outcome", "Interrupted");
    await page.review("interrupted");
    await page.click("button", "Resume");
    await waitFor(() => !isRunning(leftOver), "the first agent to end");
    writeFiles(box.root, { go: "" });
    await page.find(".status", "Passed");
    assert.equal(
      agent.prompts().filter((prompt) => !/Round 2 of|it passed/.test(prompt)).length,
      1,
      "round 1 was played once",
    );

    await page.type("[name=message]", "Once more\n");
    await page.find(".transcript", "Thinking it over.");
    await page.press(KEYS.control, "q");
    await page.find("dialog", "1 run is in progress");
    await page.review("closing");
    await page.click("button", "Cancel");
    assert.ok(isRunning(agentPid()));
    await page.press(KEYS.control, "q");
    await page.find("dialog", "1 run is in progress");
    await project.umpire(["stop", (await project.umpire(["runs", "--json"])).json.data.runs[0].id]);
    await page.find("dialog", "No run is in progress any more");
    await page.press(KEYS.escape);
    await page.type("[name=message]", "Once more, please\n");
    await page.find("button", "Stop");
    await page.press(KEYS.control, "q");
    await page.run(
      (quit) => void setTimeout(() => quit.click(), 100),
      await page.find("button", "Stop and quit"),
    );
    await waitFor(() => !isRunning(page.pid), "the app to end");
    assert.equal(isRunning(agentPid()), false);
    assert.match((await project.umpire(["runs"])).stdout, /stopped/i);
  },
);

test("a damaged journal is named in the window and kept", onLinux, async (t) => {
  const { box, open } = await desktop(t);
  const [file, rubbish] = [join(box.data, "umpire.db"), "not a database ".repeat(100)];
  writeFileSync(file, rubbish);
  const page = await open();
  await page.find("[role=alert]", file);
  await page.review("cannot-start");
  assert.equal(readFileSync(file, "utf8"), rubbish);
});
