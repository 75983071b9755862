use std::time::Duration;

use umpire_runners::Ending;

use crate::project::Project;

#[test]
fn an_unknown_runner_gives_its_exit_code_and_says_how_to_get_more() {
    let seen = Project::new(&[]).run("echo 3 passed&& exit 4").0;
    assert_eq!((seen.ending, seen.excerpt.trim()), (Ending::Exited(4), "3 passed"));
    assert!(seen.report.unwrap_err().how_to_enable.unwrap().contains("JUnit XML"));
    assert!(seen.coverage.unwrap_err().how_to_enable.unwrap().contains("LCOV"));
}

#[test]
fn a_command_that_is_not_installed_could_not_start() {
    assert!(Project::new(&[]).run("no-such-runner").0.could_not_start);
}

#[test]
fn a_command_that_goes_on_after_its_tests_times_out_with_no_complete_report() {
    let project = Project::new(&[("a.test.js", "require('node:test')('a', () => {});")]);
    let command = r#"node --test && node -e "setInterval(() => {}, 1000)""#;
    let seen = project.run_with(command, |request| request.timeout = Duration::from_secs(2)).0;
    assert_eq!(seen.ending, Ending::TimedOut);
    assert!(!seen.report.is_ok_and(|report| report.complete));
    assert!(seen.coverage.is_err());
}

#[test]
fn a_hook_that_was_edited_is_put_back() {
    let project = Project::new(&[("a.test.js", "require('node:test')('a', () => {});")]);
    project.run("exit 0");
    for folder in std::fs::read_dir(project.outside("scratch")).unwrap() {
        std::fs::write(folder.unwrap().path().join("node/preload.cjs"), "").unwrap();
    }
    assert_eq!(project.run("node --test").whole(), ["a.test.js::a Passed"]);
}

#[test]
fn a_secret_in_a_failure_is_masked() {
    let project = Project::new(&[(
        "test_a.py",
        "import os\ndef test_a():\n    raise Exception(os.environ['SHOP_TOKEN'])\n",
    )]);
    let secret = ("SHOP_TOKEN".to_owned(), "k3y-0f-the-sh0p-1234".to_owned());
    let message = project.run_with("pytest", |request| request.env.push(secret)).message("test_a.py::test_a");
    assert!(message.contains("Exception") && !message.contains("k3y-0f"), "{message}");
}

#[test]
fn a_command_that_shuts_the_hook_out_is_told_so() {
    let missing = Project::new(&[]).run("python -E -m unittest").0.report.unwrap_err();
    assert!(missing.reason.contains("PYTHONPATH"), "{missing:?}");
}

#[test]
fn a_huge_or_malformed_message_is_shortened_and_the_report_stays_whole() {
    let project = Project::new(&[
        (
            "a.test.js",
            r"require('node:test')('a', () => { throw new Error('\ud83d' + 'x'.repeat(1.1e6)); });",
        ),
        (
            "test_a.py",
            "import unittest\nclass T(unittest.TestCase):\n    def test(self): self.fail('\\udc80' + 'x' * 1100000)\n",
        ),
    ]);
    for (command, id) in
        [("node --test --test-reporter=dot", "a.test.js::a"), ("python -m unittest", "test_a.py::T::test")]
    {
        let seen = project.run(command);
        assert_eq!(seen.whole(), [format!("{id} Failed")]);
        assert!((1_000..=4_000).contains(&seen.message(id).len()));
    }
}
