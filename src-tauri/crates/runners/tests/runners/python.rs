use std::fs::{self, File};

use umpire_runners::{
    Ending,
    LoadErrorKind::{Missing, Syntax},
};

use crate::project::Project;

const CALC: (&str, &str) = (
    "calc.py",
    r#"def sign(n):
    """Not code."""
    if n < 0:  # pragma: no cover
        return (
            -1
        )
    else:
        return 1
"#,
);
const PASSING: (&str, &str) =
    ("test_a.py", "from calc import sign\n\ndef test_a():\n    assert sign(1) == 1\n");
const CASE: &str = "import os, unittest\nfrom calc import sign\nclass T(unittest.TestCase):\n";

#[test]
fn pytest_reports_every_outcome_despite_fail_fast_and_leaves_nothing_behind() {
    let tests = r#"import pytest, unittest
from calc import sign
def test_fails(): assert sign(1) == 2
@pytest.mark.parametrize("n", [1, 2, 3])
def test_rows(n): assert sign(n) == 1
@pytest.mark.skip
def test_skipped(): pass
@pytest.mark.xfail
def test_expected(): assert False
class TestSub(unittest.TestCase):
    def test_sub(self):
        for n in (1, 2):
            with self.subTest(n=n): self.assertEqual(n, 1)
"#;
    let project = Project::new(&[CALC, ("test_a.py", tests)]);
    let seen = project.run("pytest -x");
    assert_eq!(
        seen.whole(),
        [
            "test_a.py::TestSub::test_sub Failed x3",
            "test_a.py::test_expected ExpectedFailure",
            "test_a.py::test_fails Failed",
            "test_a.py::test_rows Passed x3",
            "test_a.py::test_skipped Skipped",
        ]
    );
    assert!(seen.message("test_a.py::test_fails").contains("assert 1 == 2"));
    assert_eq!(seen.place("test_a.py::test_fails"), (Some("test_a.py"), Some(3)));
    assert_eq!(seen.unrun("calc.py"), [4, 5, 6]);
    assert_eq!(fs::read_dir(&project.root).unwrap().count(), 2);

    let seen = project.run_only("pytest", "test_a.py::test_rows");
    assert_eq!(seen.whole(), ["test_a.py::test_rows Passed x3"]);
    assert!(seen.0.partial);
}

#[cfg(unix)]
#[test]
fn pytest_is_found_behind_other_commands_and_beside_its_plugins() {
    let project = Project::new(&[
        CALC,
        PASSING,
        ("Makefile", "test:\n\tPYTHONPATH=. python -m pytest -q\n"),
        ("pyproject.toml", "[project]\nname = 'calc'\nversion = '1'\n"),
    ]);
    for command in ["make test", "uv run --no-project pytest", "pytest --cov=calc", "pytest -n 2"] {
        let seen = project.run(command);
        assert_eq!(seen.whole(), ["test_a.py::test_a Passed"], "{command}");
        assert_eq!(seen.unrun("calc.py"), [4, 5, 6], "{command}");
    }
}

#[test]
fn pytest_tells_a_missing_name_from_a_syntax_error_and_runs_the_other_files() {
    let project = Project::new(&[
        CALC,
        PASSING,
        ("test_b.py", "from calc import absent\n"),
        ("test_c.py", "\ndef test(:\n"),
    ]);
    let seen = project.run("pytest");
    assert_eq!(seen.load_errors(), [("test_b.py", Missing), ("test_c.py", Syntax)]);
    let error = &seen.report().load_errors[1];
    assert_eq!((error.file.as_deref(), error.line), (Some("test_c.py"), Some(2)));
    assert_eq!(seen.tests(), ["test_a.py::test_a Passed"]);

    project.write("conftest.py", "import absent\n");
    assert_eq!(project.run("pytest").load_errors(), [("*", Missing)]);
}

#[test]
fn an_early_exit_leaves_the_report_incomplete() {
    for (command, exit) in [("pytest", "os._exit(0)"), ("python -m unittest", "os._exit(0)")] {
        let tests = format!("{CASE}    def test_a(self): {exit}\n    def test_b(self): self.fail()\n");
        let seen = Project::new(&[CALC, ("test_a.py", &tests)]).run(command);
        assert_eq!((seen.0.ending, seen.report().complete), (Ending::Exited(0), false), "{command}: {exit}");
    }
    let tests = "import pytest\ndef test_a(): pytest.exit('done', returncode=0)\n";
    let seen = Project::new(&[("test_a.py", tests)]).run("pytest");
    assert_eq!((seen.0.ending, seen.report().complete), (Ending::Exited(0), false));
}

#[test]
fn old_bytecode_is_not_run() {
    let project = Project::new(&[CALC, PASSING]);
    let compile = "python -c \"import py_compile; py_compile.compile('calc.py', '__pycache__/calc.%s.pyc' % \
        __import__('sys').implementation.cache_tag)\"";
    assert_eq!(project.run(compile).0.ending, Ending::Exited(0));
    assert_eq!(project.run("pytest").whole(), ["test_a.py::test_a Passed"]);
    let file = project.root.join("calc.py");
    let time = fs::metadata(&file).unwrap().modified().unwrap();
    project.write("calc.py", &CALC.1.replace("return 1", "return 2"));
    File::options().write(true).open(file).unwrap().set_modified(time).unwrap();
    assert_eq!(project.run("pytest").whole(), ["test_a.py::test_a Failed"]);
}

#[test]
fn unittest_reports_every_outcome_despite_fail_fast() {
    let tests = format!(
        "{CASE}    def test_fails(self): self.assertEqual(sign(1), 2)
    def test_rows(self):
        for n in (1, 2):
            with self.subTest(n=n): self.assertEqual(n, 1)
    @unittest.skip('later')
    def test_skipped(self): pass
    @unittest.expectedFailure
    def test_expected(self): self.fail()
    async def test_never_awaited(self): self.fail()
"
    );
    let project = Project::new(&[CALC, ("test_a.py", &tests)]);
    let seen = project.run("python -m unittest -f");
    assert_eq!(
        seen.whole(),
        [
            "test_a.py::T::test_expected ExpectedFailure",
            "test_a.py::T::test_fails Failed",
            "test_a.py::T::test_never_awaited Skipped",
            "test_a.py::T::test_rows Failed x2",
            "test_a.py::T::test_skipped Skipped",
        ]
    );
    assert_eq!(seen.unrun("calc.py"), [4, 5, 6]);
    let seen = project.run_only("python -m unittest", "test_a.py::T::test_fails");
    assert_eq!(seen.whole(), ["test_a.py::T::test_fails Failed"]);

    project.write("test_b.py", "from calc import absent\n");
    project.write("test_c.py", "def test(:\n");
    assert_eq!(
        project.run("python -m unittest").load_errors(),
        [("test_b.py", Missing), ("test_c.py", Syntax)]
    );
    assert_eq!(project.run("python -m unittest test_c").load_errors(), [("*", Syntax)]);
}

#[test]
fn a_suite_with_no_tests_has_an_empty_report() {
    for command in ["pytest", "python -m unittest"] {
        assert_eq!(Project::new(&[CALC]).run(command).whole(), [""; 0], "{command}");
    }
}

#[test]
fn code_from_another_checkout_is_named_and_the_users_sitecustomize_still_runs() {
    let project = Project::new(&[PASSING]);
    let other = Project::new(&[CALC, ("sitecustomize.py", "print('customized')")]);
    let path = ("PYTHONPATH".to_owned(), other.root.to_str().unwrap().to_owned());
    let seen = project.run_with("pytest", |request| request.env.push(path)).0;
    assert!(seen.excerpt.contains("customized"));
    assert!(seen.loaded_outside.iter().any(|file| file.ends_with("calc.py")), "{:?}", seen.loaded_outside);
    assert!(Project::new(&[CALC, PASSING]).run("pytest").0.loaded_outside.is_empty());
}
