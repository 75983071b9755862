// Opens the real app on a virtual display, inside a test's sandbox.

import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { program, repository, sandbox, waitFor, writeFiles } from "../support/index.mjs";
import { Page, until } from "./webdriver.mjs";

const AXE = readFileSync(join(repository, "node_modules", "axe-core", "axe.min.js"), "utf8");

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/**
 * A sandbox with a display. Its `xdg-open` only notes what it was given, which `opened()` lists.
 * `t` is the test's context, and cleans up. Without it, call `close`.
 */
export async function desktop(t) {
  const box = sandbox();
  const display = box.start("Xvfb", [
    "-displayfd",
    "1",
    "-screen",
    "0",
    "1440x900x24",
    "-nolisten",
    "tcp",
    "-nolock",
    // Otherwise it restarts when its last client leaves, and turns away one that arrives meanwhile.
    "-noreset",
  ]);
  const number = await waitFor(() => /^(\d+)\n/.exec(display.stdout)?.[1], "the display");
  // GTK finds no session bus here and must not start one.
  Object.assign(box.env, {
    DISPLAY: `:${number}`,
    DBUS_SESSION_BUS_ADDRESS: "disabled:",
    NO_AT_BRIDGE: "1",
    SHELL: "/bin/sh",
  });
  const notes = join(box.root, "opened.txt");
  writeFiles(box.root, { "opened.txt": "", "bin/xdg-open": `#!/bin/sh\necho "$@" >> '${notes}'\n` });
  const [pages, flaws] = [new Set(), []];

  /** Starts the app and gives its page. */
  async function open(
    folder,
    { theme = process.env.UMPIRE_THEME ?? "light", binary = program("umpire-desktop"), env } = {},
  ) {
    const port = await freePort();
    const own = {
      TAURI_WEBVIEW_AUTOMATION: "true",
      // Emulating a graphics card takes most of the time, but a screenshot may never come without it.
      WEBKIT_DISABLE_DMABUF_RENDERER: process.env.UMPIRE_SCREENSHOTS ? "0" : "1",
      GTK_THEME: theme === "dark" ? "Adwaita:dark" : "Adwaita",
      ...env,
    };
    const driver = box.start("WebKitWebDriver", [`--port=${port}`], { env: own });
    const url = `http://127.0.0.1:${port}`;
    await until("the driver", () => fetch(`${url}/status`).catch(() => null));
    const page = await Page.open(url, binary, folder ? [folder] : []);
    const pid = Number(
      readFileSync(`/proc/${driver.child.pid}/task/${driver.child.pid}/children`, "utf8").split(" ")[0],
    );
    pages.add(page);
    return Object.assign(page, {
      pid,
      /** What this finds fails the test at its end, so that one run reports on every screen. */
      async review(name, options) {
        flaws.push(...(await review(page, `${name}-${theme}`, options)).map((flaw) => `${name}: ${flaw}`));
      },
      /** Ends the app with a signal, as the end of a session or a crash would. */
      async end(signal = "SIGTERM") {
        pages.delete(page);
        if (isRunning(pid)) process.kill(pid, signal);
        await waitFor(() => !isRunning(pid), "the app to end");
        driver.child.kill();
      },
    });
  }

  async function close() {
    for (const page of pages) await page.end();
    await box.close();
    assert.ok(flaws.length === 0, flaws.join("\n"));
  }

  t?.after(close);
  return { box, open, close, opened: () => readFileSync(notes, "utf8").split("\n").filter(Boolean) };
}

export function isRunning(pid) {
  try {
    return !/^\d+ \(.*\) Z/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** Runs in the page: switches to the other theme's colours, so that one start checks both. */
function swapTheme() {
  const ink = () => getComputedStyle(document.body).color;
  const before = ink();
  const rule = [...document.styleSheets[0].cssRules].find((found) =>
    found.media?.mediaText.includes("color-scheme"),
  );
  const { mediaText } = rule.media;
  rule.media.mediaText = mediaText.includes("dark")
    ? mediaText.replace("dark", "light")
    : mediaText.replace("light", "dark");
  if (ink() === before) throw new Error("The theme did not change.");
}

async function violations(options) {
  const { violations, passes } = await window.axe.run(document, { resultTypes: ["violations"], ...options });
  if (!passes.some(({ id }) => id === "color-contrast")) return ["axe could measure no contrast"];
  return violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html.slice(0, 160)}: ${node.failureSummary.split("\n")[1]}`),
  );
}

/**
 * Checks what is on screen: it shows no stray error, fits the window and passes axe in both themes.
 * With UMPIRE_SCREENSHOTS set to a folder, it also saves a picture there.
 */
async function review(page, name, { bothThemes = true } = {}) {
  const folder = process.env.UMPIRE_SCREENSHOTS;
  if (folder) {
    mkdirSync(folder, { recursive: true });
    await page.screenshot(join(folder, `${name}.png`));
  }
  const found = await page.texts(".toasts .bad");
  const overflow = await page.run(() =>
    Math.max(
      ...[...document.querySelectorAll("main, dialog, .page")].map(
        (part) => part.scrollWidth - part.clientWidth,
      ),
    ),
  );
  if (overflow > 1) found.push(`${overflow} pixels too wide`);
  if (!(await page.run(() => "axe" in window))) await page.run(`function () { ${AXE} }`);
  found.push(...(await page.run(violations, {})));
  if (!bothThemes) return found;
  await page.run(swapTheme);
  found.push(...(await page.run(violations, { runOnly: ["color-contrast"] })));
  await page.run(swapTheme);
  return found;
}
