//! The commands for what the engine says can be done.

use umpire_engine::model::{Delivery, PlanAction, PlanView, TaskAction, TaskCard, TaskState};
use umpire_plan::PlanPhase;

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
        PlanAction::MoveOn | PlanAction::Deliver => "`umpire plan deliver` runs every check.",
        PlanAction::Reopen => "`umpire plan reopen` goes back to implement, for the tasks that are left.",
        PlanAction::AddTask => "`umpire tasks create` adds a task.",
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

/// One line for each kind of obstacle.
pub fn in_delivery(delivery: &Delivery) -> String {
    if delivery.obstacles.is_empty() {
        return "Next: `umpire plan pull-request` if you want one, and `umpire plan finish`.".into();
    }
    let has_check = |passed: Option<bool>| delivery.checks.iter().any(|check| check.passed == passed);
    let steps = [
        (
            delivery.tasks.iter().any(|task| task.needs_sign_off),
            "`umpire plan sign-off ID` signs a task off.",
        ),
        (has_check(None), "`umpire plan deliver` runs the checks."),
        (
            has_check(Some(false)),
            "Mend what fails and run `umpire plan deliver` again, or add a task after `umpire plan reopen`.",
        ),
        (true, "`umpire plan finish --force` finishes the plan as it is."),
    ];
    steps.into_iter().filter(|(applies, _)| *applies).map(|(_, step)| step).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use umpire_engine::model::DeliveryCheck;

    use super::*;

    #[test]
    fn a_failing_check_is_not_answered_with_a_sign_off() {
        let steps = in_delivery(&Delivery {
            tasks: Vec::new(),
            checks: vec![DeliveryCheck {
                command: "flake8".into(),
                passed: Some(false),
                output: String::new(),
            }],
            obstacles: vec!["Failing: flake8.".into()],
            branch: None,
            title: String::new(),
            body: String::new(),
            pull_request: None,
        });
        assert!(steps.starts_with("Mend what fails"), "{steps}");
        assert!(!steps.contains("sign-off"), "{steps}");
    }
}
