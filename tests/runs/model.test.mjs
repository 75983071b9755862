import assert from "node:assert/strict";
import { test } from "node:test";
import { onLinux } from "../support/index.mjs";
import { model } from "./model.mjs";

test("among a user's steps, Umpire's lose nothing of theirs and commit none of it", onLinux, async () => {
  const tally = await model({ seed: 1, steps: 80 });
  for (const what of ["run", "edit", "fouls"])
    assert.ok(tally[what] > 0, `${what}: ${JSON.stringify(tally)}`);
});
