//! The commands that start, show and steer runs.

mod asking;
mod bell;
mod bringing_back;
pub mod following;
mod news;
mod showing;
pub mod starting;
mod status_line;
mod task_headings;

use std::io::IsTerminal;

use umpire_engine::model::{
    ApprovalChange, ApprovalMode, Control, RunResult, RunState, RunStatus, WorktreeEnd,
};
use umpire_engine::narrator::Detail;
use umpire_engine::{Error, Home, Umpire};

use self::news::News;
use crate::output::{CommandResult, Context, Exit};
use following::{follow, follow_with};
use starting::{ApprovalFlags, PairArgs, RaceArgs, RunArgs};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum RunCommand {
    /// Feed failures back to an agent until a command passes
    #[command(
        after_help = "Examples:\n  umpire run --task \"Fix the rounding of totals\" --verify \"npm test\"\n  \
                            umpire run --task @bug.md --verify pytest --agent claude --commit"
    )]
    Run(RunArgs),
    /// Let two agents alternate failing tests and the code that passes them
    #[command(
        after_help = "Examples:\n  umpire pair --item \"plain seconds\" --item \"hours\" --test pytest\n  \
                            umpire pair --checklist TODO.md --one claude --two me"
    )]
    Pair(PairArgs),
    /// Let several agents try one task, and rank their work by measuring it
    #[command(
        after_help = "Examples:\n  umpire race --task @bug.md --agent claude --agent hermes --verify pytest\n  \
                            umpire race --task @bug.md --agent claude --model opus --model haiku --land squash"
    )]
    Race(RaceArgs),
    /// Choose an attempt of a race, by its number or its run
    #[command(after_help = "Example:\n  umpire pick k3f9 2 --land merge")]
    Pick {
        run: String,
        attempt: String,
        /// Test it with what your branch has gained, and bring it in
        #[arg(long, value_name = "HOW", value_parser = ["merge", "squash"])]
        land: Option<String>,
    },
    /// Watch a sample run with scripted agents
    Practice,
    /// List the project's runs
    Runs,
    /// Show a run: its turns, calls and result
    #[command(after_help = "Examples:\n  umpire show k3f9\n  umpire show k3f9 --turn 2 --diff")]
    Show(showing::ShowArgs),
    /// Stop a run and all its processes
    Stop { run: String },
    /// Pause a run after its current turn
    Pause { run: String },
    /// Go on with a paused, stopped or interrupted run [default: the latest]
    #[command(after_help = "Examples:\n  umpire resume\n  umpire resume k3f9 --unattended")]
    Resume {
        run: Option<String>,
        #[command(flatten)]
        approvals: ApprovalFlags,
    },
    /// Add a message to a run's next turn
    #[command(after_help = "Example:\n  umpire say k3f9 \"Keep the old function name\"")]
    Say { run: String, text: String },
    /// Give a run that has ended more to do, in the same conversation
    #[command(after_help = "Example:\n  umpire follow-up k3f9 \"Round refunds in the same way\"")]
    FollowUp {
        run: String,
        text: String,
        #[command(flatten)]
        approvals: ApprovalFlags,
    },
    /// Answer what a run is waiting for
    Answer { run: String },
    /// Go back to before a turn; it and later turns are set aside
    #[command(after_help = "Example:\n  umpire rewind k3f9 4 && umpire resume k3f9")]
    Rewind {
        run: String,
        turn: u32,
        /// Also take your own commits since then off the branch; they are kept under refs/umpire/
        #[arg(long)]
        force: bool,
    },
    /// Accept a turn that Umpire refused; later turns are set aside, and its commit says so
    #[command(after_help = "Example:\n  umpire overrule k3f9 4")]
    Overrule { run: String, turn: u32 },
    /// Ask a ping-pong run for a refactor as soon as its suite is green
    Refactor { run: String },
    /// Let a ping-pong run go on without testing the error paths that it lists
    Waive { run: String },
    /// Put work that was set aside back into the tree, by its number or its ref [default: the latest]
    #[command(
        after_help = "Examples:\n  umpire bring-back k3f9 --dry-run\n  umpire bring-back k3f9 2 src/totals.js docs"
    )]
    BringBack(bringing_back::BringBackArgs),
    /// Merge, squash, keep or discard what a run did in its worktree
    #[command(after_help = "Example:\n  umpire worktree k3f9 squash")]
    Worktree { run: String, end: Ending },
    /// Delete the project's finished runs with their logs, unless they hold work that was set aside
    #[command(after_help = "Example:\n  umpire prune --older-than 7 --dry-run")]
    Prune {
        /// Only runs that ended at least this long ago
        #[arg(long, value_name = "DAYS", default_value_t = 30)]
        older_than: u32,
        /// List them, and delete nothing
        #[arg(long)]
        dry_run: bool,
        /// Also delete the runs that hold work that was set aside, and that work
        #[arg(long)]
        force: bool,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Ending {
    /// Test the merged tree, then add the run's commits to your branch
    Merge,
    /// The same, as one commit
    Squash,
    /// Remove the folder and leave the branch
    Keep,
    /// Remove both; the commits stay under refs/umpire/
    Discard,
}

pub async fn open_umpire() -> Result<Umpire, Error> {
    let home = Home::find()?;
    umpire_engine::start_diagnostic_log(&home);
    Umpire::open(home).await
}

pub async fn run(command: RunCommand, context: &Context) -> CommandResult {
    let umpire = &open_umpire().await?;
    umpire.follow_moves(Some(&context.workspace)).await?;
    let steer = async |run: &str, control, done: &str| {
        let news = News::from_now(umpire, run).await?;
        umpire.control(run, control).await?;
        report(context, &umpire.state(run).await?, &news.and(done).await?)
    };
    match command {
        RunCommand::Run(args) => follow(umpire, context, umpire.start(args.spec(context)?)).await,
        RunCommand::Pair(args) => follow(umpire, context, umpire.start(args.spec(context)?)).await,
        RunCommand::Race(args) => {
            follow_with(umpire, context, Detail::Calls, umpire.start(args.spec(context)?)).await
        }
        RunCommand::Pick { run, attempt, land } => {
            follow(umpire, context, umpire.pick(&run, &attempt, land.as_deref().map(starting::landing))).await
        }
        RunCommand::Practice => follow(umpire, context, umpire.practice()).await,
        RunCommand::Runs => showing::list(umpire, context).await,
        RunCommand::Show(args) => showing::show(umpire, context, args).await,
        RunCommand::Stop { run } => {
            let news = News::from_now(umpire, &run).await?;
            let state = umpire.stop(&run).await?;
            report(context, &state, &news.and("Stopped. The files stay as they are.").await?)
        }
        RunCommand::Pause { run } => {
            steer(&run, Control::Pause, "It pauses after this turn, until `umpire resume`.").await
        }
        RunCommand::Resume { run, approvals } => {
            let run = match run {
                Some(run) => umpire.state(&run).await?,
                None => umpire.state(&latest_to_resume(umpire, context).await?).await?,
            };
            if run.is_live() && run.is_pausing() {
                return steer(&run.id, Control::Unpause, "It goes on.").await;
            }
            follow(umpire, context, umpire.resume(&run.id, approvals.change())).await
        }
        RunCommand::Say { run, text } => {
            steer(&run, Control::Message { text, images: Vec::new(), key: None }, "It goes to the next turn.")
                .await
        }
        RunCommand::FollowUp { run, text, approvals } => {
            follow(
                umpire,
                context,
                umpire.follow_up(&run, &starting::text_or_file(&text)?, approvals.change()),
            )
            .await
        }
        RunCommand::Answer { run } => {
            let state = umpire.state(&run).await?;
            let has_ended_asking =
                state.outcome.is_some_and(|outcome| outcome.result == RunResult::NeedsPerson);
            if !has_ended_asking || !std::io::stdin().is_terminal() {
                return asking::answer_once(umpire, &run).await;
            }
            // It asks again when it goes on, and this time somebody is there.
            let mode =
                (state.spec.options.approvals == ApprovalMode::Unattended).then_some(ApprovalMode::Ask);
            follow(umpire, context, umpire.resume(&run, ApprovalChange { mode, accept_unasked: false })).await
        }
        RunCommand::Rewind { run, turn, force } => {
            steer(&run, Control::Rewind { turn, force }, &format!("Back to before turn {turn}.")).await
        }
        RunCommand::Overrule { run, turn } => {
            steer(&run, Control::Overrule { turn }, &format!("Turn {turn} is accepted.")).await
        }
        RunCommand::Refactor { run } => {
            steer(&run, Control::RequestRefactor, "A refactor follows the next green.").await
        }
        RunCommand::Waive { run } => {
            steer(&run, Control::WaiveDebts, "The listed error paths are waived.").await
        }
        RunCommand::Worktree { run, end: Ending::Merge } => {
            follow(umpire, context, umpire.end_worktree(&run, WorktreeEnd::Merge)).await
        }
        RunCommand::Worktree { run, end: Ending::Squash } => {
            follow(umpire, context, umpire.end_worktree(&run, WorktreeEnd::Squash)).await
        }
        RunCommand::Worktree { run, end } => {
            let (end, done) = match end {
                Ending::Keep => (WorktreeEnd::Keep, "Its folder is gone, and its branch stays."),
                _ => (WorktreeEnd::Discard, "Its folder and its branch are gone."),
            };
            let news = News::from_now(umpire, &run).await?;
            let outcome = umpire.end_worktree(&run, end).await?.outcome().await;
            let state = umpire.state(&run).await?;
            if !state.race.is_empty() && outcome.error.is_none() {
                return report(context, &state, &outcome.message);
            }
            if state.worktree_end.is_none() {
                return Err(Error::invalid_state(outcome.message).into());
            }
            report(context, &state, &news.and(done).await?)
        }
        RunCommand::Prune { older_than, dry_run, force } => {
            showing::prune(umpire, context, older_than, dry_run, force).await
        }
        RunCommand::BringBack(args) => bringing_back::bring_back(umpire, context, args).await,
    }
}

/// A paused run goes first: it holds its folder, so no earlier one could go on there.
async fn latest_to_resume(umpire: &Umpire, context: &Context) -> Result<String, Error> {
    let project = umpire.open_project(&context.workspace).await?.id;
    let runs = umpire.runs(project).await?;
    match runs.into_iter().find(|run| run.parent.is_none() && run.status == RunStatus::Paused) {
        Some(paused) => Ok(paused.id),
        None => Ok(umpire.latest_unfinished(project).await?.id),
    }
}

fn report(context: &Context, state: &RunState, done: &str) -> CommandResult {
    let next = state.outcome.as_ref().and_then(|outcome| outcome.next_step.as_deref()).unwrap_or("");
    context.report(state, || format!("Run {}: {done} {next}", state.id).trim_end().into());
    Ok(Exit::Success)
}
