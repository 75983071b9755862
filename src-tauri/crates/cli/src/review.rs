//! `umpire review`: the page about a run or a plan, and the decisions on it.

use std::path::PathBuf;

use serde_json::json;
use umpire_engine::model::{ApprovalMode, ItemAction, Landing, Review, ReviewAction, ReviewOf};
use umpire_engine::review::{Form, Reviewer};
use umpire_engine::{Error, Umpire};

use crate::output::{CommandResult, Context, Exit, Failure, say};
use crate::plan::confirm_commands;
use crate::runs::following::{follow, termination};
use crate::runs::open_umpire;
use crate::runs::starting::{ApprovalFlags, text_or_file};

#[derive(clap::Args)]
pub struct ReviewArgs {
    #[command(flatten)]
    subject: Subject,
    /// First run the tests and checks in a fresh checkout
    #[arg(long)]
    check: bool,
    /// Also write it as Markdown, as for a pull request
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Also write it as one HTML page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<ReviewCommand>,
}

#[derive(clap::Args)]
struct Subject {
    /// A run, or `plan` [default: whichever was worked on last]
    run: Option<String>,
    /// Also run commands that came with a cloned plan
    #[arg(long)]
    allow_all: bool,
}

#[derive(clap::Subcommand)]
enum ReviewCommand {
    /// Accept items, by their ids or by their task's or run's
    Approve {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
    /// Open items again that you approved
    TakeBack {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
    /// Start a turn with your comment and the item's lines
    SendBack {
        id: String,
        /// Your comment, or @FILE
        #[arg(allow_hyphen_values = true)]
        text: String,
        #[command(flatten)]
        approvals: ApprovalFlags,
    },
    /// Take a task's or a run's work out, if the tests pass without it
    Revert {
        id: String,
        /// Also take out the tasks that depend on it
        #[arg(long)]
        with_dependants: bool,
        /// Name its commits and dependants, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Check the work in a fresh checkout, and bring it into the branch that it came from
    Merge {
        #[command(flatten)]
        subject: Subject,
        /// As one commit
        #[arg(long)]
        squash: bool,
    },
    /// Check the work in a fresh checkout, push it, and open a pull request through gh
    PullRequest {
        #[command(flatten)]
        subject: Subject,
        /// [default: the review's title]
        #[arg(long)]
        title: Option<String>,
    },
}

impl Subject {
    async fn of(&self, umpire: &Umpire, context: &Context) -> Result<ReviewOf, Error> {
        match self.run.as_deref() {
            None => umpire.latest_review(&context.workspace).await,
            Some("plan") => Ok(ReviewOf::Plan { folder: context.workspace.clone() }),
            Some(run) => Ok(ReviewOf::Run { run: run.into() }),
        }
    }
}

/// Has the user confirm what the check runs, and lets a signal stop it. Gives the mode to check in.
pub async fn prepare_check(
    umpire: &Umpire,
    reviewer: &Reviewer,
    allow_all: bool,
) -> Result<ApprovalMode, Failure> {
    let mode = if allow_all { ApprovalMode::AllowAll } else { ApprovalMode::Ask };
    confirm_commands(reviewer.planner(), reviewer.unconfirmed(mode).await?, mode).await?;
    let (umpire, asked_to_end) =
        (umpire.clone(), termination().map_err(|error| Error::invalid_state(error.to_string()))?);
    tokio::spawn(async move {
        asked_to_end.await;
        umpire.quit().await;
    });
    Ok(mode)
}

pub async fn run(args: ReviewArgs, context: &Context) -> CommandResult {
    let umpire = &open_umpire().await?;
    umpire.follow_moves(Some(&context.workspace)).await?;
    let Some(command) = args.command else { return show(args, umpire, context).await };
    let with = async |id: &str| umpire.review_with(&context.workspace, id).await;
    match command {
        ReviewCommand::Approve { ids } => {
            let of = with(&ids[0]).await?;
            let (approved, dispute) = umpire.reviewer(&of).await?.approve(&ids).await?;
            if let Some(dispute) = dispute {
                return follow(umpire, context, umpire.agree(&of, &dispute)).await;
            }
            let said = if approved.is_empty() {
                "Nothing was open.".into()
            } else {
                format!("Approved: {}.", approved.join(", "))
            };
            decided(umpire, context, &of, json!({ "approved": approved }), &said).await
        }
        ReviewCommand::TakeBack { ids } => {
            let of = with(&ids[0]).await?;
            let open = umpire.reviewer(&of).await?.take_back(&ids).await?;
            decided(
                umpire,
                context,
                &of,
                json!({ "takenBack": open }),
                &format!("Open again: {}.", open.join(", ")),
            )
            .await
        }
        ReviewCommand::SendBack { id, text, approvals } => {
            let (of, text) = (with(&id).await?, text_or_file(&text)?);
            let sending = umpire.reviewer(&of).await?.way_back(&id, &text).await?;
            if sending.starts_a_turn() {
                return follow(umpire, context, umpire.send_back(sending, approvals.change())).await;
            }
            let said = "The next `umpire loop` takes the task up, with your comment.";
            decided(umpire, context, &of, json!({ "sentBack": id }), said).await
        }
        ReviewCommand::Revert { id, with_dependants, dry_run } => {
            let of = with(&id).await?;
            let reviewer = umpire.reviewer(&of).await?;
            let reversal = match dry_run {
                true => reviewer.reversal(&id).await?,
                false => {
                    prepare_check(umpire, &reviewer, false).await?;
                    reviewer.revert(&id, with_dependants).await?
                }
            };
            let (task, dependants) = (&reversal.task, reversal.dependants.join(", "));
            let mut said = match dry_run {
                true => format!("This would revert {task}."),
                false => format!("Reverted {task}."),
            };
            said.extend(
                reversal.commits.iter().map(|commit| format!("\n  {} {}", commit.id.short(), commit.subject)),
            );
            if !reversal.failing_again.is_empty() {
                said += &format!("\nWithout it, these fail again: {}.", reversal.failing_again.join(", "));
            }
            if !dependants.is_empty() {
                let fate = if with_dependants { "go with it" } else { "stay" };
                said += &format!("\nThese tasks depend on it, and {fate}: {dependants}.");
            }
            decided(umpire, context, &of, json!(reversal), &said).await
        }
        ReviewCommand::Merge { subject, squash } => {
            let of = subject.of(umpire, context).await?;
            let (reviewer, landing) =
                (umpire.reviewer(&of).await?, if squash { Landing::Squash } else { Landing::Merge });
            let mode = prepare_check(umpire, &reviewer, subject.allow_all).await?;
            if let Some(holder) = reviewer.merge(landing, mode).await? {
                return follow(umpire, context, umpire.end_worktree(&holder, landing.into())).await;
            }
            decided(umpire, context, &of, json!({ "merged": true }), &reviewer.review().await?.place).await
        }
        ReviewCommand::PullRequest { subject, title } => {
            let reviewer = umpire.reviewer(&subject.of(umpire, context).await?).await?;
            pull_request(umpire, context, &reviewer, title, subject.allow_all).await
        }
    }
}

pub async fn pull_request(
    umpire: &Umpire,
    context: &Context,
    reviewer: &Reviewer,
    title: Option<String>,
    allow_all: bool,
) -> CommandResult {
    let url = reviewer.pull_request(title, "", prepare_check(umpire, reviewer, allow_all).await?).await?;
    context.report(&json!({ "url": url }), || url.clone());
    Ok(Exit::Success)
}

async fn decided(
    umpire: &Umpire,
    context: &Context,
    of: &ReviewOf,
    mut data: serde_json::Value,
    said: &str,
) -> CommandResult {
    let Review { headline, actions, .. } = umpire.reviewer(of).await?.review().await?;
    data["headline"] = json!(headline);
    let subject = match of {
        ReviewOf::Plan { .. } => "plan",
        ReviewOf::Run { run } => run,
    };
    let next = match actions.contains(&ReviewAction::Merge) {
        true => format!(" Next: `umpire review merge {subject}`."),
        false => String::new(),
    };
    context.report(&data, || format!("{said}\n{headline}.{next}"));
    Ok(Exit::Success)
}

async fn show(args: ReviewArgs, umpire: &Umpire, context: &Context) -> CommandResult {
    let reviewer = umpire.reviewer(&args.subject.of(umpire, context).await?).await?;
    let review = match args.check {
        true => reviewer.check(prepare_check(umpire, &reviewer, args.subject.allow_all).await?).await?,
        false => reviewer.review().await?,
    };
    for (path, form) in [(&args.markdown, Form::Markdown), (&args.html, Form::Html)] {
        let Some(path) = path else { continue };
        let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        folder.and_then(|()| std::fs::write(path, review.written(form))).map_err(Error::at(path))?;
    }
    match context.json {
        true => context.report(&review, String::new),
        false => print(&review, args.subject.run.as_deref()),
    }
    Ok(exit(&review))
}

pub fn exit(review: &Review) -> Exit {
    match () {
        () if review.has_failing_check() => Exit::NotAccepted,
        () if review.needs_a_person() => Exit::NeedsPerson,
        () => Exit::Success,
    }
}

/// `subject` is the word by which the user named it.
pub fn print(review: &Review, subject: Option<&str>) {
    say(format!("{}\n\n{}", review.written(Form::Text), next_steps(review, subject)).trim_end());
}

pub fn next_steps(review: &Review, subject: Option<&str>) -> String {
    let subject = subject.map(|word| format!(" {word}")).unwrap_or_default();
    let of_items = [
        (ItemAction::Approve, "approve ID"),
        (ItemAction::SendBack, "send-back ID \"COMMENT\""),
        (ItemAction::Revert, "revert ID"),
        (ItemAction::TakeBack, "take-back ID"),
    ];
    let of_items = of_items
        .into_iter()
        .filter(|(action, _)| review.items.iter().any(|item| item.actions.contains(action)));
    let holder = review.holder.as_deref().unwrap_or_default();
    let of_the_whole = review.actions.iter().map(|action| match action {
        ReviewAction::Merge => format!("review merge{subject}"),
        ReviewAction::Squash => format!("review merge{subject} --squash"),
        ReviewAction::PullRequest => format!("review pull-request{subject}"),
        ReviewAction::Check => format!("review{subject} --check"),
        ReviewAction::Finish => "plan finish".into(),
        ReviewAction::KeepBranch => format!("worktree {holder} keep"),
        ReviewAction::Discard => format!("worktree {holder} discard"),
    });
    let commands = of_items.map(|(_, words)| format!("review {words}")).chain(of_the_whole);
    let commands: String = commands.map(|words| format!("\n  umpire {words}")).collect();
    let obstacles: String = review.obstacles.iter().map(|obstacle| format!("{obstacle}\n")).collect();
    if commands.is_empty() { obstacles } else { format!("{obstacles}You can:{commands}") }
}
