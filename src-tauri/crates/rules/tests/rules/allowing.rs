use umpire_rules::Decision::{Allow, Ask};
use umpire_rules::{Action, JudgedPart, MAX_COMMAND_BYTES, MAX_NESTING, judge};

use crate::{allow, assert_all, command, project};

#[test]
fn allowing_a_command_allows_nothing_chained_to_it() {
    for pattern in ["npm test", "npm test *"] {
        assert_all(&[allow(pattern)], Allow, &["npm test"]);
        assert_all(
            &[allow(pattern)],
            Ask,
            &[
                "npm test; touch x",
                "npm test $(touch x)",
                "npm test > ../x",
                "npm testx",
                "PATH=. npm test",
                "npm test\ntouch x",
                "npm test\r\ntouch x",
                "npm test && touch x",
                "npm test || touch x",
                "npm test | sh",
                "npm test & touch x",
                "npm test `touch x`",
                "npm test \"$(touch x)\"",
                "npm test <(touch x)",
                "npm test $MORE",
                "npm test >> x",
                "npm test < x",
                "npm test <<< x",
                "npm test <<E\nx\nE",
                "> x npm test",
                "PATH=.; npm test",
                "export PATH=.; npm test",
                "npm() { touch x; }; npm test",
                "./npm test",
                "sudo npm test",
                "npm test 'open",
                "",
                "  ",
                "# note",
            ],
        );
    }
}

#[test]
fn text_that_the_grammar_and_a_shell_read_differently_asks() {
    assert_all(
        &[allow("npm test *")],
        Ask,
        &[
            "npm test\n\\touch x",
            "npm test\\\nx",
            "npm test\\ x",
            "npm test \\\r\ntouch x",
            "npm\u{b}test",
            "npm test ``#; touch x",
            "npm test >/dev/null/../../tmp/x",
            "npm test 2>&1x",
            "npm test\n{}",
            "{npm test;}",
            "!npm test",
            "npm test \\ #; touch x",
        ],
    );
}

#[test]
fn a_closing_star_covers_any_plain_arguments_or_none() {
    assert_all(
        &[allow("npm test *")],
        Allow,
        &[
            "npm test",
            " npm   test \r\n",
            "npm test -- --grep \"a; b\"",
            "'npm' \"test\" src/*.js",
            "npm test \\\n  -x",
            "npm test -- -t 测试",
            "npm test \"code $?\"",
            "npm test ../other",
        ],
    );
    assert_all(&[allow("npm test")], Ask, &["npm test -x", "npm"]);
}

#[test]
#[cfg(unix)]
fn quoted_syntax_and_comments_are_only_text() {
    assert_all(
        &[allow("grep *")],
        Allow,
        &["grep '$(x) `y` > z; w' f", "grep a\\;b f", "grep \"end$\" f # ; rm x"],
    );
}

#[test]
fn a_star_inside_a_word_stays_in_that_word_and_never_climbs() {
    let rules = [allow("npm run test:*"), allow("./scripts/*"), allow("ls '*'")];
    assert_all(&rules, Allow, &["npm run test:unit", "./scripts/check.sh", "ls '*'"]);
    assert_all(&rules, Ask, &["npm run test:unit x", "npm run deploy", "./scripts/../../x", "ls src"]);
}

#[test]
fn each_part_of_a_list_or_pipeline_has_its_own_match() {
    let rules = [allow("npm test *"), allow("tail *")];
    assert_all(
        &rules,
        Allow,
        &["npm test | tail -5", "(npm test; npm test) || tail log", "! npm test\ntail log"],
    );
    let matched = judge(&rules, &command("npm test 2>&1 | sort"), project().path());
    assert_eq!(matched.reason, "`sort` is covered by no rule.");
    assert_eq!(
        matched.parts,
        [
            JudgedPart { text: "npm test".into(), decision: Allow, rule: Some(rules[0].clone()) },
            JudgedPart { text: "sort".into(), decision: Ask, rule: None },
        ]
    );
}

#[test]
fn merging_or_dropping_output_is_free() {
    let rules = [allow("npm test")];
    assert_all(
        &rules,
        Allow,
        &["npm test 2>&1", "npm test >/dev/null 2>&1", "npm test 2> /dev/null && npm test"],
    );
    assert_all(&rules, Ask, &["npm test >/dev/null extra", "npm test >&file", "npm test 2>/dev/nullx"]);
}

#[test]
fn a_variable_prefix_must_be_in_the_rule() {
    let rules = [allow("CI=1 npm test *"), allow("RUST_LOG=* cargo test")];
    assert_all(&rules, Allow, &["CI=1 npm test -x", "CI=\"1\" npm test", "RUST_LOG=debug cargo test"]);
    assert_all(&rules, Ask, &["CI=2 npm test", "CI=1 PATH=. npm test", "RUST_LOG=$(id) cargo test"]);
}

#[test]
fn a_shell_is_judged_by_the_script_that_it_is_given() {
    let rules = [allow("npm test *"), allow("bash *")];
    assert_all(
        &rules,
        Allow,
        &[
            "bash -c 'npm test'",
            "/bin/zsh -lc \"cd src && npm test 2>&1\"",
            "sh -c \"bash -c 'npm test'\"",
            "bash check.sh",
        ],
    );
    assert_all(
        &rules,
        Ask,
        &[
            "bash -c 'npm test; touch x'",
            "bash -c \"npm test $X\"",
            "./bash -c 'npm test'",
            "bash -c 'touch x' 'npm test'",
            "BASH_ENV=x bash -c 'npm test'",
            "bash --rcfile x -ic 'npm test'",
            "bash -c 'npm test' > x",
            "sh 'npm test'",
        ],
    );
}

#[test]
fn cd_is_free_only_while_it_surely_stays_in_the_project() {
    let rules = [allow("make")];
    assert_all(
        &rules,
        Allow,
        &["cd src && make", "cd src/deep; make", "cd src && make && cd .. && make", "cd new && make"],
    );
    assert_all(
        &rules,
        Ask,
        &[
            "cd .. && make",
            "cd / && make",
            "cd && make",
            "cd - && make",
            "cd ~ && make",
            "cd .git && make",
            "cd src/../.. && make",
            "cd missing; cd ..; make",
            "(cd src) && cd .. && make",
            "cd .* && make",
            "bash -c 'cd src' && cd .. && make",
            "CDPATH=/ cd etc && make",
        ],
    );
}

#[test]
#[cfg(unix)]
fn cd_follows_links() {
    let (project, elsewhere) = (project(), project());
    std::os::unix::fs::symlink(elsewhere.path(), project.path().join("out")).unwrap();
    let absolute = format!("cd '{}/src' && make", project.path().display());
    crate::assert_all_in(project.path(), &[allow("make")], Allow, &[&absolute]);
    crate::assert_all_in(project.path(), &[allow("make")], Ask, &["cd out && make", "cd out/.. && make"]);
}

#[test]
fn a_command_that_starts_outside_the_project_asks() {
    let (project, elsewhere) = (project(), project());
    let decide = |line: &str, cwd| {
        judge(&[allow("make")], &Action::Command { command: line.into(), cwd: Some(cwd) }, project.path())
            .decision
    };
    assert_eq!(decide("cd .. && make", project.path().join("src")), Allow);
    assert_eq!(decide("make", "src".into()), Allow);
    assert_eq!(decide("make", elsewhere.path().into()), Ask);
}

#[test]
fn powershell_and_cmd_lines_that_cannot_be_parsed_match_only_exactly() {
    let line = "if (Test-Path out) { Get-ChildItem out }";
    let wrapped = "powershell -Command \"npm test; Get-Date\"";
    let rules = [allow(line), allow(wrapped), allow("npm test *"), allow("cmd *"), allow("powershell *")];
    assert_all(
        &rules,
        Allow,
        &[line, wrapped, "powershell.exe -NoProfile -Command 'npm test'", "cmd /C npm test"],
    );
    assert_all(
        &rules,
        Ask,
        &[
            &format!("{line}; del x"),
            "powershell -Command \"npm test; del x\"",
            "cmd /c \"npm test & del x\"",
            "powershell -EncodedCommand ZABlAGwA",
        ],
    );
}

#[test]
fn a_line_past_the_limits_asks_and_names_them() {
    let long = format!("echo {}", "x".repeat(MAX_COMMAND_BYTES));
    let nested = |depth| format!("{}echo{}", "( ".repeat(depth), " )".repeat(depth));
    for line in [long, nested(MAX_NESTING + 1), nested(10_000)] {
        let matched = judge(&[allow("echo *")], &command(&line), project().path());
        assert_eq!(matched.decision, Ask);
        assert!(
            matched.reason.contains("longer than 65536 bytes or nested more than 16"),
            "{}",
            matched.reason
        );
    }
    assert_all(&[allow("echo *")], Allow, &[&nested(MAX_NESTING), &["echo"; 2000].join(" && ")]);
}
