import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { onLinux, program, sandbox, waitFor, writeFiles } from "../support/index.mjs";
import { desktop } from "./desktop.mjs";
import { invoiceTools } from "./samples.mjs";
import { KEYS, until } from "./webdriver.mjs";

const APP = program("umpire-desktop");

/** The process that draws the page of the app with this id. */
function pageProcess(app) {
  const children = execFileSync("ps", ["-A", "-o", "ppid=,pid=,comm="], { encoding: "utf8" });
  return Number(new RegExp(`^ *${app} +(\\d+) +WebKitWebProc`, "m").exec(children)?.[1]);
}

test("with no display, it says what to use instead", onLinux, async (t) => {
  const { code, stderr } = await sandbox(t).start(APP);
  assert.equal(code, 1);
  assert.match(stderr, /^There is no display.*`umpire practice`/);
});

test("the first start", { ...onLinux, concurrency: true }, async (t) => {
  const blank = t.test(
    "a window that never draws names safe graphics, which is then remembered",
    async (t) => {
      const { box } = await desktop(t);
      const app = box.start(APP);
      const frozen = await waitFor(() => pageProcess(app.child.pid));
      process.kill(frozen, "SIGSTOP");
      await waitFor(() => app.stderr.includes("umpire-desktop --safe-graphics"), "the advice");
      assert.equal((await box.umpire(["runs"])).code, 0, "the command line still works");
      process.kill(frozen, "SIGKILL");
      app.child.kill("SIGKILL");
      await waitFor(() => app.child.signalCode);
      for (const args of [["--safe-graphics"], []]) {
        const { child } = box.start(APP, args);
        const drawing = await waitFor(() => pageProcess(child.pid));
        assert.match(readFileSync(`/proc/${drawing}/environ`, "utf8"), /WEBKIT_DISABLE_DMABUF_RENDERER=1/);
        child.kill("SIGKILL");
        await waitFor(() => child.signalCode);
      }
    },
  );

  const practice = t.test(
    "with no agent it offers the practice run, which works by keyboard, small and zoomed",
    async (t) => {
      const { box, open } = await desktop(t);
      let page = await open();
      const command = async (words) => {
        await page.press(KEYS.control, "k");
        await page.type(".palette input", `${words}\n`);
      };
      await page.find(".note", "No agent is installed yet");
      await page.review("welcome");
      await page.click("a", "See how to install one");
      await page.find("[data-agent=hermes] .copyable", "hermes-agent");
      await page.find("[data-agent=amp]", "not tried against the real program");
      await page.review("agents");
      await page.press(KEYS.control, "j");
      await page.find("main", "Nothing needs you");
      await page.review("nothing-needs-you");

      await page.press(KEYS.control, "k");
      await page.review("commands");
      await page.type(".palette input", "practice\n");
      await page.find(".status", "For review");
      await page.find(".lane-names", "cripted");
      assert.equal((await page.texts(".shot.foul")).length, 2);
      await page.review("practice");

      await page.resize(900, 600);
      await until("the smallest size", () => page.run(() => innerWidth === 900));
      await command("show the diff");
      await page.find(".diff-line.added");
      await page.review("small");
      await page.resize(1200, 760);
      await until("the new size", () => page.run(() => innerWidth === 1200));
      for (let step = 0; step < 5; step++) await page.press(KEYS.control, "=");
      await until("200% zoom", () => page.run(() => innerWidth === 600));
      await page.review("zoomed");
      await page.press(KEYS.control, "n");
      await page.find(".way");
      await page.review("zoomed-form");
      await page.press(KEYS.control, "0");

      const second = await box.start(APP, [invoiceTools(box).dir]);
      assert.match(second.stdout, /already open/);
      await page.find(".project", "invoice-tools");

      // The agent is now only where the login shell's profile says, after a banner.
      await page.end();
      box.standIn([], { as: "hermes" });
      writeFiles(box.home, { ".profile": 'echo Welcome\nPATH="$PATH:$HOME/tools"\n', "tools/readme": "" });
      renameSync(join(box.bin, "hermes"), join(box.home, "tools", "hermes"));
      page = await open();
      await page.click(".place", "Agents");
      await page.find("[data-agent=hermes]", join(box.home, "tools", "hermes"));
      assert.equal(await page.run(() => innerWidth), 1200, "the size is remembered");
      await page.type("[name=agent-name]", "mine");
      await page.type("[name=agent-command]", "hermes acp\n");
      await page.find("[data-agent=mine]");
      await page.click("[aria-label^='Remove']");
      await page.find("[data-agent=hermes]");
      await page.gone("[data-agent=mine]");
    },
  );
  await Promise.all([blank, practice]);
});
