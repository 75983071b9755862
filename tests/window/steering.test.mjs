import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  hang,
  isAlive,
  onLinux,
  run,
  say,
  usage,
  waitFor,
  waitForFile,
  write,
  writeFiles,
} from "../support/index.mjs";
import { desktop } from "./desktop.mjs";
import { FIXED, invoiceTools, PIXEL, pasteImage, STILL_WRONG, startRepair } from "./samples.mjs";
import { KEYS } from "./webdriver.mjs";

const quietly = { ask: false };

test("steering runs from the window", onLinux, async (t) => {
  const { box, open } = await desktop(t);
  const project = invoiceTools(box);
  const page = await open(project.dir);

  await t.test(
    "a pause, a line comment and a pasted image reach the next turn; the worktree then merges",
    async () => {
      const agent = box.standIn(
        [
          {
            turn: 1,
            steps: [
              say("Looking at Zürich's "),
              say("rounding."),
              waitForFile(`${box.root}/go`),
              write("total.js", STILL_WRONG, quietly),
              usage(1200, 300, 0.16),
            ],
          },
          { turn: 2, steps: [write("total.js", FIXED, quietly), usage(900, 100, 0.25)] },
        ],
        { capabilities: { loadSession: true, promptCapabilities: { image: true } } },
      );
      await startRepair(page, agent, "Round totals", { ticks: ["separate worktree"], fields: { cost: "5" } });
      await page.find(".transcript", "Looking at");
      await page.click("button", "Pause after this turn");
      await page.find("button", "Do not pause");
      writeFiles(box.root, { go: "" });
      await page.find(".outcome", "Paused");
      await page.find(".page-header", "$0.16 of $5.00");
      await page.find(".call", "1,200 in, 300 out");

      await page.click("[role=tab]", "Diff");
      await page.click("button", "Side by side");
      await page.find(".diff-pair", "Math.floor");
      await page.click("[aria-label='Use the whole width']");
      await page.review("side-by-side");
      await page.click("[aria-label='Use the whole width']");
      await page.click(".diff-line.added button.number");
      await page.type("dialog [name=comment]", "Round, do not cut");
      await page.review("comment");
      await page.click("button", "Add comment");
      await page.run(pasteImage, PIXEL);
      await page.find(".thumbnails img");
      await page.type("[name=message]", "This is the invoice\n");
      await page.find(".composer", "2 messages wait");
      await page.click("button", "Go on");
      await page.find(".status", "Passed");
      assert.match(
        agent.prompts()[1],
        /total\.js:3.*Math\.trunc.*Round, do not cut[\s\S]*This is the invoice/,
      );
      assert.ok(JSON.stringify(agent.log()).includes(PIXEL), "the agent got the image");

      assert.notEqual(project.read("total.js"), FIXED);
      await page.click("[role=tab]", "Review");
      await page.find(".review-place", "Keep branch");
      await page.review("worktree");
      await page.click("button", "Merge");
      await page.find(".review-top", "is merged");
      assert.equal(project.read("total.js"), FIXED);
    },
  );

  await t.test("the review exports as one file, and search finds words split between chunks", async () => {
    await page.click("button", "Export as HTML");
    const file = await waitFor(() => readdirSync(box.home).find((name) => name.endsWith(".html")));
    await page.find(".toasts", file);
    const html = readFileSync(join(box.home, file), "utf8");
    assert.match(html, /<h1>1 task proved<\/h1>\s*<p>Round totals.*\$0\.41[\s\S]*failed before, passes now/);
    assert.doesNotMatch(html, /<script|<link|<button/);

    await page.press(KEYS.control, "f");
    await page.type("[name=search]", "ZÜRICH'S rounding");
    await page.find(".hit mark", "Zürich's rounding");
    await page.review("search");
    await page.click(".hit a");
    await page.find(".call h2", "Round 1");
  });

  await t.test("a worktree can be squashed, kept or discarded", async () => {
    for (const [choice, file] of [
      ["Squash", "a.md"],
      ["Keep branch", "b.md"],
      ["Discard", "c.md"],
    ]) {
      await startRepair(page, box.standIn([{ steps: [write(file, "Notes\n", quietly)] }]), `Write ${file}`, {
        ticks: ["separate worktree"],
      });
      await page.find(".review-item", file);
      if (choice === "Squash") await page.click("[data-action=approve]");
      await page.click(".review-place button", choice);
      if (choice === "Discard") await page.click("button", "Discard the worktree");
      await page.gone(".review-place button", "Discard");
    }
    assert.deepEqual(["a.md", "b.md", "c.md"].map(project.has), [true, false, false]);
    assert.match(project.git("log", "--branches", "--name-only"), /b\.md/);
    assert.doesNotMatch(project.git("log", "--branches", "--name-only"), /c\.md/);
  });

  await t.test("Needs you answers a terminal's run in another project, and Stop ends its agent", async () => {
    const other = invoiceTools(box, "billing");
    const agent = box.standIn([
      {
        steps: [
          run("git status && git push"),
          run("npm run lint"),
          run("npm run lint"),
          say("Still here."),
          hang(),
        ],
      },
    ]);
    await other.umpire(["rules", "allow", "git status *"]);
    // Only a window that is not in front notifies.
    await box.start("xdotool", "mousemove 1435 895 search --maxdepth 0 --name ^ windowfocus".split(" "));
    const terminal = other.umpire(["run", "--task", "Tidy the billing code", "--agent", agent.spec]);
    await page.find(".badge", "1");
    await page.press(KEYS.control, "j");
    await page.find(".approval", "git status is already allowed");
    await page.review("needs-you");
    await page.steady();
    await page.press(KEYS.alt, "d");
    await page.find(".approval", "npm run lint");
    await page.click("button", "Open run");
    await page.type(".conversation .saves textarea", "cargo test *");
    await page.click("button", "Always allow");
    await page.find(".approval .bad", "would not allow this request");
    await page.type(".saves textarea", "npm run *");
    await page.press(KEYS.alt, "a");
    await page.find(".transcript", "Still here.");
    await page.find(".project", "billing");
    // The window answers at once, however long the run takes to end.
    terminal.child.kill("SIGSTOP");
    await page.click("button", "Stop");
    await page.find(".status", "Stopping…").finally(() => terminal.child.kill("SIGCONT"));
    await page.find(".status", "Stopped");
    assert.equal((await terminal).code, 130);
    assert.equal(isAlive(agent.log()[0].started.pid), false);
    const logs = readdirSync(join(box.data, "logs")).map((name) =>
      readFileSync(join(box.data, "logs", name), "utf8"),
    );
    assert.match(logs.join(""), /notifying of run \w+: An agent asks for your approval/);
  });

  await t.test("rules are added, edited, tried and removed", async () => {
    await page.click(".place", "Rules");
    await page.choose("[name=effect]", "deny");
    await page.type("[name=pattern]", "git push *\n");
    await page.type("[name=trial]", "npm run build && git push --force");
    await page.find(".trial", "It would be denied");
    await page.review("rules");
    await page.click("[aria-label='Edit git push *']");
    await page.find("[name=edited]");
    await page.review("edit-rule");
    await page.type("[name=edited]", "git reset *\n");
    await page.find(".trial", "Umpire would ask you");
    await page.click("[aria-label='Remove git reset *']");
    await page.gone(".rule", "git reset");
    assert.deepEqual((await page.texts(".rule code")).toSorted(), ["git status *", "npm run *"]);
  });
});
