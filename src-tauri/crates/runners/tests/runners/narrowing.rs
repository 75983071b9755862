//! A run of chosen tests loads and builds nothing else. Each project has a file that would fail to.

use crate::project::Project;

#[test]
fn python_collects_only_the_wanted_files() {
    let tests = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n    def test_b(self): pass\n";
    let project = Project::new(&[("t/__init__.py", ""), ("t/test_a.py", tests), ("t/test_b.py", "1 / 0")]);
    for command in ["pytest", "python -m unittest"] {
        let seen = project.run_only(command, "t/test_a.py::T::test_a");
        assert_eq!(seen.whole(), ["t/test_a.py::T::test_a Passed"]);
        assert!(seen.0.partial);
        assert_eq!(project.run_only(command, "t/test_gone.py::T::test_a").load_errors().len(), 1);
    }
}

#[test]
fn node_starts_only_the_wanted_files() {
    let project = Project::new(&[("test/a.js", "require('node:test')('a', () => {});"), ("test/b.js", "(")]);
    for command in ["node --test --test-reporter=tap", "node --test --test-reporter=tap test/a.js test/b.js"]
    {
        let seen = project.run_only(command, "test/a.js::a");
        assert_eq!(seen.whole(), ["test/a.js::a Passed"]);
        assert!(seen.0.partial && seen.0.excerpt.contains("# tests 1\n"));
    }
}

#[cfg(unix)]
#[test]
fn go_builds_only_the_wanted_packages() {
    let tests = "package p\nimport \"testing\"\nfunc TestA(t *testing.T) {}\n";
    let project = Project::new(&[("go.mod", "module m\n"), ("a/b/a_test.go", tests), ("a/c/c_test.go", "(")]);
    for command in ["go test ./...", "cd a && go test ./..."] {
        let seen = project.run_with(command, |request| {
            (request.only, request.coverage) = (vec![umpire_runners::TestId("a/b::TestA".to_owned())], false);
        });
        assert_eq!(seen.whole(), ["a/b::TestA Passed"]);
    }
}

#[cfg(unix)]
#[test]
fn cargo_builds_only_the_wanted_targets_if_it_can_name_them() {
    let manifest =
        "[package]\nname = \"p\"\nedition = \"2021\"\n[[test]]\nname = \"other\"\npath = \"tests/b.rs\"\n";
    let project = Project::new(&[
        ("Cargo.toml", manifest),
        ("tests/a.rs", "#[test] fn a() {}"),
        ("tests/b.rs", "#[test] fn b() {}"),
    ]);
    assert_eq!(project.run_only("cargo test", "tests/b.rs::b").whole(), ["tests/b.rs::b Passed"]);
    project.write("tests/b.rs", "(");
    for command in ["cargo test", "cargo nextest run"] {
        assert_eq!(project.run_only(command, "tests/a.rs::a").whole(), ["tests/a.rs::a Passed"]);
    }
}
