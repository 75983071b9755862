//! The one place that decides what is news.

use umpire_process::{Secrets, excerpt};

use crate::model::{News, NewsKind, RunEvent, RunResult, RunState, TaskResult};

const MOST_MESSAGE_BYTES: usize = 4000;

/// The news in an event that is about to be added to `run`. `is_users` says that this process plays the run for
/// the user. Otherwise its ending is for its parent to tell, or only repeats one while work is put away.
pub(crate) fn news_in(event: &RunEvent, run: &RunState, is_users: bool, secrets: &Secrets) -> Option<News> {
    let (mut id, mut task) = (&run.id, run.spec.options.task.as_ref().map(|terms| &terms.id));
    let mut result = None;
    let mut ends = run.plan.tasks.iter().filter_map(|attempt| attempt.end.as_ref());
    let has_tasks_for_review = matches!(event, RunEvent::Finished { outcome } if outcome.is_success())
        && run.worktree_end.is_none()
        && ends.any(|end| end.result == TaskResult::Review);
    let (kind, headline, message) = match event {
        RunEvent::ApprovalAsked { approval } => {
            (NewsKind::Approval, "An agent asks for your approval.", approval.title.clone())
        }
        RunEvent::QuestionAsked { question } => {
            let message = format!("{}\n{}", question.title, question.detail);
            (NewsKind::Question, "The run waits for your decision.", message)
        }
        RunEvent::TaskEnded { task: ended, end, sequel } if !sequel.starts_afresh => {
            let attempt = run.plan.tasks.iter().rfind(|attempt| attempt.task == *ended);
            (id, task) = (attempt.and_then(|attempt| attempt.run.as_ref()).unwrap_or(id), Some(ended));
            match end.result {
                TaskResult::Parked => {
                    (NewsKind::TaskParked, "A task is parked and needs you.", end.summary.clone())
                }
                TaskResult::Failed => (NewsKind::TaskFailed, "A task has failed.", end.summary.clone()),
                TaskResult::Verified | TaskResult::Review => return None,
            }
        }
        RunEvent::Finished { outcome } if is_users => {
            result = Some(outcome.result);
            let headline = match outcome.result {
                RunResult::Passed if has_tasks_for_review => "The plan is done, and is for review.",
                RunResult::Passed | RunResult::NotVerified => "The run has finished.",
                RunResult::Review => "The run is for review.",
                RunResult::Stopped => "The run was stopped.",
                RunResult::NotAccepted | RunResult::NeedsPerson | RunResult::Failed => {
                    "The run ended and needs you."
                }
            };
            (NewsKind::Ended, headline, outcome.message.clone())
        }
        _ => return None,
    };
    let secrets = secrets.clone().renewed();
    Some(News {
        event: kind,
        needs_you: has_tasks_for_review
            || !matches!(result, Some(RunResult::Passed | RunResult::NotVerified | RunResult::Stopped)),
        headline: headline.into(),
        // Masked first, since a cut could leave half a secret.
        message: excerpt(&secrets.mask(message.trim()), MOST_MESSAGE_BYTES),
        run: id.clone(),
        title: secrets.mask(&run.title),
        task: task.cloned(),
        workspace: run
            .spec
            .options
            .task
            .as_ref()
            .map_or(&run.spec.workspace, |terms| &terms.plan_workspace)
            .clone(),
        result,
        at: format!("{:.3}", jiff::Timestamp::now()),
    })
}
