//! The calls on a range of commits.

use serde_json::json;
use umpire_engine::referee::{AuditedCommit, Auditor, Verdict};

use super::reports::{self, Entry};
use super::{Project, SharedArgs, failure, git_failure};
use crate::output::{CommandResult, Context, Failure, say};

#[derive(clap::Args)]
pub struct AuditArgs {
    /// The commits, as git names them: `main..HEAD`, or `HEAD^!` for one
    range: String,
    /// Pass a refused commit whose trailer says that the user overruled the call
    #[arg(long)]
    allow_overruled: bool,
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
    let mut audited = vec![];
    for commit in &commits {
        let mut result = auditor.audit(commit, project.io("audit")).await.map_err(failure)?;
        result.accepted |= args.allow_overruled && result.overruled;
        if !context.json {
            say(&reports::line(&entry(&result)));
        }
        audited.push(result);
    }
    let entries: Vec<_> = audited.iter().map(entry).collect();
    args.shared.write_reports(&entries)?;
    let accepted = audited.iter().all(|commit| commit.accepted);
    context.report(&json!({ "accepted": accepted, "commits": audited }), || {
        format!("\n{}", reports::tally(&entries))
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
