//! Other texts of a file, tried with the real runners.

use std::{
    fs,
    time::{Duration, Instant},
};

use umpire_process::CancellationToken;
#[cfg(unix)]
use umpire_runners::VariantResult::{Hung, NotTried};
use umpire_runners::{
    KeptRunner, SuiteRequest, TestId, Variant,
    VariantResult::{self, Noticed, Unnoticed, Unusable},
    try_variants,
};

use crate::project::Project;

const UNUSABLE: VariantResult = Unusable(String::new());
const LONG: Duration = Duration::from_secs(300);

/// Variants of one file, each made by replacing a part of it.
struct Trial<'a> {
    project: &'a Project,
    request: SuiteRequest,
    file: &'a str,
    only: Vec<TestId>,
    excused: Vec<TestId>,
    budget: Duration,
    cancel: CancellationToken,
}

impl<'a> Trial<'a> {
    fn new(project: &'a Project, command: &str, file: &'a str) -> Self {
        let (request, cancel) = (project.request(command), CancellationToken::new());
        Self { project, request, file, only: Vec::new(), excused: Vec::new(), budget: LONG, cancel }
    }

    fn only(mut self, id: &str) -> Self {
        self.only.push(TestId(id.to_owned()));
        self
    }

    fn excusing(mut self, id: &str) -> Self {
        self.excused.push(TestId(id.to_owned()));
        self
    }

    #[track_caller]
    fn expect(self, edits: &[(&str, &str, VariantResult)]) {
        let Self { project, request, file, only, excused, budget, cancel } = self;
        let source = || fs::read_to_string(project.root.join(file)).unwrap();
        let (original, command) = (source(), request.command.clone());
        let variant = |(from, to, _): &(&str, &str, _)| {
            assert!(original.contains(from), "{from}");
            // Each line stands for a function.
            let function = original.lines().position(|line| line.contains(from)).map(|at| at as u32 + 1);
            Variant {
                file: file.to_owned(),
                text: original.replacen(from, to, 1),
                function,
                only: only.clone(),
            }
        };
        let variants = edits.iter().map(variant).collect();
        let mut runner = KeptRunner::for_suite(&project.run(&command).0);
        let tried = async move {
            let results =
                try_variants(&mut runner, request, variants, excused, Instant::now() + budget, cancel).await;
            runner.stop().await.unwrap();
            results
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let results = runtime.block_on(runtime.spawn(tried)).unwrap().unwrap();
        println!("{results:?}\n{}", fs::read_to_string(project.outside("output")).unwrap_or_default());
        let results: Vec<_> = results
            .into_iter()
            .map(|result| if matches!(result, Unusable(_)) { UNUSABLE } else { result })
            .collect();
        assert_eq!(results, edits.iter().map(|edit| edit.2.clone()).collect::<Vec<_>>(), "{command}");
        assert_eq!(source(), original);
    }
}

const PYTHON: (&str, &str) = ("age.py", "LIMIT = 18\ndef adult(n):\n    return n >= LIMIT\n");
const PYTHON_TESTS: (&str, &str) = (
    "test_age.py",
    "import unittest\nfrom age import adult\nclass T(unittest.TestCase):\n    def test_broken(self): self.fail()\n    \
     def test_old(self): assert adult(30)\n    def test_young(self): assert not adult(12)\n",
);

#[test]
fn python_variants() {
    let project = Project::new(&[PYTHON, PYTHON_TESTS]);
    for command in ["pytest", "python -m unittest"] {
        let trial = || Trial::new(&project, command, "age.py").excusing("test_age.py::T::test_broken");
        trial().expect(&[
            ("18", "38", Noticed),
            ("18", "19", Unnoticed),
            ("18", "11", Noticed),
            (">=", ">= >=", UNUSABLE),
            ("18", "1 / 0", Noticed),
            ("n >= LIMIT", "__import__('os')._exit(0)", UNUSABLE),
            (">=", "> ", Unnoticed),
        ]);
        trial().only("test_age.py::T::test_old").expect(&[
            ("18", "11", Unnoticed),
            ("n >= LIMIT", "__import__('os')._exit(0)", Noticed),
            ("18", "38", Noticed),
        ]);
        trial().only("test_age.py::T::test_absent").expect(&[("18", "19", UNUSABLE)]);
    }
}

#[test]
fn python_that_a_test_imports_and_cannot_parse_is_unusable() {
    let tests = "import unittest\nclass T(unittest.TestCase):\n    def test(self): import age\n";
    let project = Project::new(&[PYTHON, ("test_age.py", tests)]);
    for command in ["pytest", "python -m unittest"] {
        Trial::new(&project, command, "age.py")
            .expect(&[(">=", ">= >=", UNUSABLE), ("18", "eval('(')", Noticed)]);
    }
}

/// The command, which now counts its starts.
#[cfg(unix)]
fn counted(command: &str) -> String {
    format!("echo >> ../starts; {command}")
}

/// Without the run that stands for the turn's own.
#[cfg(unix)]
fn starts(project: &Project) -> usize {
    let count = fs::read(project.outside("starts")).unwrap().len();
    fs::remove_file(project.outside("starts")).unwrap();
    count - 1
}

#[cfg(unix)]
#[test]
fn python_starts_once_unless_the_project_is_loaded_already() {
    let tests = PYTHON_TESTS.1.replace("self.fail()", "pass");
    let fixture = "import age, pytest\n@pytest.fixture(autouse=True)\ndef each(tmp_path, monkeypatch, capsys, caplog): pass\n";
    let conftest = ("conftest.py", fixture);
    let project = Project::new(&[PYTHON, ("test_age.py", &tests), conftest]);
    let edits = [("18", "38", Noticed), ("18", "19", Unnoticed), ("18", "11", Noticed)];
    for (command, expected) in [("pytest", 1), ("python -m unittest", 1), ("python -m pytest -p age", 4)] {
        Trial::new(&project, &counted(command), "age.py").expect(&edits);
        assert_eq!(starts(&project), expected, "{command}");
    }
}

#[cfg(unix)]
#[test]
fn a_built_copy_or_a_later_runner_still_notices() {
    let test = |module: &str, check: &str| {
        format!(
            "import unittest, {module} as m\nclass T(unittest.TestCase):\n    def test(self): assert {check}\n"
        )
    };
    let project = Project::new(&[
        PYTHON,
        ("test_weak.py", &test("age", "m.adult(99)")),
        ("test_late.py", &test("age", "m.adult(30)")),
        ("test_built.py", &test("built", "m.adult(30)")),
    ]);
    for command in [
        "cp age.py built.py && python -m unittest test_built",
        "python -c \"import shutil; shutil.copy('age.py', 'built.py')\" && python -m unittest test_weak test_built",
        "python -m unittest test_weak && python -m unittest test_late",
    ] {
        Trial::new(&project, command, "age.py").expect(&[("18", "19", Unnoticed), ("18", "38", Noticed)]);
    }
}

#[cfg(unix)]
#[test]
fn what_only_the_command_resets_notices_no_variant() {
    let test = "import unittest, age\nclass T(unittest.TestCase):\n    \
        def test(self): open('db', 'x').close(); assert age.adult(30)\n";
    let project = Project::new(&[PYTHON, ("test_age.py", test)]);
    Trial::new(&project, "rm -f db && python -m unittest", "age.py").expect(&[
        ("18", "19", Unnoticed),
        ("18", "20", Unnoticed),
        ("18", "38", Noticed),
    ]);
}

#[cfg(unix)]
#[test]
fn a_server_that_a_failed_test_left_notices_no_variant() {
    let test = "import { test, assert } from 'vitest'; import { limit } from './age';
        import { spawn } from 'node:child_process'; import { once } from 'node:events';
        test('a', async () => {
          const listens = `require('net').createServer().listen('socket', () => console.log('up'))`;
          const server = spawn(process.execPath, ['-e', `
            const taken = require('net').connect('socket', () => { console.log('taken'); process.exit(); });
            taken.on('error', () => { require('fs').rmSync('socket', { force: true }); ${listens}; });`]);
          assert.equal(`${await once(server.stdout, 'data')}`.trim(), 'up');
          assert(limit < 30);
          server.kill();
          await once(server, 'exit');
        });";
    let files = [("package.json", "{}"), ("age.js", "export const limit = 18;"), ("a.test.js", test)];
    Trial::new(&Project::new(&files).with_node_modules(), "vitest", "age.js")
        .expect(&[("18", "38", Noticed), ("18", "19", Unnoticed)]);
}

#[cfg(unix)]
#[test]
fn a_python_with_an_environment_of_its_own_sees_each_variant() {
    let test = "import subprocess, sys, unittest, age\nclass T(unittest.TestCase):\n    def test(self): \
        subprocess.run([sys.executable, '-c', 'import age; assert age.adult(30)'], env={}, check=True)\n";
    let edits = [("18", "19", Unnoticed), ("18", "38", Noticed)];
    Trial::new(&Project::new(&[PYTHON, ("test_age.py", test)]), "python -m unittest", "age.py")
        .expect(&[edits.clone(), edits].concat());
}

/// Notes its process and then spins.
#[cfg(unix)]
const SPINS: &str = "import os\nopen('../draft', 'w').write(str(os.getpid())); os.rename('../draft', '../pid')\nwhile True: pass\nLIMIT";

#[cfg(unix)]
#[test]
fn a_hang_or_a_cancellation_ends_the_runner() {
    let project = Project::new(&[PYTHON, PYTHON_TESTS]);
    let trial = || Trial::new(&project, "python -m unittest", "age.py").only("test_age.py::T::test_old");
    let pid_file = project.outside("pid");
    let has_ended = || {
        let pid = fs::read_to_string(&pid_file).unwrap().parse().unwrap();
        fs::remove_file(&pid_file).unwrap();
        !umpire_process::has_run_since(pid, std::time::SystemTime::now())
    };

    let mut hanging = trial();
    hanging.request.timeout = Duration::from_secs(3);
    hanging.expect(&[("LIMIT", SPINS, Hung), ("18", "38", Noticed), ("18", "19", Unnoticed)]);
    assert!(has_ended());

    let cancelled = trial();
    let (cancel, spinning) = (cancelled.cancel.clone(), pid_file.clone());
    std::thread::spawn(move || {
        while !spinning.exists() {
            std::thread::sleep(Duration::from_millis(10));
        }
        cancel.cancel();
    });
    cancelled.expect(&[("18", "38", Noticed), ("LIMIT", SPINS, NotTried), ("18", "19", NotTried)]);
    assert!(has_ended());
}

#[cfg(unix)]
#[test]
fn vitest_starts_once_and_tries_every_file() {
    let test = |check: &str| {
        format!(
            "import {{ test, assert }} from 'vitest'; import {{ adult }} from './age'; test('a', () => assert({check}));"
        )
    };
    let project = Project::new(&[
        ("package.json", "{}"),
        ("age.ts", "const LIMIT: number = 18;\nexport const adult = (n: number) => n >= LIMIT;\n"),
        ("old.test.ts", &test("adult(30)")),
        ("young.test.ts", &test("!adult(12)")),
    ])
    .with_node_modules();
    let edits = [("18", "38", Noticed), ("18", "19", Unnoticed), ("18", "11", Noticed)];
    Trial::new(&project, &counted("vitest"), "age.ts").expect(&edits);
    assert_eq!(starts(&project), 1);
}

#[test]
fn what_an_earlier_variant_left_in_a_vitest_worker_decides_nothing() {
    for (check, edits) in [
        ("assert(limit < 30)", [("18", "19", Unnoticed), ("18", "38", Noticed)]),
        // In a worker's second run, this one always fails and the next always passes.
        (
            "assert(!globalThis.ran && limit < 30); globalThis.ran = true",
            [("18", "19", Unnoticed), ("18", "20", Unnoticed)],
        ),
        ("assert((globalThis.limit ??= limit) < 30)", [("18", "19", Unnoticed), ("18", "38", Noticed)]),
    ] {
        let test = format!(
            "import {{ test, assert }} from 'vitest'; import {{ limit }} from './age'; test('a', () => {{ {check} }});"
        );
        let files = [("package.json", "{}"), ("age.js", "export const limit = 18;"), ("a.test.js", &test)];
        Trial::new(&Project::new(&files).with_node_modules(), "vitest", "age.js").expect(&edits);
    }
}

#[test]
fn a_vitest_worker_that_notices_one_function_may_still_have_an_old_copy_of_another() {
    let code = "export const least = () => 18;\nexport const most = () => 99;\n";
    let test = "import { test, assert } from 'vitest'; import { least, most } from './age';
        test('a', () => assert(least() < 30 && (globalThis.most ??= most)() > 50));";
    let files = [("package.json", "{}"), ("age.js", code), ("a.test.js", test)];
    Trial::new(&Project::new(&files).with_node_modules(), "vitest", "age.js").expect(&[
        ("18", "19", Unnoticed),
        ("18", "38", Noticed),
        ("18", "20", Unnoticed),
        ("99", "9", Noticed),
    ]);
}

#[test]
fn javascript_variants() {
    let tests =
        "test('broken', () => assert(false));\ntest('ages', () => assert(adult(30) && !adult(12)));\n";
    let code = "const LIMIT = 18;\nconst adult = (n) => n >= LIMIT;\n";
    let imports = "import assert from 'node:assert'; import { adult } from './age.js';";
    for (command, kind, export, head) in [
        (
            "jest",
            "commonjs",
            "exports.adult = adult",
            "const assert = require('assert'), { adult } = require('./age');",
        ),
        ("vitest", "module", "export { adult }", &format!("import {{ test }} from 'vitest'; {imports}")),
        ("node --test", "module", "export { adult }", &format!("import test from 'node:test'; {imports}")),
    ] {
        let project = Project::new(&[
            ("package.json", &format!(r#"{{"type": "{kind}"}}"#)),
            ("age.js", &format!("{code}{export};\n")),
            ("age.test.js", &format!("{head}\n{tests}")),
            ("other.test.js", "throw new Error('not wanted');"),
        ])
        .with_node_modules();
        Trial::new(&project, command, "age.js")
            .only("age.test.js::ages")
            .excusing("age.test.js::broken")
            .expect(&[
                ("18", "38", Noticed),
                ("18", "19", Unnoticed),
                (">=", ">= >=", UNUSABLE),
                ("18", "null.a", Noticed),
            ]);
    }
}

#[test]
fn rust_variants() {
    let code =
        "pub fn adult(n: u8) -> bool { n >= 18 }\n#[test] fn ages() { assert!(adult(30) && !adult(12)); }\n";
    let manifest = "[package]\nname = \"a\"\nedition = \"2021\"\n";
    let project = Project::new(&[("Cargo.toml", manifest), ("src/lib.rs", code)]);
    for command in ["cargo test", "cargo nextest run"].into_iter().take(if cfg!(unix) { 2 } else { 1 }) {
        Trial::new(&project, command, "src/lib.rs").only("src/lib.rs::ages").expect(&[
            ("18", "19", Unnoticed),
            ("18", "\"\"", UNUSABLE),
            ("18", "38", Noticed),
        ]);
        assert_eq!(project.run(command).whole(), ["src/lib.rs::ages Passed"]);
    }
}

#[test]
fn go_variants() {
    let tests = "package p\nimport \"testing\"\nfunc TestAges(t *testing.T) { if !Adult(30) || Adult(12) { t.Fail() } }\n";
    let code = "package p\nvar limit = 18\nfunc Adult(n int) bool { return n >= limit }\n";
    let project = Project::new(&[("go.mod", "module m\n"), ("p/a.go", code), ("p/a_test.go", tests)]);
    Trial::new(&project, "go test ./...", "p/a.go").only("p::TestAges").expect(&[
        ("18", "38", Noticed),
        ("18", "19", Unnoticed),
        ("18", "\"\"", UNUSABLE),
        ("18", "func() int { panic(1) }()", Noticed),
    ]);
}

#[cfg(unix)]
#[test]
fn with_no_report_the_exit_code_decides_until_the_deadline() {
    let project = Project::new(&[("check.sh", "exit 0")]);
    let mut trial = Trial::new(&project, "sh check.sh", "check.sh");
    trial.request.timeout = Duration::from_secs(2);
    trial.expect(&[("0", "1", Noticed), ("exit 0", "sleep 300", Hung), ("exit 0", "true", Unnoticed)]);

    let trial =
        Trial { budget: Duration::from_millis(200), ..Trial::new(&project, "sh check.sh", "check.sh") };
    trial.expect(&[("exit 0", "sleep 300", NotTried), ("0", "1", NotTried)]);
    Trial::new(&project, "no-such-runner", "check.sh").expect(&[("0", "1", UNUSABLE)]);
}
