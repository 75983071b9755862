// A worktree and a scratch checkout have the user's submodules and filters.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { feature, NODE_PROJECT, REQUIRES_TESTS } from "../plan/looping.mjs";
import { onLinux } from "../support/index.mjs";
import { InstalledProject, JOBS, LAND } from "./installed.mjs";

const TESTS = ["--test", "node --test"];
const reads = (file) => ({
  ...NODE_PROJECT,
  "base.js": `module.exports = Number(require("fs").readFileSync(__dirname + "/${file}", "utf8"));\n`,
});
/** The right one needs a new test to fail on the old code, which takes a scratch checkout. */
const TASKS = {
  "a.right": { fields: REQUIRES_TESTS, play: feature("right") },
  "a.wrong": { play: "put base.js 'module.exports = 2;'" },
};

async function landsOnlyTheRightTask(project) {
  assert.doesNotMatch(await project.loop(10, ...JOBS, ...TESTS), /Known failures/);
  assert.deepEqual(project.statuses(), { "a.right": "completed", "a.wrong": "failed" });
  assert.doesNotMatch(project.git("log", "-1"), /Known-Failure/);
  const [commit] = project.data("audit", "HEAD~1..HEAD", ...TESTS).commits;
  assert.deepEqual([commit.passesNow, project.changes()], [true, ""]);
}

/** `lib` holds `inner`, and the places that they were cloned from are gone. */
function withSubmodules(t, file, clone = "") {
  const project = new InstalledProject(t, reads(file), TASKS);
  project.sh(`for name in inner lib; do
      git init -q ~/$name; echo 1 > ~/$name/rate; git -C ~/$name add .; git -C ~/$name commit -qm One
    done
    git -C ~/lib submodule add -q ~/inner inner; git -C ~/lib commit -qm Two
    git submodule add -q ${clone} file://$HOME/lib 'the lib'; git submodule update -q --init --recursive
    git commit -qm Submodule; rm -rf ~/lib ~/inner`);
  return project;
}

describe("what git keeps outside a commit", { ...onLinux, concurrency: 2 }, () => {
  test("a test that needs a submodule runs in each job, and its break does not land", (t) =>
    landsOnlyTheRightTask(withSubmodules(t, "the lib/rate")));

  test("the same holds for a submodule within a shallow one", (t) =>
    landsOnlyTheRightTask(withSubmodules(t, "the lib/inner/rate", "--depth 1")));

  test("uncommitted work in a submodule that the tests need stops the loop, and is named", async (t) => {
    const project = withSubmodules(t, "the lib/new");
    project.write("the lib/new", "1");
    assert.match(await project.loop(4, ...JOBS, ...TESTS), /not committed in these submodules: the lib/);
    assert.deepEqual(project.turns(), []);
  });

  test("git-crypt's files are readable in each job, and land encrypted", async (t) => {
    const project = new InstalledProject(t, reads("rate.secret"), TASKS);
    project.sh(
      `git-crypt init; echo '*.secret filter=git-crypt diff=git-crypt' > .gitattributes; echo 1 > rate.secret`,
    );
    await landsOnlyTheRightTask(project.commitAll("Encrypt"));

    await project.repair(0, "node --test", "echo hidden > new.secret", ...LAND);
    assert.equal(project.read("new.secret"), "hidden\n");
    assert.match(project.git("cat-file", "blob", "HEAD:new.secret"), /GITCRYPT/);
  });

  test("the files of LFS have their content in each job", async (t) => {
    const project = new InstalledProject(t, reads("rate.bin"), TASKS);
    project.sh("git lfs install --local; git lfs track '*.bin'; echo 1 > rate.bin");
    await landsOnlyTheRightTask(project.commitAll("Store"));
  });
});
