//! `plan`: what the window's Plan page does in the phases around the loop.

use serde_json::json;
use umpire_engine::ErrorCode;
use umpire_engine::model::{AgentChoice, ApprovalMode, Delivery};
use umpire_engine::plan::Planner;
use umpire_plan::{Plan, PlanPhase, Task, TaskDraft};

use super::looping::{configured_agent, confirm_commands};
use super::next_step;
use crate::output::{CommandResult, Context, Exit, Failure};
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
    /// Run every verify command, and show each task's evidence
    Deliver {
        /// Also run commands that came with a cloned plan
        #[arg(long)]
        allow_all: bool,
    },
    /// Accept tasks that are for review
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
        /// Even if a check fails or a sign-off is missing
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
        PhaseCommand::Deliver { allow_all } => return deliver(allow_all, plan, planner, context).await,
        PhaseCommand::SignOff { ids } => {
            for id in &ids {
                planner.sign_off(id.clone()).await?;
            }
            context.report(&json!({ "signedOff": ids }), || format!("Signed off: {}.", ids.join(", ")));
        }
        PhaseCommand::PullRequest { title } => {
            let delivery = planner.delivery().await?;
            let url = planner.pull_request(title.unwrap_or(delivery.title), delivery.body).await?;
            context.report(&json!({ "url": url }), || url.clone());
        }
        PhaseCommand::Reopen => {
            plan.reopen()?;
            context.report(&json!({ "phase": PlanPhase::Implement }), || {
                "The plan is back in implement.".into()
            });
        }
        PhaseCommand::Finish { force } => {
            finish(force, planner).await?;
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

async fn finish(force: bool, planner: &Planner) -> Result<(), Failure> {
    let Err(error) = planner.finish(force).await else { return Ok(()) };
    if force || error.code != ErrorCode::InvalidState {
        return Err(error.into());
    }
    let delivery = planner.delivery().await?;
    Err(if delivery.obstacles.is_empty() { error } else { error.next(next_step::in_delivery(&delivery)) }
        .into())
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

async fn deliver(allow_all: bool, plan: &Plan, planner: &Planner, context: &Context) -> CommandResult {
    if plan.state()?.is_none_or(|state| state.phase < PlanPhase::Deliver) {
        planner.move_on().await?;
    }
    let saved = plan.language_config()?.into_iter().flat_map(|config| config.verify_commands);
    let from_plan: Vec<_> =
        saved.chain(plan.tasks()?.tasks.into_iter().filter_map(|task| task.verify)).collect();
    let commands = planner.delivery().await?.checks.into_iter().map(|check| check.command);
    let detected = umpire_plan::project_checks(&context.workspace);
    let commands = commands.filter(|command| {
        from_plan.contains(command) && !detected.iter().any(|check| check.command == *command)
    });
    confirm_commands(
        planner,
        commands.collect(),
        if allow_all { ApprovalMode::AllowAll } else { ApprovalMode::Ask },
    )
    .await?;

    let delivery = planner.run_checks().await?;
    let files: Vec<_> = planner.diff().await?.into_iter().map(|diff| diff.file).collect();
    let mut data = json!(delivery);
    data["files"] = json!(files);
    context.report(&data, || describe_delivery(&delivery, files.len()));
    Ok(match () {
        () if delivery.checks.iter().any(|check| check.passed != Some(true)) => Exit::NotAccepted,
        () if !delivery.obstacles.is_empty() => Exit::NeedsPerson,
        () => Exit::Success,
    })
}

fn describe_delivery(delivery: &Delivery, files: usize) -> String {
    let tasks = delivery.tasks.iter().map(|task| {
        format!(
            "{:7}  {}: {}",
            task.commit.as_ref().map_or("", |commit| commit.short()),
            task.id,
            task.evidence
        )
    });
    let checks = delivery.checks.iter().map(|check| match check.passed {
        Some(true) => format!("passes   {}", check.command),
        _ => format!("FAILS    {}\n{}", check.command, check.output.trim_end()),
    });
    tasks
        .chain([format!("Files changed: {files}\n")])
        .chain(checks)
        .chain([String::new()])
        .chain(delivery.obstacles.iter().cloned())
        .chain([next_step::in_delivery(delivery)])
        .collect::<Vec<_>>()
        .join("\n")
}
