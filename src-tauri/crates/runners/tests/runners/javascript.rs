use umpire_runners::{
    Ending,
    LoadErrorKind::{Missing, Syntax},
};

use crate::project::Project;

const SIGN: &str = "function sign(n) {
  if (n < 0) {
    /* Not code. */
    return -1;
  }
  return 1;
}
";
const NODE: &str = "import { describe, test } from 'node:test'; import assert from 'node:assert'; import { sign } from './calc.mjs';\n";
const JEST: &str = "const { sign } = require('./calc');\n";
const VITEST: &str = "import { describe, expect, test } from 'vitest'; import { sign } from './calc';\n";

const EXPECTATIONS: &str = "describe('sign', () => {
  test('fails', () => { expect(sign(1)).toBe(2); });
  test.each([
    [1, 1],
    [2, 1],
  ])('of %i is %i', (n, s) => { expect(sign(n)).toBe(s); });
  test.skip('skipped', () => {});
});
";
const PASSES: &str = "test('passes', () => { expect(sign(1)).toBe(1); });\n";

fn node_project(tests: &str) -> Project {
    Project::new(&[("calc.mjs", &format!("export {SIGN}")), ("a.test.mjs", &format!("{NODE}{tests}"))])
}

fn jest_project(tests: &str) -> Project {
    Project::new(&[
        ("package.json", r#"{"scripts": {"test": "jest --bail --watchAll"}}"#),
        ("calc.js", &format!("{SIGN}module.exports = {{ sign }};\n")),
        ("a.test.js", &format!("{JEST}{tests}")),
        ("b.test.js", &format!("{JEST}{PASSES}")),
    ])
    .with_node_modules()
}

fn vitest_project(tests: &str) -> Project {
    let typed = format!("type Sign =\n  1 | -1;\nexport {}", SIGN.replace("(n)", "(n: number): Sign"));
    Project::new(&[
        ("package.json", r#"{"type": "module", "scripts": {"test": "vitest --bail 1"}}"#),
        ("calc.ts", &typed),
        ("a.test.ts", &format!("{VITEST}{tests}")),
        ("b.test.ts", &format!("{VITEST}{PASSES}")),
    ])
    .with_node_modules()
}

#[test]
fn node_reports_every_outcome_beside_the_projects_own_reporter() {
    let project = node_project(
        "describe('sign', () => {
  test('fails', () => assert.equal(sign(1), 2));
  for (const n of [1, 2]) test(`of ${n}`, () => assert.equal(sign(n), 1));
  test('skipped', { skip: true }, () => {});
});
test('parent', async (t) => { await t.test('one', () => {}); await t.test('two', () => assert.fail()); });
test('todo', { todo: true }, () => assert.fail());
",
    );
    project.write("package.json", r#"{"scripts": {"test": "node --test --test-reporter=dot"}}"#);
    for command in ["npm test", "node a.test.mjs", "node --test --experimental-test-coverage"] {
        let seen = project.run(command);
        assert_eq!(
            seen.whole(),
            [
                "a.test.mjs::parent Failed x2",
                "a.test.mjs::sign::fails Failed",
                "a.test.mjs::sign::of ${n} Passed x2",
                "a.test.mjs::sign::skipped Skipped",
                "a.test.mjs::todo ExpectedFailure",
            ]
        );
        assert_eq!(seen.place("a.test.mjs::sign::fails"), (Some("a.test.mjs"), Some(3)));
        assert!(seen.message("a.test.mjs::sign::fails").contains("1 == 2"));
        assert_eq!(seen.unrun("calc.mjs"), [4]);
    }
    project.write("b.test.mjs", &format!("{NODE}test('b', () => {{}});"));
    let seen = project.run_only("node --test", "b.test.mjs::b");
    assert_eq!(seen.whole(), ["b.test.mjs::b Passed"]);
    assert!(seen.0.partial);
}

#[test]
fn node_tells_load_errors_apart() {
    let project = node_project("test('a', () => {});");
    project.write("b.test.mjs", "import { absent } from './calc.mjs';");
    project.write("c.test.mjs", "import './absent.mjs';");
    project.write("d.test.mjs", "test(;");
    project.write("e.test.cjs", "require('./absent');");
    project.write("f.test.cjs", "test(;");
    project.write("empty.test.mjs", "");
    let seen = project.run("node --test");
    assert_eq!(
        seen.load_errors(),
        [
            ("b.test.mjs", Missing),
            ("c.test.mjs", Missing),
            ("d.test.mjs", Syntax),
            ("e.test.cjs", Missing),
            ("f.test.cjs", Syntax)
        ]
    );
    assert_eq!(seen.tests(), ["a.test.mjs::a Passed"]);
    assert_eq!(Project::new(&[]).run("node --test").whole(), [""; 0]);
}

#[test]
fn an_early_exit_leaves_the_report_incomplete() {
    let tests = "test('a', () => process.exit(0));\ntest('b', () => { throw 1; });";
    for (project, command) in [
        (node_project(tests), "node --test"),
        (node_project("process.exit(0);"), "node --test"),
        (jest_project(tests), "jest -i"),
    ] {
        let seen = project.run(command);
        assert_eq!((seen.0.ending, seen.report().complete), (Ending::Exited(0), false), "{command}");
    }
}

#[test]
fn jest_reports_every_outcome_despite_bail_and_watch() {
    let project = jest_project(&format!("{EXPECTATIONS}test.failing('expected', () => {{ throw 1; }});"));
    for command in ["npm test", "jest --maxWorkers=2 --no-cache", "jest --coverage"] {
        let seen = project.run(command);
        assert_eq!(
            seen.whole(),
            [
                "a.test.js::expected ExpectedFailure",
                "a.test.js::sign::fails Failed",
                "a.test.js::sign::of %i is %i Passed x2",
                "a.test.js::sign::skipped Skipped",
                "b.test.js::passes Passed",
            ]
        );
        assert_eq!(seen.place("a.test.js::sign::fails"), (Some("a.test.js"), Some(3)));
        assert_eq!(seen.unrun("calc.js"), [4], "{command}");
    }
    assert_eq!(project.run_only("jest", "b.test.js::passes").whole(), ["b.test.js::passes Passed"]);
}

#[test]
fn jest_tells_load_errors_apart_and_its_tests_see_only_the_users_arguments() {
    let project = jest_project("require('./absent');");
    project.write("b.test.js", "test('passes', () => expect(process.argv.slice(2)).toEqual(['-i']));");
    project.write("c.test.js", "test(;");
    let seen = project.run("jest -i");
    assert_eq!(seen.load_errors(), [("a.test.js", Missing), ("c.test.js", Syntax)]);
    assert_eq!(seen.tests(), ["b.test.js::passes Passed"]);
}

#[test]
fn jest_reports_through_its_api_and_runs_what_has_not_changed() {
    let project = jest_project(PASSES);
    project.write("run.js", "require('jest').run(['-i', '--onlyChanged', '--onlyFailures']);");
    assert_eq!(project.run("node run.js").whole(), ["a.test.js::passes Passed", "b.test.js::passes Passed"]);
    project.write("run.mjs", "import { runCLI } from 'jest'; await runCLI({ _: ['test'] }, ['.']);");
    let seen = project.run_only("node run.mjs", "b.test.js::passes");
    assert_eq!(seen.whole(), ["b.test.js::passes Passed"]);
    assert_eq!(seen.unrun("calc.js"), [4]);
}

#[test]
fn vitest_keeps_the_projects_reporters_and_reports_through_its_api() {
    let project = vitest_project(PASSES);
    let settings =
        "export default { test: { changed: true, reporters: [['junit', { outputFile: 'out.xml' }]] } };";
    project.write("vitest.config.js", settings);
    assert_eq!(project.run("vitest").whole(), ["a.test.ts::passes Passed", "b.test.ts::passes Passed"]);
    assert!(project.root.join("out.xml").is_file());
    project.write("run.js", "import { startVitest } from 'vitest/node'; await startVitest('test');");
    let seen = project.run_only("node run.js", "b.test.ts::passes");
    assert_eq!(seen.whole(), ["b.test.ts::passes Passed"]);
    assert_eq!(seen.unrun("calc.ts"), [6]);
}

#[test]
fn vitest_reports_every_outcome_and_covers_typescript_without_a_plugin() {
    let project = vitest_project(&format!("{EXPECTATIONS}test.fails('expected', () => {{ throw 1; }});"));
    for command in ["npm test", "vitest run --pool=threads"] {
        let seen = project.run(command);
        assert_eq!(
            seen.whole(),
            [
                "a.test.ts::expected ExpectedFailure",
                "a.test.ts::sign::fails Failed",
                "a.test.ts::sign::of %i is %i Passed x2",
                "a.test.ts::sign::skipped Skipped",
                "b.test.ts::passes Passed",
            ]
        );
        assert_eq!(seen.place("a.test.ts::sign::fails"), (Some("a.test.ts"), Some(3)));
        assert_eq!(seen.unrun("calc.ts"), [6], "{command}");
    }
    assert_eq!(project.run_only("vitest", "b.test.ts::passes").whole(), ["b.test.ts::passes Passed"]);
}

#[test]
fn vitest_tells_load_errors_apart() {
    let project = vitest_project("import './absent';");
    project.write("c.test.ts", "test(;");
    let seen = project.run("vitest");
    assert_eq!(seen.load_errors(), [("a.test.ts", Missing), ("c.test.ts", Syntax)]);
    assert_eq!(seen.tests(), ["b.test.ts::passes Passed"]);
}

#[test]
fn a_pnpm_workspace_gives_one_report_even_if_its_first_package_fails() {
    let manifest =
        |name: &str, test: &str| format!(r#"{{"name": "{name}", "scripts": {{"test": "{test}"}}}}"#);
    let project = Project::new(&[
        ("package.json", &manifest("top", "pnpm -r --workspace-concurrency=1 test")),
        ("pnpm-workspace.yaml", "packages: ['packages/*']\nverifyDepsBeforeRun: false"),
        ("packages/a/package.json", &manifest("a", "node --test")),
        ("packages/a/calc.mjs", &format!("export {SIGN}")),
        ("packages/a/x.test.mjs", &format!("{NODE}test('fails', () => assert.equal(sign(-1), 2));")),
        ("packages/b/package.json", &manifest("b", "jest")),
        ("packages/b/calc.js", &format!("{SIGN}module.exports = {{ sign }};\n")),
        ("packages/b/x.test.js", &format!("{JEST}{PASSES}")),
        ("packages/c/package.json", &manifest("c", "vitest")),
        ("packages/c/calc.js", &format!("export {SIGN}")),
        ("packages/c/x.test.js", &format!("{VITEST}{PASSES}")),
    ])
    .with_node_modules();
    let seen = project.run("pnpm test");
    assert_eq!(
        seen.whole(),
        [
            "packages/a/x.test.mjs::fails Failed",
            "packages/b/x.test.js::passes Passed",
            "packages/c/x.test.js::passes Passed"
        ]
    );
    assert_ne!(seen.0.ending, Ending::Exited(0));
    assert_eq!(seen.unrun("packages/a/calc.mjs"), [6]);
    assert_eq!(seen.unrun("packages/b/calc.js"), [4]);
    assert_eq!(seen.unrun("packages/c/calc.js"), [4]);
}

#[test]
fn code_from_another_checkout_is_named() {
    let project = Project::new(&[
        ("../other.cjs", "exports.one = 1;"),
        ("a.test.cjs", "require('node:test')('a', () => require('../other.cjs'));"),
    ]);
    let outside = project.run("node --test").0.loaded_outside;
    assert!(matches!(&outside[..], [file] if file.ends_with("other.cjs")), "{outside:?}");
}

#[test]
fn of_two_lock_files_the_installed_one_names_the_package_manager() {
    let manifest = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
    let project = Project::new(&[manifest, ("yarn.lock", ""), ("package-lock.json", "{}")]);
    project.write("node_modules/.package-lock.json", "{}");
    assert_eq!(umpire_runners::test_command(&project.root).unwrap(), "npm test");
}
