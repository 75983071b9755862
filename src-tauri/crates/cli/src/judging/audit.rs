//! The calls on a range of commits.

use serde_json::json;
use umpire_engine::model::Review;
use umpire_engine::referee::{AuditedCommit, Auditor, Verdict};
use umpire_engine::review::{AuditedEntry, Form, Settlements};

use super::reports::{self, Entry};
use super::{Project, SharedArgs, failure, git_failure};
use crate::output::{CommandResult, Context, Failure, say};
use crate::runs::open_umpire;

#[derive(clap::Args)]
pub struct AuditArgs {
    /// The commits, as git names them: `main..HEAD`, or `HEAD^!` for one
    range: String,
    /// Pass a refused commit whose trailer says that the user overruled the call
    #[arg(long)]
    allow_overruled: bool,
    /// Take the word of approvals that came with the repository, for runs that were not made here
    #[arg(long)]
    allow_approved: bool,
    /// Let the commits that claim no phase change earlier tests
    #[arg(long)]
    allow_test_changes: bool,
    #[command(flatten)]
    shared: SharedArgs,
}

pub async fn run(args: AuditArgs, context: &Context) -> CommandResult {
    let project = Project::open(&context.workspace).await?;
    let commits = project.repo.log(&args.range).await.map_err(|error| {
        git_failure(error).suggest("Give a range such as main..HEAD. In CI, fetch the whole history first.")
    })?;
    let Some(first) = commits.first() else {
        return Err(Failure::invalid_input(format!("There are no commits in `{}`.", args.range))
            .suggest("Name the older end first, as in main..HEAD."));
    };
    let base = match first.parents.first() {
        Some(parent) => project.repo.tree_of(parent.as_str()).await,
        None => project.repo.empty_tree().await,
    };
    let (referee, suite) = project.referees(&base.map_err(git_failure)?, &args.shared).await?;
    let mut auditor = Auditor::new(referee, suite.map(|(_, referee)| referee), args.allow_test_changes);
    auditor.find_reverts(&commits).await.map_err(failure)?;
    let has_reviews = commits.iter().any(|commit| commit.trailer("Umpire-Call").any(|call| call == "review"));
    let settlements = match has_reviews {
        true => open_umpire().await?.settlements(&project.repo, &commits, args.allow_approved).await?,
        false => Settlements::default(),
    };
    let mut audited = vec![];
    for commit in &commits {
        let mut result = auditor.audit(commit, project.io("audit")).await.map_err(failure)?;
        result.approved = !result.reverted && settlements.cover(commit, &result.call);
        result.accepted |= result.approved || args.allow_overruled && result.overruled;
        if !context.json {
            say(&reports::line(&entry(&result)));
        }
        audited.push(result);
    }
    let entries: Vec<_> = audited.iter().map(entry).collect();
    let mut told = Vec::new();
    for (commit, (result, entry)) in
        commits.iter().zip(audited.iter().zip(&entries)).filter(|_| args.shared.markdown.is_some())
    {
        let description = project.repo.description_of(commit).await.map_err(git_failure)?;
        let body = description.split_once("\n\n").map_or("", |(_, body)| body).into();
        told.push(AuditedEntry { commit: result, body, notes: entry.notes.clone() });
    }
    let review = Review::of_audit(&args.range, &told).written(Form::Markdown);
    args.shared
        .write_reports(&entries, [reports::heading(&entries), review, reports::table(&entries)].concat())?;
    let accepted = audited.iter().all(|commit| commit.accepted);
    context.report(&json!({ "accepted": accepted, "commits": audited }), || {
        let (tally, approved) =
            (reports::tally(&entries), audited.iter().filter(|commit| commit.approved).count());
        if approved > 0 {
            format!("\n{tally} Settled in the review: {approved}.")
        } else {
            format!("\n{tally}")
        }
    });
    Ok(reports::exit(entries.iter().map(|entry| entry.verdict)))
}

fn entry(commit: &AuditedCommit) -> Entry<'_> {
    let mut notes = vec![];
    match (commit.phase, commit.failed_before) {
        (None, Some(true)) => {
            notes.push("It claims no phase. Its new tests fail on its parent's code.".to_owned())
        }
        (None, _) => notes.push("It claims no phase, so it is judged as a repair.".to_owned()),
        _ => {}
    }
    if commit.overruled && !commit.call.accepted() {
        let way_out = if commit.accepted { "" } else { " Pass --allow-overruled to take its word." };
        notes.push(format!("Its trailer says that the user overruled the call.{way_out}"));
    }
    notes.extend(commit.approved.then(|| "The user has approved it, or had it fixed.".into()));
    notes.extend(commit.reverted.then(|| "A later commit takes it out again.".into()));
    if !commit.changed_tests.is_empty() {
        notes.push(format!("Its trailers allow it to change: {}.", commit.changed_tests.join(", ")));
    }
    Entry {
        title: format!("{} {}", commit.commit.short(), commit.subject),
        verdict: if commit.accepted { Verdict::Accepted } else { commit.call.verdict() },
        notes,
        call: &commit.call,
    }
}
