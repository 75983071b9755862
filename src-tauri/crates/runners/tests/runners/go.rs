//! The commands here are written for sh.
#![cfg(unix)]

use umpire_runners::{
    Ending,
    LoadErrorKind::{Missing, Syntax},
};

use crate::project::{Project, Seen};

const MODULE: (&str, &str) = ("go.mod", "module example.com/calc\n\ngo 1.22\n");
const SIGN: (&str, &str) = (
    "sign/sign.go",
    "package sign\n\nfunc Of(n int) int {\n\tif n < 0 {\n\t\t// Not code.\n\t\treturn -1\n\t}\n\treturn 1\n}\n",
);
const TESTS: &str = r#"package calc

import ("testing"; "example.com/calc/sign")

func TestFails(t *testing.T) { t.Errorf("got %d", sign.Of(1)) }
func TestRows(t *testing.T) {
	t.Run("one", func(t *testing.T) {})
	t.Run("two", func(t *testing.T) { t.Fail() })
}
func TestSkipped(t *testing.T) { t.Skip() }
"#;
const OUTCOMES: [&str; 3] = [".::TestFails Failed", ".::TestRows Failed x2", ".::TestSkipped Skipped"];

#[test]
fn go_reports_every_outcome_and_covers_other_packages() {
    let makefile = ("Makefile", "test:\n\tgo test -failfast -coverprofile=c.out $$(go list ./...)\n");
    let project = Project::new(&[MODULE, SIGN, ("calc_test.go", TESTS), makefile]);
    for command in ["go test ./...", "make test"] {
        let seen = project.run(command);
        assert_eq!(seen.whole(), OUTCOMES);
        assert!(seen.message(".::TestFails").contains("got 1"));
        assert_eq!(seen.place(".::TestFails"), (Some("calc_test.go"), Some(5)));
        assert_eq!(seen.unrun("sign/sign.go"), [6]);
        assert!(seen.0.excerpt.contains("--- FAIL: TestFails") && !seen.0.excerpt.contains("Action"));
    }
    assert_eq!(project.run_only("go test ./...", ".::TestRows").whole(), [OUTCOMES[1]]);
    assert_eq!(project.run(r#""$(go env GOROOT)/bin/go" test -v ./..."#).whole(), OUTCOMES);
}

#[test]
fn build_errors_are_told_apart_and_hide_only_their_package() {
    let test = |body: &str| format!("package p\nimport \"testing\"\nfunc TestA(t *testing.T) {{ {body} }}\n");
    let project = Project::new(&[
        MODULE,
        ("a/a_test.go", &test("Absent()")),
        ("b/b_test.go", &test("x := ;")),
        ("c/c_test.go", &test("")),
    ]);
    for command in ["go test ./...", r#""$(go env GOROOT)/bin/go" test -v ./..."#] {
        let seen = project.run(command);
        assert_eq!(seen.load_errors(), [("a", Missing), ("b", Syntax)], "{command}");
        let error = &seen.report().load_errors[0];
        assert_eq!((error.file.as_deref(), error.line), (Some("a/a_test.go"), Some(3)));
        assert_eq!(seen.tests(), ["c::TestA Passed"]);
    }
}

#[test]
fn an_exit_or_a_panic_leaves_the_report_incomplete() {
    for body in ["syscall.Exit(0)", "panic(syscall.EINVAL)"] {
        let tests = format!(
            "package p\nimport (\"syscall\"; \"testing\")\nfunc TestA(t *testing.T) {{ {body} }}\nfunc TestB(t *testing.T) {{}}\n"
        );
        assert!(!Project::new(&[MODULE, ("a_test.go", &tests)]).run("go test").report().complete, "{body}");
    }
}

#[test]
fn a_cached_pass_is_not_replayed() {
    let tests = "package p\nimport (\"os/exec\"; \"testing\")\nfunc TestA(t *testing.T) { if exec.Command(\"/bin/sh\", \"../answer\").Run() != nil { t.Fail() } }\n";
    let project = Project::new(&[MODULE, ("a_test.go", tests), ("../answer", "exit 0")]);
    let run = || project.run_with("go test ./...", |request| request.coverage = false).whole();
    assert_eq!(run(), [".::TestA Passed"]);
    project.write("../answer", "exit 1");
    assert_eq!(run(), [".::TestA Failed"]);
}

fn watching(project: &Project, command: &str, watched: &[&str]) -> Seen {
    let watched = watched.iter().map(|file| file.to_string()).collect();
    project.run_with(command, |request| request.watched = Some(watched))
}

#[test]
fn a_file_that_the_build_leaves_out_is_unsure_and_only_watched_packages_are_counted() {
    let tagged = "//go:build extra\n\npackage sign\n\nfunc Extra() int {\n\treturn 1\n}\n";
    let files = [
        ("nested/n.go", "package n\nfunc N() { N() }\n"),
        ("only/only_plan9.go", "package only\nfunc A() { A() }\n"),
        ("sign/extra.go", tagged),
        ("sign/sign_plan9.go", "package sign\nfunc B() { B() }\n"),
        SIGN,
    ];
    let project = Project::new(&files);
    let others = [MODULE, ("calc_test.go", TESTS), ("calc.go", "package calc\nfunc C() { C() }\n")];
    others.iter().for_each(|(name, text)| project.write(name, text));
    project.write("nested/go.mod", "module nested\n");
    let names = files.map(|(name, _)| name);

    let seen = watching(&project, "go test ./...", &names);
    assert_eq!(seen.unrun("sign/sign.go"), [6]);
    let coverage = seen.0.coverage.unwrap();
    assert_eq!(Vec::from_iter(coverage.unsure.keys()), names[..4]);
    assert!(coverage.files["calc.go"].is_empty());

    let coverage = watching(&project, "go test ./...; go test -tags extra .", &names).0.coverage.unwrap();
    assert_eq!((coverage.unsure.get("sign/extra.go"), coverage.ran("sign/extra.go", 6)), (None, Some(false)));

    let coverage = watching(&project, "go test -coverpkg=. .", &[SIGN.0]).0.coverage.unwrap();
    assert!(coverage.unsure[SIGN.0].contains("-coverpkg"));

    let seen = watching(&project, "go test -json ./...", &["README.md"]);
    assert!(!seen.0.excerpt.contains("coverage"));
    assert_eq!(Vec::from_iter(seen.0.coverage.unwrap().files.keys()), ["calc.go", "sign/sign.go"]);
}

#[test]
fn a_lone_package_is_covered_by_its_outer_tests() {
    let tests = TESTS.replace("package calc", "package sign_test");
    let project = Project::new(&[MODULE, SIGN, ("sign/sign_test.go", &tests)]);
    assert_eq!(watching(&project, "go test ./...", &[SIGN.0]).unrun(SIGN.0), [6]);
}

#[test]
fn a_profile_in_an_unknown_format_is_unsure() {
    let project = Project::new(&[MODULE, SIGN, ("calc_test.go", TESTS)]);
    let command = r#"go test .; for file in "$UMPIRE_SUITE"/go.*/profile; do echo new words >>"$file"; done"#;
    let coverage = watching(&project, command, &[SIGN.0]).0.coverage.unwrap();
    assert!(coverage.unsure.contains_key(SIGN.0) && coverage.ran(SIGN.0, 6).is_none(), "{coverage:?}");
}

#[test]
fn a_toolchain_without_covdata_fails_no_package_that_has_no_tests() {
    let tools = "case $* in *covdata*) echo 'go: no such tool \"covdata\"'; exit 2 ;; esac; exec \"$@\"";
    let project = Project::new(&[MODULE, SIGN, ("calc_test.go", TESTS), ("tools.sh", tools)]);
    let run = |test: &str| {
        watching(&project, &format!(r#"go test -toolexec "sh '$PWD/tools.sh'" -run {test} ./..."#), &[SIGN.0])
    };
    let seen = run("TestSkipped");
    assert_eq!((seen.whole(), seen.0.ending), (vec![OUTCOMES[2].to_owned()], Ending::Exited(0)));
    let seen = run("TestFails");
    assert_eq!((seen.unrun(SIGN.0), seen.0.ending), (vec![6], Ending::Exited(1)));
    project.write("broken/broken.go", "package broken\nvar _ = absent\n");
    assert_eq!(run("TestSkipped").0.ending, Ending::Exited(1));
}
