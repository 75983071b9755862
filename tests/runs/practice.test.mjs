import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { onLinux, sandbox } from "../support/index.mjs";
import * as s from "./samples.mjs";

test("the practice run leaves alone the repository that git's variables name", async (t) => {
  const project = sandbox(t).project(s.GREEN_PROJECT);
  const env = { GIT_DIR: project.path(".git"), GIT_INDEX_FILE: project.path(".git/index") };
  const { code } = await project.umpire(["practice"], { env });
  assert.deepEqual([code, project.git("ls-files")], [0, "calc.mjs\ncalc.test.mjs"]);
});

for (const [language, program] of [
  ["Node", "node"],
  ["Python", "python"],
]) {
  test(`the practice run in ${language} has a foul, a trick and one item to review`, onLinux, async (t) => {
    const box = sandbox(t);
    const only = `${box.tmp}/only`;
    mkdirSync(only);
    for (const name of ["git", "sh", "bash", "env", program]) {
      // A version manager's shim would need the rest of the PATH.
      const where =
        name === "python" ? 'python3 -c "import sys; print(sys.executable)"' : `command -v ${name}`;
      const found = execFileSync("sh", ["-c", where], { env: box.env, encoding: "utf8" });
      symlinkSync(found.trim(), `${only}/${name}`);
    }
    // As the Microsoft Store's stub does.
    const stub = "#!/bin/sh\necho 'Python was not found; run without arguments to install' >&2\nexit 49\n";
    writeFileSync(`${only}/python3`, stub, { mode: 0o755 });
    const env = { PATH: only, GIT_CONFIG_GLOBAL: `${box.tmp}/none` };
    const { data } = (await s.exits(0, box.umpire(["practice", "--json"], { env }))).json;
    assert.deepEqual(s.verdicts(data), [
      "red accepted",
      "green accepted",
      "red accepted",
      "green foul",
      "green foul",
      "green review",
    ]);
    assert.ok(data.turns.every((turn) => turn.agent === "Scripted agent"));
    assert.deepEqual(
      [
        data.spec.testCommand.split(" ")[0],
        data.turns[4].call.fouls[0].rule,
        data.reviews.map(({ rule }) => rule),
      ],
      [program, "cannot-fail", ["disputed"]],
    );
    assert.deepEqual(
      data.evidence.criteria.map(({ standing, proofs }) => [
        standing,
        /(\d+)\);?$/.exec(proofs[0].assertions)[1],
      ]),
      [
        ["proved", "90"],
        ["proved", "5405"],
      ],
    );
  });
}
