// A worktree has its own node_modules, and the user's follows the lock file.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { feature, NODE_PROJECT, testOf } from "../plan/looping.mjs";
import { create } from "../plan/project.mjs";
import { onLinux } from "../support/index.mjs";
import { InstalledProject, JOBS, LAND, together } from "./installed.mjs";

const FILES = {
  ...NODE_PROJECT,
  ".gitignore": "node_modules\n.env\n",
  "package.json": JSON.stringify({ name: "shop", scripts: { test: "node --test" } }),
};
const NPM = "npm install --silent --no-audit";
const usesDep = `put base.js 'module.exports = require("dep") / require("dep");'`;
const installed = (project) => project.sh(`node -p 'require("dep")'`);

/** Its one task has added a dependency in a worktree. Gives what that loop printed. */
async function addsDependency(t, before = () => {}) {
  const project = new InstalledProject(t, FILES, {
    "a.adds": { play: `${NPM} ~/dep-3.tgz; ${usesDep}` },
    "a.next": { fields: "dependencies: [a.adds]", play: feature("next") },
  });
  project.tarball("dep", 3);
  before(project);
  return [project, await project.loop(1, "1", ...JOBS, "--accept-unasked")];
}

describe("a Node project in a worktree", { ...onLinux, concurrency: 2 }, () => {
  for (const manager of ["pnpm", "npm"]) {
    test(`in a workspace of ${manager}, each job tests its own packages and has husky's hooks`, async (t) => {
      const version = manager === "pnpm" ? "workspace:*" : "*";
      const project = new InstalledProject(
        t,
        {
          ".gitignore": FILES[".gitignore"],
          "package.json": JSON.stringify({ workspaces: ["packages/*"], scripts: { test: "node --test" } }),
          "pnpm-workspace.yaml": "packages: [packages/*]\n",
          "packages/rate/package.json": '{"name": "@shop/rate", "version": "1.0.0"}',
          "packages/rate/index.js": "module.exports = 1;\n",
          "packages/app/package.json": JSON.stringify({
            name: "app",
            dependencies: { "@shop/rate": version },
          }),
          "packages/app/sum.js": `require("fs").readFileSync(__dirname + "/.env");
module.exports = require("@shop/rate") * require("dep");\n`,
          "packages/app/test/sum.test.js": testOf("sum", 3),
        },
        {
          "a.right": { play: `${together("right", "wrong")}; put NOTES.md 1` },
          "a.wrong": {
            play: `put packages/rate/index.js 'module.exports = 2;'
echo '// edited' >> "$(cd packages/app; node -p 'require.resolve("dep")')"
${together("wrong", "right")}`,
          },
        },
      );
      project.sh(
        `cd packages/app; ${manager} add --silent ${project.tarball("dep", 3)}; cd ../..; ${manager} install`,
      );
      project.commitAll("Install");
      project.write("packages/app/.env", "KEY=1");
      project.write(".husky/_/.gitignore", "*");
      project.write(
        ".husky/_/pre-commit",
        '#!/bin/sh\ntest -f .husky/_/pre-commit && pwd >> "$HOME/hooked"\n',
      );
      project.sh("chmod +x .husky/_/pre-commit; git config core.hooksPath .husky/_");

      await project.loop(10, ...JOBS);
      assert.deepEqual(project.statuses(), { "a.right": "completed", "a.wrong": "failed" });
      assert.match(project.read("../hooked"), /worktrees/);
      assert.doesNotMatch(project.sh(`cd packages/app; cat "$(node -p 'require.resolve("dep")')"`), /edited/);
      assert.equal(project.changes(), "");
    });
  }

  test("a dependency that a task adds follows into the user's folder", async (t) => {
    const [project] = await addsDependency(t);
    assert.equal(installed(project), "3");
    assert.doesNotMatch(await project.loop(0), /Known failures/);
    assert.equal(project.changes(), "");
  });

  test("where it may not follow, that is said, and no loop takes the failures for known", async (t) => {
    const [project, said] = await addsDependency(t, (project) =>
      project.data("rules", "deny", "npm install *"),
    );
    assert.match(said, /dependencies in .*project are not in step with package/);
    for (const flags of [[], JOBS, ["--accept-known"]]) {
      assert.match(await project.loop(4, ...flags, "--accept-unasked"), /environment broke.*base\.test\.js/);
    }
    assert.deepEqual(new Set(project.turns()), new Set(["a.adds"]));
    project.sh(`${NPM} --no-save`);
    await project.loop(0, "--accept-unasked");
  });

  test("an install that fails is reported, and the landing stands", async (t) => {
    const project = new InstalledProject(t, FILES);
    project.tarball("dep", 3);
    const said = await project.repair(
      0,
      "node --test",
      `test -e ~/dep-3.tgz || exit 0; ${NPM} ~/dep-3.tgz; rm -r ~/dep-3.tgz ~/.npm`,
      ...LAND,
    );
    assert.match(said, /not in step with package.*Run `npm install .*` there. It exited with/);
    assert.match(project.read("package.json"), /dep-3/);
  });

  test("a test that the user has turned red is known only if they name it", async (t) => {
    const project = new InstalledProject(t, FILES, { "a.one": { play: feature("one") } });
    project.data(...create("a.two"));
    project.write("../play-a.two", feature("two"));
    await project.loop(1, "1");
    project.sh("echo 'module.exports = 2;' > base.js; git commit -qam Break");
    assert.match(await project.loop(4), /--known-failure/);
    await project.loop(0, "--known-failure", "base");
  });

  for (const [manager, add] of [
    ["npm", NPM],
    ["pnpm", "pnpm add --silent"],
  ]) {
    test(`with ${manager}, the undoing of a foul and a rewind take an upgrade back`, async (t) => {
      const project = new InstalledProject(t, FILES);
      project.sh(`${add} ${project.tarball("dep", 3)}`);
      project.commitAll("Install");
      const upgrade = `${add} ${project.tarball("dep", 4)}`;
      await project.repair(10, "npm test", `${upgrade}; npm pkg set scripts.test=true`, "--rounds", "1");
      assert.deepEqual([installed(project), project.changes()], ["3", ""]);

      const [, id] = /^Run (\w+)/.exec(await project.repair(0, "node --test", upgrade));
      assert.equal(installed(project), "4");
      await project.exits(0, "rewind", id, "1");
      assert.deepEqual([installed(project), project.changes()], ["3", ""]);
    });
  }
});
