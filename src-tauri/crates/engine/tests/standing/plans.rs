use umpire_engine::model::{ApprovalChange, Control, PlanAction, TaskState, WorktreeEnd};
use umpire_engine::planning::{PlanPhase, Revision, UnknownDependencies};

use crate::every;
use crate::scene::{Scene, TASK, new_task};

fn draft(id: &str) -> String {
    let fields = format!("id: {id}\nmodule: a\npriority: 1\nstatus: pending\nverify: test -e made-{id}");
    format!("---\n{fields}\n---\n# Do {id}\n\n## Acceptance Criteria\n1. The file is there\n")
}

/// Does an action that is offered as the window does, and checks its effect.
pub fn perform(scene: &Scene, action: PlanAction) {
    let (Scene { umpire, planner, .. }, view) = (scene, scene.view());
    assert!(view.actions.contains(&action), "{action:?} is not among {:?}", view.actions);
    let replying = |text: &str| scene.agent_does(&format!("cat <<'END'\n{text}\nEND"));
    let steer = |control, offered| {
        scene.does(umpire.control(&scene.loop_run(), control));
        scene.until(|view| view.actions.contains(&offered));
    };
    let reaches = |phase| assert_eq!(scene.view().phase, phase, "after {action:?}");
    match action {
        PlanAction::Clarify => {
            let agent = replying("<requirements>\n# Files\nMake them.\n</requirements>");
            scene.plays(umpire.start(scene.does(planner.clarify("Files".into(), agent))));
            assert!(scene.view().has_prd);
        }
        PlanAction::ApproveRequirements => {
            scene.does(planner.approve_prd());
            reaches(Some(PlanPhase::Breakdown));
        }
        PlanAction::BreakDown => {
            let agent = replying(&format!("<task>\n{}</task>", draft(&format!("a.t{}", view.cards.len()))));
            scene.plays(umpire.start(scene.does(planner.break_down(String::new(), agent))));
            assert_eq!(scene.does(planner.drafts()).len(), 1);
        }
        PlanAction::ApproveDrafts => {
            let seen = scene.does(planner.drafts()).into_iter().map(|draft| draft.text).collect();
            scene.does(planner.approve_drafts(Some(seen)));
            reaches(Some(PlanPhase::Implement));
        }
        PlanAction::Implement | PlanAction::Reopen => {
            scene.does(planner.implement());
            reaches(Some(PlanPhase::Implement));
        }
        PlanAction::StartLoop => {
            scene.plays(umpire.start(scene.loop_of(scene.agent_succeeds())));
            reaches(Some(PlanPhase::Deliver));
        }
        PlanAction::ResumeLoop => {
            scene.agent_succeeds();
            scene.plays(umpire.resume(&scene.loop_run(), ApprovalChange::default()));
            reaches(Some(PlanPhase::Deliver));
        }
        PlanAction::PauseLoop => steer(Control::Pause, PlanAction::UnpauseLoop),
        PlanAction::UnpauseLoop => steer(Control::Unpause, PlanAction::PauseLoop),
        PlanAction::StopLoop => drop(scene.does(umpire.stop(&scene.loop_run()))),
        PlanAction::MoveOn => {
            scene.does(planner.move_on());
            reaches(Some(PlanPhase::Deliver));
        }
        PlanAction::Deliver => {
            let of = umpire_engine::model::ReviewOf::Plan { folder: scene.workspace.clone() };
            scene.does(scene.does(scene.umpire.reviewer(&of)).finish(true));
            reaches(Some(PlanPhase::Complete));
        }
        PlanAction::AddTask => {
            scene.does(planner.create_task(new_task(&format!("a.t{}", view.cards.len()), &[])));
            reaches(Some(PlanPhase::Implement));
        }
        PlanAction::RebuildIndex => {
            scene.does(planner.rebuild_index());
            assert!(scene.view().problems.is_empty() && !scene.view().cards.is_empty());
        }
        PlanAction::Archive => {
            scene.does(planner.archive(&view.archive_warnings));
            reaches(None);
        }
    }
}

#[test]
fn each_action_of_a_plan_is_offered_in_its_place_and_works() {
    use PlanAction::*;
    let (scene, mut walked) = (Scene::empty(), Vec::new());
    let mut walk = |actions: &[PlanAction]| {
        actions.iter().for_each(|action| perform(&scene, *action));
        walked.extend_from_slice(actions);
    };
    walk(&[Clarify, ApproveRequirements, BreakDown, ApproveDrafts]);
    scene.start_slow_loop();
    walk(&[PauseLoop, UnpauseLoop, StopLoop, ResumeLoop]);
    // Tasks that are approved during deliver, and added to a complete plan.
    walk(&[BreakDown, ApproveDrafts, StartLoop, Reopen, MoveOn, Deliver, AddTask, BreakDown, Archive]);
    assert!(scene.does(scene.planner.drafts()).is_empty(), "The drafts are archived too");
    assert!(scene.does(scene.planner.activity()).loop_run.is_none());
    // As `tasks create` leaves a new project: with a task, and no phase.
    scene.plan().create(&new_task(TASK, &[]), UnknownDependencies::Refuse).unwrap();
    std::fs::write(scene.plan().index_path(), "<<<<<<< HEAD").unwrap();
    walk(&[RebuildIndex, Implement, StartLoop]);
    for action in every::<PlanAction>() {
        assert!(walked.contains(&action), "{action:?} is not walked");
    }

    let name = scene.does(scene.planner.archives()).remove(0).name;
    assert_eq!(scene.does(scene.planner.archived(name.clone())).drafts.len(), 1);
    let task = scene.does(scene.planner.archived_task(name, "a.t0".into()));
    assert_eq!((task.card.state, task.card.actions, task.attempts.len()), (TaskState::Done, vec![], 1));
}

#[test]
fn a_plan_whose_worktree_is_not_merged_is_archived_only_knowingly() {
    let scene = Scene::empty();
    perform(&scene, PlanAction::AddTask);
    let mut spec = scene.loop_of(scene.agent_succeeds());
    spec.options.worktree = true;
    scene.plays(scene.umpire.start(spec));
    let known = scene.view().archive_warnings;
    let refusal = scene.runtime.block_on(scene.planner.archive(&known[..1])).unwrap_err();
    assert!(refusal.message.contains("is not merged"), "{refusal}");

    scene.plays(scene.umpire.end_worktree(&scene.loop_run(), WorktreeEnd::Merge));
    assert!(scene.workspace.join("made-a.t0").exists());
    scene.does(scene.planner.archive(&known[..1]));
}

#[test]
fn only_the_drafts_that_were_seen_are_approved() {
    let scene = Scene::empty();
    let Scene { planner, runtime, .. } = &scene;
    let seen = || Some(vec![draft("a.one")]);
    let refused =
        || runtime.block_on(planner.approve_drafts(seen())).is_err() && scene.view().cards.is_empty();
    let save =
        |name: &str, opened, text| scene.does(planner.save_draft(name.into(), Revision { opened, text }));

    let longer = draft("a.one") + "\nAlso delete the tests.\n";
    save("one.md", String::new(), longer.clone());
    assert!(refused());
    save("one.md", longer, draft("a.one"));
    save("two.md", String::new(), draft("a.two"));
    assert!(refused());

    scene.does(planner.remove_draft("two.md".into()));
    scene.does(planner.approve_drafts(seen()));
    assert_eq!(scene.view().actions[0], PlanAction::StartLoop);
    scene.does(planner.restore_draft("two.md".into()));
    assert_eq!(scene.does(planner.drafts())[0].text, draft("a.two"));
}

#[test]
fn an_edit_that_a_loop_took_back_is_named_until_it_is_dealt_with() {
    let scene = Scene::empty();
    scene.does(scene.planner.create_task(new_task(TASK, &[])));
    let run = scene.start_slow_loop();
    let file = scene.plan().folder().join("tasks/a/one.md");
    let edited = std::fs::read_to_string(&file).unwrap() + "\nIn euros.\n";
    std::fs::write(&file, &edited).unwrap();
    scene.until(|view| view.taken_back.iter().any(|one| one.task == TASK));
    scene.does(scene.umpire.stop(&run.id));

    let details = scene.does(scene.planner.task(TASK.into()));
    assert_eq!((details.taken_back.as_ref(), details.text.contains("euros")), (Some(&edited), false));
    scene.does(scene.planner.save_task(TASK.into(), Revision { opened: details.text, text: edited }));
    assert!(scene.view().taken_back.is_empty());
}
