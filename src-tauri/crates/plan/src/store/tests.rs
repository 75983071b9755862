//! A kill at each step of each change. A change cleans up in no destructor, so a panic leaves the
//! files just as a kill does.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;

use crate::*;

thread_local! {
    static STEPS_LEFT: Cell<Option<usize>> = const { Cell::new(None) };
}

pub(super) fn maybe_die() {
    if let Some(left) = STEPS_LEFT.get() {
        STEPS_LEFT.set(left.checked_sub(1));
        if left == 0 {
            resume_unwind(Box::new("killed"));
        }
    }
}

/// Says whether the work was cut short.
fn killed_after(steps: usize, work: impl FnOnce()) -> bool {
    STEPS_LEFT.set(Some(steps));
    let outcome = catch_unwind(AssertUnwindSafe(work));
    STEPS_LEFT.set(None);
    match outcome {
        Err(panic) if panic.downcast_ref() != Some(&"killed") => resume_unwind(panic),
        outcome => outcome.is_err(),
    }
}

/// Every file, with digits masked so that times do not matter.
fn files(folder: &Path) -> BTreeMap<String, String> {
    let mask = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "#");
    let mut found = BTreeMap::new();
    for path in text::entries(folder).into_iter().filter(|path| !path.ends_with(super::PRIVATE)) {
        let name = mask(&text::file_name(&path));
        if path.is_dir() {
            found.extend(files(&path).into_iter().map(|(inner, text)| (format!("{name}/{inner}"), text)));
        } else {
            found.insert(name, mask(&std::fs::read_to_string(path).unwrap()));
        }
    }
    found
}

fn new_task(id: &str, dependencies: &[&str]) -> NewTask {
    let dependencies = dependencies.iter().map(|&id| id.into()).collect();
    NewTask {
        id: id.into(),
        module: id[..1].into(),
        description: "Do it".into(),
        dependencies,
        ..NewTask::default()
    }
}

fn sample() -> (tempfile::TempDir, Plan) {
    let workspace = tempfile::tempdir().unwrap();
    let plan = Plan::open(workspace.path());
    plan.set_state(StateUpdate { phase: Some(PlanPhase::Breakdown), ..StateUpdate::default() }).unwrap();
    plan.create(&new_task("a.busy", &[]), UnknownDependencies::Refuse).unwrap();
    plan.create(&new_task("a.free", &[]), UnknownDependencies::Refuse).unwrap();
    plan.create(&new_task("b.later", &["a.busy"]), UnknownDependencies::Refuse).unwrap();
    plan.make_move("a.busy", Move::Start).unwrap();
    plan.save_prd(&crate::Revision::first("# Sample\n")).unwrap();
    for id in ["d.one", "d.two"] {
        let text = format!(
            "---\nid: {id}\nmodule: d\npriority: 1\nstatus: pending\n---\n# T\n## Acceptance Criteria\n- C\n"
        );
        plan.save_draft(&format!("{id}.md"), &crate::Revision::first(text)).unwrap();
    }
    (workspace, plan)
}

fn survives_a_kill_at_each_step<T>(work: impl Fn(&Plan) -> Result<T>) {
    let (_workspace, plan) = sample();
    let before = files(plan.folder());
    work(&plan).unwrap();
    let after = files(plan.folder());
    assert_ne!(before, after);

    let mut outcomes = Vec::new();
    for step in 0.. {
        let (_workspace, plan) = sample();
        let killed = killed_after(step, || drop(work(&plan).unwrap()));
        // The rollback is killed too, a step later each time.
        let _ = (0..).find(|&step| !killed_after(step, || drop(plan.state().unwrap())));
        let found = files(plan.folder());
        assert!(found == after || (killed && found == before), "a kill at step {step} left {found:#?}");
        outcomes.push(found == after);
        if !killed {
            break;
        }
    }
    assert!(outcomes.iter().filter(|finished| !**finished).count() >= 5, "{outcomes:?}");
}

#[test]
fn create_finishes_or_rolls_back() {
    survives_a_kill_at_each_step(|plan| plan.create(&new_task("c.new", &[]), UnknownDependencies::Refuse));
}

#[test]
fn start_finishes_or_rolls_back() {
    survives_a_kill_at_each_step(|plan| plan.make_move("a.free", Move::Claim));
}

#[test]
fn complete_finishes_or_rolls_back() {
    survives_a_kill_at_each_step(|plan| plan.make_move("a.busy", Move::Complete { duration: None }));
}

#[test]
fn fail_finishes_or_rolls_back() {
    survives_a_kill_at_each_step(|plan| plan.make_move("a.busy", Move::Fail { reason: "No" }));
}

#[test]
fn retry_finishes_or_rolls_back() {
    survives_a_kill_at_each_step(|plan| plan.make_move("a.busy", Move::Retry { hint: Some("Slower") }));
}

#[test]
fn edit_finishes_or_rolls_back() {
    survives_a_kill_at_each_step(|plan| {
        plan.edit("a.free", &TaskEdit { description: Some("New".into()), ..TaskEdit::default() })
    });
}

#[test]
fn remove_finishes_or_rolls_back() {
    survives_a_kill_at_each_step(|plan| plan.remove("a.busy", true));
}

#[test]
fn approving_drafts_finishes_or_rolls_back() {
    survives_a_kill_at_each_step(|plan| plan.approve_drafts(None));
}

#[test]
fn archive_finishes_or_rolls_back() {
    survives_a_kill_at_each_step(|plan| plan.archive(true));
}

#[test]
fn an_edit_made_by_hand_after_a_kill_outlives_the_rollback() {
    for step in 0.. {
        let (_workspace, plan) = sample();
        let killed = killed_after(step, || drop(plan.make_move("a.free", Move::Claim).unwrap()));
        let path = plan.folder().join("tasks/a/free.md");
        std::fs::write(&path, std::fs::read_to_string(&path).unwrap().replace("Do it", "Mine")).unwrap();
        let later = std::time::SystemTime::now() + std::time::Duration::from_secs(5);
        std::fs::File::options().write(true).open(&path).unwrap().set_modified(later).unwrap();
        assert_eq!(plan.task("a.free").unwrap().description, "Mine");
        if !killed {
            break;
        }
    }
}

#[test]
fn an_undo_list_cannot_reach_outside_the_plan() {
    let (workspace, plan) = sample();
    std::fs::write(workspace.path().join("mine.txt"), "mine").unwrap();
    let stage = plan.folder().join(".umpire/stage");
    std::fs::create_dir_all(&stage).unwrap();
    std::fs::write(stage.join("undo.json"), r#"[{"Move":{"from":"taken","to":"../mine.txt"}}]"#).unwrap();
    assert!(matches!(plan.state(), Err(PlanError::Outside { .. })));
    assert!(workspace.path().join("mine.txt").exists());
}
