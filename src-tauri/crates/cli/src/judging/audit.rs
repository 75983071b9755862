//! The calls on a range of commits.

use serde_json::json;
use umpire_engine::referee::{AuditedCommit, Auditor};

use super::reports::{self, Entry};
use super::{Project, SharedArgs, failure, git_failure};
use crate::output::{CommandResult, Context, Exit, Failure, say};

#[derive(clap::Args)]
pub struct AuditArgs {
    /// The commits, as git names them: `main..HEAD`, or `HEAD^!` for one
    range: String,
    /// Pass a refused commit whose trailer says that the user overruled the call
    #[arg(long)]
    allow_overruled: bool,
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
    let mut auditor = Auditor::new(project.referee(&base.map_err(git_failure)?, &args.shared).await?);
    let mut audited = vec![];
    for commit in &commits {
        let mut result = auditor.audit(commit, project.io("audit")).await.map_err(failure)?;
        result.accepted |= args.allow_overruled && result.overruled;
        if !context.json {
            say(&reports::line(&entry(&result)));
        }
        audited.push(result);
    }
    args.shared.write_reports(&audited.iter().map(entry).collect::<Vec<_>>())?;
    let refused = audited.iter().filter(|commit| !commit.accepted).count();
    context.report(&json!({ "accepted": refused == 0, "commits": audited }), || {
        format!("\n{}", reports::tally(audited.len(), refused))
    });
    Ok(if refused == 0 { Exit::Success } else { Exit::NotAccepted })
}

fn entry(commit: &AuditedCommit) -> Entry<'_> {
    let mut notes = vec![];
    match (commit.phase, commit.failed_before) {
        (None, Some(true)) => {
            notes.push("It claims no phase. Its new tests fail on its parent's code.".to_owned())
        }
        (None, _) => notes.push("It claims no phase, so only its test results count.".to_owned()),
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
        accepted: commit.accepted,
        notes,
        call: &commit.call,
    }
}
