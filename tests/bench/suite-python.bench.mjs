// What a Python suite costs as Umpire judges a change to its hottest file, beside the plain command and SlipCover.
// Name Pythons as arguments to measure those, such as python3.14. UMPIRE_ROUNDS sets how often each side runs.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

const LIMIT = 1.15;
const PACKAGES = ["pytest==9.2.0", "slipcover==1.1.0"];
const tools = process.env.UMPIRE_TOOLS ?? join(homedir(), ".cache", "umpire-dev");

const PUZZLES = `def fib(n):
    if n < 2:
        return n
    return fib(n - 1) + fib(n - 2)


def is_safe(queens, column):
    for distance, other in enumerate(reversed(queens), 1):
        if other == column or abs(other - column) == distance:
            return False
    return True


def placings(size, queens=()):
    if len(queens) == size:
        return 1
    count = 0
    for column in range(size):
        if is_safe(queens, column):
            count += placings(size, (*queens, column))
    return count


def steps(n):
    count = 0
    while n != 1:
        if n % 2:
            n = 3 * n + 1
        else:
            n //= 2
        count += 1
    return count
`;
const PUZZLE_TESTS = `from puzzles import fib, placings, steps


def test_calls():
    assert fib(33) == 3524578


def test_search():
    assert placings(10) == 724


def test_loops():
    assert max(range(1, 70_000), key=steps) == 52527
`;

const MISTUNE_TESTS = ["commonmark", "directives", "plugins", "renderers"].map(
  (name) => `tests/test_${name}.py`,
);

/** `runner` is what follows `python -m`, and `hot` is the file that is changed. */
const SUITES = [
  {
    name: "calls and loops",
    files: { "puzzles/__init__.py": PUZZLES, "test_puzzles.py": PUZZLE_TESTS },
    runner: "pytest -q",
    source: "puzzles",
    hot: "puzzles/__init__.py",
  },
  {
    name: "pycparser==3.12",
    runner: "unittest discover",
    source: "pycparser",
    hot: "pycparser/c_parser.py",
  },
  {
    name: "mistune==3.4.0",
    // Its other tests have time limits, which a busy machine breaks. SlipCover causes the warning.
    runner: `pytest -q -W ignore::pytest.PytestAssertRewriteWarning ${MISTUNE_TESTS.join(" ")}`,
    source: "src/mistune",
    hot: "src/mistune/inline_parser.py",
  },
];

const run = (file, ...args) => execFileSync(file, args, { encoding: "utf8" }).trim();

function installed(name, install) {
  const folder = join(tools, name);
  if (!fs.existsSync(join(folder, ".installed"))) {
    fs.mkdirSync(folder, { recursive: true });
    install(folder);
    fs.writeFileSync(join(folder, ".installed"), name);
  }
  return folder;
}

const environments = (process.argv.length > 2 ? process.argv.slice(2) : ["python3"]).map((python) => {
  const version = run(python, "-c", "import platform; print(platform.python_version())");
  const folder = installed(`${PACKAGES.join("-")}-python-${version}`.replaceAll("==", "-"), (folder) => {
    run(python, "-m", "venv", folder);
    run(join(folder, "bin", "pip"), "install", "--quiet", ...PACKAGES);
  });
  return { version, programs: join(folder, "bin") };
});

for (const suite of SUITES.filter(({ files }) => !files)) {
  const [name] = suite.name.split("==");
  suite.folder = installed(`sdist-${suite.name.replace("==", "-")}`, (folder) => {
    const pip = join(environments[0].programs, "pip");
    run(pip, "download", "--quiet", "--no-deps", "--no-binary", name, "--dest", folder, suite.name);
    const archive = join(folder, `${suite.name.replace("==", "-")}.tar.gz`);
    run("tar", "--extract", "--strip-components=1", "--file", archive, "--directory", folder);
    fs.rmSync(archive);
  });
}

// Only now, because this import starts the script again without a network.
const { sandbox } = await import("../support/index.mjs");
const { reportCost, suiteCost } = await import("./suite-cost.mjs");

for (const { version, programs } of environments) {
  for (const { name, files, folder, runner, source, hot } of SUITES) {
    const box = sandbox();
    box.env.PATH = [programs, box.env.PATH].join(delimiter);
    if (source.startsWith("src/")) box.env.PYTHONPATH = "src";
    const project = box.project({ ...files, ".gitignore": "__pycache__\n" });
    if (folder) fs.cpSync(folder, project.dir, { recursive: true });
    project.commit("Add the sources");
    const original = project.read(hot);
    const costs = await suiteCost(box, project, {
      command: `python -m ${runner}`,
      change: (n) => ({ [hot]: `${original}\nEDITION = ${n}\n` }),
      rivals: { SlipCover: `python -m slipcover --source ${source} --out /dev/null -m ${runner}` },
      rounds: Number(process.env.UMPIRE_ROUNDS ?? 5),
    });
    reportCost(`Python ${version}, ${name}`, costs, LIMIT);
    await box.close();
  }
}
