//! Saving against the version that was opened.

use std::fs;

use umpire_plan::{Move, Plan, Revision, Saved};

use crate::workspace;

const PRD: &str = ".hermes-coding/prd.md";
const OPENED: &str = "# Cart\n\n1. Euros.\n2. Tax.\n3. Refunds.\n";

fn revision(opened: &str, from: &str, to: &str) -> Revision {
    Revision { opened: opened.into(), text: opened.replace(from, to) }
}

fn task(id: &str) -> String {
    format!(
        "---\nid: {id}\nmodule: a\npriority: 1\nstatus: pending\n---\n\n# Title\n\n## Acceptance Criteria\n1. One\n"
    )
}

fn draft_texts(plan: &Plan) -> Vec<String> {
    plan.drafts().unwrap().into_iter().map(|draft| draft.text).collect()
}

#[test]
fn edits_of_other_lines_are_merged_also_of_neighbouring_ones() {
    for (in_editor, expected) in [
        (OPENED.replace("Cart", "Basket"), "# Basket\n\n1. Euros.\n2. Tax.\n3. No refunds.\n"),
        (OPENED.replace("Tax", "VAT"), "# Cart\n\n1. Euros.\n2. VAT.\n3. No refunds.\n"),
        (format!("{OPENED}4. Tips."), "# Cart\n\n1. Euros.\n2. Tax.\n3. No refunds.\n4. Tips.\n"),
        (OPENED.replace("2. Tax.\n", ""), "# Cart\n\n1. Euros.\n3. No refunds.\n"),
        (OPENED.replace("Refunds", "No refunds"), "# Cart\n\n1. Euros.\n2. Tax.\n3. No refunds.\n"),
    ] {
        let (folder, plan) = workspace(&[(PRD, &in_editor)]);
        assert_eq!(plan.save_prd(&revision(OPENED, "Refunds", "No refunds")).unwrap(), Saved::Merged);
        assert_eq!(fs::read_to_string(folder.path().join(PRD)).unwrap(), expected);
    }
}

#[test]
fn a_conflict_keeps_both_and_the_next_save_settles_it() {
    let in_editor = OPENED.replace("Euros", "Pounds");
    let (folder, plan) = workspace(&[(PRD, &in_editor)]);
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    let edit = revision(OPENED, "Euros", "Yen");
    let Saved::Conflict { both, current, kept } = plan.save_prd(&edit).unwrap() else {
        panic!("no conflict")
    };
    assert!(both.contains("<<<<<<< your edit\n1. Yen.\n=======\n1. Pounds.\n>>>>>>> the file\n"), "{both}");
    assert_eq!((read(PRD), read(&kept)), (in_editor, edit.text));

    let opened = current.unwrap();
    assert!(plan.save_prd(&Revision { opened: opened.clone(), text: both }).is_err());
    assert_eq!(plan.save_prd(&revision(&opened, "Pounds", "Yen and pounds")).unwrap(), Saved::Written);
    assert_eq!(read(PRD), OPENED.replace("Euros", "Yen and pounds"));
}

#[test]
fn a_file_that_appeared_or_went_meanwhile_is_a_conflict() {
    let (_folder, plan) = workspace(&[(PRD, OPENED)]);
    let saved = plan.save_prd(&Revision::first("# Mine\n")).unwrap();
    assert!(matches!(saved, Saved::Conflict { current: Some(_), .. }), "{saved:?}");
    assert_eq!(plan.prd().unwrap().unwrap(), OPENED);

    let saved = plan.save_draft("gone.md", &revision(&task("a.b"), "One", "Two")).unwrap();
    assert!(matches!(saved, Saved::Conflict { current: None, .. }), "{saved:?}");
    assert!(plan.drafts().unwrap().is_empty());
}

#[test]
fn a_save_keeps_the_line_endings_the_bom_and_the_mode() {
    let on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let (name, opened) = (".hermes-coding/drafts/tasks/a.md", task("a.b"));
    let (folder, plan) = workspace(&[(name, &on_windows(&opened.replace("Title", "Name")))]);
    let path = folder.path().join(name);
    #[cfg(unix)]
    fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap();
    let permissions = path.metadata().unwrap().permissions();
    assert_eq!(plan.save_draft("a.md", &revision(&opened, "One", "Two")).unwrap(), Saved::Merged);
    let expected = on_windows(&opened.replace("Title", "Name").replace("One", "Two"));
    assert_eq!(fs::read_to_string(&path).unwrap(), expected);
    assert_eq!(path.metadata().unwrap().permissions(), permissions);
}

#[test]
fn a_task_that_was_started_while_its_form_was_open_stays_started() {
    let (_folder, plan) = workspace(&[]);
    plan.save_draft("a.md", &Revision::first(task("a.b"))).unwrap();
    plan.approve_drafts(None).unwrap();
    let opened = plan.document("a.b").unwrap();
    plan.make_move("a.b", Move::Start).unwrap();
    assert_eq!(plan.revise("a.b", &revision(&opened, "priority: 1", "priority: 2")).unwrap(), Saved::Merged);
    let now = plan.task("a.b").unwrap();
    assert_eq!((now.priority, now.status.to_string()), (2, "in_progress".into()));

    let saved = plan.revise("a.b", &revision(&opened, "priority: 1", "priority: 3")).unwrap();
    assert!(matches!(saved, Saved::Conflict { .. }), "{saved:?}");
    assert_eq!(plan.task("a.b").unwrap(), now);
}

#[test]
fn a_task_that_is_replaced_whole_is_kept() {
    let (_folder, plan) = workspace(&[]);
    plan.save_draft("a.md", &Revision::first(task("a.b"))).unwrap();
    plan.approve_drafts(None).unwrap();
    plan.replace("a.b", "new.md", &task("a.b").replace("One", "Two")).unwrap();
    assert!(plan.replace("a.b", "new.md", "no task").is_err());
    let folders = fs::read_dir(plan.folder().join("removed")).unwrap();
    let kept: Vec<_> =
        folders.map(|folder| fs::read_to_string(folder.unwrap().path().join("b.md")).unwrap()).collect();
    assert_eq!(kept, [task("a.b")]);
}

#[test]
fn an_agents_new_drafts_keep_what_the_user_did_to_the_old_ones() {
    let (folder, plan) = workspace(&[]);
    let seen = ["a.merged", "a.clash", "a.dropped"].map(task);
    plan.redraft(&[], seen.to_vec()).unwrap();
    plan.save_draft("001-a.merged.md", &revision(&seen[0], "One", "Mine")).unwrap();
    plan.save_draft("002-a.clash.md", &revision(&seen[1], "One", "Mine")).unwrap();
    plan.save_draft("own.md", &Revision::first(task("a.own"))).unwrap();

    let revised = vec![seen[0].replace("Title", "Theirs"), seen[1].replace("One", "Theirs")];
    let conflicts = plan.redraft(&seen, revised.clone()).unwrap();
    let expected = [revised[0].replace("One", "Mine"), seen[1].replace("One", "Mine"), task("a.own")];
    assert_eq!(draft_texts(&plan), expected);
    let kept: Vec<_> =
        conflicts.iter().map(|path| fs::read_to_string(folder.path().join(path)).unwrap()).collect();
    assert_eq!(kept, revised[1..]);
}
