//! Seeded properties of the task parser.

use umpire_seeded::{Rng, cases};

use super::{Field, parse, render, set_field, with_criteria, with_title};
use crate::{NewTask, Task, TaskStatus};

const SAMPLES: [&str; 3] = [
    "---\nid: a.b\nmodule: a # ours\nstatus: pending\ndependencies:\n  - x\n  - 'y'\nwhy: |\n  ---\n  so\n---\n# T\n\
     ## Acceptance Criteria\n1. One\n   more\n- Two\n## Notes\nN\n",
    "\u{feff}---\r\n{id: a.b, module: &m a, status: \"failed\", dependencies: [x, *m], failedAt: 1}\r\n---\r\n# T",
    "---\nid: a.b\nmodule: a\ntestRequirements:\n  unit: {required: true}\nverify: >-\n  a\n  b\nstatus: Completed\n---\n",
];
const PIECES: [&str; 36] = [
    "\n", "\r\n", "\r", " ", "  ", "\t", "---", "...", ": ", ":", "- ", "? ", "#", "# ", "## ", "'", "\"",
    "\\", "[", "]", "{", "}", ",", "|", ">", "&m ", "*m", "!!str ", "```", "<!--", "é", "测", "\u{2028}",
    "\u{85}", "null", "1.10",
];

struct NamedOnPanic<'a>(&'a str);

impl Drop for NamedOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The text was {:?}", self.0);
        }
    }
}

fn mangled(rng: &mut Rng) -> String {
    let mut text = rng.choice(SAMPLES).unwrap().to_owned();
    for _ in 0..rng.usize(1..6) {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let end = text.floor_char_boundary(start + rng.usize(..3) * rng.usize(..4));
        text.replace_range(start..end, rng.choice(PIECES).unwrap());
    }
    text
}

#[test]
fn no_break_spaces_in_headings_and_lists_change_nothing() {
    let (front, body) = SAMPLES[0].split_at(SAMPLES[0].find("# T").unwrap());
    let typed = body.replace(' ', "\u{a0}").replace("\n\u{a0}", "\n ");
    let task = parse(&format!("{front}{typed}")).unwrap();
    assert_eq!(task, parse(SAMPLES[0]).unwrap());
    assert_eq!(task.description, "T");
}

#[test]
fn a_new_field_lines_up_with_a_first_key_that_has_an_anchor_or_a_tag() {
    for first in ["&m id: a.b", "!!str id: a.b", "? id\n: a.b"] {
        let text = format!("---\n{first}\nmodule: a\nstatus: pending\nwhy: |\n  so\n---\n# T\n");
        let edited = set_field(&text, &["verify"], &Field::text("make")).unwrap();
        assert_eq!(edited, text.replace("  so\n", "  so\nverify: make\n"));
    }
}

#[test]
fn a_field_that_an_alias_repeats_is_not_edited() {
    let text =
        "---\nid: a.b\nmodule: &m a\nstatus: &m failed\ndependencies: [&x x]\nwas: [*m, *x]\n---\n# T\n";
    for field in ["status", "dependencies"] {
        let error = set_field(text, &[field], &Field::text("pending")).unwrap_err();
        assert_eq!(error.line, 6);
        assert!(error.message.contains(&format!("alias repeats {field}")), "{}", error.message);
    }
    assert_eq!(set_field(text, &["module"], &Field::text("b")).unwrap(), text.replace("&m a", "b"));
}

/// An edit whose result cannot be read is refused before it is saved, so only a wrong result counts.
#[test]
fn any_text_is_read_or_refused_and_an_edit_changes_only_its_field() {
    let edits = std::cell::Cell::new(0);
    cases(5_000).for_each(|mut rng| {
        let text = mangled(&mut rng);
        let _named = NamedOnPanic(&text);
        let task = match parse(&text) {
            Ok(task) => task,
            Err(error) => return assert!(error.line >= 1),
        };
        let agrees = |edited: Result<String, _>, wanted: Task| {
            if let Ok(found) = edited.and_then(|edited| parse(&edited)) {
                assert_eq!(found, wanted);
                edits.set(edits.get() + 1);
            }
        };
        let list = ["x".to_owned(), "z".to_owned()];
        agrees(
            set_field(&text, &["status"], &Field::text("in_progress")),
            Task { status: TaskStatus::InProgress, ..task.clone() },
        );
        agrees(set_field(&text, &["failedAt"], &Field::Absent), Task { failed_at: None, ..task.clone() });
        agrees(
            set_field(&text, &["verify"], &Field::text("a: b")),
            Task { verify: Some("a: b".into()), ..task.clone() },
        );
        agrees(
            set_field(&text, &["changesTests"], &Field::List(&list)),
            Task { changes_tests: list.to_vec(), ..task.clone() },
        );
        drop((
            set_field(&text, &["dependencies"], &Field::List(&list)),
            with_title(&text, "T"),
            with_criteria(&text, &list),
        ));
    });
    assert!(edits.get() > 1_000, "only {} edits were compared", edits.get());
}

#[test]
fn any_text_in_a_field_reads_back_the_same() {
    cases(5_000).for_each(|mut rng| {
        let middle = umpire_seeded::text(&mut rng, &PIECES, 0..6);
        let text = format!("{}{middle}z", rng.choice(["a", "-", "*", "1", "\""]).unwrap());
        let new = NewTask {
            id: "a.b".into(),
            module: "a".into(),
            description: "T".into(),
            verify: Some(text.clone()),
            changes_tests: vec![text.clone()],
            ..NewTask::default()
        };
        let task = parse(&render(&new)).unwrap();
        assert_eq!((task.verify, task.changes_tests), (new.verify, new.changes_tests));
    });
}
