//! What moves a plan on from where it stands.

use umpire_engine::model::Delivery;
use umpire_plan::PlanPhase;

pub const BEGIN: &str = "Begin a plan with `umpire plan clarify \"YOUR IDEA\"`.";

pub fn in_phase(phase: PlanPhase) -> &'static str {
    match phase {
        PlanPhase::Clarify => {
            "Once `umpire plan clarify` has written the requirements, `umpire plan breakdown` drafts the tasks."
        }
        PlanPhase::Breakdown => {
            "`umpire plan drafts` shows the drafts, and `umpire plan approve` makes them tasks."
        }
        PlanPhase::Implement => "`umpire loop` does the tasks.",
        PlanPhase::Deliver => {
            "`umpire plan deliver` runs every check, and `umpire plan reopen` goes back for more tasks."
        }
        PlanPhase::Complete => "`umpire state archive` puts the plan away.",
    }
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
