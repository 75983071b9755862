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

        let query =
            ["repo", "view", "--json", "defaultBranchRef,url", "--jq", ".defaultBranchRef.name, .url"];
        let target = run("gh", &query, "").await?;
        let (default, target) = target.split_once('\n').unwrap_or((&target, ""));
        // Work that was committed on the default branch must not be pushed onto it.
        let own = all.place.branch.clone().filter(|branch| branch != default.trim());
        let branch = own.unwrap_or_else(|| format!("umpire/{}", all.key));
        // They go first, since the push of the branch may start an audit.
        let approved = self.share_approvals().await?;
        let approvals: Vec<_> = approved.iter().map(|run| format!("+{APPROVALS}/{run}")).collect();
        if !approvals.is_empty() {
            let push = ["push", "origin"].into_iter().chain(approvals.iter().map(String::as_str));
            run("git", &push.collect::<Vec<_>>(), "").await?;
        }
        run("git", &["push", "origin", &format!("{tip}:refs/heads/{branch}")], "").await?;
        // Without its owner, `gh` would look for the branch in the repository that the fork came from.
        let origin = run("git", &["remote", "get-url", "--push", "origin"], "").await?;
        let head = match fork(&origin, target) {
            Some((owner, address)) => {
                // The remote may still have an owner's earlier name.
                let query = ["repo", "view", &address, "--json", "owner", "--jq", ".owner.login"];
                format!("--head={}:{branch}", run("gh", &query, "").await.unwrap_or(owner.to_owned()))
            }
            None => format!("--head={branch}"),
        };
        let title = format!("--title={}", one_line(&title));
        let created =
            run("gh", &["pr", "create", &head, &title, "--body-file", "-"], body.trim_start()).await?;
        let address = created.lines().next_back().unwrap_or_default().to_owned();
        let kept = (all.key.clone(), address.clone());
        Decisions::change(&self.store, self.project, |decisions| decisions.pull_requests.extend([kept]))
            .await?;
        Ok(address)
    }
}

/// The owner of `origin` and its address on the host of `target`, unless `target` has the same owner.
fn fork<'a>(origin: &'a str, target: &str) -> Option<(&'a str, String)> {
    let mut parts = origin.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']);
    let (name, owner) = (parts.next()?, parts.next()?);
    let (host, targets_owner) = target.rsplit_once('/')?.0.rsplit_once('/')?;
    (!owner.eq_ignore_ascii_case(targets_owner)).then(|| (owner, format!("{host}/{owner}/{name}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fork_is_told_by_its_owner_in_any_form_of_address() {
        let target = "https://example.com/acme/shop";
        for origin in [
            "git@work:ada/shop.git",
            "https://ada:secret@example.com/ada/shop/",
            "ssh://git@example.com:22/ada/shop",
        ] {
            assert_eq!(fork(origin, target), Some(("ada", "https://example.com/ada/shop".to_owned())));
        }
        assert_eq!(fork("git@example.com:Acme/shop.git", target), None);
    }
}
