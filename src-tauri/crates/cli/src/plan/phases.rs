//! `plan`: what the window's Plan page does in the phases around the loop.

use serde_json::json;
use umpire_engine::model::{AgentChoice, ApprovalMode, ReviewOf};
use umpire_engine::plan::Planner;
use umpire_engine::review::Reviewer;
use umpire_engine::{Error, ErrorCode, Umpire};
use umpire_plan::{Plan, PlanError, PlanPhase, Task, TaskDraft, TaskStatus};

use super::looping::configured_agent;
use super::next_step;
use crate::output::{CommandResult, Context, Exit, Failure};
use crate::review;
use crate::runs::following::follow;
use crate::runs::open_umpire;
use crate::runs::starting::text_or_file;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum PhaseCommand {
    /// Have an agent interview you, and write the requirements
    Clarify {
        /// The feature that you want, or @FILE
        #[arg(allow_hyphen_values = true)]
        idea: String,
        #[command(flatten)]
        agent: AgentFlag,
    },
    /// Have an agent draft the tasks
    Breakdown {
        /// What to keep in mind, or to change in the drafts
        #[arg(default_value = "", hide_default_value = true)]
        wishes: String,
        #[command(flatten)]
        agent: AgentFlag,
    },
    /// Show the drafts, and what is wrong with them
    Drafts,
    /// Make a task of every draft, or of none
    Approve,
    /// Run every check in a fresh checkout, and show the review
    Deliver {
        /// Also run commands that came with a cloned plan
        #[arg(long)]
        allow_all: bool,
    },
    /// Approve all that these tasks are for review for
    SignOff {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
    /// Push the work, and open a pull request through gh
    PullRequest {
        /// [default: the requirements' title]
        #[arg(long)]
        title: Option<String>,
    },
    /// Go back from deliver to implement, to add a task
    Reopen,
    /// Move a delivered plan to complete
    Finish {
        /// Even if a check fails or an item is open
        #[arg(long)]
        force: bool,
    },
    /// List earlier plans, or show one, or one of its tasks
    Archives { name: Option<String>, task: Option<String> },
}

#[derive(clap::Args)]
pub struct AgentFlag {
    /// A known agent, acp:COMMAND or cmd:COMMAND [default: the one given to init]
    #[arg(long, value_name = "A", visible_alias = "tool")]
    agent: Option<String>,
}

impl AgentFlag {
    async fn choice(self, plan: &Plan, planner: &Planner) -> Result<AgentChoice, Failure> {
        Ok(AgentChoice::named(match self.agent {
            Some(name) => name,
            None => configured_agent(plan, planner, ApprovalMode::Ask).await?,
        }))
    }
}

pub async fn run(command: PhaseCommand, plan: &Plan, context: &Context) -> CommandResult {
    let umpire = &open_umpire().await?;
    let planner = &umpire.plan(&context.workspace).await?;
    let reviewer = async || umpire.reviewer(&ReviewOf::Plan { folder: context.workspace.clone() }).await;
    let lines = |lines: Vec<String>, otherwise: &str| {
        if lines.is_empty() { otherwise.into() } else { lines.join("\n") }
    };
    match command {
        PhaseCommand::Clarify { idea, agent } => {
            let spec = planner.clarify(text_or_file(&idea)?, agent.choice(plan, planner).await?).await?;
            return follow(umpire, context, umpire.start(spec)).await;
        }
        PhaseCommand::Breakdown { wishes, agent } => {
            let spec = planner.break_down(wishes, agent.choice(plan, planner).await?).await?;
            return follow(umpire, context, umpire.start(spec)).await;
        }
        PhaseCommand::Drafts => {
            let drafts = planner.drafts().await?;
            context.report(&json!({ "drafts": drafts }), || {
                lines(
                    drafts.iter().map(describe_draft).collect(),
                    "There are no drafts. `umpire plan breakdown` writes them.",
                )
            });
        }
        PhaseCommand::Approve => {
            let tasks = planner.approve_drafts(None).await?;
            let next = next_step::for_plan(&planner.view().await?);
            context.report(&json!({ "tasks": tasks }), || {
                let created: String =
                    tasks.iter().map(|task| format!("Created {}\n", describe(task))).collect();
                format!("{created}\n{next}")
            });
        }
        PhaseCommand::Deliver { allow_all } => {
            return deliver(allow_all, plan, umpire, &reviewer().await?, context).await;
        }
        PhaseCommand::SignOff { ids } => {
            for id in &ids {
                let status = plan.task(id)?.status;
                if status != TaskStatus::Completed {
                    let why = format!("\"{id}\" is {status}, so there is nothing to approve.");
                    return Err(Error::invalid_state(why).into());
                }
            }
            reviewer().await?.approve(&ids).await?;
            context.report(&json!({ "signedOff": ids }), || format!("Approved: {}.", ids.join(", ")));
        }
        PhaseCommand::PullRequest { title } => {
            return review::pull_request(umpire, context, &reviewer().await?, title, false).await;
        }
        PhaseCommand::Reopen => {
            plan.reopen()?;
            context.report(&json!({ "phase": PlanPhase::Implement }), || {
                "The plan is back in implement.".into()
            });
        }
        PhaseCommand::Finish { force } => {
            reviewer().await?.finish(force).await.map_err(|error| match error.code {
                ErrorCode::InvalidState if !force => error.next(
                    "`umpire plan deliver` runs the checks and shows what is open. `umpire plan finish --force` finishes the plan as it is.",
                ),
                _ => error,
            })?;
            context.report(&json!({ "phase": PlanPhase::Complete }), || {
                "The plan is complete. `umpire state archive` puts it away.".into()
            });
        }
        PhaseCommand::Archives { name: None, .. } => {
            let archives = planner.archives().await?;
            context.report(&json!({ "archives": archives }), || {
                lines(archives.iter().map(|archive| archive.name.clone()).collect(), "There are no archives.")
            });
        }
        PhaseCommand::Archives { name: Some(name), task: Some(id) } => {
            let details = planner.archived_task(name, id).await?;
            context.report(&details, || format!("{}\n\n{}", details.text.trim_end(), details.card.line));
        }
        PhaseCommand::Archives { name: Some(name), task: None } => {
            let archive = planner.archived(name).await?;
            let cards =
                archive.view.cards.iter().map(|card| format!("{}: {} ({})", card.id, card.title, card.line));
            context.report(&archive, || lines(cards.collect(), "It has no tasks."));
        }
    }
    Ok(Exit::Success)
}

/// With all that approving the task allows.
fn describe(task: &Task) -> String {
    let list =
        |name: &str, items: &[String]| (!items.is_empty()).then(|| format!("{name} {}", items.join(", ")));
    let parts = [
        Some(format!("{}: {}", task.id, task.title())),
        list("needs", &task.dependencies),
        task.kind.map(|kind| format!("is of the kind {kind}")),
        list("may change the tests", &task.changes_tests),
        list("runs", task.verify.as_slice()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n  ")
}

fn describe_draft(draft: &TaskDraft) -> String {
    let problems: String =
        draft.problems.iter().map(|why| format!("\n  Problem in {}: {why}", draft.name)).collect();
    // The agent gets the whole text, so that is what the user approves.
    let text: String =
        umpire_plan::text::normalized(&draft.text).lines().map(|line| format!("\n  | {line}")).collect();
    draft.task.as_ref().map_or(draft.name.clone(), describe) + &text + &problems
}

async fn deliver(
    allow_all: bool,
    plan: &Plan,
    umpire: &Umpire,
    reviewer: &Reviewer,
    context: &Context,
) -> CommandResult {
    let (phase, is_complete) = (plan.state()?.ok_or(PlanError::NoState)?.phase, plan.tasks()?.is_complete());
    if is_complete && phase < PlanPhase::Deliver {
        reviewer.planner().move_on().await?;
    }
    let review = reviewer.check(review::prepare_check(umpire, reviewer, allow_all).await?).await?;
    if context.json {
        let mut data = json!(review);
        data["files"] = reviewer.diff().await?.into_iter().map(|diff| json!(diff.file)).collect();
        context.report(&data, String::new);
    } else {
        review::print(&review, Some("plan"));
    }
    Ok(match review::exit(&review) {
        Exit::Success if !is_complete => Exit::NeedsPerson,
        exit => exit,
    })
}
