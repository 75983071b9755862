import assert from "node:assert/strict";
import { test } from "node:test";
import { sandbox } from "../support/index.mjs";
import * as s from "./samples.mjs";

test("the practice run leaves alone the repository that git's variables name", async (t) => {
  const project = sandbox(t).project(s.GREEN_PROJECT);
  const env = { GIT_DIR: project.path(".git"), GIT_INDEX_FILE: project.path(".git/index") };
  const { code } = await project.umpire(["practice"], { env });
  assert.deepEqual([code, project.git("ls-files")], [0, "calc.mjs\ncalc.test.mjs"]);
});
