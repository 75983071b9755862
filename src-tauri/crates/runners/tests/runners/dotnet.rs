//! TRX, in the shapes that VSTest gives the results of xUnit, NUnit and MSTest.

use crate::project::{Project, Seen};

const TEST_FILE: &str = "Shop.Tests/CartTests.cs";

/// Each result is its class, its method, its display name and its outcome.
fn trx(results: &[[&str; 4]], summary: &str) -> String {
    let (mut listed, mut defined) = (String::new(), String::new());
    for (id, [class, method, shown, outcome]) in results.iter().enumerate() {
        listed += &format!(
            "<UnitTestResult testId='{id}' testName='{shown}' outcome='{outcome}'><Output><ErrorInfo>
            <Message>Expected: 3</Message><StackTrace>   at {class}.X() in C:\\a\\CartTests.cs:line 9&#xD;</StackTrace>
            </ErrorInfo></Output></UnitTestResult>"
        );
        defined +=
            &format!("<UnitTest id='{id}'><TestMethod className='{class}' name='{method}'/></UnitTest>");
    }
    format!(
        "\u{feff}<?xml version='1.0' encoding='utf-8'?>\r\n<TestRun xmlns='http://microsoft.com/schemas/VisualStudio/TeamTest/2010'>
        <Results>{listed}</Results><TestDefinitions>{defined}</TestDefinitions>{summary}</TestRun>"
    )
}

fn read(text: &str) -> Seen {
    let project = Project::new(&[("given", text), ("out/.keep", ""), (TEST_FILE, "")]);
    let copy = if cfg!(windows) { r"type given > out\run.trx" } else { "cat given > out/run.trx" };
    project.run_with(copy, |request| request.reports.junit = vec!["out".to_owned()])
}

const FAILED: &str = "<ResultSummary outcome='Failed'/>";
const CLASS: &str = "Shop.CartTests";

#[test]
fn the_rows_of_each_framework_belong_to_their_method() {
    let xunit = [
        [CLASS, "Adds", "Shop.CartTests.Adds(n: 1)", "Passed"],
        [CLASS, "Adds", "Sums up(n: 1.5)", "Failed"],
    ];
    let xunit_3 = [
        [CLASS, "Shop.CartTests.Adds(n: 1)", "Shop.CartTests.Adds(n: 1)", "Passed"],
        [CLASS, "Shop.CartTests.Adds(n: 1.5)", "Shop.CartTests.Adds(n: 1.5)", "Failed"],
    ];
    let nunit =
        [[CLASS, "Adds(1)", "Adds(1)", "Passed"], ["Shop.CartTests.Adds(1", "5d)", "A half", "Failed"]];
    let mstest = [
        [CLASS, "Adds", "Adds (1)", "Passed"],
        ["Shop.CartTests, Shop.Tests, Version=1.0.0.0", "Adds", "Adds (1.5)", "Timeout"],
    ];
    for [first, second] in [xunit, xunit_3, nunit, mstest] {
        let seen = read(&trx(&[first, second, [CLASS, "Later", "Not today", "NotExecuted"]], FAILED));
        assert_eq!(seen.whole(), ["Shop.CartTests::Adds Failed x2", "Shop.CartTests::Later Skipped"]);
        assert_eq!(seen.place("Shop.CartTests::Adds").0, Some(TEST_FILE));
        assert_eq!(seen.report().tests[0].rows[1].gist().as_deref(), Some("Expected: 3"));
    }
}

#[test]
fn a_result_that_sums_up_its_rows_is_no_row() {
    let rows = "<InnerResults><UnitTestResult testName='Adds (1)' outcome='Passed'/>
        <UnitTestResult testName='Adds (2)' outcome='Failed'/></InnerResults></UnitTestResult>";
    let text = trx(&[[CLASS, "Adds", "Adds", "Failed"]], FAILED).replace("</UnitTestResult>", rows);
    assert_eq!(read(&text).whole(), ["Shop.CartTests::Adds Failed x2"]);
}

#[test]
fn a_run_that_was_aborted_is_not_complete() {
    let crashed = "<ResultSummary outcome='Failed'><RunInfos><RunInfo outcome='Error'>
        <Text>The active test run was aborted. Reason: Test host process crashed</Text></RunInfo></RunInfos></ResultSummary>";
    for (outcome, summary, is_complete) in [
        ("Passed", "<ResultSummary outcome='Completed'/>", true),
        ("Failed", crashed, false),
        ("Passed", FAILED, false),
        ("Passed", "", false),
    ] {
        assert_eq!(
            read(&trx(&[[CLASS, "Adds", "Adds", outcome]], summary)).report().complete,
            is_complete,
            "{summary}"
        );
    }
}

#[test]
fn a_name_that_the_compiler_misses_is_a_load_error() {
    let printed = format!(
        "{TEST_FILE}(9,14): error CS0117: 'Cart' does not contain a definition for 'Sum' [/a/Shop.Tests.csproj]\n"
    );
    let project = Project::new(&[("printed", &printed.repeat(2)), (TEST_FILE, "")]);
    let seen = project.run(if cfg!(windows) { "type printed& exit 1" } else { "cat printed; exit 1" });
    assert_eq!(seen.load_errors(), [("*", umpire_runners::LoadErrorKind::Missing)]);
}
