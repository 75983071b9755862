// A worktree has a Python environment of its own, which loads the worktree's code.

import assert from "node:assert/strict";
import { delimiter, dirname } from "node:path";
import { describe, test } from "node:test";
import { onLinux } from "../support/index.mjs";
import { InstalledProject, JOBS, LAND, PYTHON, together, UV } from "./installed.mjs";

const CODE = "src/calc/__init__.py";
const PYTEST = ".venv/bin/python -m pytest -q";
const FILES = {
  ".gitignore": ".venv\n__pycache__\n",
  "pyproject.toml": `[project]\nname = "calc"\nversion = "1"\n[project.scripts]\ncalc = "calc:main"\n
[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n`,
  [CODE]: "def add(a, b):\n    return a + b\n\n\ndef main():\n    print(add(1, 2))\n",
  "tests/test_calc.py": "import calc\n\n\ndef test_add():\n    assert calc.add(1, 2) == 3\n",
};
const BREAK = `sed -i 's/a + b/a - b/' ${CODE}`;
const MEND = `sed -i 's/a - b/a + b/' ${CODE}`;
/** Only the installed script shows which code this runs. */
const BY_SCRIPT = 'test "$(calc)" = 3';

function editable(t, venv, { files, tasks } = {}) {
  const project = new InstalledProject(t, { ...FILES, ...files }, tasks);
  project.venv(venv);
  project.sh(`${UV} pip install -q --python ${venv}/bin/python -e .`);
  return project;
}

function activate(project, venv) {
  project.env.VIRTUAL_ENV = project.path(venv);
  project.env.PATH = project.path(`${venv}/bin`) + delimiter + project.env.PATH;
}

async function refusesABreakAndLandsAFix(project, verify) {
  await project.repair(10, verify, BREAK, ...LAND);
  assert.deepEqual(project.subjects(), []);
  project.sh(`${BREAK}; git commit --no-verify -qam Break`);
  await project.repair(0, verify, MEND, ...LAND);
  project.sh(verify);
}

describe("a Python project in a worktree", { ...onLinux, concurrency: 2 }, () => {
  test("with an editable install, a break is refused and a fix lands", (t) =>
    refusesABreakAndLandsAFix(editable(t, ".venv"), PYTEST));

  test("the same holds for the script of an activated environment outside the project", async (t) => {
    const project = editable(t, "../env");
    activate(project, "../env");
    // A hook that ran the user's code would refuse the fix.
    project.write(".git/hooks/pre-commit", `#!/bin/sh\n${BY_SCRIPT}\n`);
    project.sh("chmod +x .git/hooks/pre-commit");
    await refusesABreakAndLandsAFix(project, BY_SCRIPT);
  });

  test("and for an environment that only the command names, with no runner that Umpire knows", (t) => {
    const project = editable(t, "../env");
    return refusesABreakAndLandsAFix(project, `test "$(${project.top}/env/bin/calc)" = 3`);
  });

  test("and for an import finder in an environment that git does not ignore", async (t) => {
    const project = new InstalledProject(t, { ...FILES, ".gitignore": "__pycache__\n" });
    const packages = project.venv("venv");
    project.sh(
      `rm -f venv/.gitignore; echo 'import __editable___calc_finder' > ${packages}/__editable__.calc.pth`,
    );
    project.write(
      `${packages.slice(project.root.length)}/__editable___calc_finder.py`,
      `import sys, importlib.util as u
class Finder:
    def find_spec(name, path=None, target=None):
        return u.spec_from_file_location(name, '${project.path(CODE)}') if name == 'calc' else None
sys.meta_path.append(Finder)\n`,
    );
    await refusesABreakAndLandsAFix(project, `venv/bin/python -c 'import calc; assert calc.add(1, 2) == 3'`);
    assert.equal(project.git("ls-files", "venv"), "");
  });

  test("and for a Python that is no virtual environment, where pip then installs for the worktree only", async (t) => {
    const project = new InstalledProject(t, FILES);
    const base = project.sh(`${PYTHON} -c "import sys; print(sys.base_prefix)"`);
    project.env.PATH = `${base}/bin${delimiter}${project.env.PATH}`;
    const pip = project.sh(`${PYTHON} -c "import sysconfig; print(sysconfig.get_path('purelib'))"`);
    project.sh(
      `own=$(python3 -m site --user-site); mkdir -p $own; printf '%s\\n' $PWD/src ${pip} > $own/calc.pth`,
    );
    await refusesABreakAndLandsAFix(project, `python3 -c 'import calc; assert calc.add(1, 2) == 3'`);

    project.wheel("extra", 1);
    const install = "python3 -m pip install -q extra; echo 1 > note";
    await project.repair(0, "python3 -c 'import extra'", install, ...LAND);
    assert.throws(() => project.sh("python3 -c 'import extra'"), /No module named/);
  });

  test("a test command that names the user's code stops the run before any agent", async (t) => {
    const project = editable(t, ".venv");
    project.write("pytest.ini", `[pytest]\npythonpath = ${project.path("src")}\n`);
    assert.match(
      await project.repair(4, PYTEST, BREAK, ...LAND),
      /use .*calc\/__init__.py in place of its own copy/,
    );
    assert.match(await project.repair(4, `cd ${project.root} && true`, BREAK, ...LAND), /relative path/);
    assert.deepEqual(project.turns(), []);
  });

  test("two jobs work with the detected .venv/bin/python, and an install stays in its worktree", async (t) => {
    const imports = ".venv/bin/python -c 'import extra'";
    const tasks = {
      "a.right": {
        play: `.venv/bin/python -m pip install -q extra; ${imports} && put NOTES.md 1; ${together("right", "wrong")}`,
      },
      "a.wrong": { play: `${together("wrong", "right")}; ${imports} && touch ~/leaked; ${BREAK}` },
    };
    const project = editable(t, ".venv", { tasks });
    project.wheel("extra", 1);
    await project.loop(10, ...JOBS);
    assert.deepEqual(project.statuses(), { "a.right": "completed", "a.wrong": "failed" });
    assert.equal(project.has("../leaked"), false);
    assert.throws(() => project.sh(imports), /No module named/);
  });

  test("two jobs work with the detected `uv run pytest`", async (t) => {
    const tasks = { "a.right": { play: "put NOTES.md 1" }, "a.wrong": { play: BREAK } };
    const project = editable(t, ".venv", { tasks });
    project.env.PATH += delimiter + dirname(UV);
    project.write(
      ".venv/bin/pytest",
      `#!${project.path(".venv/bin/python")}\nimport pytest\nexit(pytest.main())\n`,
    );
    project.sh("chmod +x .venv/bin/pytest; uv lock -q");
    assert.match(await project.commitAll("Lock").loop(10, ...JOBS), /Umpire runs: uv run pytest/);
    assert.deepEqual(project.statuses(), { "a.right": "completed", "a.wrong": "failed" });
    assert.equal(project.sh(".venv/bin/python -c 'import calc; print(calc.__file__)'"), project.path(CODE));
  });

  test("jobs within a loop's own worktree load their own code too", async (t) => {
    const tasks = { "a.right": { play: "put NOTES.md 1" }, "a.wrong": { play: BREAK } };
    const project = editable(t, "../env", { tasks });
    activate(project, "../env");
    await project.loop(10, ...JOBS, "--worktree", "--test", BY_SCRIPT);
    assert.deepEqual(project.statuses(), { "a.right": "completed", "a.wrong": "failed" });
  });

  test("a requirement that lands is installed for the user, and one that is rewound goes back", async (t) => {
    const project = new InstalledProject(t, { ...FILES, "requirements.txt": "\ufeffextra==3\r\n" });
    project.venv(".venv");
    for (const version of [3, 4]) project.wheel("extra", version);
    const install = ".venv/bin/python -m pip install -q -r requirements.txt";
    project.sh(install);
    const version = () => project.sh(".venv/bin/python -B -c 'import extra; print(extra.VERSION)'");
    const [verify, raise] = [`PYTHONPATH=src ${PYTEST}`, `echo extra==4 > requirements.txt; ${install}`];

    const [, id] = /^Run (\w+)/.exec(await project.repair(0, verify, raise));
    assert.equal(version(), "4");
    await project.exits(0, "rewind", id, "1");
    assert.equal(version(), "3");
    await project.repair(0, verify, raise, ...LAND);
    assert.equal(version(), "4");
  });
});
