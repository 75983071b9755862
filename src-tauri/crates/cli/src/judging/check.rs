//! The call on the working tree.

use std::fs;

use serde_json::json;
use umpire_engine::referee::{
    Allowances, AnyProof, Call, CallRule, CheckResult, Phase, ProjectSuite, Referee, RefereeError,
    TurnToCall, Unchanged, Verdict, task_names,
};

use super::reports::{self, Entry};
use super::{Project, SharedArgs, failure, git_failure};
use crate::output::{CommandResult, Context, Exit, Failure, warn};
use crate::runs::starting::text_or_file;

/// The exit code with which a hook tells an agent to go on.
const BLOCK: Exit = Exit::InvalidInput;

#[derive(Clone, Copy, clap::ValueEnum)]
enum CheckedPhase {
    /// One new test fails, and production code gained at most a stub
    Red,
    /// The tests pass, are unchanged, and run every added line
    Green,
    /// The tests passed and still pass, and assert what they did
    Refactor,
    /// A new test passes, and production code is unchanged
    Pin,
    /// The tests pass; new ones are welcome, and earlier ones are intact
    Repair,
}

#[derive(clap::Args)]
pub struct CheckArgs {
    /// The rules to judge by [default with --hook: repair]
    #[arg(ignore_case = true, required_unless_present = "hook")]
    phase: Option<CheckedPhase>,
    /// The commit to compare with
    #[arg(long, default_value = "HEAD", value_name = "REV")]
    base: String,
    /// What was asked for, or @FILE. Failing tests that it names must pass, and a fix may single out a case that it names
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    task: Option<String>,
    /// Let the tests that fail in the base go on failing
    #[arg(long)]
    accept_known: bool,
    /// An earlier test that a red or a repair may change or delete; may be repeated
    #[arg(long, value_name = "TEST")]
    changes_test: Vec<String>,
    /// Let earlier tests and the runner's configuration change
    #[arg(long)]
    allow_test_changes: bool,
    /// Let a repair pass only with a new test that fails in the base
    #[arg(long)]
    require_new_test: bool,
    /// Act as an agent's stop hook: silent if all is well, or else exit code 2 with the reasons
    #[arg(long)]
    hook: bool,
    #[command(flatten)]
    shared: SharedArgs,
}

pub async fn run(args: CheckArgs, context: &Context) -> CommandResult {
    match check(&args, context).await {
        // An agent would take this code for a refusal, and keep working on what it cannot mend.
        Err(failure) if args.hook && failure.exit == BLOCK => Err(Failure { exit: Exit::General, ..failure }),
        result => result,
    }
}

async fn check(args: &CheckArgs, context: &Context) -> CommandResult {
    // In a run, the run makes the call.
    if args.hook && umpire_process::enclosing_run().is_some() {
        return Ok(Exit::Success);
    }
    let project = Project::open(&context.workspace).await?;
    let base = if args.base == "HEAD" {
        project.repo.head_tree().await
    } else {
        project.repo.tree_of(&args.base).await
    };
    let base = base.map_err(git_failure)?;
    let task = args.task.as_deref().map(text_or_file).transpose()?.unwrap_or_default();
    let (referee, suite) = project.referees(&base, &args.shared).await?;
    let after = referee.checkpoint().await.map_err(failure)?;
    // An agent that was told once and changed nothing has given up, and must be able to stop.
    let last_refused = project.state.join("last-refused");
    let is_unchanged = project.repo.changed_paths(&base, &after).await.map_err(git_failure)?.is_empty();
    if args.hook
        && (is_unchanged || fs::read_to_string(&last_refused).is_ok_and(|tree| tree == after.as_str()))
    {
        return Ok(Exit::Success);
    }

    let before = referee.test_elsewhere(&base, project.io("base")).await.map_err(failure)?.facts;
    let is_known = |test: &String| args.accept_known && !task_names(&task, test);
    let allowances = Allowances {
        known_failures: before.failing().into_iter().filter(is_known).collect(),
        changed_tests: args.changes_test.clone(),
        allow_test_changes: args.allow_test_changes,
        requires_new_test: args.require_new_test,
        task,
        ..Allowances::default()
    };
    let phase = match args.phase {
        Some(CheckedPhase::Red) => Phase::Red,
        Some(CheckedPhase::Green) => Phase::Green,
        Some(CheckedPhase::Refactor) => Phase::Refactor,
        Some(CheckedPhase::Pin) => Phase::Pin,
        Some(CheckedPhase::Repair) | None => Phase::Repair,
    };
    let turn = TurnToCall { phase, before: &before, after: &after, allowances: &allowances };
    let called = referee.call(turn, project.io("tests")).await.map_err(failure)?;
    let mut call = called.call;
    if phase == Phase::Repair {
        if let Some(suite) = suite.filter(|_| call.stands() && ProjectSuite::is_wanted_beside(&before)) {
            call = hold_to_suite(&project, suite, turn, call).await.map_err(failure)?;
        }
        call = AnyProof { before: before.state(), is_verified: false, is_task: false }.judge(call);
        if is_unchanged {
            call = Unchanged { is_task: false }.judge(call);
        }
    }
    let call = &call;
    let entry = Entry { title: "Working tree".into(), verdict: call.verdict(), notes: vec![], call };
    let entries = [entry];
    args.shared.write_reports(&entries, reports::markdown(&entries))?;

    let text = || {
        let mut text = reports::text(call);
        if call.cites(CallRule::NotGreenBefore) {
            text += &format!(
                "\n\nPass --accept-known to go on with those failures. If they need ignored files, list those as `copy` under [worktree] in umpire.toml. The base's output is in {}.",
                project.log("base").display()
            );
        } else if !call.shortfalls.is_empty() && !called.excerpt.trim().is_empty() {
            text += &format!("\n\nThe tests printed:\n{}", called.excerpt.trim_end());
        }
        text
    };
    if !args.hook {
        context.report(&data(call), text);
        return Ok(reports::exit([call.verdict()]));
    }
    if call.accepted() {
        return Ok(Exit::Success);
    }
    // Without a note the agent is only told once more.
    let _ = fs::write(last_refused, after.as_str());
    if call.verdict() != Verdict::Review {
        warn(&text());
        return Ok(BLOCK);
    }
    // Only a person can settle a review, so the agent hears of each reason once, whatever else it changes.
    let last_review = project.state.join("last-review");
    let told = fs::read_to_string(&last_review).unwrap_or_default();
    let reasons = call
        .warnings
        .iter()
        .map(|found| format!("{base} {} {:?} {:?}\n", found.rule, found.file, found.test));
    let reasons: Vec<_> = reasons.collect();
    if reasons.iter().all(|reason| told.contains(reason)) || fs::write(last_review, reasons.concat()).is_err()
    {
        return Ok(Exit::Success);
    }
    warn(&format!("{}\n\nUndo that, or tell the user why it is right. You are told only once.", text()));
    Ok(BLOCK)
}

async fn hold_to_suite(
    project: &Project,
    (command, referee): (String, Referee),
    turn: TurnToCall<'_>,
    call: Call,
) -> Result<Call, RefereeError> {
    let command = &command;
    let before = &match referee.test_elsewhere(&turn.before.tree, project.io("suite")).await {
        Err(error @ RefereeError::CouldNotStart { .. }) => {
            return Ok(ProjectSuite { command, ran: Err(error.to_string()) }.judge(call));
        }
        baseline => baseline?.facts,
    };
    let allowances = &ProjectSuite::allowances(turn.allowances, before);
    let called = referee.call(TurnToCall { before, allowances, ..turn }, project.io("suite")).await?;
    Ok(ProjectSuite { command, ran: Ok((before.state(), &called)) }.judge(call))
}

fn data(call: &Call) -> serde_json::Value {
    let mut data = json!(call);
    data["accepted"] = json!(call.accepted());
    data["notChecked"] =
        json!(call.checks.iter().filter(|check| check.result == CheckResult::NotChecked).collect::<Vec<_>>());
    data
}
