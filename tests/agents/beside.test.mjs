// Each real agent reports its tool calls in its own way, and its changes must be told from the user's.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import * as s from "../runs/samples.mjs";
import { onLinux, REAL_AGENTS, run, sandbox, waitFor, waitForFile, write } from "../support/index.mjs";

const chosen = process.env.UMPIRE_AGENTS ?? "hermes,claude";

for (const name of chosen === "all" ? REAL_AGENTS : chosen.split(",")) {
  test(
    `${name}: its edits and commands are committed, and the user's work beside them is not`,
    onLinux,
    async (t) => {
      const box = sandbox(t);
      const project = box.project({ "TODO.md": "one\n", "old.md": "old\n" });
      const gate = `${box.tmp}/gate`;
      const steps = [
        write(project.path("edited.md"), "e\n"),
        waitForFile(gate),
        run("echo made > made.md; rm old.md"),
      ];
      await box.agent(name, [{ when: "Do it", steps }]);
      const running = project.umpire(["run", "--task", "Do it", "--agent", name, "--commit", "--allow-all"]);
      await waitFor(() => project.has("edited.md") || running.child.exitCode !== null);
      await sleep(3000);
      project.write({ "TODO.md": "mine\n", "mine.md": "m" });
      await sleep(1000);
      fs.writeFileSync(gate, "");
      const { stdout } = await s.exits(0, running);
      assert.equal(project.git("show", "--format=", "--name-only"), "edited.md\nmade.md\nold.md", stdout);
      assert.equal(s.status(project), " M TODO.md\n?? mine.md");
    },
  );
}
