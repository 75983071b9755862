// The time for one mutant of a changed function: Umpire beside mutmut, Stryker and cargo-mutants.
// The function has a file of its own, to which each tool is limited. A tool's time is its whole run.
// Name languages as arguments to measure only those.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { median, report } from "./figures.mjs";

const ROUNDS = 5;
const tools = process.env.UMPIRE_TOOLS ?? join(homedir(), ".cache", "umpire-dev");

/** Grams, zone, the order's value in cents, whether it is express, and the price. */
const CASES = {
  light_parcel: [400, 1, 2000, false, 490],
  started_kilos_count: [2300, 1, 2000, false, 730],
  far_zone: [400, 3, 2000, false, 790],
  bulky_parcel: [21000, 1, 2000, false, 4390],
  express: [400, 1, 2000, true, 735],
  large_order_is_free: [400, 1, 5000, false, 0],
  express_is_never_free: [400, 1, 9000, true, 735],
  price_is_capped: [30000, 4, 2000, true, 6000],
};
/** The test that stands before the change, or all of them. */
const cases = (all, text) =>
  Object.entries(CASES)
    .slice(0, all ? undefined : 1)
    .map(([name, row]) => text(name, row.slice(0, 4).join(", "), row[4]))
    .join("\n");

const pythonTests = (all) =>
  `from shop.shipping import shipping_cost\n\n${cases(
    all,
    (name, given, price) =>
      `def test_${name}():\n    assert shipping_cost(${given.replace("true", "True").replace("false", "False")}) == ${price}\n`,
  )}`;
const scriptTests = (all) =>
  `import { expect, test } from "vitest";\nimport { shippingCost } from "../src/shipping.js";\n\n${cases(
    all,
    (name, given, price) =>
      `test("${name}", () => {\n  expect(shippingCost(${given})).toBe(${price});\n});\n`,
  )}`;
const rustTests = (all) =>
  `use shop::shipping::shipping_cost;\n\n${cases(
    all,
    (name, given, price) =>
      `#[test]\nfn ${name}() {\n    assert_eq!(shipping_cost(${given}), ${price});\n}\n`,
  )}`;

const LANGUAGES = {
  python: {
    tool: "mutmut-3.10.0",
    aim: 0.5,
    programs: "bin",
    install(folder) {
      run("python3", "-m", "venv", folder);
      run(join(folder, "bin/pip"), "install", "--quiet", "mutmut==3.10.0", "pytest==9.2.0");
    },
    test: "pytest",
    before: {
      ".gitignore": "__pycache__\n.pytest_cache\nmutants\n",
      "pyproject.toml": `[tool.pytest.ini_options]
pythonpath = ["."]
testpaths = ["tests"]

[tool.mutmut]
source_paths = ["shop"]
only_mutate = ["shop/shipping.py"]
`,
      "shop/__init__.py": "",
      "shop/cart.py": "def total(prices):\n    return sum(prices)\n",
      "shop/shipping.py": "def shipping_cost(grams, zone, order, express):\n    return 490\n",
      "tests/test_cart.py":
        "from shop.cart import total\n\ndef test_total():\n    assert total([1, 2]) == 3\n",
      "tests/test_shipping.py": pythonTests(false),
    },
    after: {
      "shop/shipping.py": `def shipping_cost(grams, zone, order, express):
    if order >= 5000 and not express:
        return 0
    kilos = (grams + 999) // 1000
    cost = 490 + (kilos - 1) * 120
    if zone > 1:
        cost += (zone - 1) * 150
    if kilos > 20:
        cost += 1500
    if express:
        cost = cost * 3 // 2
    return min(cost, 6000)
`,
      "tests/test_shipping.py": pythonTests(true),
    },
    command: ["mutmut", "run"],
    count: (project) =>
      Object.values(JSON.parse(project.read("mutants/shop/shipping.py.meta")).exit_code_by_key).filter(
        (code) => code !== null,
      ).length,
  },

  javascript: {
    // The last release for Node 20.
    tool: "stryker-9.6.1",
    aim: 0.5,
    programs: "node_modules/.bin",
    install(folder) {
      const packages = [
        "@stryker-mutator/core@9.6.1",
        "@stryker-mutator/vitest-runner@9.6.1",
        "vitest@4.1.12",
      ];
      run("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", folder, ...packages);
    },
    prepare: (project, folder) => run("cp", "-a", join(folder, "node_modules"), project.dir),
    test: "vitest run",
    before: {
      ".gitignore": "node_modules\nreports\n.stryker-tmp\n",
      "package.json": '{ "type": "module" }\n',
      "stryker.config.json": JSON.stringify({
        testRunner: "vitest",
        mutate: ["src/shipping.js"],
        reporters: ["json"],
      }),
      "src/cart.js": "export const total = (prices) => prices.reduce((sum, price) => sum + price, 0);\n",
      "src/shipping.js": "export function shippingCost(grams, zone, order, express) {\n  return 490;\n}\n",
      "test/cart.test.js":
        'import { expect, test } from "vitest";\nimport { total } from "../src/cart.js";\n\ntest("total", () => {\n  expect(total([1, 2])).toBe(3);\n});\n',
      "test/shipping.test.js": scriptTests(false),
    },
    after: {
      "src/shipping.js": `export function shippingCost(grams, zone, order, express) {
  if (order >= 5000 && !express) {
    return 0;
  }
  const kilos = Math.ceil(grams / 1000);
  let cost = 490 + (kilos - 1) * 120;
  if (zone > 1) {
    cost += (zone - 1) * 150;
  }
  if (kilos > 20) {
    cost += 1500;
  }
  if (express) {
    cost = Math.floor((cost * 3) / 2);
  }
  return Math.min(cost, 6000);
}
`,
      "test/shipping.test.js": scriptTests(true),
    },
    command: ["node_modules/.bin/stryker", "run"],
    count: (project) =>
      JSON.parse(project.read("reports/mutation/mutation.json")).files["src/shipping.js"].mutants.length,
  },

  rust: {
    tool: "cargo-mutants-27.1.0",
    aim: 1,
    programs: "bin",
    install: (folder) => run("cargo", "install", "--locked", "--root", folder, "cargo-mutants@27.1.0"),
    test: "cargo test",
    before: {
      ".gitignore": "target\nmutants.out*\n",
      "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
      "Cargo.lock": 'version = 4\n\n[[package]]\nname = "shop"\nversion = "0.1.0"\n',
      "src/lib.rs": "pub mod cart;\npub mod shipping;\n",
      "src/cart.rs":
        "pub fn total(prices: &[i64]) -> i64 {\n    prices.iter().sum()\n}\n\n#[test]\nfn adds() {\n    assert_eq!(total(&[1, 2]), 3);\n}\n",
      "src/shipping.rs": "pub fn shipping_cost(_: i64, _: i64, _: i64, _: bool) -> i64 {\n    490\n}\n",
      "tests/shipping.rs": rustTests(false),
    },
    after: {
      "src/shipping.rs": `pub fn shipping_cost(grams: i64, zone: i64, order: i64, express: bool) -> i64 {
    if order >= 5000 && !express {
        return 0;
    }
    let kilos = (grams + 999) / 1000;
    let mut cost = 490 + (kilos - 1) * 120;
    if zone > 1 {
        cost += (zone - 1) * 150;
    }
    if kilos > 20 {
        cost += 1500;
    }
    if express {
        cost = cost * 3 / 2;
    }
    cost.min(6000)
}
`,
      "tests/shipping.rs": rustTests(true),
    },
    command: ["cargo", "mutants", "--file", "src/shipping.rs"],
    count: (project) => JSON.parse(project.read("mutants.out/outcomes.json")).total_mutants,
  },
};

function run(file, ...args) {
  execFileSync(file, args, { stdio: "inherit" });
}

function installed({ tool, install }) {
  const folder = join(tools, tool);
  if (!fs.existsSync(join(folder, ".installed"))) {
    fs.mkdirSync(folder, { recursive: true });
    install(folder);
    fs.writeFileSync(join(folder, ".installed"), tool);
  }
  return folder;
}

/** A process that is ended with its parent counts for process 1, which is ours on Linux. */
function orphansCpu() {
  if (process.ppid !== 1) return 0;
  const [user, system] = fs.readFileSync("/proc/1/stat", "utf8").split(" ").slice(15, 17).map(Number);
  return (user + system) * 10;
}

/** Runs a program, and adds its wall and CPU time in milliseconds, with its children's. */
async function measured(box, project, command) {
  const script = 'TIMEFORMAT="%R %U %S"; time "$@"';
  const before = orphansCpu();
  const result = await box.start("bash", ["-c", script, "bash", ...command], { cwd: project.dir });
  const [wall, user, system] = result.stderr.trim().split("\n").at(-1).split(" ").map(Number);
  return Object.assign(result, { wall: wall * 1000, cpu: (user + system) * 1000 + orphansCpu() - before });
}

async function round(language, folder) {
  const box = sandbox();
  box.env.PATH = [join(folder, language.programs), box.env.PATH].join(delimiter);
  const changedProject = () => {
    const project = box.project({ ...language.before, "umpire.toml": `test = "${language.test}"\n` });
    project.write(language.after);
    language.prepare?.(project, folder);
    return project;
  };
  try {
    const project = changedProject();
    const theirs = await measured(box, project, language.command);
    // cargo-mutants exits with 2 if a mutant lives.
    assert([0, 2].includes(theirs.code), theirs.stdout + theirs.stderr);
    theirs.count = language.count(project);

    const ours = await measured(box, changedProject(), [program("umpire"), "check", "repair", "--json"]);
    const { mutants, experimentsMs } = ours.json.data ?? {};
    assert(mutants, ours.stdout + ours.stderr);
    assert.equal(mutants.notChecked, 0, "Mutants were left unchecked. A busy machine uses up their budget.");
    assert(mutants.killed > 0, ours.stdout);
    const count = mutants.killed + mutants.alive.length;
    return { theirs, ours: { count, wall: ours.wall, cpu: ours.cpu, mutants: mutants.ms, experimentsMs } };
  } finally {
    await box.close();
  }
}

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(LANGUAGES);
for (const name of chosen) installed(LANGUAGES[name]);
// Only now, because this import starts the script again without a network.
const { program, sandbox } = await import("../support/index.mjs");

for (const name of chosen) {
  const language = LANGUAGES[name];
  const folder = installed(language);
  const rounds = [];
  for (let n = 0; n < ROUNDS; n++) rounds.push(await round(language, folder));

  const each = (side, figure) => median(rounds.map((both) => both[side][figure] / both[side].count));
  const ms = (side, figure) => `${each(side, figure).toFixed(0)} ms`;
  const [{ theirs, ours }] = rounds;
  console.log(`${name}, for each mutant (median of ${ROUNDS} runs)`);
  console.log(
    `  ${language.tool}, ${theirs.count} mutants: ${ms("theirs", "wall")}, CPU ${ms("theirs", "cpu")}`,
  );
  console.log(`  Umpire, ${ours.count} mutants: ${ms("ours", "mutants")}`);
  console.log(`    with all other experiments: ${ms("ours", "experimentsMs")}`);
  console.log(`    with the whole call: ${ms("ours", "wall")}, CPU ${ms("ours", "cpu")}`);
  report("  Umpire's share", each("ours", "mutants") / each("theirs", "wall"), language.aim, "times");
}
