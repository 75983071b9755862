use umpire_engine::model::{
    Answer, ApprovalChange, ConcernKind, Control, PlanAction, RepairWork, ReviewOf, RunSpec, TaskAction,
    TaskState, Work,
};
use umpire_engine::planning::{Move, PlanPhase, Revision};

use crate::every;
use crate::scene::{Scene, TASK, new_task};

const DISPUTE: &str =
    "echo half >half; echo 'DISPUTE: the check asks for a file that the task does not name'";

fn arrange(state: TaskState) -> Scene {
    let mut scene = Scene::empty();
    if state == TaskState::Waiting {
        scene.does(scene.planner.create_task(new_task("a.first", &[])));
    }
    let needs: &[_] = if state == TaskState::Waiting { &["a.first"] } else { &[] };
    scene.does(scene.planner.create_task(new_task(TASK, needs)));
    let looping = |lines: &str| scene.umpire.start(scene.loop_of(scene.agent_does(lines)));
    match state {
        TaskState::Waiting | TaskState::Ready => {}
        TaskState::Started => drop(scene.plan().make_move(TASK, Move::Start).unwrap()),
        TaskState::Running => drop(scene.start_slow_loop()),
        TaskState::Asking => {
            scene.umpire.set_attended(true);
            scene.does(looping(DISPUTE));
        }
        TaskState::Stopped => drop(scene.does(scene.umpire.stop(&scene.start_slow_loop().id))),
        TaskState::Crashed => {
            scene.start_slow_loop();
            scene = scene.crashed();
        }
        TaskState::Parked => scene.plays(looping(DISPUTE)),
        TaskState::Failed => scene.plays(looping("echo half >half")),
        TaskState::Broken => {
            std::fs::write(scene.plan().folder().join("tasks/a/one.md"), "---\nid: [\n---\n").unwrap()
        }
        TaskState::Done => scene.does(scene.umpire.mark_task_done(&scene.workspace, TASK.into())),
    }
    scene.until_it_is(state);
    scene
}

/// Does the action as the window does, and checks its effect.
fn perform(scene: &Scene, action: TaskAction) {
    let (Scene { umpire, planner, workspace, .. }, card) = (scene, scene.card().unwrap());
    let (id, run) = (|| TASK.to_owned(), card.run.as_deref().unwrap_or_default());
    let notes = || scene.does(planner.task(id())).notes.unwrap_or_default();
    match action {
        TaskAction::Answer => {
            let question = scene.does(umpire.state(run)).waiting.question.unwrap();
            let answer = Answer { reply: question.choices[0].reply, text: None };
            scene.agent_succeeds();
            scene.does(umpire.control(run, Control::AnswerQuestion { id: question.id, answer }));
            scene.until_it_is(TaskState::Done);
        }
        TaskAction::Resume => {
            scene.agent_succeeds();
            umpire.set_attended(true);
            let resumed = scene.does(umpire.resume(run, ApprovalChange::default()));
            // It asks what it was parked for, now that somebody is there.
            if card.state == TaskState::Parked {
                scene.until_it_is(TaskState::Asking);
                perform(scene, TaskAction::Answer);
            }
            scene.runtime.block_on(resumed.outcome());
            scene.until_it_is(TaskState::Done);
        }
        TaskAction::Retry => {
            scene.does(umpire.retry_task(workspace, id(), Some("Make the file".into())));
            scene.until_it_is(TaskState::Ready);
            assert!(notes().contains("Make the file"));
        }
        TaskAction::Stop => {
            scene.does(umpire.control(run, Control::Stop));
            scene.until_it_is(TaskState::Stopped);
        }
        TaskAction::MarkDone => {
            scene.does(umpire.mark_task_done(workspace, id()));
            scene.until_it_is(TaskState::Done);
        }
        TaskAction::Reopen => {
            scene.does(planner.reopen_task(id()));
            scene.until_it_is(TaskState::Ready);
        }
        TaskAction::Edit => {
            let opened = scene.does(planner.task(id())).text;
            let text = match card.state {
                TaskState::Broken => format!(
                    "---\nid: {TASK}\nmodule: a\nstatus: pending\nverify: test -e made-{TASK}\n---\n# Edited\n"
                ),
                _ => opened.replace(&format!("# {}", card.title), "# Edited"),
            };
            scene.does(planner.save_task(id(), Revision { opened, text }));
            assert_eq!(scene.card().unwrap().title, "Edited");
        }
        TaskAction::AddNote => {
            scene.does(planner.add_note(Some(id()), "Mind the name".into()));
            assert!(notes().contains("Mind the name"));
        }
        TaskAction::Remove => {
            scene.does(planner.remove_task(id()));
            assert!(scene.card().is_none());
            scene.does(planner.restore_task(id()));
            assert_eq!(scene.card().unwrap().state, card.state);
        }
    }
}

fn leaves_nothing_open(scene: &Scene) {
    let Scene { umpire, workspace, .. } = scene;
    let project = scene.does(umpire.open_project(workspace)).id;
    // A loop ends a moment after it has moved the plan on.
    scene.until(|_| scene.does(umpire.runs(project)).iter().all(|run| run.outcome.is_some()));
    let reviewer = scene.does(umpire.reviewer(&ReviewOf::Plan { folder: workspace.clone() }));
    // What was marked as done has no proof, so it waits for this.
    for item in scene.does(reviewer.review()).items {
        assert_eq!(item.concern.kind, ConcernKind::Unchecked, "{item:#?}");
        scene.does(reviewer.approve(&[item.id]));
    }
    assert!(scene.does(umpire.needs_you()).is_empty(), "A notice has outlived its cause");
}

/// Takes the first action that is offered, again and again, until the plan is in deliver.
fn go_on(scene: &Scene) {
    scene.release();
    for _ in 0..4 {
        scene.until(|view| !view.actions.contains(&PlanAction::StopLoop));
        let view = scene.view();
        match view.actions[0] {
            _ if view.phase == Some(PlanPhase::Deliver) => return leaves_nothing_open(scene),
            action @ (PlanAction::StartLoop | PlanAction::ResumeLoop | PlanAction::MoveOn) => {
                crate::plans::perform(scene, action)
            }
            _ => perform(scene, scene.card().unwrap().actions[0]),
        }
    }
    panic!("There is no way on from {:#?}", scene.view());
}

fn walk(state: TaskState) -> Vec<TaskAction> {
    let first = arrange(state);
    let offered = first.card().unwrap().actions;
    // These leave the state as it is, so they can share a scene. Only an edit mends a broken file.
    let is_idle = |action: &TaskAction| match action {
        TaskAction::Edit => state != TaskState::Broken,
        action => matches!(action, TaskAction::AddNote | TaskAction::Remove),
    };
    let (idle, moving): (Vec<_>, Vec<_>) = offered.iter().copied().partition(is_idle);
    assert!(!moving.is_empty(), "{state:?} has no way on");
    idle.into_iter().for_each(|action| perform(&first, action));
    let scenes = [first].into_iter().chain(std::iter::repeat_with(|| arrange(state)));
    for (action, scene) in moving.into_iter().zip(scenes) {
        println!("{state:?}: {action:?}");
        perform(&scene, action);
        go_on(&scene);
    }
    offered
}

#[test]
fn each_state_has_a_way_on_and_each_offered_action_works() {
    let walked: Vec<_> = std::thread::scope(|scope| {
        let start = |state| {
            std::thread::Builder::new()
                .name(format!("{state:?}"))
                .spawn_scoped(scope, move || walk(state))
                .unwrap()
        };
        let walks: Vec<_> = every::<TaskState>().into_iter().map(start).collect();
        walks.into_iter().flat_map(|walk| walk.join().unwrap()).collect()
    });
    for action in every::<TaskAction>() {
        assert!(walked.contains(&action), "No state offers {action:?}");
    }
}

#[test]
fn a_running_task_refuses_what_it_does_not_offer() {
    let scene = arrange(TaskState::Running);
    let Scene { umpire, planner, workspace, runtime, .. } = &scene;
    assert!(runtime.block_on(planner.remove_task(TASK.into())).is_err());
    assert!(runtime.block_on(umpire.mark_task_done(workspace, TASK.into())).is_err());
    assert!(runtime.block_on(umpire.retry_task(workspace, TASK.into(), None)).is_err());
    assert!(runtime.block_on(planner.archive(&scene.view().archive_warnings)).is_err());

    let (stamp, scene) = (scene.view().stamp, scene.crashed());
    scene.until_it_is(TaskState::Crashed);
    assert_ne!(scene.view().stamp, stamp);
    assert!(scene.does(scene.planner.activity()).running.is_empty());
}

#[test]
fn nothing_is_resumed_while_another_run_has_the_folder() {
    let scene = arrange(TaskState::Stopped);
    let agent = scene.agent_does("sleep 60");
    let work =
        Work::Repair(RepairWork { task: "Wait".into(), agent: agent.clone(), ..RepairWork::default() });
    let other = scene.does(scene.umpire.start(RunSpec { work, ..scene.loop_of(agent) }));
    let offers = || {
        let task = scene.card().unwrap().actions.contains(&TaskAction::Resume);
        (task, scene.view().actions.contains(&PlanAction::ResumeLoop))
    };
    assert_eq!(offers(), (false, false));
    scene.does(scene.umpire.stop(&other.id));
    assert_eq!(offers(), (true, true));
}

#[test]
fn the_reason_for_a_loops_end_lasts_until_a_task_changes() {
    let scene = arrange(TaskState::Failed);
    let view = scene.view();
    assert!(view.loop_ending.unwrap().contains("Failed: a.one"));
    assert!(!view.actions.contains(&PlanAction::StartLoop), "It would have nothing to do");
    perform(&scene, TaskAction::Retry);
    assert_eq!((scene.view().loop_ending, scene.view().loop_for_retry), (None, Some(scene.loop_run())));
}
