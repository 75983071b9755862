import assert from "node:assert/strict";
import { test } from "node:test";
import { callTool, onLinux, say, waitForFile, write } from "../support/index.mjs";
import { desktop } from "./desktop.mjs";
import { FIXED, PACKAGE, testFile, total } from "./samples.mjs";

const tests = (...cases) => testFile('{ total } from "./total.js"', ...cases);

test(
  "a real Lead delegates to all three roles; QA finds a bug, and a Coder that edits a test is called",
  onLinux,
  async (t) => {
    const { box, open } = await desktop(t);
    const project = box.project(
      { ...PACKAGE, "total.js": total("sum"), "total.test.js": tests(["adds", "total([1, 2], 0)", 3]) },
      { name: "invoice-tools" },
    );
    const put = (file, text) => write(project.path(file), text);
    const delegate = (role, task) => callTool("delegate", { role, task });
    const halfCent = (expected) =>
      put("cents.test.js", tests(["rounds half a cent up", "total([15], 0.1)", expected]));
    const model = await box.agent("claude", [
      { when: "Your turn: RESEARCH", steps: [say("Amounts are whole cents, rounded half up.")] },
      { when: "Your turn: QA", steps: [halfCent(14), say("Half a cent is rounded down.")] },
      {
        when: /Your turn: CODE[\s\S]*Foul/,
        steps: [waitForFile(`${box.root}/seen`), put("total.js", FIXED), say("It rounds now.")],
      },
      { when: /Your turn: CODE[\s\S]*Mend/, steps: [halfCent(13), say("The test passes.")] },
      {
        when: "Your turn: CODE",
        steps: [put("total.js", total("Math.floor(sum * (1 - discount))")), say("Discounts apply.")],
      },
      {
        turn: 1,
        steps: [
          delegate("research", "How are cents rounded?"),
          delegate("coder", "Apply the discount"),
          delegate("qa", "Try to break it"),
          say("I have handed out three jobs."),
        ],
      },
      {
        when: "rounds half a cent up",
        turn: 3,
        steps: [delegate("coder", "Mend the rounding"), say("QA found a bug.")],
      },
    ]);

    const page = await open(project.dir);
    await page.click(".way", "Team");
    await page.type(".team [name=task]", "Apply discounts to totals");
    await page.review("new-team");
    await page.click("button", "Start the team");
    await page.click("button", "Always allow for this project");

    await page.find(".call h2", "foul");
    await page.find(".call .finding", "cents.test.js");
    assert.deepEqual(await page.texts(".member strong"), ["Lead", "Research", "Coder", "QA"]);
    await page.find(".member:has([aria-label=Working])", "Coder");
    await page.review("team");
    project.write({ "../../seen": "" });
    await page.find(".status", "Passed");

    await page.click(".member", "Research");
    await page.find(".transcript", "Amounts are whole cents");
    assert.deepEqual(await page.texts(".speaker strong"), ["Research"]);
    assert.equal(project.read("total.js"), FIXED);
    assert.match(project.read("cents.test.js"), /0\.1\), 14\)/);
    const lead = model.requests.findLast(({ prompts }) => prompts[0].includes("You are the Lead"));
    assert.match(lead.prompts[1], /Amounts are whole cents/);
  },
);
