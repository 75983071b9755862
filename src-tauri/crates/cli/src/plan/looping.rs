//! `loop`: does the plan's tasks.

use serde_json::Value;
use umpire_engine::agents::AgentSpec;
use umpire_engine::model::{AgentChoice, ApprovalMode, PlanWork, RunOptions, RunSpec, Team, Work};
use umpire_engine::narrator::Detail;
use umpire_engine::plan::Planner;
use umpire_engine::{Error, Umpire};
use umpire_plan::{Plan, PlanError, PlanPhase};

use super::init::{known_tool, usual_command};
use super::{confirm, next_step};
use crate::output::{CommandResult, Context, Exit, Failure, warn};
use crate::runs::following::follow_with;
use crate::runs::open_umpire;
use crate::runs::starting::{ChallengeFlags, RunFlags};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  umpire loop --tool claude\n  umpire loop --jobs 4 --unattended\n  \
                        umpire loop --pair --tool hermes --two claude")]
pub struct LoopArgs {
    /// Start at most this many tasks [default: five more than the plan has]
    max: Option<u32>,
    /// A known agent, acp:COMMAND or cmd:COMMAND [default: the one given to init]
    #[arg(long, value_name = "A", visible_alias = "agent")]
    tool: Option<String>,
    /// A program that takes its prompt on standard input
    #[arg(long, value_name = "CMD")]
    custom: Option<String>,
    /// The agent's model, by the agent's own name for it
    #[arg(long)]
    model: Option<String>,
    /// Show what the agents say and do
    #[arg(long)]
    visible: bool,
    /// The test command [default: from umpire.toml, or detected]
    #[arg(long, value_name = "CMD", visible_alias = "verify")]
    test: Option<String>,
    /// How many rounds a task gets
    #[arg(long, default_value_t = 5)]
    rounds: u32,
    /// How many tasks run at once, each in its own worktree
    #[arg(long, value_name = "N", default_value_t = 1)]
    jobs: u32,
    /// Do test-first tasks as ping-pong
    #[arg(long)]
    pair: bool,
    /// Player Two's agent; implies --pair
    #[arg(long, value_name = "A")]
    two: Option<String>,
    /// Give each task to a Lead with Research, Coder and QA
    #[arg(long, conflicts_with_all = ["pair", "two"])]
    team: bool,
    #[command(flatten)]
    challenge: ChallengeFlags,
    #[command(flatten)]
    flags: RunFlags,
}

pub async fn run(args: LoopArgs, plan: &Plan, context: &Context) -> CommandResult {
    let phase = plan.state()?.ok_or(PlanError::NoState)?.phase;
    let umpire = &open_umpire().await?;
    let planner = umpire.plan(&context.workspace).await?;
    let options = RunOptions { challenge: args.challenge.options(None), ..args.flags.options() };
    let name = match (args.custom, args.tool) {
        (Some(command), _) => format!("cmd:{command}"),
        (None, Some(tool)) => tool,
        (None, None) if phase != PlanPhase::Implement && !plan.loop_notice().exists() => {
            return Err(Error::invalid_state(format!(
                "The loop works in implement, and the plan is in {phase}."
            ))
            .next(next_step::for_plan(&planner.view().await?))
            .into());
        }
        (None, None) => configured_agent(plan, &planner, options.approvals).await?,
    };
    if options.approvals == ApprovalMode::Unattended && !name.starts_with("cmd:") {
        offer_starter_rules(umpire, &planner, context).await?;
    }
    let agent = AgentChoice { model: args.model, ..AgentChoice::named(name) };
    let work = PlanWork {
        two: args.two.map(AgentChoice::named).or(args.pair.then(|| agent.clone())),
        team: args.team.then(|| Team { research: agent.clone(), coder: agent.clone(), qa: agent.clone() }),
        jobs: Some(args.jobs),
        max_tasks: args.max,
        agent,
    };
    let workspace = context.workspace.clone();
    let spec =
        RunSpec { workspace, work: Work::Plan(work), test_command: args.test, rounds: args.rounds, options };
    follow_with(umpire, context, if args.visible { Detail::Work } else { Detail::Calls }, umpire.start(spec))
        .await
}

pub async fn configured_agent(plan: &Plan, planner: &Planner, mode: ApprovalMode) -> Result<String, Failure> {
    let name = named_agent(plan)?.ok_or_else(|| {
        Failure::invalid_input("No agent is configured.")
            .suggest("Name one with --tool, or run `umpire init`.")
    })?;
    if let Ok(AgentSpec::Cmd(command) | AgentSpec::Acp(command)) = name.parse() {
        confirm_commands(planner, vec![command], mode).await?;
    }
    Ok(name)
}

/// The agent that was given to `init`.
pub fn named_agent(plan: &Plan) -> Result<Option<String>, Failure> {
    let config = plan.config()?;
    let text = |key| config.get(key).and_then(Value::as_str).map(str::trim).filter(|text| !text.is_empty());
    let by_command =
        |command| ["claude", "amp", "codex"].into_iter().find(|tool| usual_command(tool) == Some(command));
    match (text("toolCommand").map(|command| (command, by_command(command))), text("tool")) {
        (Some((_, Some(tool))), _) => Ok(Some(tool.into())),
        (Some((command, None)), _) => Ok(Some(format!("cmd:{command}"))),
        (None, Some(tool)) => Ok(Some(known_tool(tool)?)),
        (None, None) => Ok(None),
    }
}

/// Refuses commands that came with a cloned plan, unless the user reads and accepts them now.
pub async fn confirm_commands(
    planner: &Planner,
    commands: Vec<String>,
    mode: ApprovalMode,
) -> Result<(), Failure> {
    let commands = planner.unconfirmed(commands, mode).await?;
    if commands.is_empty() {
        return Ok(());
    }
    let message = format!("This plan came with the repository, and runs:\n  {}", commands.join("\n  "));
    if mode != ApprovalMode::Unattended && confirm(&format!("{message}\nRun that?")) == Some(true) {
        return Ok(planner.confirm_commands(commands).await?);
    }
    Err(Failure::new(Exit::NeedsPerson, "NEEDS_PERSON", message)
        .suggest("Confirm it in a terminal, or allow it with `umpire rules allow`."))
}

async fn offer_starter_rules(umpire: &Umpire, planner: &Planner, context: &Context) -> Result<(), Failure> {
    let rules = planner.loop_preview().await?.starter_rules;
    if rules.is_empty() || context.json {
        return Ok(());
    }
    let lines: String = rules.iter().map(|rule| format!("\n  {}", rule.to_command_line())).collect();
    warn(&format!(
        "Unattended, the agent is denied what no rule allows. These would let it edit and check its work:{lines}"
    ));
    if confirm("Save them for this project?") == Some(true) {
        let project = umpire.open_project(&context.workspace).await?.id;
        for rule in &rules {
            umpire.save_rule(project, rule).await?;
        }
    }
    Ok(())
}
