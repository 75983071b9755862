// What a JavaScript suite costs as Umpire judges a change to one file, beside the plain command.
// It measures the Node that runs it. UMPIRE_ROUNDS sets how often each side runs.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";

const LIMIT = 1.15;
const PACKAGES = "mocha@12.0.3 vitest@4.1.12 zod@3.25.76 find-my-way@9.3.0 proxyquire@2.1.3 rfdc@1.4.1";
const tools = process.env.UMPIRE_TOOLS ?? join(homedir(), ".cache", "umpire-dev");

const PUZZLES = {
  "package.json": "{}",
  "limits.js": "exports.largest = 400000;\n",
  "puzzles.js": `const fib = (n) => (n < 2 ? n : fib(n - 1) + fib(n - 2));

function steps(n) {
  let count = 0;
  while (n !== 1) {
    n = n % 2 ? 3 * n + 1 : n / 2;
    count += 1;
  }
  return count;
}

module.exports = { fib, steps };
`,
  "test/puzzles.js": `const assert = require("node:assert");
const { largest } = require("../limits");
const { fib, steps } = require("../puzzles");

it("calls", () => assert.equal(fib(39), 63245986));
it("loops", () => {
  let most = 0;
  for (let n = 1; n < largest; n++) most = Math.max(most, steps(n));
  assert.equal(most, 442);
});
`,
};

/** `copied` is an installed package that ships its tests, and `changed` is the file that is changed. */
const SUITES = [
  {
    name: "calls and loops with Mocha, changed elsewhere",
    files: PUZZLES,
    command: "mocha --timeout 0",
    changed: "limits.js",
  },
  {
    name: "calls and loops with Mocha, changed in the hot file",
    files: PUZZLES,
    command: "mocha --timeout 0",
    changed: "puzzles.js",
  },
  {
    name: "zod's tests of zod/mini with Vitest",
    copied: "zod",
    files: {
      "vitest.config.mjs": `const alias = [{ find: /^zod\\/(.*)/, replacement: \`\${import.meta.dirname}/src/$1/index.ts\` }];
export default { resolve: { alias } };\n`,
    },
    command: "vitest run src/v4/mini",
    changed: "src/v4/core/schemas.ts",
  },
  {
    name: "find-my-way with node --test",
    copied: "find-my-way",
    command: "node --test test/[a-hl-z]*.test.js",
    changed: "index.js",
  },
];

const folder = join(tools, "suites-js");
const stamp = join(folder, ".installed");
if (!fs.existsSync(stamp) || fs.readFileSync(stamp, "utf8") !== PACKAGES) {
  fs.mkdirSync(folder, { recursive: true });
  const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--save-exact", "--prefix", folder];
  execFileSync("npm", ["install", ...flags, ...PACKAGES.split(" ")], { cwd: folder });
  fs.writeFileSync(stamp, PACKAGES);
}
const modules = join(folder, "node_modules");

// Only now, because this import starts the script again without a network.
const { sandbox } = await import("../support/index.mjs");
const { reportCost, suiteCost } = await import("./suite-cost.mjs");

for (const { name, files, copied, command, changed } of SUITES) {
  const box = sandbox();
  box.env.PATH = [dirname(process.execPath), join(modules, ".bin"), box.env.PATH].join(delimiter);
  const project = box.project({ ...files, ".gitignore": "node_modules\n" });
  if (copied) fs.cpSync(join(modules, copied), project.dir, { recursive: true });
  fs.symlinkSync(modules, join(project.dir, "node_modules"));
  project.commit("Add the sources");
  const original = project.read(changed);
  const costs = await suiteCost(box, project, {
    command,
    change: (n) => ({ [changed]: `${original}\nconst edition = ${n};\n` }),
    rounds: Number(process.env.UMPIRE_ROUNDS ?? 5),
  });
  reportCost(`Node ${process.versions.node}, ${name}`, costs, LIMIT);
  await box.close();
}
