// Whole runs under Wine, with Node, Python and git for Windows: `cargo xtask wine`.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { onDrive, program } from "./wine.mjs";

const { UMPIRE_WINE_GIT: GIT, UMPIRE_WINE_NODE: NODE, UMPIRE_WINE_PYTHON: PYTHON } = process.env;
const withGit = { skip: !GIT && "set UMPIRE_WINE_GIT to the folder of Git for Windows' git.exe" };
// Git for Windows is installed with this conversion on.
const GIT_SETTINGS = "[user]\nname = Test\nemail = test@example.com\n[core]\nautocrlf = true\n";

function writeFiles(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(folder, path)), { recursive: true });
    fs.writeFileSync(join(folder, path), text);
  }
}

/** A computer with git and these folders on its PATH, and a project's folder. */
function computer(t, ...path) {
  const root = fs.mkdtempSync(join(tmpdir(), "umpire-wine-"));
  t.after(() => fs.rmSync(root, { recursive: true }));
  const folder = join(root, "my prójèct");
  fs.mkdirSync(folder);
  writeFiles(root, {
    gitconfig: GIT_SETTINGS,
    "python3.cmd": "@echo Python was not found\r\n@exit 9009\r\n",
  });
  const env = {
    ...process.env,
    NODE_TEST_CONTEXT: undefined,
    WINEPATH: [root, GIT, ...path].map(onDrive).join(";"),
    UMPIRE_HOME: onDrive(join(root, "my data")),
    GIT_CONFIG_GLOBAL: onDrive(join(root, "gitconfig")),
  };
  const wine = (...args) => spawnSync("wine", args, { cwd: folder, env, encoding: "utf8" });
  const succeeds = (...args) => {
    const { status, stdout, stderr } = wine(...args);
    assert.equal(status, 0, stdout + stderr);
    return stdout.trim();
  };
  const git = (...args) => succeeds("git", ...args);
  const umpire = (...args) => JSON.parse(succeeds(program("umpire"), ...args, "--json")).data;
  return { root, folder, env, git, umpire };
}

const verdicts = (run) => run.turns.map((turn) => turn.call.verdict);

for (const [name, folder] of Object.entries({ node: NODE, python: PYTHON })) {
  test(`the practice run with ${name} makes the same calls as on Linux`, withGit, (t) => {
    const run = computer(t, folder).umpire("practice");
    assert.deepEqual(verdicts(run), ["accepted", "accepted", "accepted", "foul", "foul", "review"]);
    assert.deepEqual(
      [run.spec.testCommand.split(" ")[0], run.turns[4].call.fouls[0].rule],
      [name, "cannot-fail"],
    );
  });
}

const LONG = `${"a".repeat(100)}/${"b".repeat(100)}/notes.txt`;
const SHOP = {
  "Lib/Cart.mjs": "export function total(a, b) {\r\n  return a - b;\r\n}\r\n",
  "index.mjs": 'export { total } from "./Lib/Cart.mjs";\r\n',
  "cart.test.mjs": `import assert from "node:assert/strict";
import { test } from "node:test";
import { total } from "./index.mjs";

test("total", () => assert.equal(total(2, 3), 5));
`.replaceAll("\n", "\r\n"),
};
// It renames in two steps, because Wine 8 does nothing when only the case differs.
const PLAYER = `import fs from "node:fs";
const edit = (file, old, fresh) => fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(old, fresh));
for (const [from, to] of [["Lib/Cart.mjs", "Lib/cart.mjs"], ["Lib", "lib"]]) {
  fs.renameSync(from, "between");
  fs.renameSync("between", to);
}
edit("index.mjs", "Lib/Cart", "lib/cart");
edit("lib/cart.mjs", "a - b", "a + b");
fs.mkdirSync("${dirname(LONG)}", { recursive: true });
fs.writeFileSync("${LONG}", "long");
`;

test("a worktree's fix lands with a rename by case, a long path and CRLF", withGit, (t) => {
  const { root, folder, git, umpire } = computer(t, NODE);
  writeFiles(folder, SHOP);
  writeFiles(root, { "player.mjs": PLAYER, "player.cmd": '@node "%~dp0player.mjs"\r\n' });
  git("init", "-q");
  git("add", "-A");
  git("commit", "-qm", "Start");
  const work = ["--task", "Mend total", "--verify", "node --test", "--agent", "cmd:player", "--rounds", "1"];
  assert.deepEqual(verdicts(umpire("run", ...work, "--worktree", "--land", "squash")), ["accepted"]);

  const committed = git("ls-tree", "-r", "--name-only", "HEAD").split("\n");
  assert.deepEqual(committed, [LONG, "cart.test.mjs", "index.mjs", "lib/cart.mjs"]);
  assert.deepEqual(fs.readdirSync(join(folder, "lib")), ["cart.mjs"]);
  assert.match(fs.readFileSync(join(folder, "lib/cart.mjs"), "utf8"), /a \+ b;\r\n/);
  assert.equal(git("-c", "core.longpaths=true", "status", "--porcelain"), "");
  assert.equal(git("worktree", "list").split("\n").length, 1);
});

test(
  "a worktree lands while a program is in its folder, and without a file named nul",
  withGit,
  async (t) => {
    const { root, folder, env, git, umpire } = computer(t);
    writeFiles(folder, { "notes.txt": "old\r\n" });
    writeFiles(root, { "player.cmd": "@echo new> notes.txt\r\n" });
    git("init", "-q");
    git("add", "-A");
    git("commit", "-qm", "Start");
    const run = umpire("run", "--task", "Write a note", "--agent", "cmd:player", "--worktree");
    const worktree = run.folder.slice("Z:".length).replaceAll("\\", "/");
    writeFiles(worktree, { nul: "as Git Bash leaves it" });
    const terminal = spawn("wine", ["cmd"], { cwd: worktree, env, stdio: ["pipe", "pipe", "ignore"] });
    try {
      await once(terminal.stdout, "data");
      umpire("worktree", run.id, "squash");
      assert.deepEqual([git("ls-files"), git("show", "HEAD:notes.txt")], ["notes.txt", "new"]);
      assert.deepEqual([git("worktree", "list").split("\n").length, fs.existsSync(worktree)], [1, true]);
    } finally {
      terminal.stdin.end("exit\r\n");
      await once(terminal, "exit");
    }
  },
);
