//! Ends the watch on a turn: parts the user's changes from the player's, and gives back what the player took.

use std::collections::BTreeSet;

use umpire_git::{FileChange, Head, Repo, TreeId, Winner};

use super::Watcher;
use super::{Sample, Watch};
use crate::error::Result;
use crate::model::Turn;
use crate::text::listed;
use crate::workspace::meanwhile::Meanwhile;

/// The turn's trees. The first two gain what the user changed, so that only the player's work parts them from `after`.
pub(super) struct Sides {
    pub base: TreeId,
    pub before: TreeId,
    pub after: TreeId,
    pub users_files: BTreeSet<String>,
}

impl Sides {
    /// Returns the files in which it is mixed up with the player's work.
    pub async fn add_users_change(
        &mut self,
        repo: &Repo,
        from: &TreeId,
        to: &TreeId,
        winner: Winner,
    ) -> Result<Vec<String>> {
        let before = repo.weave(&self.before, from, to, winner).await?;
        let base = match self.base == self.before {
            true => before.clone(),
            false => repo.weave(&self.base, from, to, winner).await?,
        };
        (self.before, self.base) = (before.tree, base.tree);
        Ok([before.tangled, base.tangled].concat())
    }
}

pub(crate) struct Parted {
    /// The working tree.
    pub after: TreeId,
    /// What the player did to it.
    pub files: Vec<FileChange>,
    pub meanwhile: Meanwhile,
}

impl Watcher<'_> {
    pub async fn part(&self, turn: &Turn, watch: &Watch) -> Result<Parted> {
        let repo = self.workspace.repo();
        let (head, after) = tokio::try_join!(async { Ok(repo.head().await?) }, watch.last_look())?;
        let has_user_moved =
            head != turn.head && !repo.moved_only_by(&self.run.players_mark(), &turn.head).await?;
        let seen = &mut *watch.seen.lock().await;
        let (base, before) = (watch.start.base.clone(), watch.start.before.clone());
        let mut sides = Sides { base, before, after, users_files: BTreeSet::new() };
        let mut shared = BTreeSet::new();
        for Sample { from, to, changes, .. } in &seen.samples {
            let is_users = |paths: &&Vec<(String, super::Period)>| {
                !paths.iter().any(|(path, period)| watch.activity().covers(path, period))
            };
            let paths: Vec<_> =
                changes.iter().filter(is_users).flatten().map(|(path, _)| path.clone()).collect();
            if !paths.is_empty() {
                let to = repo.with_files(from, to, &paths).await?;
                shared.extend(sides.add_users_change(repo, from, &to, Winner::Incoming).await?);
                sides.users_files.extend(paths);
            }
        }
        self.claim_twins(watch, seen, &mut sides).await?;
        self.rescue_stash(seen, &mut sides).await?;
        if has_user_moved {
            self.claim(&mut sides, &repo.tree_at(&turn.head).await?, &repo.tree_at(&head).await?).await?;
        } else {
            let is_index_back = self.rescue_index(watch, seen, head != turn.head).await?;
            self.put_branch_back(turn, &head, &sides, is_index_back).await?;
        }
        self.rescue_branches(seen).await?;
        if self.restore_settings(watch, seen, has_user_moved).await?
            | self.rescue_keepsakes(watch, seen).await?
        {
            // A file that came back is the user's, also if the player has taken its ignore rule away.
            let without = std::mem::replace(&mut sides.after, self.workspace.referee.checkpoint().await?);
            let after = sides.after.clone();
            self.claim(&mut sides, &without, &after).await?;
        }
        let users_head = if has_user_moved { head } else { turn.head.clone() };
        let mut meanwhile = self
            .workspace
            .take_in(
                turn,
                (&sides.base, &sides.before, None),
                Vec::from_iter(sides.users_files.clone()),
                &users_head,
            )
            .await?;
        meanwhile.shared = Vec::from_iter(shared);

        let mut files = match seen.last_files.take().filter(|_| {
            seen.samples.last().is_some_and(|last| (&last.from, &last.to) == (&sides.before, &sides.after))
        }) {
            Some(files) => files,
            None => repo.changes(&sides.before, &sides.after).await?,
        };
        if self.rescue_edits(watch, seen, &sides, &users_head, &files).await? {
            sides.after = self.workspace.referee.checkpoint().await?;
            files = repo.changes(&sides.before, &sides.after).await?;
        }
        watch.save(seen)?;
        Ok(Parted { after: sides.after, files, meanwhile })
    }

    /// The player's commits leave the branch, and its files are judged as they are.
    async fn put_branch_back(
        &self,
        turn: &Turn,
        head: &Head,
        sides: &Sides,
        is_index_back: bool,
    ) -> Result<()> {
        if *head == turn.head {
            return Ok(());
        }
        let repo = self.workspace.repo();
        // A player may have committed on the branch, and then left it.
        let left = match turn.head.branch.as_ref().filter(|_| head.branch != turn.head.branch) {
            Some(branch) => repo.commit_of(&format!("refs/heads/{branch}")).await.ok(),
            None => None,
        };
        let left = left.filter(|commit| Some(commit) != head.commit.as_ref());
        let committed = repo.tree_at(&turn.head).await?;
        let uncommitted = repo.changed_paths(&committed, &sides.base).await?;
        for (commit, ending) in [(head.commit.clone(), ""), (left, "-left")] {
            let Some(commit) = commit.filter(|commit| Some(commit) != turn.head.commit.as_ref()) else {
                continue;
            };
            let tree = repo.tree_of(commit.as_str()).await?;
            let fit = repo.committable(&committed, &committed, &tree).await?.tree;
            let mut private = repo.changed_paths(&committed, &tree).await?;
            private.retain(|path| uncommitted.contains(path));
            private.extend(repo.changed_paths(&fit, &tree).await?);
            let fate = match private.is_empty() {
                true => format!(
                    "are kept under {}",
                    repo.door()
                        .keep_commit(&format!("{}/commits-{}{ending}", self.run.id(), turn.number), &commit)
                        .await?
                ),
                false => format!(
                    "hold files that must stay out of the repository ({}), so only the reflog has {}",
                    listed(private.iter()),
                    commit.short()
                ),
            };
            self.run
                .notice(format!("Commits that the agent made {fate}, and the branch was put back."))
                .await?;
        }
        match is_index_back {
            true => repo.door().move_branch_alone(head, &turn.head).await?,
            false => repo.door().move_branch(head, &turn.head).await?,
        }
        Ok(())
    }
}
