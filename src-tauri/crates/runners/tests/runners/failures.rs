//! What each runner's failures say, and where.

use umpire_runners::{SuiteRun, TestRow};

use crate::project::{Project, Seen};

/// `one` and `two` fail alike, `three` by another value. Each calls a helper that does the checking.
#[track_caller]
fn compare(seen: &Seen, gist: &str, file: &str, lines: &[u32]) {
    let row = |name: &str| -> &TestRow {
        let is_it = |id: &str| id.to_lowercase().ends_with(name);
        &seen.report().tests.iter().find(|test| is_it(&test.id.0)).unwrap().rows[0]
    };
    assert_eq!(row("one").gist().as_deref(), Some(gist));
    assert_eq!(row("two").gist(), row("one").gist());
    assert_ne!(row("three").gist().unwrap(), gist);
    assert_eq!(row("one").failed_at(file), lines);
    assert_eq!(row("one").failed_at(&format!("other_{}", file.replace('/', "_"))), [0; 0]);
}

fn run(project: &Project, command: &str) -> Seen {
    project.run_with(command, |request| request.coverage = false)
}

#[test]
fn pytest_failures() {
    let padding = "    # A long listing must not push the places out of the message.\n".repeat(80);
    let tests = format!(
        "def check(n):\n    assert (abs(n), object()) == 4\ndef test_two(): check(3)\ndef test_three(): check(5)\n\
         def test_one():\n{padding}    check(-3)\n"
    );
    let project = Project::new(&[("t/test_a.py", &tests)]);
    for command in ["pytest", "cd t && pytest --tb=no"] {
        compare(&run(&project, command), "assert (3, <object object>) == 4", "t/test_a.py", &[2, 86]);
    }
}

#[test]
fn unittest_failures() {
    let tests = "import unittest\nclass A(unittest.TestCase):\n    def check(self, n): self.assertEqual(n, 4)\n    \
        def test_one(self): self.check(3)\n    def test_two(self): self.check(3)\n    def test_three(self): self.check(5)\n";
    let seen = run(&Project::new(&[("test_a.py", tests)]), "python -m unittest");
    compare(&seen, "AssertionError: 3 != 4", "test_a.py", &[3, 4]);

    let stored: SuiteRun = serde_json::from_str(&serde_json::to_string(&seen.0).unwrap()).unwrap();
    assert_eq!((stored.ending, stored.report), (seen.0.ending, seen.0.report));
}

#[test]
fn javascript_failures() {
    let tests = "test('one', () => { check(3); });\ntest('two', () => { check(3); });\ntest('three', () => { check(5); });\n";
    for (command, file, head, gist) in [
        (
            "jest",
            "t/a.test.js",
            "\nfunction check(n) { expect(n).toBe(4); }",
            "Error: expect(received).toBe(expected) // Object.is equality\nExpected: 4\nReceived: 3",
        ),
        (
            "vitest",
            "t/a.test.ts",
            "import { test, expect } from 'vitest'; type A = 1;\nfunction check(n: number) { expect(n).toBe(4); }",
            "AssertionError: expected 3 to be 4 // Object.is equality\n- Expected\n+ Received\n- 4\n+ 3",
        ),
        (
            "node --test",
            "t/a.test.mjs",
            "import test from 'node:test'; import assert from 'node:assert';\nfunction check(n) { assert.equal(n, 4, 'no'); }",
            "AssertionError [ERR_ASSERTION]: no\n{ actual: 3, expected: 4 }",
        ),
    ] {
        let project = Project::new(&[("package.json", "{}"), (file, &format!("{head}\n{tests}"))]);
        compare(&run(&project.with_node_modules(), command), gist, file, &[2, 3]);
    }
}

#[cfg(unix)]
#[test]
fn rust_failures() {
    let tests = "#[cfg(test)] fn check(n: u8) { println!(\"{:?}\", std::thread::current()); assert_eq!(n, 4); }\n\
        #[test] fn one() { check(3); }\n#[test] fn two() { check(3); }\n#[test] fn three() { check(5); }\n";
    let manifest = "[package]\nname = \"a\"\nedition = \"2021\"\n[lib]\ndoctest = false\n";
    let project = Project::new(&[("Cargo.toml", manifest), ("src/lib.rs", tests)]);
    let gist = "assertion `left == right` failed\nleft: 3\nright: 4";
    for (command, lines) in [
        ("RUST_BACKTRACE=0 cargo test", &[1][..]),
        ("RUST_BACKTRACE=0 cargo nextest run", &[1]),
        ("RUST_BACKTRACE=1 cargo test", &[1, 2]),
    ] {
        compare(&run(&project, command), gist, "src/lib.rs", lines);
    }
}

#[test]
fn go_failures() {
    let tests = "package p\nimport \"testing\"\nfunc check(t *testing.T, n int) {\nt.Log(t.Name())\n\
        t.Errorf(\"got %d\\nwant 4\", n)\nt.Error(t.Name()) }\nfunc TestOne(t *testing.T) { check(t, 3) }\n\
        func TestTwo(t *testing.T) { check(t, 3) }\nfunc TestThree(t *testing.T) { check(t, 5) }\n";
    let project = Project::new(&[("go.mod", "module m\n"), ("p/a_test.go", tests)]);
    compare(&run(&project, "go test ./..."), "got 3\nwant 4", "p/a_test.go", &[5, 6, 4]);
}

/// The cases are as JUnit 5.9 wrote them, with fewer of its own frames.
#[test]
fn java_failures() {
    let case = |name: &str, line: u32, actual: u32| {
        format!(
            r#"<testcase name="{name}()" classname="shop.CartTest" time="0.217">
<failure message="expected: &lt;4&gt; but was: &lt;{actual}&gt;" type="org.opentest4j.AssertionFailedError"><![CDATA[org.opentest4j.AssertionFailedError: expected: <4> but was: <{actual}>
	at org.junit.jupiter.api.Assertions.assertEquals(Assertions.java:528)
	at shop.CartTest.check(CartTest.java:4)
	at shop.CartTest.{name}(CartTest.java:{line})
	at java.base/jdk.internal.reflect.NativeMethodAccessorImpl.invoke0(Native Method)
]]></failure></testcase>"#
        )
    };
    let cases = [case("one", 5, 3), case("two", 6, 3), case("three", 7, 5)].concat();
    let project = Project::new(&[("given", &format!("<testsuite>{cases}</testsuite>"))]);
    let copy = if cfg!(windows) { "type given > report.xml" } else { "cat given > report.xml" };
    let seen = project.run_with(copy, |request| request.reports.junit = vec!["report.xml".to_owned()]);
    let gist = "org.opentest4j.AssertionFailedError: expected: <4> but was: <3>";
    compare(&seen, gist, "src/test/java/shop/CartTest.java", &[4, 5]);
}
