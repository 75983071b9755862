//! Merges the work once its review is settled. A worktree lands by way of its run, and a plain branch here.

use umpire_git::Head;

use super::checking::{ensure_passed, known_failures};
use super::committing::move_to;
use super::{Gathered, Reviewer};
use crate::error::{Error, Result};
use crate::model::{ApprovalMode, Landing, ReviewAction};
use crate::text::listed;

impl Reviewer {
    /// Gives the run that has to land it, unless it is merged by now.
    pub async fn merge(&self, landing: Landing, mode: ApprovalMode) -> Result<Option<String>> {
        self.store.ensure_not_a_player("merge work").await?;
        let all = self.gather().await?;
        let mut review = self.page(&all).await?;
        // What failed may have been the machine, and is tried again.
        if review.has_failing_check() {
            self.ensure_passing(&all, mode).await?;
            review = self.page(&all).await?;
        }
        let action = if landing == Landing::Merge { ReviewAction::Merge } else { ReviewAction::Squash };
        if !review.actions.contains(&action) {
            return Err(match review.obstacles.is_empty() {
                false => Error::new(
                    crate::error::ErrorCode::NeedsPerson,
                    format!("It cannot be merged yet. {}", review.obstacles.join(" ")),
                )
                .next("`umpire review` shows what is open, and what you can do."),
                true if review.actions.contains(&ReviewAction::Merge) => {
                    Error::invalid_state("Only a worktree's commits can be squashed.")
                }
                true => {
                    Error::invalid_state(format!("There is nothing that can be merged. {}", review.place))
                }
            });
        }
        self.ensure_passing(&all, mode).await?;
        if all.place.holder.is_none() {
            self.merge_branch(&all, mode).await?;
        }
        Ok(all.place.holder)
    }

    async fn merge_branch(&self, all: &Gathered, mode: ApprovalMode) -> Result<()> {
        let (repo, place) = (&self.repo, &all.place);
        let (Some(branch), Some(target), Some(ours)) = (&place.branch, &place.target, &place.tip) else {
            return Ok(());
        };
        let _held = self.hold(all, repo).await?;
        let (head, theirs) = (repo.head().await?, repo.commit_of(&format!("refs/heads/{target}")).await?);
        if ![Some(branch), Some(target)].contains(&head.branch.as_ref()) {
            return Err(Error::invalid_state(format!("Neither {branch} nor {target} is checked out."))
                .next("Switch to one of them."));
        }
        let common = repo.merge_base(ours, &theirs).await?;
        let common = common
            .ok_or_else(|| Error::invalid_state(format!("{target} shares no history with {branch}.")))?;
        let mut merged = ours.clone();
        if common != theirs {
            let (base, other) = (repo.tree_of(common.as_str()).await?, repo.tree_of(theirs.as_str()).await?);
            let joined = repo.merge_committed(&other, &base, &place.tree).await?;
            if !joined.conflicts.is_empty() {
                let why = format!(
                    "{target} has changed the same lines since, in {}.",
                    listed(joined.conflicts.iter())
                );
                return Err(
                    Error::invalid_state(why).next(format!("Merge {target} into {branch} yourself first."))
                );
            }
            let checks = self.run_fresh(all, &all.commands, &joined.tree, known_failures(all), mode).await?;
            ensure_passed(&checks, &format!("Together with what {target} has gained"))?;
            let subject = format!("Merge branch '{branch}'");
            merged = self.commit(repo, &joined.tree, &[&theirs, ours], &subject, Vec::new()).await?;
        }
        let at = |commit| Head { commit: Some(commit), branch: Some(target.clone()) };
        if head.branch.as_ref() == Some(target) {
            return move_to(repo, &at(theirs), &merged).await;
        }
        // The files go first, with the branch that they are on, so that no step leaves the two apart.
        let own = |commit| Head { commit: Some(commit), ..head.clone() };
        move_to(repo, &own(ours.clone()), &merged).await?;
        if !repo.door().put_other_branch_back(&at(theirs), &merged).await? {
            return Err(Error::invalid_state(format!("{target} is checked out in another folder."))
                .next("Merge it there."));
        }
        Ok(repo.door().move_branch_alone(&own(merged.clone()), &at(merged)).await?)
    }
}
