//! Runners that Umpire knows only through the files that they write.

use umpire_runners::LoadErrorKind::{Missing, Syntax};

use crate::project::{Project, Seen};

const JUNIT: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="shop.CartTest">
  <testcase classname="shop.CartTest" name="adds(int)[1]"/>
  <testcase classname="shop.CartTest" name="adds(int)[2]"><failure message="expected 2"><![CDATA[<b>]]></failure></testcase>
  <testcase classname="shop.CartTest" name="later"><skipped/></testcase>
</testsuite>
"#;
const TESTS: [&str; 2] = ["shop.CartTest::adds Failed x2", "shop.CartTest::later Skipped"];
const SOURCE: &str = "src/main/java/shop/Cart.java";

/// A project whose test command copies `given` to `out/report.xml`.
fn project(given: &str) -> Project {
    Project::new(&[("given", given), ("out/.keep", ""), (SOURCE, "")])
}

const COPY: &str = if cfg!(windows) { r"type given > out\report.xml" } else { "cat given > out/report.xml" };

fn junit(project: &Project, command: &str, path: &str) -> Seen {
    project.run_with(command, |request| request.reports.junit = vec![path.to_owned()])
}

#[test]
fn junit_is_read_however_its_path_is_written_and_its_file_is_saved() {
    for path in ["out/report.xml", "./out/", r"out\*.xml", "**/report.xml"] {
        assert_eq!(junit(&project(JUNIT), COPY, path).whole(), TESTS, "{path}");
    }
    for text in [format!("\u{feff}{JUNIT}"), JUNIT.replace('\n', "\r\n"), format!("\n\n{JUNIT}")] {
        assert_eq!(junit(&project(&text), COPY, "out").whole(), TESTS);
    }
}

#[test]
fn a_report_that_the_run_did_not_write_is_not_read() {
    let project = project(JUNIT);
    project.write("out/old.xml", &JUNIT.replace("CartTest", "DeletedTest"));
    assert!(junit(&project, "exit 0", "out").0.report.unwrap_err().reason.contains("did not rewrite"));
    assert_eq!(junit(&project, COPY, "out").whole(), TESTS);
}

#[test]
fn a_bad_report_is_refused_with_its_cause() {
    let deep = format!("<testsuite>{}", "<a>".repeat(100_000));
    for (text, cause) in [
        (&JUNIT[..150], "not well-formed"),
        ("<html/>", "not JUnit XML"),
        (&deep, "deeper than the limit of 100"),
        ("<!DOCTYPE a [<!ENTITY b 'c'>]><testsuite/>", "entities"),
        (&" ".repeat((64 << 20) + 1), "limit of 64 MiB"),
    ] {
        let reason = junit(&project(text), COPY, "out").0.report.unwrap_err().reason;
        assert!(reason.contains(cause), "{reason}");
    }
}

#[test]
fn a_report_path_cannot_lead_outside_the_project() {
    let project = project(JUNIT);
    #[cfg(unix)]
    std::os::unix::fs::symlink(project.outside(""), project.root.join("link")).unwrap();
    for path in ["../report.xml"].into_iter().chain(cfg!(unix).then_some("link/*.xml")) {
        assert!(junit(&project, "exit 0", path).0.report.unwrap_err().reason.contains("outside the project"));
    }
}

#[test]
fn lcov_cobertura_and_jacoco_give_the_same_lines() {
    let lcov = format!("TN:\r\nSF:{SOURCE}\r\nDA:1,3\r\nDA:2,0\r\nend_of_record\r\n");
    let cobertura = r#"<!DOCTYPE coverage SYSTEM "coverage-04.dtd"><coverage><sources><source>src/main/java</source></sources>
        <packages><package><classes><class filename="shop/Cart.java"><lines>
        <line number="1" hits="3"/><line number="2" hits="0"/></lines></class></classes></package></packages></coverage>"#;
    let jacoco = r#"<!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd"><report><package name="shop">
        <sourcefile name="Cart.java"><line nr="1" mi="0" ci="3"/><line nr="2" mi="1" ci="0"/></sourcefile></package></report>"#;
    for text in [&lcov, cobertura, jacoco] {
        let seen = project(text).run_with(COPY, |request| request.reports.coverage = vec!["out".to_owned()]);
        assert_eq!(seen.unrun(SOURCE), [2]);
    }
}

#[test]
fn files_from_real_tools_are_read() {
    let project = Project::new(&[
        ("calc.py", "def sign(n):\n    if n < 0:\n        return -1\n    return 1\n"),
        (
            "test_a.py",
            "import pytest, calc\n@pytest.mark.parametrize('n', [1, 2])\ndef test_a(n): assert calc.sign(n) == n\n",
        ),
    ]);
    for format in ["xml", "lcov"] {
        // -E keeps Umpire's own hook out.
        let command =
            format!("python -E -m pytest --junitxml=junit.xml --cov=calc --cov-report={format}:lines");
        let seen = project.run_with(&command, |request| {
            request.reports.junit = vec!["junit.xml".to_owned()];
            request.reports.coverage = vec!["lines".to_owned()];
        });
        assert_eq!(seen.whole(), ["test_a::test_a Failed x2"]);
        assert_eq!(seen.unrun("calc.py"), [3]);
    }
}

#[test]
fn a_java_build_that_fails_gives_load_errors_in_place_of_a_report() {
    for (printed, kind) in [
        (format!("[ERROR] {SOURCE}:[3,9] cannot find symbol\n").repeat(2), Missing),
        (format!("{SOURCE}:3: error: ';' expected\n"), Syntax),
    ] {
        let command = if cfg!(windows) { "type given& exit 1" } else { "cat given; exit 1" };
        assert_eq!(junit(&project(&printed), command, "out").load_errors(), [("*", kind)]);
    }
}
