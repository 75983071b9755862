// Types the commands of docs/first-run.md, and compares what they print with what the page shows.
// To try an installed Umpire, set UMPIRE_BIN to its folder.

import assert from "node:assert/strict";
import { readFileSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { onLinux, program, sandbox, say, tools, write } from "../support/index.mjs";
import { linesOf, tokensOf } from "./markdown.mjs";

const SHOWN_RUN = "k3f9x2ab";

/** Each block of commands, with the output that the page shows for it. */
function steps() {
  const blocks = tokensOf("docs/first-run.md", "code");
  return blocks.flatMap(({ lang, text }, index) => {
    const next = blocks[index + 1];
    return lang === "sh" ? { commands: linesOf(text), shown: next?.lang === "text" && next.text } : [];
  });
}

/** A `…` on a line of its own stands for any lines, and within a line for any words. */
function patternOf(shown) {
  const literal = (words) => words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const line = (words) => (words === "…" ? "(?:.*\n)*" : `${words.split("…").map(literal).join(".*")}\n`);
  return new RegExp(`^${shown.split("\n").map(line).join("")}$`);
}

/** Fixes the bug in the files that the guide has downloaded, and gives its reason when it is asked. */
function agentFor(box, folder) {
  const edit = (file, change) => write(file, change(readFileSync(join(folder, file), "utf8")));
  const fix = [
    edit("parse.py", (code) => code.replaceAll(String.raw`r'\d+\.\d+'`, String.raw`r'\d*\.\d+'`)),
    edit("test_parse.py", (code) => code.replace(/(= \.31415'\)\n.*)r, None/, "$1r.fixed, (0.31415, )")),
    say("The digit before the point is now optional."),
  ];
  return box.standIn([
    { turn: 1, steps: fix },
    { when: "REASON:", steps: [say("REASON: That test expected the bug.")] },
  ]);
}

test("the first-run guide goes from the bug to a merged fix, as it says", onLinux, async (t) => {
  const box = sandbox(t);
  symlinkSync(join(tools, "runners-py/bin/pip"), join(box.bin, "pip"));
  Object.assign(box.env, {
    PATH: dirname(program("umpire")) + delimiter + box.env.PATH,
    PIP_NO_INDEX: "1",
    PIP_FIND_LINKS: join(tools, "first-run"),
  });
  let [cwd, run] = [box.home, SHOWN_RUN];

  for (const { commands, shown } of steps()) {
    let printed = "";
    for (const command of commands) {
      if (command.startsWith("cd ")) {
        cwd = join(cwd, command.slice(3));
        continue;
      }
      const env = command.includes("--agent") ? { AGENT: agentFor(box, cwd).spec } : {};
      const typed = command.replace("--agent claude", '--agent "$AGENT"').replaceAll(SHOWN_RUN, run);
      const { code, stdout } = await box.start("sh", ["-c", `exec 2>&1\n${typed}`], { cwd, env });
      assert.equal(code, Number(command.match(/# exits with (\d+)/)?.[1] ?? 0), `${command}\n${stdout}`);
      run = stdout.match(/^Run (\w+)$/m)?.[1] ?? run;
      printed = stdout;
    }
    const asShown = printed.replaceAll(run, SHOWN_RUN).replaceAll("node main.mjs", "Claude Code");
    if (shown)
      assert.ok(patternOf(shown).test(asShown), `The guide shows:\n${shown}\n\nIt printed:\n${asShown}`);
  }

  const git = async (...args) => (await box.start("git", args, { cwd })).stdout;
  assert.match(await git("log", "-1", "main"), /^ +Umpire-Call: review$/m);
  assert.equal((await git("worktree", "list")).trim().split("\n").length, 1);
  assert.equal(await git("diff", "HEAD"), "");
});
