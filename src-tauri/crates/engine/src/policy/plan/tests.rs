use std::sync::Arc;

use serde_json::json;
use umpire_plan::{Move, NewTask, Plan, UnknownDependencies};

use super::{lessons_for_a_retry, task_end, task_spec};
use crate::error::{Error, ErrorCode};
use crate::model::TurnKind::Repair;
use crate::model::{Outcome, RunEvent, RunResult, Tally, TaskResult, TaskTerms};
use crate::policy::played::{Played, foul, not_yet, with};
use crate::policy::{Child, ChildStep, PlanFacts, PlanStep, Step};

/// A loop, and real files for its plan, which it moves as the run would.
struct Sitting {
    run: Played,
    plan: Plan,
    _folder: tempfile::TempDir,
}

impl Sitting {
    /// A task that is written `b<a` depends on `a`.
    fn new(jobs: u32, tasks: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let plan = Plan::open(folder.path());
        for task in tasks {
            let mut ids = task.split('<').map(|name| format!("m.{name}"));
            let (id, description) = (ids.next().unwrap(), task.to_string());
            let task = NewTask {
                id,
                module: "m".into(),
                description,
                dependencies: ids.collect(),
                ..NewTask::default()
            };
            plan.create(&task, UnknownDependencies::Refuse).unwrap();
        }
        let mut run =
            Played::new(json!({ "type": "plan", "jobs": jobs, "agent": { "name": "cmd:a" } }), json!({}));
        assert!(matches!(run.step(), Step::Plan(PlanStep::Open)));
        run.record(RunEvent::SittingBegan { most_tasks: 10 });
        Self { run, plan, _folder: folder }
    }

    fn step(&mut self) -> Step {
        let facts = PlanFacts { graph: self.plan.tasks().unwrap(), taken_up: Vec::new(), tally: None };
        self.run.around.plan = Some(Arc::new(facts));
        self.run.step()
    }

    fn start(&mut self) -> Played {
        let Step::Plan(PlanStep::StartTask { task, .. }) = self.step() else { panic!("{:?}", self.step()) };
        self.plan.make_move(&task.id, Move::Resume).unwrap();
        let (id, messages) = (task.id.clone(), self.run.state.progress.messages.len());
        let child = Played::of(
            &id,
            task_spec(&self.run.state, &task, TaskTerms::default(), "Do it".into(), Some("t".into())),
        );
        self.run.record(RunEvent::TaskStarted {
            task: id.clone(),
            run: Some(id.clone()),
            from: None,
            messages,
        });
        self.run.around.children.insert(id, Child::Running);
        child
    }

    fn end(&mut self, child: Played, outcome: Outcome) -> TaskResult {
        self.run.around.children.insert(child.state.id.clone(), child.into_ended(outcome));
        let Step::Plan(PlanStep::EndTask(closing)) = self.step() else { panic!("{:?}", self.step()) };
        let result = closing.end.result;
        assert_eq!(closing.is_put_aside, result != TaskResult::Verified);
        match result {
            TaskResult::Parked => {}
            TaskResult::Failed => {
                drop(self.plan.make_move(&closing.task, Move::Fail { reason: "" }).unwrap())
            }
            _ => drop(self.plan.make_move(&closing.task, Move::Complete { duration: None }).unwrap()),
        }
        self.run.record(RunEvent::TaskEnded { task: closing.task, end: closing.end, sequel: closing.sequel });
        result
    }

    fn play(&mut self, script: serde_json::Value, result: RunResult) -> TaskResult {
        let mut child = self.start();
        child.play(Repair, script);
        self.end(child, Outcome::new(result, "So it ended."))
    }

    fn close(&mut self) -> Outcome {
        assert!(matches!(self.step(), Step::Plan(PlanStep::Close)), "{:?}", self.step());
        let facts = PlanFacts {
            graph: self.plan.tasks().unwrap(),
            taken_up: Vec::new(),
            tally: Some(Tally::default()),
        };
        self.run.around.plan = Some(Arc::new(facts));
        self.run.finish()
    }
}

#[test]
fn as_many_ready_tasks_run_as_there_are_jobs() {
    let mut sitting = Sitting::new(2, &["a", "b<a", "c", "d"]);
    let (mut first, second) = (sitting.start(), sitting.start());
    assert_eq!([&first.state.id, &second.state.id], ["m.a", "m.c"]);
    assert!(matches!(sitting.step(), Step::Wait));
    let outcome = first.play(Repair, json!({})).finish();
    assert_eq!(sitting.end(first, outcome), TaskResult::Verified);
    assert_eq!(sitting.start().state.id, "m.b");
}

#[test]
fn a_parked_task_is_no_failure_and_waits_for_the_next_sitting() {
    let mut sitting = Sitting::new(1, &["a", "b"]);
    assert_eq!(sitting.play(not_yet(), RunResult::NeedsPerson), TaskResult::Parked);
    assert_eq!(sitting.play(json!({}), RunResult::Passed), TaskResult::Verified);
    assert!(sitting.close().message.ends_with("m.a is parked. So it ended."));
    sitting.run.record(RunEvent::SittingBegan { most_tasks: 1 });
    assert_eq!(sitting.start().state.id, "m.a");
}

#[test]
fn the_breaker_a_cap_and_a_broken_environment_each_let_no_task_start() {
    let mut sitting = Sitting::new(1, &["a", "b", "c", "d", "e", "f"]);
    (0..5).for_each(|_| assert_eq!(sitting.play(not_yet(), RunResult::NotAccepted), TaskResult::Failed));
    assert!(sitting.close().message.contains("so the loop has stopped"));

    let mut sitting = Sitting::new(1, &["a"]);
    sitting.run.around.cap = Some(Error::new(ErrorCode::NeedsPerson, "The cap."));
    assert_eq!(sitting.close().message, "The cap.");

    let mut sitting = Sitting::new(1, &["a", "b"]);
    let child = sitting.start();
    assert_eq!(
        sitting.end(child, Error::new(ErrorCode::DependencyNotMet, "It broke.").into()),
        TaskResult::Parked
    );
    assert_eq!(sitting.close().message, "It broke.");
}

#[test]
fn a_run_that_was_cut_short_goes_on_unless_its_task_has_changed() {
    let mut sitting = Sitting::new(1, &["a"]);
    let child = sitting.start();
    sitting.run.around.children.insert("m.a".into(), child.into_found());
    assert!(matches!(sitting.step(), Step::Child(ChildStep::Resume { .. })));
    sitting.plan.make_move("m.a", Move::Retry { hint: None }).unwrap();
    assert!(matches!(sitting.step(), Step::Plan(PlanStep::EndTask(closing)) if closing.sequel.starts_afresh));
}

#[test]
fn a_message_waits_again_if_no_player_of_its_task_has_read_it() {
    let mut sitting = Sitting::new(1, &["a", "b"]);
    sitting.run.say("Use tabs");
    sitting.play(json!({ "mishap": "agentFailed" }), RunResult::Failed);
    assert_eq!(sitting.run.state.progress.message_texts(), ["Use tabs"]);
    sitting.play(json!({}), RunResult::Passed);
    assert!(sitting.run.state.progress.messages.is_empty());
}

#[test]
fn a_task_is_done_for_as_long_as_the_turns_stand_with_which_its_run_passed() {
    let mut run = Sitting::new(1, &["a"]).start();
    let refused = Outcome::new(RunResult::NotAccepted, "");
    run.play(Repair, json!({})).finish();
    run.record(RunEvent::follow_up("More", Vec::new())).play(Repair, not_yet());
    assert_eq!(task_end(&run.state, &refused).result, TaskResult::Verified);
    assert_eq!(task_end(&run.rewind(2).state, &refused).result, TaskResult::Verified);
    assert_eq!(task_end(&run.rewind(1).state, &refused).result, TaskResult::Failed);
}

#[test]
fn a_retry_hears_of_the_foul_and_the_dispute() {
    let mut run = Sitting::new(1, &["a"]).start();
    run.play(Repair, foul())
        .play(Repair, with(foul(), json!({ "signals": { "dispute": "test_a is wrong" } })));
    let expected =
        ["It disputed a test: test_a is wrong", "It broke a rule: It is test-changed. [test-changed]"];
    assert_eq!(lessons_for_a_retry(&run.state), expected);
}
