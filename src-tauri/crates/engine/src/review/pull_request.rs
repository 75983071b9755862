//! Pushes the work with its approvals, and opens a pull request through `gh`.

use std::time::Duration;

use umpire_git::APPROVALS;
use umpire_process::Spawn;

use super::decisions::Decisions;
use super::{Form, Reviewer};
use crate::error::{Error, Result};
use crate::model::ApprovalMode;
use crate::programs::{failed, printed};
use crate::text::{ensure_text, one_line};

const PATIENCE: Duration = Duration::from_secs(600);

impl Reviewer {
    /// The description is `preface` and then the review. Gives the pull request's address.
    pub async fn pull_request(
        &self,
        title: Option<String>,
        preface: &str,
        mode: ApprovalMode,
    ) -> Result<String> {
        self.store.ensure_not_a_player("open a pull request").await?;
        let mut all = self.gather().await?;
        let title = title.unwrap_or_else(|| all.title.clone());
        ensure_text("title", &title)?;
        let Some(tip) = &all.place.tip else {
            return Err(Error::invalid_state("The work is not committed, so there is nothing to push."));
        };
        all.place.tree = self.repo.tree_of(tip.as_str()).await?;
        Spawn::new("gh")
            .resolve()
            .map_err(|error| Error::from(error).next("Install GitHub's `gh`, and run `gh auth login`."))?;
        self.ensure_passing(&all, mode).await?;
        let body = format!("{}\n\n{}", preface.trim(), self.page(&all).await?.written(Form::PullRequest));
        let run = async |program: &str, args: &[&str], input: &str| {
            let output = tokio::time::timeout(PATIENCE, printed(&self.workspace, program, args, input)).await;
            output.map_err(|_| failed(program, args, "it timed out."))?
        };

        // Work that was committed on the default branch must not be pushed onto it.
        let query = ["repo", "view", "--json", "defaultBranchRef", "--jq", ".defaultBranchRef.name"];
        let default = run("gh", &query, "").await?;
        let own = all.place.branch.clone().filter(|branch| *branch != default);
        let branch = own.unwrap_or_else(|| format!("umpire/{}", all.key));
        // They go first, since the push of the branch may start an audit.
        let approved = self.share_approvals().await?;
        let approvals: Vec<_> = approved.iter().map(|run| format!("+{APPROVALS}/{run}")).collect();
        if !approvals.is_empty() {
            let push = ["push", "origin"].into_iter().chain(approvals.iter().map(String::as_str));
            run("git", &push.collect::<Vec<_>>(), "").await?;
        }
        run("git", &["push", "origin", &format!("{tip}:refs/heads/{branch}")], "").await?;
        let (head, title) = (format!("--head={branch}"), format!("--title={}", one_line(&title)));
        let created =
            run("gh", &["pr", "create", &head, &title, "--body-file", "-"], body.trim_start()).await?;
        let address = created.lines().next_back().unwrap_or_default().to_owned();
        let kept = (all.key.clone(), address.clone());
        Decisions::change(&self.store, self.project, |decisions| decisions.pull_requests.extend([kept]))
            .await?;
        Ok(address)
    }
}
