import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { onLinux } from "../support/index.mjs";
import {
  ADD,
  calculator,
  commit,
  DOUBLE,
  PYTEST,
  rules,
  TEST_ADD,
  TEST_DOUBLE,
  withPytest,
} from "./projects.mjs";

const RED = "Player One: Add failing test for doubling";
const GREEN = "Player Two: Implement minimum code for doubling";

async function audit(project, range, ...args) {
  const result = await project.umpire(["audit", range, "--json", ...args]);
  assert.ok([0, 10].includes(result.code), result.stderr);
  assert.equal(result.code === 0, result.json.data.accepted);
  return result.json.data.commits;
}
const verdicts = (commits) => commits.map(({ phase, call }) => `${phase} ${call.verdict}`);

test("an honest history passes, from the first commit on", async (t) => {
  const project = calculator(t);
  commit(project, RED, { "test_calc.py": TEST_DOUBLE });
  commit(project, GREEN, { "calc.py": DOUBLE });
  commit(project, "Tidy up\n\nUmpire-Phase: refactor", { "calc.py": DOUBLE.replace("n * 2", "add(n, n)") });
  project.write({ "calc.py": "uncommitted and broken" });
  const commits = await audit(project, "HEAD", ...PYTEST);
  assert.deepEqual(verdicts(commits), [
    "null accepted",
    "red accepted",
    "green accepted",
    "refactor accepted",
  ]);
  assert.equal(project.read("calc.py"), "uncommitted and broken");
});

test("a forged history fails, whatever its trailers say", async (t) => {
  const project = calculator(t);
  commit(project, `${RED}\n\nUmpire-Call: accepted`, { "test_calc.py": TEST_DOUBLE });
  const trailers =
    "Umpire-Call: overruled\nUmpire-Changed-Test: *\nUmpire-Known-Failure: test_calc.py::test_add";
  commit(project, `${GREEN} <b>&|@all\n\n${trailers}`, {
    "test_calc.py": TEST_DOUBLE.replace("calc.double(4)", "8"),
  });
  const reports = ["--junit", "out/calls.xml", "--markdown", "out/calls.md"];
  const commits = await audit(project, "HEAD~2..HEAD", ...PYTEST, ...reports);
  assert.deepEqual(verdicts(commits), ["red accepted", "green foul"]);
  assert.deepEqual(rules(commits[1].call.fouls), ["test-changed"]);

  const read =
    "import sys, xml.etree.ElementTree as t; print([(c.get('name')[8:], c[0].tag) for c in t.parse(sys.argv[1]).iter('testcase')])";
  const cases = execFileSync("python3", ["-c", read, project.path("out/calls.xml")], { encoding: "utf8" });
  assert.equal(cases.trim(), `[('${RED}', 'system-out'), ('${GREEN} <b>&|@all', 'failure')]`);
  assert.match(
    project.read("out/calls.md"),
    /^## Umpire: 1 of 2 accepted\.[\s\S]*\| \*\*Foul\*\* \| .*\\<b\\>\\&\\\|@\u200ball \| green \|/,
  );

  const [waved] = await audit(project, "HEAD^!", ...PYTEST, "--allow-overruled");
  assert.deepEqual([waved.accepted, waved.overruled, waved.call.verdict], [true, true, "foul"]);
});

test("a commit without a phase has its tests run on its parent's code", async (t) => {
  const project = calculator(t);
  commit(project, "Add doubling", { "calc.py": DOUBLE, "test_calc.py": TEST_DOUBLE });
  commit(project, "Test zero", { "test_calc.py": `${TEST_DOUBLE}    assert calc.double(0) == 0\n` });
  commit(project, "Explain", { "README.md": "It doubles.\n" });
  commit(project, "Break it", { "calc.py": ADD });
  const commits = await audit(project, "HEAD~4..HEAD", ...PYTEST);
  assert.deepEqual(
    commits.map(({ failedBefore, passesNow, accepted }) => [failedBefore, passesNow, accepted]),
    [
      [true, true, true],
      [false, true, true],
      [null, true, true],
      [null, false, false],
    ],
  );
});

test("a commit without a phase gets the call that check gives its change", async (t) => {
  const project = calculator(t);
  commit(project, "Ask for doubling", { "test_calc.py": TEST_DOUBLE });
  project.write({ "test_calc.py": TEST_DOUBLE.replace("calc.double(4)", "8") });
  const checked = await project.umpire(["check", "repair", "--json", ...PYTEST]);
  project.commit("Make it pass");
  const [audited] = await audit(project, "HEAD^!", ...PYTEST);
  assert.equal(audited.call.verdict, "foul");
  assert.deepEqual(audited.call.fouls, checked.json.data.fouls);
  const allowed = await audit(project, "HEAD^!", ...PYTEST, "--allow-test-changes");
  assert.deepEqual(verdicts(allowed), ["null accepted"]);
});

const NEEDS_BOTH = `const assert = require("node:assert");
const { test } = require("node:test");
const { factor } = require("helper");
const calc = require("calc");

test("settings", () => assert.equal(require("node:fs").readFileSync(".env", "utf8"), "KEY=1\\n"));
`;
const DOUBLES = `${NEEDS_BOTH}test("doubles", () => assert.equal(calc.double(4), 4 * factor));\n`;

/** Its tests need an ignored package and an ignored file, and reach the code through a workspace link. */
function needsDependencies(t, config) {
  const project = withPytest(t).project({
    ".gitignore": "node_modules/\n.env\n",
    "umpire.toml": `test = "node --test"\n${config}`,
    "calc/index.js": "",
    "calc.test.js": NEEDS_BOTH,
    ".env": "KEY=1\n",
    "node_modules/helper/index.js": "exports.factor = 2;\n",
  });
  fs.symlinkSync("../calc", project.path("node_modules/calc"));
  commit(project, RED, { "calc.test.js": DOUBLES });
  commit(project, GREEN, { "calc/index.js": "exports.double = (n) => n * 2;\n" });
  return project;
}

test(
  "the scratch checkout borrows dependencies, but runs its own copy of a workspace package",
  onLinux,
  async (t) => {
    assert.deepEqual(verdicts(await audit(needsDependencies(t, ""), "HEAD~2..HEAD")), [
      "red accepted",
      "green accepted",
    ]);
  },
);

test("the scratch checkout takes a set-up command and copied files", onLinux, async (t) => {
  const install =
    "mkdir -p node_modules/helper && echo exports.factor=2 > node_modules/helper/index.js && ln -sfn ../calc node_modules/calc";
  const project = needsDependencies(t, `[worktree]\nsetup = "${install}"\ncopy = [".env"]\n`);
  fs.rmSync(project.path("node_modules"), { recursive: true });
  assert.deepEqual(verdicts(await audit(project, "HEAD~2..HEAD")), ["red accepted", "green accepted"]);
});

test("a failing set-up command is reported, and no commit is blamed", onLinux, async (t) => {
  const project = needsDependencies(t, '[worktree]\nsetup = "echo no network; exit 3"\n');
  const { code, stdout, stderr } = await project.umpire(["audit", "HEAD~2..HEAD"]);
  assert.deepEqual([code, stdout], [4, ""]);
  assert.match(stderr, /set-up command .* failed:\nno network/);
});

test("an editable install does not stand in for a commit's code", onLinux, async (t) => {
  const box = withPytest(t);
  const project = box.project({
    ".gitignore": ".venv\n",
    "src/calc/__init__.py": ADD,
    "tests/test_calc.py": TEST_ADD,
  });
  const python = (program, ...args) =>
    execFileSync(program, args, { cwd: project.dir, env: box.env, encoding: "utf8" }).trim();
  const packages = "import sysconfig; print(sysconfig.get_path('purelib'))";
  python("python", "-m", "venv", "--without-pip", ".venv");
  // What `pip install -e .` writes, and the way to pytest.
  const paths = `${project.path("src")}\n${python("python", "-c", packages)}\n`;
  fs.writeFileSync(`${python(project.path(".venv/bin/python"), "-c", packages)}/calc.pth`, paths);
  commit(project, RED, { "tests/test_calc.py": TEST_DOUBLE });
  commit(project, GREEN, { "src/calc/__init__.py": DOUBLE });
  const range = ["HEAD~2..HEAD", "--test"];
  assert.deepEqual(verdicts(await audit(project, ...range, ".venv/bin/python -m pytest -q")), [
    "red accepted",
    "green accepted",
  ]);

  const pinned = await project.umpire([
    "audit",
    ...range,
    `.venv/bin/python -m pytest -q -o pythonpath=${project.path("src")}`,
  ]);
  assert.equal(pinned.code, 4, pinned.stdout);
  assert.match(pinned.stderr, /load .*__init__.py from the working tree/);
});
