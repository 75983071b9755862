//! Pushes the plan's work, and opens a pull request through `gh`.

use std::time::Duration;

use umpire_process::Spawn;

use super::Planner;
use crate::error::{Error, Result};
use crate::model::{DeliveredTask, DeliveryCheck};
use crate::programs::{failed, printed};
use crate::text::{ensure_text, one_line};

const PATIENCE: Duration = Duration::from_secs(600);

/// In code spans, so that a task's words mention nobody and close no issue.
pub(super) fn body(tasks: &[DeliveredTask], checks: &[DeliveryCheck]) -> String {
    let code = |text: &str| format!("`{}`", one_line(text).replace('`', "'"));
    let task = |task: &DeliveredTask| {
        format!("- {}: {}\n", code(&format!("{}: {}", task.id, task.title)), code(&task.evidence))
    };
    let check = |check: &DeliveryCheck| {
        let result = check.passed.map_or("not run", |passed| if passed { "passes" } else { "fails" });
        format!("- {}: {result}\n", code(&check.command))
    };
    let (tasks, checks): (String, String) =
        (tasks.iter().map(task).collect(), checks.iter().map(check).collect());
    format!("## Tasks\n\n{tasks}\n## Checks\n\n{checks}")
}

impl Planner {
    /// Gives the pull request's address.
    pub async fn pull_request(&self, title: String, body: String) -> Result<String> {
        self.store.ensure_not_a_player("open a pull request").await?;
        ensure_text("title", &title)?;
        let (folder, repo) = self.working_tree(&self.loops().await?).await?;
        Spawn::new("gh")
            .resolve()
            .map_err(|error| Error::from(error).next("Install GitHub's `gh`, and run `gh auth login`."))?;
        let run = async |program: &str, args: &[&str], input: &str| {
            let output = tokio::time::timeout(PATIENCE, printed(&folder, program, args, input)).await;
            output.map_err(|_| failed(program, args, "it timed out."))?
        };

        // Work that was committed on the default branch must not be pushed onto it.
        let default =
            run("gh", &["repo", "view", "--json", "defaultBranchRef", "--jq", ".defaultBranchRef.name"], "")
                .await?;
        let began = self.began().await?;
        let own = repo.head().await?.branch.filter(|branch| *branch != default);
        let branch = own.unwrap_or_else(|| format!("umpire/plan-{}", began / 1000));
        run("git", &["push", "origin", &format!("HEAD:refs/heads/{branch}")], "").await?;
        let (head, title) = (format!("--head={branch}"), format!("--title={}", one_line(&title)));
        let created = run("gh", &["pr", "create", &head, &title, "--body-file", "-"], &body).await?;
        let address = created.lines().next_back().unwrap_or_default();
        self.ledger.put("pull-request", &began.to_string(), address)?;
        Ok(address.into())
    }
}
