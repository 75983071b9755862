import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { onLinux, proves, say, write, writeFiles } from "../support/index.mjs";
import { desktop } from "./desktop.mjs";
import { invoiceTools, PACKAGE, planFiles, taskFile, testFile } from "./samples.mjs";

const needs = (id) => `dependencies:\n  - ${id}\n`;
const DRAFTS = [
  taskFile("invoices.total", "Totals in minor units"),
  taskFile("invoices.tax", "Tax by customer region", needs("invoices.total")),
  taskFile("docs.guide", "Explain the API", `kind: docs\n${needs("invoices.tax")}`),
];

test(
  "an idea goes through all five phases with real Claude Code, and a failed task is retried",
  onLinux,
  async (t) => {
    const { box, open } = await desktop(t);
    const project = box.project(
      {
        ...PACKAGE,
        "name.js": "export const name = () => 1;\n",
        "name.test.js": testFile('{ name } from "./name.js"', ["name", "name()", 1]),
      },
      { name: "invoice-tools" },
    );
    const put = (file, text) => write(project.path(file), text);
    const feature = (name, body, call, expected) => [
      put(`${name}.js`, `export const ${name} = ${body};\n`),
      put(`${name}.test.js`, testFile(`{ ${name} } from "./${name}.js"`, [name, call, expected])),
      proves(name),
    ];
    const model = await box.agent("claude", [
      {
        when: "Only euros",
        steps: [
          say(
            "<requirements>\n# Billing API\n\nInvoices are in **euros**.\n\n- Totals are whole cents.\n- Tax is a fifth.\n</requirements>",
          ),
        ],
      },
      {
        when: "Your turn: CLARIFY.",
        steps: [say("1. Which **currencies** do you bill in?\n2. Is tax included?")],
      },
      { when: "Your turn: DRAFT.", steps: [say(DRAFTS.map((text) => `<task>\n${text}</task>`).join("\n"))] },
      { when: "Task invoices.total", steps: feature("total", "(a, b) => a + b", "total(1, 2)", 3) },
      {
        when: /Task invoices\.tax[\s\S]*Divide by five/,
        steps: feature("tax", "(net) => net / 5", "tax(100)", 20),
      },
      { when: "Task invoices.tax", steps: feature("tax", "(net) => net / 4", "tax(100)", 20) },
      { when: "Task docs.guide", steps: [put("GUIDE.md", "# Billing\n")] },
    ]);
    writeFiles(box.bin, {
      gh: `#!/bin/sh\necho "$@" >> '${box.root}/gh.txt'\necho http://127.0.0.1:1/pull/7\n`,
    });
    project.git("init", "--quiet", "--bare", `${box.root}/origin.git`);
    project.git("remote", "add", "origin", `${box.root}/origin.git`);

    const page = await open(project.dir);
    await page.click(".place", "Plan");
    await page.type("[name=wishes]", "A billing API");
    await page.review("plan-idea");
    await page.click("button", "Start the interview");
    await page.find(".question strong", "currencies");
    await page.type(".question textarea", "Only euros, and tax is added.");
    await page.review("plan-interview");
    await page.click(".question [type=submit]");
    await page.find(".requirements strong", "euros");
    await page.click("button", "Edit");
    await page.type("dialog textarea", `${await page.value("dialog textarea")}\nNo refunds.`);
    await page.review("plan-editor");
    await page.click("dialog button", "Save");
    await page.find(".requirements", "No refunds.");
    await page.review("plan-requirements");
    await page.click("button", "Approve the requirements");

    await page.click("button", "Draft the tasks");
    const editDraft = async (text) => {
      await page.click("[data-draft='invoices.tax'] button", "Edit");
      await page.type("dialog textarea", text);
      await page.click("dialog button", "Save");
    };
    await editDraft(DRAFTS[1].replace("invoices.total", "invoices.missing"));
    await page.find(".draft .bad", "invoices.missing");
    await page.find("button:disabled", "Approve 3 tasks");
    await page.review("plan-drafts");
    await editDraft(DRAFTS[1]);
    await page.click("button:enabled", "Approve 3 tasks");

    await page.click("button", "Start the loop");
    await page.type("dialog [name=rounds]", "1");
    await page.click("dialog .starters .tick", "Edit");
    await page.review("plan-start");
    await page.click("dialog [type=submit]");
    await page.find("[data-column=needsYou] [data-task='invoices.tax']");
    await page.find("[data-column=done] [data-task='invoices.total']", "1 criterion proved");
    await page.find("[data-column=waiting] [data-task='docs.guide']", "needs invoices.tax");
    await page.find(".ending", "Failed: invoices.tax");
    assert.equal(project.has("tax.js"), false, "the failed work is set aside");
    await page.review("plan-board");

    await page.click(".place", "Needs you");
    await page.find(".waiting-runs", "1 of 3 completed");
    await page.review("needs-you-ended");
    await page.click("button", "Open run");
    await page.find(".headline", "1 task proved, 1 failed, 1 not started");
    await page.find(".review-item [aria-label=Failed]");
    await page.review("loop-review");
    await page.click(".place", "Needs you");
    await page.click("button", "Dismiss");
    await page.gone(".badge");

    await page.click(".place", "Plan");
    await page.find(".headline");
    await page.click(".steps a", "Implement");
    await page.click("[role=tab]", "Dependencies");
    await page.find(".node");
    assert.equal((await page.texts(".graph path")).length, 2);
    await page.review("plan-graph");
    await page.click(".node", "invoices.tax");
    await page.find("dialog a", "Open run");
    await page.review("plan-task");
    await page.click("dialog button", "Retry with a hint");
    await page.type("dialog [name=hint]", "Divide by five.");
    await page.click("dialog [type=submit]");

    await page.find(".sidebar .place", "3/3");
    await page.click(".steps a", "Review");
    await page.find(".headline", "2 tasks proved, 1 needs you");
    await page.click("button", "Check now");
    await page.find(".review-top", "passes in a fresh checkout");
    await page.find(".review-item", "needs reading");
    assert.equal(await page.has("button", "Finish the plan"), false);
    await page.review("plan-review");
    await page.click("button", "Show the whole diff");
    await page.find("dialog .file-list", "tax.js");
    await page.click("dialog .dismiss");
    await page.click("[data-action=approve]");
    await page.find(".headline", "1 approved");
    await page.click("button", "Open a pull request");
    await page.find("button", "Push and open");
    await page.review("plan-pull-request");
    await page.click("button", "Push and open");
    await page.find("a", "/pull/7");
    assert.match(readFileSync(`${box.root}/gh.txt`, "utf8"), /pr create.*Billing API/);
    await page.click("button:enabled", "Finish the plan");

    await page.click("button", "Archive the plan");
    await page.find(".archive", "Billing API");
    await page.review("plan-complete");
    await page.click(".archive button");
    await page.find("dialog", "No refunds.");
    await page.find("dialog", "Tax by customer region");
    await page.review("plan-archive");
    assert.equal(project.git("log", "--format=%s", "main..").split("\n").length, 3);
    assert.match(
      model.requests.find(({ prompt }) => prompt.includes("Task invoices.total")).prompt,
      /No refunds/,
    );
  },
);

test(
  "a board of 2,000 tasks draws only what is in view, filters, and follows edits from outside",
  onLinux,
  async (t) => {
    const { box, open } = await desktop(t);
    const project = invoiceTools(box);
    project.write(planFiles(2000));
    await project.umpire(["state", "set", "--phase", "implement"]);
    const page = await open(project.dir);
    await page.click("a[href='#/plan']");
    await page.find("[data-column=waiting] h2", "2,000");
    const first = await page.texts(".task code");
    await page.run(() => document.querySelector(".board .virtual").scrollTo(0, 90_000));
    await page.gone(`[data-task='${first[0]}']`);
    assert.ok(first.length < 80 && (await page.texts(".task")).length < 80);
    await page.type("[name=filter]", "TASK 1876");
    await page.find(".task", "m18.t1876");
    assert.deepEqual(await page.texts(".task code"), ["m18.t1876"]);

    await project.umpire(["tasks", "start", "m18.t1876"]);
    await page.find("[data-column=running] .task", "Task 1876");
    const file = ".hermes-coding/tasks/m18/t1876.md";
    project.write({
      [file]: `\uFEFF${project.read(file).replace("Task 1876", "Task 1876, edited").replaceAll("\n", "\r\n")}`,
    });
    await page.find(".task", "Task 1876, edited");
    project.write({ [file]: "---\nid: [\n---\n" });
    await page.find(".trouble", "t1876.md");
    await page.find("[role=tabpanel]", "No task matches");
    await page.review("plan-trouble");
  },
);
