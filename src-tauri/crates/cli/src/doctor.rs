//! `umpire doctor`.

use std::path::PathBuf;

use serde_json::json;
use umpire_engine::agents::AgentSpec;
use umpire_engine::model::{ApprovalMode, Diagnosis, Health, Intent};
use umpire_engine::process::CancellationToken;
use umpire_engine::{Error, ErrorCode};

use crate::output::{CommandResult, Context, Exit, Failure, envelope, print_json, say};
use crate::runs::following::termination;
use crate::runs::open_umpire;
use crate::runs::starting::{ApprovalFlags, agent};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  umpire doctor\n  umpire doctor --jobs 4 --agent claude --allow-all")]
pub struct DoctorArgs {
    /// How many tasks will run at once, each in its own worktree
    #[arg(long, value_name = "N", default_value_t = 1)]
    jobs: u32,
    /// An agent that will work; repeat it for more [default: the one given to init, or hermes]
    #[arg(long = "agent", value_name = "A", visible_alias = "tool")]
    agents: Vec<String>,
    /// Use this Hermes program
    #[arg(long, value_name = "PATH")]
    hermes: Option<PathBuf>,
    /// The test command [default: from umpire.toml, or detected]
    #[arg(long, value_name = "CMD", visible_alias = "verify")]
    test: Option<String>,
    /// End a test run after this long [default: 1800]
    #[arg(long, value_name = "SECONDS")]
    test_timeout: Option<u32>,
    /// The run will work in a worktree, also with one job
    #[arg(long)]
    worktree: bool,
    #[command(flatten)]
    approvals: ApprovalFlags,
}

pub async fn run(args: DoctorArgs, context: &Context) -> CommandResult {
    let umpire = open_umpire().await?;
    let mut names = args.agents;
    if names.is_empty() {
        let named = crate::plan::named_agent(&umpire_plan::Plan::open(&context.workspace))?;
        // The doctor starts an ACP agent, and this command may have come with the repository.
        if let Some(Ok(AgentSpec::Acp(command))) = named.as_deref().map(str::parse) {
            let planner = umpire.plan(&context.workspace).await?;
            crate::plan::confirm_commands(&planner, vec![command], ApprovalMode::Ask).await?;
        }
        names.push(named.unwrap_or_else(|| "hermes".into()));
    }
    let approvals = args.approvals.change();
    let intent = Intent {
        workspace: context.workspace.clone(),
        agents: names.into_iter().map(|name| agent(name, args.hermes.as_deref())).collect(),
        test_command: args.test,
        test_timeout_seconds: args.test_timeout,
        jobs: args.jobs,
        commits: true,
        uses_worktrees: args.worktree,
        approvals: approvals.mode.unwrap_or(ApprovalMode::Unattended),
        accept_unasked: approvals.accept_unasked,
    };
    let cancel = CancellationToken::new();
    let asked_to_end = termination().map_err(|error| Error::new(ErrorCode::General, error.to_string()))?;
    let guard = cancel.clone().drop_guard();
    tokio::spawn(async move {
        asked_to_end.await;
        drop(guard);
    });
    let findings = umpire.doctor(intent, cancel).await?;

    let problem = findings.iter().find(|found| found.health == Health::Problem);
    let failure = problem
        .map(|found| Failure::from(Error::new(found.code.unwrap_or(ErrorCode::General), &found.message)));
    if context.json {
        let mut result = envelope(&json!({ "ready": problem.is_none(), "findings": findings }));
        if let Some((found, failure)) = problem.zip(failure.as_ref()) {
            result["success"] = json!(false);
            result["error"] = json!({ "code": failure.code, "message": found.message, "recoverable": true, "suggestedAction": found.remedy });
        }
        print_json(&result);
    } else {
        findings.iter().for_each(|found| say(&line(found)));
        say(if problem.is_some() {
            "\nA night's run will not work yet."
        } else {
            "\nReady for a night's run."
        });
    }
    Ok(failure.map_or(Exit::Success, |failure| failure.exit))
}

fn line(found: &Diagnosis) -> String {
    let mark = match found.health {
        Health::Fine => "ok",
        Health::Warning => "warning",
        Health::Problem => "PROBLEM",
    };
    let lines: Vec<_> =
        found.message.lines().chain(found.remedy.iter().flat_map(|text| text.lines())).collect();
    format!("{mark:<8} {:<9} {}", found.check, lines.join(&format!("\n{:19}", "")))
}
