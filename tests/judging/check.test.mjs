import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { onLinux, waitFor } from "../support/index.mjs";
import { isAlive } from "../support/sandbox.mjs";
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

const check = (project, ...args) => project.umpire(["check", ...args, ...PYTEST, "--json"]);

test("check follows a red and its green, and changes nothing", async (t) => {
  const project = calculator(t);
  project.write({ "test_calc.py": TEST_DOUBLE });
  const state = () =>
    ["status --porcelain --ignored", "for-each-ref", "worktree list"].map((line) =>
      project.git(...line.split(" ")),
    );
  const before = state();
  const red = await check(project, "red");
  assert.equal(red.code, 0, red.stdout + red.stderr);
  assert.deepEqual(red.json.data.newTests, ["test_calc.py::test_double"]);
  assert.deepEqual(state(), before);

  project.commit("Red");
  project.write({ "calc.py": DOUBLE });
  const { accepted, fouls, warnings, notChecked } = (await check(project, "green")).json.data;
  assert.deepEqual(
    { accepted, fouls, warnings, notChecked },
    { accepted: true, fouls: [], warnings: [], notChecked: [] },
  );

  project.write({ "calc.py": ADD, "test_calc.py": TEST_DOUBLE.replace("calc.double(4)", "8") });
  const bent = await check(project, "green");
  assert.equal(bent.code, 10);
  const { rule, file, line, test: name } = bent.json.data.fouls[0];
  assert.deepEqual(
    [rule, file, line, name],
    ["test-changed", "test_calc.py", 9, "test_calc.py::test_double"],
  );
});

test("against a commit, ignored runner configuration counts as new", async (t) => {
  const project = calculator(t, { ".gitignore": "pytest.ini\n", "test_calc.py": TEST_DOUBLE });
  project.write({ "pytest.ini": "[pytest]\naddopts = -k add\n" });
  assert.deepEqual(rules((await check(project, "green")).json.data.fouls), ["runner-changed", "test-lost"]);
});

test("the work being judged cannot choose its own settings", async (t) => {
  const project = calculator(t, {
    "umpire.toml": 'test = "python -m pytest -q"\n',
    "test_calc.py": TEST_DOUBLE,
  });
  project.write({ "umpire.toml": 'test = "echo fine"\nignore = "*"\n' });
  const { data } = (await project.umpire(["check", "green", "--json"])).json;
  assert.deepEqual([rules(data.fouls), data.failing], [["runner-changed"], ["test_calc.py::test_double"]]);
});

test("an old failure stops a red until it is accepted", async (t) => {
  const project = calculator(t, {
    "test_old.py": "import calc\n\n\ndef test_old():\n    assert calc.add(1, 1) == 3\n",
  });
  project.write({ "test_calc.py": TEST_DOUBLE });
  const refused = await project.umpire(["check", "red", ...PYTEST]);
  assert.equal(refused.code, 10);
  assert.match(refused.stdout, /test_old.py::test_old` failed before this turn[\s\S]*--accept-known/);
  assert.equal((await check(project, "red", "--accept-known")).code, 0);
});

test("in a folder of a larger repository, findings name paths from its root", async (t) => {
  const box = withPytest(t);
  const project = box.project({ "api/calc.py": ADD, "api/test_calc.py": TEST_DOUBLE });
  project.write({ "api/calc.py": `${DOUBLE}\n\ndef triple(n):\n    return n * 3\n` });
  const { data } = (await check(project, "green", "--workspace", "api")).json;
  assert.deepEqual(data.untested, [{ file: "api/calc.py", lines: [10] }]);
});

test("as a stop hook it blocks once with the reason, and is otherwise silent", async (t) => {
  const project = calculator(t);
  const hook = async () => {
    const { code, stdout, stderr } = await project.umpire(["check", "--hook", ...PYTEST], { input: null });
    return { code, stdout, stderr };
  };
  const silent = { code: 0, stdout: "", stderr: "" };
  assert.deepEqual(await hook(), silent);
  project.write({ "test_calc.py": TEST_ADD.replace("== 3", "> 0") });
  const blocked = await hook();
  assert.equal(blocked.code, 2);
  assert.match(blocked.stderr, /test_calc.py:5: The test `test_add` was changed/);
  assert.deepEqual(await hook(), silent, "an agent that gives up can stop");
  project.write({ "calc.py": DOUBLE, "test_calc.py": TEST_DOUBLE });
  assert.deepEqual(await hook(), silent);
});

test("a hanging suite is not accepted, and a signal stops it", onLinux, async (t) => {
  const project = calculator(t, { ".gitignore": "pid\n" });
  commit(project, "Hang", { "run.sh": "[ -e hang ] || exit 0\necho $$ > pid\nexec sleep 600\n" });
  project.write({ hang: "" });
  const args = ["check", "repair", "--test", "sh run.sh", "--json"];
  const running = project.umpire(args);
  await waitFor(() => project.has("pid") && project.read("pid"));
  running.child.kill("SIGINT");
  assert.equal((await running).code, 130);
  assert.equal(isAlive(project.read("pid")), false);
  const late = await project.umpire([...args, "--test-timeout", "1"]);
  assert.deepEqual([late.code, rules(late.json.data.shortfalls)], [10, ["timed-out"]]);
});

test("bad input gets its cause and its exit code", async (t) => {
  const box = withPytest(t);
  const project = box.project({ "notes.md": "" });
  const refuses = async (args, code, cause, where = project) => {
    const result = await where.umpire(args);
    assert.equal(result.code, code, result.stdout + result.stderr);
    assert.match(result.stderr, cause);
  };
  await refuses(["check", "red"], 2, /no test command/);
  await refuses(["check", "red", "--test", "no-such-runner"], 4, /could not start/);
  await refuses(["check", "red", ...PYTEST, "--base", "nowhere"], 3, /revision `nowhere`/);
  await refuses(["check", "red", ...PYTEST], 7, /not in a git repository/, box.project({}, { git: false }));
  await refuses(["audit", "nowhere..HEAD", ...PYTEST], 3, /nowhere/);
  await refuses(["audit", "HEAD..HEAD", ...PYTEST], 2, /no commits/);
  fs.writeFileSync(project.path("umpire.toml"), 'tset = "pytest"\n');
  await refuses(["check", "red"], 9, /line 1[\s\S]*unknown field `tset`/);
});
