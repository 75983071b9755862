// Replays commits of any local clone through the referee: first a commit's tests alone as a red,
// then the rest as a green. The clone is only read. docs/replay.md has the method.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";

const USAGE = "Usage: node tests/replay/replay.mjs CLONE --test CMD [--prepare CMD] [--audit] COMMIT...";
const TEST_FILE =
  /(^|\/)(tests?|testdata|__tests__)\/|_test\.(go|py)$|(^|\/)test_[^/]*\.py$|\.(test|spec)\.[cm]?[jt]sx?$/;
const CHANGES_A_TEST = ["test-changed", "test-lost", "earlier-test-broken"];

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { test: { type: "string" }, prepare: { type: "string" }, audit: { type: "boolean" } },
});
const [clone, ...commits] = positionals;
if (!options.test || commits.length === 0) {
  console.error(USAGE);
  process.exit(2);
}

const program = resolve(process.env.UMPIRE_BIN ?? "target/debug", "umpire");
const folder = mkdtempSync(join(tmpdir(), "umpire-replay-"));
const project = join(folder, "project");
const env = { ...process.env, UMPIRE_HOME: join(folder, "home") };

function run(command, words, more) {
  const result = spawnSync(command, words, {
    cwd: project,
    env,
    encoding: "utf8",
    maxBuffer: 1 << 28,
    ...more,
  });
  if (result.error) throw result.error;
  return result;
}

function succeed(command, words, more) {
  const { status, stdout, stderr } = run(command, words, more);
  if (status !== 0) throw new Error(`${command} ${words.join(" ")} failed:\n${stderr}`);
  return stdout;
}

const git = (...words) => succeed("git", words);

function commitAll(subject) {
  git("add", "--all");
  const identity = ["-c", "user.name=Replay", "-c", "user.email=replay@example.invalid"];
  git(...identity, "commit", "--allow-empty", "--no-verify", "--no-gpg-sign", "-m", subject);
}

function umpire(...words) {
  const { stdout, stderr } = run(program, [...words, "--test", options.test, "--json"]);
  const { data, error } = JSON.parse(stdout || stderr);
  if (!data) throw new Error(`umpire ${words.join(" ")}: ${JSON.stringify(error)}`);
  return data;
}

function show(commit, step, call) {
  const unchecked = call.checks.filter((check) => check.result === "notChecked").map((check) => check.id);
  const note = unchecked.length > 0 ? `, not checked: ${unchecked}` : "";
  console.log(`${commit} ${step}: ${call.verdict} (${call.counts?.failed} failing)${note}`);
  for (const kind of ["fouls", "shortfalls", "debts", "warnings"]) {
    for (const { rule, file, line, message } of call[kind]) {
      console.log(`    ${kind} [${rule}] ${file ?? ""}:${line ?? ""} ${message.split("\n")[0]}`);
    }
  }
  return call;
}

function apply(commit, files) {
  if (files.length > 0)
    git("--literal-pathspecs", "restore", "--source", commit, "--staged", "--worktree", "--", ...files);
}

function replay(commit) {
  git("checkout", "--force", "--detach", `${commit}^`);
  if (options.prepare) succeed(options.prepare, [], { shell: true });
  commitAll("Start");
  const files = git("diff", "--name-only", "--no-renames", "-z", `${commit}^`, commit)
    .split("\0")
    .filter(Boolean);

  apply(
    commit,
    files.filter((file) => TEST_FILE.test(file)),
  );
  const red = show(commit, "red", umpire("check", "red"));
  // The rule book's ways on: the user accepts known failures, and approves changes to earlier tests.
  const known = red.shortfalls.some(({ rule }) => rule === "not-green-before") ? ["--accept-known"] : [];
  const changed = red.fouls.filter((foul) => foul.test && CHANGES_A_TEST.includes(foul.rule));
  const granted = [...known, ...new Set(changed.map((foul) => `--changes-test=${foul.test}`))];
  if (granted.length > 0) show(commit, `red ${granted.join(" ")}`, umpire("check", "red", ...granted));
  commitAll("Tests");

  apply(commit, files);
  show(commit, "green", umpire("check", "green", ...known));
  commitAll("Fix");

  if (!options.audit) return;
  // The commit as its author made it, on the prepared parent.
  git("reset", "--soft", "HEAD~2");
  commitAll("Tests and fix");
  const [audited] = umpire("audit", "HEAD^!").commits;
  show(commit, `audit (its tests failed before: ${audited.failedBefore})`, audited.call);
}

try {
  succeed("git", ["clone", "--quiet", "--no-checkout", resolve(clone), project], { cwd: folder });
  for (const commit of commits) replay(commit);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
