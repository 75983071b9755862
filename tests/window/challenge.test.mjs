import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import {
  crash,
  onLinux,
  program,
  proves,
  say,
  usage,
  waitForFile,
  write,
  writeFiles,
} from "../support/index.mjs";
import { desktop } from "./desktop.mjs";
import { FIXED, invoiceTools, PACKAGE, planFiles, startRepair, TEST, testFile, total } from "./samples.mjs";

const CHALLENGE = "Your turn: CHALLENGE";
const MARKUP = "<img src=x onerror=window.hacked=1>";
const put = (file, text) => write(file, text, { ask: false });
const totals = (...cases) => testFile('{ total } from "./total.js"', ...cases);

test(
  "real Claude Code exposes a fix of real Hermes that works only above a threshold, and Hermes mends it",
  onLinux,
  async (t) => {
    const { box, open } = await desktop(t);
    const tests = totals(["adds", "total([100, 250], 0)", 350], ["rounds", "total([1001], 0.25)", 751]);
    const project = box.project(
      { ...PACKAGE, "total.js": total("Math.floor(sum * (1 - discount))"), "total.test.js": tests },
      { name: "invoice-tools" },
    );
    const edit = (file, text) => write(project.path(file), text);
    const small = totals(["rounds a small total", "total([5], 0.1)", 5]);
    const aboveThreshold = total("(sum > 500 ? Math.round : Math.floor)(sum * (1 - discount))");
    const coder = await box.agent("hermes", [
      {
        when: "Your turn: MEND",
        steps: [waitForFile(`${box.root}/seen`), edit("total.js", FIXED), say("Every total is rounded now.")],
      },
      { turn: 1, steps: [edit("total.js", aboveThreshold), say("Trust me, it is right.")] },
    ]);
    const challenger = await box.agent("claude", [
      { when: "sum > 500", steps: [edit("small.test.js", small), say("Small totals are still cut.")] },
      { when: CHALLENGE, steps: [say("CONCEDE: I tried small, large and empty totals.")] },
    ]);
    await project.umpire(["rules", "allow", "--edit", "**"]);

    const page = await open(project.dir);
    await page.type(".repair [name=task]", "Round every total to the nearest cent");
    assert.equal(await page.value(".repair [name=agent]"), "hermes");
    await page.choose(".repair [name=challenger]", "claude");
    await page.click(".repair summary", "More options");
    await page.click(".repair .tick", "Commit the work");
    await page.review("new-challenger");
    await page.click("button", "Start the repair");

    await page.find(".call h2", "Challenge: exposed a fault");
    await page.find(".call .names", "rounds a small total");
    await page.find(".page-header", "Fix 1: playing");
    await page.find(".transcript .umpire", "exposed a fault");
    assert.deepEqual(await page.texts(".lane-names strong"), ["Agent", "Challenger"]);
    assert.equal(await page.has(".team"), false, "a challenger makes no team");
    assert.equal(await page.has("button", "Overrule"), false);
    await page.review("challenge-exposed");
    await page.click(".shot", "Round 1");
    await page.find(".call .provisional", "Not committed yet");
    assert.equal(project.git("log", "--format=%s"), "Start");
    await page.click(".shot", "Round 1");

    writeFiles(box.root, { seen: "" });
    await page.find(".status", "Passed");
    assert.deepEqual(
      (await page.texts(".shot")).filter((label) => !/Stronger|Closing/.test(label)),
      ["Round 1 · passed", "Exposed a fault", "Fix 1 · passed", "Conceded", "Whole work · passed"],
    );
    await page.find(".review-task", "1 fault found and fixed");
    await page.find(".proofs", "the challenger's test");
    await page.review("challenge-review");
    await page.click(".shot", "Whole work");
    await page.find(".call", "Committed");
    await page.review("challenge-conclusion");
    await page.click("[role=tab]", "Diff");
    await page.find(".file-list", "small.test.js");

    assert.equal(project.git("rev-list", "--count", "HEAD"), "2");
    assert.equal(project.git("show", "--format=", "--name-only"), "small.test.js\ntotal.js");
    assert.equal(`${project.git("show", "HEAD:total.js")}\n`, FIXED);
    assert.equal(project.git("status", "--porcelain"), "");
    assert.match(project.git("log", "-1"), /Umpire-Challenger: Claude Code/);
    assert.match(coder.requests.find(({ prompt }) => prompt.includes("MEND")).prompt, /rounds a small total/);
    assert.doesNotMatch(JSON.stringify(challenger.requests), /Trust me/);
  },
);

test("the other ends of a challenge", onLinux, async (t) => {
  const { box, open } = await desktop(t);
  const page = await open();
  const fix = [put("total.js", FIXED), usage(100, 10, 0.25)];
  const concedes = [say("CONCEDE: I tried the edges."), usage(50, 5, 0.1)];
  const shots = async () => (await page.texts(".shot")).filter((label) => !/Stronger|Closing/.test(label));

  /** A project of its own, in the window. */
  async function enter(name) {
    const project = invoiceTools(box, name);
    await box.start(program("umpire-desktop"), [project.dir]);
    await page.find(".project", name);
    return project;
  }

  /** Plays a challenged repair in a terminal, and opens it. */
  async function challenged(name, coder, challenger) {
    const project = await enter(name);
    const agents = ["--agent", box.standIn(coder).spec, "--challenger", box.standIn(challenger).spec];
    await project.umpire(["run", "--task", "Round totals", "--verify", TEST, "--commit", ...agents]);
    await page.click(".place", "Round totals");
    await page.find(".headline");
    return project;
  }

  await t.test("a disputed test is taken out, and the work is for review", async () => {
    const coder = [
      { when: "Your turn: MEND", steps: [say(`DISPUTE: cuts ${MARKUP} is not in the task`)] },
      { turn: 1, steps: [...fix, say(`DEPENDENCY: left-pad, for ${MARKUP}`)] },
    ];
    const cuts = put("cut.test.js", totals(["cuts", "total([5], 0.1)", 4]));
    const project = await challenged("disputed", coder, [{ steps: [cuts, usage(50, 5, 0.1)] }]);
    await page.find(".status", "For review");
    assert.deepEqual(await shots(), [
      "Round 1 · passed",
      "Exposed a fault",
      "Fix 1 · disputed",
      "Test taken out",
      "Whole work · for review",
    ]);
    await page.find(".page-header", "$0.35 · challenger's share $0.10");
    await page.find(".review-item", `cuts ${MARKUP} is not in the task`);
    assert.equal(await page.has(".proofs", "cuts"), false);
    await page.review("challenge-disputed");
    await page.click("button", "Export as HTML");
    const file = await page.run((code) => code.textContent, await page.find(".toasts code"));
    assert.match(readFileSync(file, "utf8"), /disputes a test/);
    assert.doesNotMatch(readFileSync(file, "utf8"), /<img/);
    await page.click(".toasts .dismiss");

    await page.click(".shot", "Fix 1");
    await page.find(".call .note", MARKUP);
    await page.click("button", "Overrule and accept");
    await page.click("dialog button", "Cancel");
    await page.click(".shot", "Test taken out");
    await page.find(".call h2", "Withdrawal");
    await page.review("challenge-withdrawal");
    await page.click(".shot", "Round 1");
    await page.find(".call .names", "left-pad");
    assert.equal(await page.has(".provisional"), false);
    assert.equal(project.has("cut.test.js"), false);
    assert.equal(await page.run(() => "hacked" in window), false);
  });

  for (const [name, steps, label, remark] of [
    ["foul", [put("total.js", total("0"))], "Challenge · foul", "costs the work nothing"],
    ["crash", [crash()], "Agent failed", "was given up"],
    ["pin", [put("more.test.js", totals(["adds", "total([1, 2], 0)", 3]))], "Test dropped", "passes"],
  ]) {
    await t.test(`a challenger's ${name} costs the work nothing`, async () => {
      await challenged(name, [{ turn: 1, steps: fix }], [{ steps }]);
      await page.find(".status", "Passed");
      assert.deepEqual(await shots(), ["Round 1 · passed", label, "Whole work · passed"]);
      assert.equal(await page.has(".review-task", "A foul on the way"), false);
      await page.click(".shot", label);
      await page.find(".call", remark);
      assert.equal(await page.has("button", "Overrule"), false);
      await page.review(`challenge-${name}`);
    });
  }

  await t.test("the forms turn it off, and a loop shows its share", async () => {
    const project = await enter("planned");
    const tested = put("small.test.js", totals(["small", "total([5], 0.1)", 5]));
    const agent = box.standIn([
      { when: CHALLENGE, steps: concedes },
      { when: "Task m0.t0", steps: [tested, ...fix, proves("small")] },
    ]);
    await startRepair(page, box.standIn([]), "Do nothing", {
      fields: { rounds: "1" },
      choices: { challenger: "no one" },
    });
    const id = await page.run(() => location.hash.split("/")[2]);
    await page.find(".status", "Not accepted");
    assert.equal((await project.umpire(["show", id, "--json"])).json.data.spec.options.challenge.off, true);

    project.write(planFiles(1));
    await project.umpire(["state", "set", "--phase", "implement"]);
    await page.click(".place", "Plan");
    await page.click("button", "Start the loop");
    await page.choose("dialog [name=agent]", "other");
    await page.type("dialog [name=agent-command]", agent.spec);
    assert.deepEqual(await page.texts("dialog [name=challenger] :checked"), ["Automatic"]);
    await page.review("loop-challenger");
    await page.click("dialog [type=submit]");
    await page.find(".sidebar .place", "1/1");
    const { runs } = (await project.umpire(["runs", "--json"])).json.data;
    await page.click(`a[href='#/run/${runs.find(({ kind }) => kind === "plan").id}']`);
    await page.find(".review-task", "challenged by");
    await page.find(".review-top", "$0.10 for the challenger");
    await page.review("loop-challenged");
  });
});
