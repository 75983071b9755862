//! Coverage and the choice of tests need the stand-in for go, which is a shell script.
#![cfg(unix)]

use umpire_runners::LoadErrorKind::{Missing, Syntax};

use crate::project::Project;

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
