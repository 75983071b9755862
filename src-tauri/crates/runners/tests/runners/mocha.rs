use umpire_runners::{
    Ending,
    LoadErrorKind::{Missing, Other, Syntax},
};

use crate::project::Project;

const SIGN: &str = "function sign(n) {\n  if (n < 0) {\n    return -1;\n  }\n  return 1;\n}\n";
const HEAD: &str = "const { expect } = require('chai'), { sign } = require('../calc');\n";
const PASSES: &str = "it('passes', () => { expect(sign(1)).to.equal(1); });\n";

fn project(tests: &str) -> Project {
    Project::new(&[
        ("package.json", r#"{"devDependencies": {"mocha": "*"}}"#),
        ("calc.js", &format!("{SIGN}module.exports = {{ sign }};\n")),
        ("test/a.js", &format!("{HEAD}{tests}")),
        ("test/b.js", &format!("{HEAD}{PASSES}")),
    ])
    .with_more_node_modules()
}

#[test]
fn it_reports_every_outcome_however_it_is_started() {
    let project = project(
        "describe('sign', function () {
  it('fails', () => { expect(sign(1)).to.equal(2); });
  for (const n of [1, 2]) it(`of ${n}`, () => {});
  [1, 2].forEach((n) => it('is ' + n + ', or so', function () {}));
  it.skip('skipped', () => {});
  specify('gives up', function () { this.skip(); });
  it('at last', function () { this.retries(1); expect(this.test.currentRetry()).to.equal(1); });
});",
    );
    assert_eq!(umpire_runners::test_command(&project.root).unwrap(), "npx mocha");
    project.write(".mocharc.yml", "bail: true\nreporter: json\nreporter-option: [output=out.json]\n");
    project.write(
        "run.js",
        "new (require('mocha'))().addFile('test/a.js').addFile('test/b.js').run(process.exit);",
    );
    for command in ["mocha --watch --no-warnings", "mocha --parallel --jobs 2", "nyc mocha", "node run.js"] {
        let seen = project.run(command);
        assert_eq!(
            seen.whole(),
            [
                "test/a.js::sign::${\"is \"+n+\", or so\"} Passed x2",
                "test/a.js::sign::at last Passed",
                "test/a.js::sign::fails Failed",
                "test/a.js::sign::gives up Skipped",
                "test/a.js::sign::of ${n} Passed x2",
                "test/a.js::sign::skipped Skipped",
                "test/b.js::passes Passed",
            ]
        );
        assert_eq!(seen.0.ending, Ending::Exited(1), "{command}");
        assert_eq!(seen.place("test/a.js::sign::fails"), (Some("test/a.js"), Some(3)));
        assert!(seen.message("test/a.js::sign::fails").contains("expected 1 to equal 2"));
        assert_eq!(seen.unrun("calc.js"), [3], "{command}");
    }
    assert!(project.root.join("out.json").is_file());
}

#[test]
fn a_failed_hook_fails_the_tests_that_it_kept_from_running() {
    let group = |name: &str| {
        format!(
            "describe('{name}', () => {{ {name}(() => {{ throw Error('no {name}'); }}); it('a', () => {{}}); it('b', () => {{}}); }});\n"
        )
    };
    let seen = project(&["before", "beforeEach", "after"].map(group).concat()).run("mocha test/a.js");
    assert_eq!(
        seen.tests(),
        [
            "test/a.js::after::a Passed",
            "test/a.js::after::b Passed",
            "test/a.js::before::a Failed",
            "test/a.js::before::b Failed",
            "test/a.js::beforeEach::a Failed",
            "test/a.js::beforeEach::b Failed",
        ]
    );
    assert!(seen.message("test/a.js::before::b").contains("no before"));
    assert_eq!(seen.load_errors(), [("test/a.js", Other)]);
}

#[test]
fn only_shows_as_skips_and_an_exit_as_an_incomplete_report() {
    let seen = project("it.only('a', () => {});").run("mocha --no-forbid-only");
    assert_eq!(seen.whole(), ["test/a.js::a Passed", "test/b.js::passes Skipped"]);
    let seen = project("it('a', () => process.exit(0));").run("mocha");
    assert_eq!((seen.0.ending, seen.report().complete), (Ending::Exited(0), false));
}

#[test]
fn a_file_that_does_not_load_hides_no_other() {
    let project = project("describe('half', () => { it('a', () => {}); require('./absent'); });");
    project.write("test/c.js", "it(;");
    project.write("test/d.mjs", "import { absent } from 'node:fs';");
    for command in ["mocha", "mocha --parallel --jobs 2"] {
        let seen = project.run(command);
        assert_eq!(
            seen.load_errors(),
            [("test/a.js", Missing), ("test/c.js", Syntax), ("test/d.mjs", Missing)]
        );
        assert_eq!(seen.tests(), ["test/b.js::passes Passed"]);
        assert_ne!(seen.0.ending, Ending::Exited(0));
    }
    assert_eq!(project.run("mocha --require test/c.js").load_errors(), [("*", Syntax)]);
}

#[test]
fn chosen_tests_keep_the_hooks_of_other_files() {
    let project = project("before(() => { global.ready = true; }); it('fails', () => expect.fail());");
    project.write("test/b.js", &format!("{HEAD}it('passes', () => {{ expect(ready).to.be.true; }});"));
    let seen = project.run_only("mocha", "test/b.js::passes");
    assert_eq!(seen.whole(), ["test/b.js::passes Passed"]);
    assert_eq!((seen.0.ending, seen.0.partial), (Ending::Exited(0), true));
}

#[test]
fn typescript_has_its_own_lines_through_tsx_and_with_its_types_stripped() {
    let typed = format!("type Sign =\n  1 | -1;\nexport {}", SIGN.replace("(n)", "(n: number): Sign"));
    let tests = "import { sign } from '../calc.ts';\ntype Unused =\n  1;\nit('a', () => { sign(1); });";
    let project =
        Project::new(&[("package.json", r#"{"type": "module"}"#), ("calc.ts", &typed), ("test/a.ts", tests)])
            .with_more_node_modules();
    for command in ["mocha --import=tsx test/a.ts", "mocha test/a.ts"] {
        let seen = project.run(command);
        assert_eq!(seen.whole(), ["test/a.ts::a Passed"]);
        assert_eq!(seen.place("test/a.ts::a"), (Some("test/a.ts"), Some(4)), "{command}");
        assert_eq!(seen.unrun("calc.ts"), [5], "{command}");
    }
}
