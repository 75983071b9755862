import assert from "node:assert/strict";
import { test } from "node:test";
import { onLinux, run, write } from "../support/index.mjs";
import { desktop } from "./desktop.mjs";
import { FIXED, invoiceTools, planFiles } from "./samples.mjs";
import { KEYS, until } from "./webdriver.mjs";

test("every screen fits and passes axe at 900 by 600, and at 200% zoom", onLinux, async (t) => {
  const { box, open } = await desktop(t);
  const project = invoiceTools(box);
  project.write({ ...planFiles(3), ".hermes-coding/prd.md": "# Invoices\n\nTotals are whole cents.\n" });
  await project.umpire(["state", "set", "--phase", "implement"]);
  await project.umpire(["rules", "allow", "npm run *"]);
  const agent = box.standIn([
    { turn: 1, steps: [write("total.js", FIXED, { ask: false })] },
    { when: "Publish", steps: [run("git push")] },
  ]);
  const { json } = await project.umpire([
    "run",
    "--task",
    "Round totals",
    "--verify",
    "node --test",
    "--agent",
    agent.spec,
    "--json",
  ]);
  const page = await open(project.dir);
  await page.find("h1");
  invoiceTools(box, "billing").umpire(["run", "--task", "Publish", "--agent", agent.spec]);
  await page.find(".badge", "1");

  /** Each address, with what shows that it has loaded. */
  const screens = {
    new: ".way",
    "needs-you": ".approval",
    "plan/clarify": ".requirements",
    "plan/breakdown": "main button",
    plan: ".task",
    "plan/deliver": ".headline",
    "plan/complete": "main button",
    rules: ".rule",
    agents: ".agent",
    search: "[name=search]",
    projects: ".welcome li",
    [`run/${json.data.id}`]: ".headline",
  };
  const places = await page.run(() =>
    [...document.querySelectorAll(".sidebar a")].map(({ hash }) => hash.slice(2)),
  );
  assert.deepEqual(
    places.filter((place) => !(place in screens)),
    [],
    "a screen is missing from this test",
  );

  async function reviewAll(size, options) {
    for (const [address, loaded] of Object.entries(screens)) {
      const name = `${size}-${address.replace(json.data.id, "").replace("/", "-")}`;
      await page.run(
        (hash) =>
          new Promise((shown) => {
            if (location.hash === hash) shown();
            addEventListener("hashchange", () => shown(), { once: true });
            location.hash = hash;
          }),
        `#/${address}`,
      );
      await page.find(loaded);
      await page.gone("main .spinner");
      await page.review(name, options);
      for (const tab of await page.texts("[role=tab][aria-selected=false]")) {
        // WebDriver's own click misses in a zoomed page.
        await page.run(
          (button) => {
            button.scrollIntoView();
            button.click();
          },
          await page.find("[role=tab]", tab),
        );
        await page.gone("main .spinner");
        await page.review(`${name}-${tab}`, options);
      }
    }
  }

  await page.resize(900, 600);
  await until("the smallest size", () => page.run(() => innerWidth === 900));
  await reviewAll("small");
  await page.resize(1200, 760);
  await until("the usual size", () => page.run(() => innerWidth === 1200));
  for (let step = 0; step < 5; step++) await page.press(KEYS.control, "=");
  await until("200% zoom", () => page.run(() => innerWidth === 600));
  // Zoom changes no colour.
  await reviewAll("zoomed", { bothThemes: false });
});
