//! The commands for what the engine says can be done.

use umpire_engine::model::{PlanAction, PlanView, TaskAction, TaskCard, TaskState};
use umpire_plan::PlanPhase;

pub const REBUILD_INDEX: &str =
    "Run `hermes-coding tasks init` with no index in place to rebuild it from the task files.";

/// The plan's most useful action.
pub fn for_plan(view: &PlanView) -> &'static str {
    let Some(action) = view.actions.first() else { return "" };
    match action {
        // What is left waits for a task, whose own lines say how to go on.
        PlanAction::BreakDown | PlanAction::AddTask if view.overall.total > 0 => "",
        PlanAction::Clarify if view.phase.is_none() => {
            "Begin a plan with `umpire plan clarify \"YOUR IDEA\"`."
        }
        PlanAction::Clarify => "`umpire plan clarify \"YOUR IDEA\"` writes the requirements.",
        PlanAction::ApproveRequirements | PlanAction::BreakDown => {
            "`umpire plan breakdown` drafts the tasks."
        }
        PlanAction::ApproveDrafts => {
            "`umpire plan drafts` shows the drafts, and `umpire plan approve` makes them tasks."
        }
        PlanAction::Implement if view.phase == Some(PlanPhase::Clarify) => {
            "To go on with these tasks, run `umpire state set --phase breakdown`, and again with `implement`."
        }
        PlanAction::Implement => "`umpire state set --phase implement` goes on with these tasks.",
        PlanAction::StartLoop => "`umpire loop` does the tasks.",
        PlanAction::ResumeLoop => "`umpire loop` goes on from where the last loop ended.",
        PlanAction::PauseLoop | PlanAction::UnpauseLoop | PlanAction::StopLoop => {
            "A loop is working on the plan. `umpire runs` lists it."
        }
        PlanAction::MoveOn | PlanAction::Deliver => {
            "`umpire review` shows what needs you, and `umpire plan deliver` also runs every check."
        }
        PlanAction::Reopen => "`umpire plan reopen` goes back to implement, for the tasks that are left.",
        PlanAction::AddTask => "`umpire tasks create` adds a task.",
        PlanAction::RebuildIndex => REBUILD_INDEX,
        PlanAction::Archive => "`umpire state archive` puts the plan away.",
    }
}

/// Why a task needs the user, and a line for each way on.
pub fn for_task(card: &TaskCard) -> String {
    let (id, run) = (&card.id, card.run.as_deref().unwrap_or_default());
    let state = match card.state {
        TaskState::Waiting => "is waiting",
        TaskState::Ready => "is ready",
        TaskState::Started | TaskState::Running => "is in progress",
        TaskState::Asking => "is asking",
        TaskState::Stopped => "was stopped",
        TaskState::Crashed => "has crashed",
        TaskState::Parked => "is parked",
        TaskState::Failed => "has failed",
        TaskState::Broken => "is broken",
        TaskState::Done => "is done",
    };
    let ways = card.actions.iter().filter_map(|action| match action {
        TaskAction::Answer => Some(format!("`umpire answer {run}` asks you here.")),
        TaskAction::Resume => Some(format!("`umpire resume {run}` goes on with its work.")),
        TaskAction::Retry => {
            Some(format!("`umpire tasks retry {id} --hint TEXT` has the loop try it again."))
        }
        TaskAction::Stop => Some(format!("`umpire stop {run}` stops it.")),
        _ => None,
    });
    [format!("{id} {state}. {}", card.line)].into_iter().chain(ways).collect::<Vec<_>>().join("\n  ")
}
