//! A kept runner says what a run of the whole command would say, or nothing.

use std::fs;

use umpire_process::CancellationToken;
use umpire_runners::{KeptRunner, SuiteRequest, TestId};

use crate::project::{Project, Seen};

/// The text to replace, and what replaces it, in each file that has it.
type Edit<'a> = (&'a str, &'a str);

/// For each edit, the results in one kept runner, which must be those of the command.
pub fn kept_results(
    project: &Project,
    command: &str,
    files: &[&str],
    only: &[&str],
    edits: &[Edit],
) -> Vec<Option<Vec<String>>> {
    let only: Vec<_> = only.iter().map(|id| TestId(id.to_string())).collect();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let mut runner = KeptRunner::for_suite(&project.run(command).0);
    assert!(runtime.block_on(runner.start(project.request(command), &CancellationToken::new())).unwrap());
    let with = |(from, to): Edit, run: &mut dyn FnMut(Vec<String>)| {
        let read = |file: &&str| (file.to_string(), fs::read_to_string(project.root.join(file)).unwrap());
        let edited: Vec<_> = files.iter().map(read).filter(|(_, text)| text.contains(from)).collect();
        edited.iter().for_each(|(file, text)| project.write(file, &text.replace(from, to)));
        run(edited.iter().map(|(file, _)| file.clone()).collect());
        edited.iter().for_each(|(file, text)| project.write(file, text));
    };
    let mut results = vec![];
    for edit in edits {
        with(*edit, &mut |changed| {
            let request = SuiteRequest { only: only.clone(), changed, ..project.request(command) };
            results.push(runtime.block_on(runner.run(request)).unwrap().map(|run| Seen(run).whole()));
        });
    }
    runtime.block_on(runner.stop()).unwrap();
    for (edit, kept) in edits.iter().zip(&results).filter_map(|(edit, kept)| Some((edit, kept.as_ref()?))) {
        with(*edit, &mut |_| {
            assert_eq!(*kept, project.run_with(command, |request| request.only = only.clone()).whole());
        });
    }
    results
}

pub fn failures(results: &[Option<Vec<String>>]) -> Vec<Option<usize>> {
    let count = |tests: &Vec<String>| tests.iter().filter(|test| test.contains(" Failed")).count();
    results.iter().map(|tests| tests.as_ref().map(count)).collect()
}

/// Each keeps the length of its file. The third changes the code and the tests.
const EDITS: [Edit; 4] = [("= 18", "= 19"), ("(18)", "(17)"), ("18", "21"), ("nothing", "")];

const PYTHON: [(&str, &str); 2] = [
    ("age.py", "LIMIT = 18\ncalls = []\ndef adult(n):\n    calls.append(n)\n    return n >= LIMIT\n"),
    (
        "test_age.py",
        "import unittest, age\nclass T(unittest.TestCase):\n    def test_a(self): assert age.adult(18)\n    \
         def test_b(self): assert len(age.calls) == 1 and age.adult(18)\n",
    ),
];

#[test]
fn python_sees_each_edit_and_nothing_of_the_run_before() {
    let project = Project::new(&PYTHON);
    for command in ["pytest", "python -m unittest"] {
        let results = kept_results(&project, command, &["age.py", "test_age.py"], &[], &EDITS);
        assert_eq!(failures(&results), [2, 2, 0, 0].map(Some), "{command}");
    }
    project.write("conftest.py", "import age\n");
    for command in ["pytest", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest"] {
        let results = kept_results(&project, command, &["age.py"], &["test_age.py::T::test_a"], &EDITS[..1]);
        assert_eq!(failures(&results), [Some(1)], "{command}");
    }
}

#[test]
fn pytest_without_plugins_is_forked_late_and_before_the_project_loads() {
    let command = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest";
    let results = kept_results(&Project::new(&PYTHON), command, &["age.py", "test_age.py"], &[], &EDITS);
    assert_eq!(failures(&results), [2, 2, 0, 0].map(Some));
}

#[test]
fn vitest_sees_each_edit_and_nothing_of_the_run_before() {
    let tests = "import { test, assert } from 'vitest'; import { adult } from './age';
        test('a', () => { assert(!globalThis.ran); globalThis.ran = true; assert(adult(18)); });
        test('b', () => assert(adult(18)));";
    let code = "const LIMIT = 18;\nexport const adult = (n) => n >= LIMIT;\n";
    let project =
        Project::new(&[("package.json", "{}"), ("age.js", code), ("age.test.js", tests)]).with_node_modules();
    for command in ["vitest", "vitest --no-isolate --pool=threads"] {
        let results = kept_results(&project, command, &["age.js", "age.test.js"], &[], &EDITS);
        assert_eq!(failures(&results), [2, 2, 0, 0].map(Some), "{command}");
    }
}

#[test]
fn it_has_no_answer_for_a_built_copy_or_a_later_runner() {
    let project = Project::new(&PYTHON);
    project.write("test_built.py", &PYTHON[1].1.replace("unittest, age", "unittest, built as age"));
    for (command, only) in [
        ("cp age.py built.py && python -m unittest test_built", &[][..]),
        ("python -m unittest test_age && python -m unittest test_built", &[]),
        ("python -m unittest test_age && python -m unittest test_built", &["test_built.py::T::test_a"]),
    ] {
        assert_eq!(kept_results(&project, command, &["age.py"], only, &EDITS[..1]), [None], "{command}");
    }
}
