//! What a policy is shown of the world, and what it can ask a run to do.

use std::collections::HashMap;
use std::sync::Arc;

use umpire_plan::{Task, TaskGraph};

use crate::error::Error;
use crate::model::{
    Assignment, Message, Outcome, RunEvent, RunSpec, RunState, Sequel, Tally, TaskEnd, TurnKind, WorktreeEnd,
};

/// All that a policy may know beyond its run's own events.
#[derive(Default)]
pub(crate) struct Surroundings {
    /// Those that it named, and that exist.
    pub children: HashMap<String, Child>,
    /// Once [`PlanStep::Open`] is done.
    pub plan: Option<Arc<PlanFacts>>,
    /// Why no further agent may be paid.
    pub cap: Option<Error>,
    /// For a child run that is yet to start.
    pub spare_id: String,
}

#[derive(Clone)]
pub(crate) enum Child {
    Running,
    /// It has ended while this process ran it. `was_stopped` means by the user, and not with its agent.
    Ended {
        state: Arc<RunState>,
        outcome: Outcome,
        was_stopped: bool,
    },
    /// As an earlier process left it.
    Found(Arc<RunState>),
}

/// The plan's files, as they are now.
pub(crate) struct PlanFacts {
    pub graph: TaskGraph,
    /// Each task whose last run the user has gone on with since it ended, and that run.
    pub taken_up: Vec<(String, String)>,
    /// Once [`PlanStep::Close`] is done, or if the plan is past the loop.
    pub tally: Option<Tally>,
}

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "one exists at a time, and is carried out at once")]
pub(crate) enum Step {
    Play(Assignment),
    Decide(Decision),
    Record(RunEvent),
    /// Runs a task's own commands on the working tree, and records `TaskChecked`.
    CheckTask,
    Child(ChildStep),
    Plan(PlanStep),
    /// Until a child ends, a pause is over, or a moment has passed.
    Wait,
    /// Lands the worktree first, if that was asked for.
    Finish(Outcome),
    BreakOff(Error),
}

/// Something that is the user's to decide.
#[derive(Debug, PartialEq)]
pub(crate) enum Decision {
    KnownFailures,
    Checklist {
        items: Vec<String>,
    },
    TestCommand {
        proposed: Option<String>,
    },
    /// If the user agrees, the run goes back to the turn that wrote the test.
    Dispute {
        turn: u32,
        written_in: Option<u32>,
    },
    ExpiredApproval,
    OutOfTries {
        turn: u32,
        skip: Option<Skip>,
    },
    Interview {
        questions: String,
    },
}

/// The way past a turn that is out of tries.
#[derive(Debug, PartialEq)]
pub(crate) enum Skip {
    Debts,
    Item { item: u32, from_turn: u32 },
}

#[derive(Debug)]
pub(crate) enum ChildStep {
    Start {
        id: String,
        spec: Box<RunSpec>,
    },
    /// The events are recorded in the child first.
    Resume {
        run: String,
        events: Vec<RunEvent>,
    },
    EndWorktree {
        run: String,
        end: WorktreeEnd,
    },
    /// Passes on the oldest waiting message.
    Tell {
        runs: Vec<String>,
        message: Arc<Message>,
    },
    /// Runs each one's new tests on the others' code, and records `AttemptsMeasured`.
    Measure {
        runs: Vec<String>,
    },
}

#[derive(Debug)]
pub(crate) enum PlanStep {
    /// Takes the plan for this loop alone, and records `SittingBegan`.
    Open,
    /// Starts a run for the task, or goes on with `run`.
    StartTask {
        task: Box<Task>,
        run: Option<String>,
    },
    EndTask(Box<TaskClosing>),
    /// Lets go of the plan, and moves it on if it is complete.
    Close,
    /// `opened` is the text that the agent started from.
    SaveRequirements {
        text: String,
        opened: String,
        interview: String,
    },
    /// Records `DraftsChecked`. With `texts`, they first replace those that the agent had `seen`.
    CheckDrafts {
        texts: Option<Vec<String>>,
        seen: Vec<String>,
    },
}

/// All that follows from the end of a task's run.
#[derive(Debug)]
pub(crate) struct TaskClosing {
    pub task: String,
    pub run: Arc<RunState>,
    pub outcome: Outcome,
    pub end: TaskEnd,
    pub sequel: Sequel,
    /// Its work must leave the tree.
    pub is_put_aside: bool,
}

impl Step {
    pub(super) fn play(player: &str, kind: TurnKind, attempt: u32) -> Self {
        Self::Play(Assignment { player: player.into(), kind, item: None, attempt })
    }
}
