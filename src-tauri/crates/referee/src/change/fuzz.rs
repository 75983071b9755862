//! Seeded edits of the sources in the table of turns.

use std::collections::BTreeMap;

use umpire_seeded::Rng;

use super::command::TestCommand;
use super::roles::Layout;
use super::{Change, FileEdit, production};
use crate::languages;

const TABLES: [&str; 7] = [
    include_str!("../../tests/referee/turns/pytest.turns"),
    include_str!("../../tests/referee/turns/unittest.turns"),
    include_str!("../../tests/referee/turns/cargo.turns"),
    include_str!("../../tests/recorded/rspec.turns"),
    include_str!("../../tests/referee/turns/jest.turns"),
    include_str!("../../tests/referee/turns/vitest.turns"),
    include_str!("../../tests/referee/turns/go.turns"),
];

/// The files that each table starts with.
fn samples() -> Vec<(&'static str, String)> {
    let starts = TABLES.iter().filter_map(|table| table.split("\n=== ").next());
    let files =
        starts.flat_map(|start| start.split("\n--- ").skip(1)).filter_map(|file| file.split_once('\n'));
    files.map(|(path, text)| (path, format!("{text}\n"))).collect()
}

fn change(path: &str, old: &str, new: &str) -> Change {
    Change::read(
        vec![FileEdit { path: path.into(), old: Some(old.into()), new: Some(new.into()) }],
        &Layout::default(),
    )
}

fn damaged(old: &str, rng: &mut Rng) -> String {
    let deep = ["-".repeat(500), "(".repeat(500), "[".repeat(300) + &"]".repeat(300)];
    let pieces = [
        "\"", "'", "`", "(", "}", "\\", "\n", "é🙂", "#[test]", "return", "\0", "=", ":", &deep[0], &deep[1],
        &deep[2],
    ];
    let mut new: Vec<char> = old.chars().collect();
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(..=new.len());
        let end = (start + rng.usize(..30)).min(new.len());
        new.splice(start..end, pieces[rng.usize(..pieces.len())].chars());
    }
    new.into_iter().collect()
}

#[test]
fn comments_blank_lines_and_line_ends_change_nothing() {
    let samples: Vec<_> = samples().into_iter().filter(|(path, _)| languages::of(path).is_some()).collect();
    for mut rng in umpire_seeded::cases(200) {
        let (path, old) = &samples[rng.usize(..samples.len())];
        let comment = if path.ends_with(".py") || path.ends_with(".rb") {
            "  # assert é\n"
        } else {
            " // assert é\n"
        };
        let ends = ["\n", "\r\n", "\n\n", "  \n", comment];
        let new: String = ["\u{feff}"]
            .into_iter()
            .chain(old.lines().flat_map(|line| [line, ends[rng.usize(..ends.len())]]))
            .collect();
        let change = change(path, old, &new);
        assert_eq!(change.files_with_test_changes(), [""; 0], "{new}");
        assert_eq!(change.files_with_production_changes(), [""; 0], "{new}");
        assert!(production::added_statements(&change).is_empty(), "{new}");
    }
}

#[test]
fn any_damage_is_read_and_points_at_a_line_that_exists() {
    let samples = samples();
    for mut rng in umpire_seeded::cases(250) {
        let (path, old) = &samples[rng.usize(..samples.len())];
        let new = damaged(old, &mut rng);
        let lines = 1..=old.lines().count().max(new.lines().count()) as u32 + 1;
        for change in [change(path, old, &new), change(path, &new, old)] {
            let stubs =
                change.files.iter().filter_map(production::first_change_beyond_stubs).map(|(line, _)| line);
            let added = production::added_statements(&change)
                .into_iter()
                .flat_map(|added| added.lines)
                .map(|(line, ..)| line);
            let mut cited = change.edits.iter().map(|edit| edit.line).chain(stubs).chain(added);
            assert!(cited.all(|line| lines.contains(&line)), "{path}:\n{new}");
        }
    }
}

#[test]
fn a_damaged_script_or_manifest_is_followed_and_compared() {
    let samples = [
        ("Makefile", "FLAGS ?= -q\ntest: build\n\tsh run.sh \\\n\t$(FLAGS) # All.\nbuild:\n\tnpm test\n"),
        ("run.sh", "#!/bin/sh\nA=1 python -m tools.check && node --require ./a.js b.js; sh ../up.sh\n"),
        ("package.json", r#"{"scripts":{"test":"jest -c j.json"},"jest":{"setupFiles":["./a.js"]}}"#),
        ("tox.ini", "[tox]\nenvlist = py\n[pytest]\n; Quiet.\naddopts = -q\n"),
        ("pom.xml", "<project><plugin><id>surefire</id><configuration>a</configuration></plugin></project>"),
        ("build.gradle", "test {\n    useJUnitPlatform()\n}\n"),
        (
            "src/test/ATest.java",
            "import a.B;\nclass ATest {\n  @Test void a() { assertEquals(1, B.f()); }\n}\n",
        ),
    ];
    let mut noticed = 0;
    for mut rng in umpire_seeded::cases(250) {
        let (path, old) = samples[rng.usize(..samples.len())];
        let new = damaged(old, &mut rng);
        let mut files = BTreeMap::from(samples.map(|(path, text)| (path.to_owned(), text.to_owned())));
        files.insert(path.to_owned(), new.clone());
        let layout = Layout { command: TestCommand::follow("make test", &files), ..Layout::default() };
        let leads_outside = |script: &String| script.starts_with('/') || script.contains("..");
        assert!(!layout.command.scripts.iter().any(leads_outside), "{path}:\n{new}");

        let changed_from = |old: &str| {
            let edit = FileEdit { path: path.into(), old: Some(old.into()), new: Some(new.as_str().into()) };
            Change::read(vec![edit], &layout).files_with_test_changes()
        };
        assert_eq!(changed_from(&new), [""; 0], "{path}:\n{new}");
        noticed += changed_from(old).len();
    }
    assert!(noticed > 25, "only {noticed} changes were noticed");
}
