import assert from "node:assert/strict";
import { test } from "node:test";
import { onLinux, run, say, waitFor, write } from "../support/index.mjs";
import { desktop } from "./desktop.mjs";
import { FIXED, invoiceTools, STILL_WRONG } from "./samples.mjs";

const TASK = "Fix rounding of totals";

test(
  "real Hermes repairs a project in the window, and Always allow holds after a restart",
  onLinux,
  async (t) => {
    const { box, open, opened } = await desktop(t);
    const project = invoiceTools(box, "invoice tools é");
    const edit = (text) => write(project.path("total.js"), text);
    const model = await box.agent("hermes", [
      {
        turn: 1,
        steps: [say("The **discount** is floored.\n\n"), edit(STILL_WRONG), say("I changed `total.js`.")],
      },
      { turn: 2, steps: [edit(FIXED), say("It now rounds to the nearest cent.")] },
      { when: "Add a comment", steps: [edit(`// In cents.\n${FIXED}`), run("true"), say("Commented.")] },
    ]);

    let page = await open(project.dir);
    await page.type(".repair [name=task]", TASK);
    assert.equal(await page.value(".repair [name=agent]"), "hermes");
    assert.match(await page.value(".repair [name=test]"), /npm (run )?test/);
    await page.review("new-run");
    await page.click("button", "Start the repair");

    await page.find(".approval .diff-line.added", "Math.trunc");
    await page.review("approval");
    await page.click("button", "Always allow for this project");
    await page.find(".status", "Passed");

    assert.deepEqual((await page.texts(".shot")).slice(0, 2), ["Round 1 · not yet", "Round 2 · passed"]);
    const second = model.requests.find(({ prompts }) => prompts.length === 2);
    assert.match(second.prompts[0], /Fix rounding of totals/);
    assert.match(second.prompt, /rounds a discount[\s\S]*753/);
    assert.equal(project.read("total.js"), FIXED);
    await page.find(".transcript strong", "discount");
    await page.find(".transcript", "allowed by your rule");
    await page.find(".review-task", "total.js");
    await page.review("run-review");

    await page.click("[role=tab]", "Diff");
    await page.find(".diff-line.removed mark", "floor");
    await page.find(".diff-line.added mark", "round");
    await page.find(".diff-line .hljs-keyword", "return");
    await page.review("diff");
    await page.click(".shot", "Round 1");
    await page.find(".diff-line.added", "Math.trunc");
    await page.click("[role=tab]", "Tests");
    await page.find(".test-lists", "rounds a discount");
    await page.review("tests");

    await page.click("button", "Log");
    await page.find("dialog .text-line", TASK);
    await page.review("log");
    await page.click("button", "Open in your own program");
    await waitFor(() => opened().includes(project.path("collab_logs/collaboration_transcript.log")));
    assert.equal(project.git("status", "--porcelain"), " M total.js");

    await page.end();
    page = await open();
    await page.find("h1", TASK);
    await page.type("[name=message]", "Add a comment\n");
    await page.find(".transcript", "Commented.");
    await page.find(".status", "Not verified");
    assert.match(project.read("total.js"), /In cents/);
    assert.match(
      model.requests.at(-1).prompts[0],
      /Fix rounding of totals/,
      "the follow-up is in the same conversation",
    );

    await page.click(".place", "Rules");
    await page.find(".answered");
    const answers = (await page.texts(".answered .hint")).map((text) => text.split(".")[0]);
    assert.deepEqual(answers, ["Allowed by your rule", "Allowed by your rule", "Always allowed"]);
  },
);
