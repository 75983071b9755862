use umpire_plan::{MAX_TASK_BYTES, Plan, Task, TaskEdit};

const CLEAN: &str = "---\nid: a.one\nmodule: a\npriority: 2\nstatus: in_progress\ndependencies:\n  - a.two\n---\n\n\
    # Do it\n\n## Acceptance Criteria\n1. First\n2. Second\n\n## Notes\nMine\n";

fn plan_with(text: &str) -> (tempfile::TempDir, Plan) {
    let index = r#"{"tasks": {"a.one": {"module": "a"}}}"#;
    crate::workspace(&[(".hermes-coding/tasks/index.json", index), (".hermes-coding/tasks/a/one.md", text)])
}

fn read(text: &str) -> Result<Task, String> {
    plan_with(text).1.task("a.one").map_err(|error| error.to_string())
}

#[test]
fn a_task_reads_the_same_however_it_was_saved_or_typed() {
    for form in [
        format!("\u{feff}{CLEAN}"),
        format!("\n\n{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "  \n"),
        CLEAN.replace('\n', "\n\n"),
        CLEAN.replace("in_progress", "In Progress"),
        CLEAN.replace("status", "Status").replace("Acceptance Criteria", "acceptance criteria:"),
        CLEAN.replace("\n  - a.two", " a.two, a.two"),
        CLEAN.replace("priority: 2", "priority: \"2\""),
        CLEAN.replace("1. ", "* ").replace("2. ", "- "),
    ] {
        assert_eq!(read(&form), Ok(read(CLEAN).unwrap()), "{form:?}");
    }
}

#[test]
fn an_ambiguous_task_is_refused_with_its_line() {
    let merged = CLEAN.replace("priority: 2", "status: pending");
    assert!(
        read(&merged)
            .unwrap_err()
            .contains("one.md:5: the frontmatter is not valid YAML: \"status\" is given twice")
    );
    assert!(
        read(&CLEAN.replace("2\nstatus", "high\nstatus")).unwrap_err().contains("one.md:4: priority must be")
    );
}

#[test]
fn a_task_past_a_limit_is_refused() {
    let padded = |length: usize| format!("{CLEAN}{}", "x".repeat(length - CLEAN.len()));
    assert!(read(&padded(MAX_TASK_BYTES)).is_ok());
    assert!(read(&padded(MAX_TASK_BYTES + 1)).unwrap_err().contains("limit of 1 MiB"));
    let nested = |depth| {
        CLEAN.replace("priority", &format!("x: {}{}\npriority", "[".repeat(depth), "]".repeat(depth)))
    };
    assert!(read(&nested(32)).is_ok());
    assert!(read(&nested(33)).unwrap_err().contains("more than 32"));
    assert!(read(&nested(200_000)).is_err());
}

#[test]
fn an_edit_keeps_comments_unknown_keys_and_line_endings() {
    let own = |text: &str| {
        format!("\u{feff}{}", text.replace("module: a", "module: a # ours\nowner: kim").replace('\n', "\r\n"))
    };
    let (_workspace, plan) = plan_with(&own(CLEAN));
    let edit = TaskEdit {
        description: Some("Do more".into()),
        priority: Some(7),
        criteria: Some(vec!["Only".into()]),
        verify: Some("make check: all".into()),
        ..TaskEdit::default()
    };
    plan.edit("a.one", &edit).unwrap();
    let wanted = CLEAN
        .replace("Do it", "Do more")
        .replace("priority: 2", "priority: 7")
        .replace("First\n2. Second", "Only");
    assert_eq!(
        plan.document("a.one").unwrap(),
        own(&wanted.replace("a.two\n", "a.two\nverify: \"make check: all\"\n"))
    );
}
