//! The user's uncommitted edits, index and stash, after a player has been at them.

use std::collections::BTreeSet;

use umpire_git::{ChangeKind, FileChange, Head, Purpose, Shift, Stash, TreeId, Winner};

use super::Watcher;
use super::activity::{DISCARDING, STAGING, runs_git};
use super::copies::has_lost_lines;
use super::parting::Sides;
use super::{Seen, Watch};
use crate::error::Result;
use crate::text::listed;

impl Watcher<'_> {
    /// What git discarded is put back. Lines that the player replaced may be the very ones to mend, so
    /// those are only listed. Returns whether the files have changed.
    pub(super) async fn rescue_edits(
        &self,
        watch: &Watch,
        seen: &mut Seen,
        sides: &Sides,
        head: &Head,
        files: &[FileChange],
    ) -> Result<bool> {
        let (repo, state) = (self.workspace.repo(), self.run.state());
        let at_start = self.workspace.uncommitted_at_start().await?;
        // Without git every file is uncommitted, and to change them is the task.
        let may_be_lost = |file: &&FileChange| match file.kind {
            ChangeKind::Renamed => false,
            kind => repo.is_repository() || kind == ChangeKind::Deleted,
        };
        let paths = files.iter().filter(may_be_lost).map(|file| &file.path);
        let paths: Vec<_> =
            paths.filter(|path| at_start.contains(*path) || state.edited_by_user.contains(*path)).collect();
        if paths.is_empty() {
            return Ok(false);
        }
        let committed = repo.tree_at(head).await?;
        let read = |tree| repo.read_files(tree, &paths);
        let (common, users, now) = tokio::try_join!(read(&committed), read(&sides.base), read(&sides.after))?;
        let is_lost = |index: &usize| {
            let [common, users, now] = [&common, &users, &now].map(|files| files[*index].as_deref());
            let bytes = Option::unwrap_or_default;
            users != common && (now == common || has_lost_lines(bytes(common), bytes(users), bytes(now)))
        };
        let mut lost: Vec<_> = (0..paths.len()).filter(is_lost).map(|index| paths[index].clone()).collect();

        let mut put_back = Vec::new();
        if !watch.is_after_crash && watch.activity().commands().any(|command| runs_git(command, &DISCARDING))
        {
            let wishes = state.wishes();
            let is_meant = |path: &String| wishes.contains(path) || seen.belongings.put_back.contains(path);
            put_back.extend(lost.iter().filter(|path| watch.is_extra || !is_meant(path)).cloned());
        }
        let edited = repo.with_files(&committed, &sides.base, &put_back).await?;
        let mended = repo.weave(&sides.after, &committed, &edited, Winner::Current).await?;
        put_back.retain(|path| !mended.tangled.contains(path));
        lost.retain(|path| !put_back.contains(path));
        if !lost.is_empty() {
            let edited = repo.with_files(&committed, &sides.base, &lost).await?;
            let with_them = repo.weave(&sides.after, &committed, &edited, Winner::Incoming).await?.tree;
            let are_gone =
                files.iter().all(|file| file.kind == ChangeKind::Deleted || !lost.contains(&file.path));
            let what = if are_gone { "deleted untracked files" } else { "replaced uncommitted work" };
            self.workspace
                .keep_privately(&sides.after, &with_them, lost, &format!("The turn {what} of yours."))
                .await?;
        }
        if put_back.is_empty() {
            return Ok(false);
        }
        let to = repo.with_files(&sides.after, &mended.tree, &put_back).await?;
        self.workspace
            .pass(Shift { from: &sides.after, to: &to, branch: None, purpose: Purpose::Add })
            .await?;
        self.run
            .notice(format!(
                "The turn discarded uncommitted work of yours, which was put back: {}",
                listed(put_back.iter())
            ))
            .await?;
        seen.belongings.put_back.extend(put_back);
        seen.has_news = true;
        Ok(true)
    }

    /// What the player took out of the stash is the user's work too, wherever it now lies.
    pub(super) async fn rescue_stash(&self, seen: &mut Seen, sides: &mut Sides) -> Result<()> {
        let repo = self.workspace.repo();
        for stash in std::mem::take(&mut seen.belongings.dropped_stashes).into_iter().rev() {
            seen.has_news = true;
            repo.door().stash_again(&stash).await?;
            self.run
                .notice(format!("The turn dropped a stash of yours, which was put back: {}", stash.message))
                .await?;
            self.claim_stash(sides, &stash).await?;
        }
        for stash in std::mem::take(&mut seen.belongings.vanished_stashes) {
            seen.has_news = true;
            let kept = repo.door().keep_commit(&format!("{}/stash", self.run.id()), &stash.commit).await?;
            self.run.notice(format!(
                "The stash \"{}\" was dropped during the turn. If that was not you or a hook, `git stash apply {kept}` brings it back.",
                stash.message
            ))
            .await?;
            self.claim_stash(sides, &stash).await?;
        }
        Ok(())
    }

    async fn claim_stash(&self, sides: &mut Sides, stash: &Stash) -> Result<()> {
        let repo = self.workspace.repo();
        let side = async |ending: &str| repo.tree_of(&format!("{}{ending}", stash.commit)).await;
        self.claim(sides, &side("^1").await?, &side("").await?).await?;
        if let Ok(untracked) = side("^3").await {
            self.claim(sides, &repo.empty_tree().await?, &untracked).await?;
        }
        Ok(())
    }

    /// Returns whether the index is as the user left it.
    pub(super) async fn rescue_index(
        &self,
        watch: &Watch,
        seen: &Seen,
        has_player_committed: bool,
    ) -> Result<bool> {
        let changes_index = |command| runs_git(command, &DISCARDING) || runs_git(command, &STAGING);
        let is_players =
            seen.is_index_touched && (has_player_committed || watch.activity().commands().any(changes_index));
        // A crash may have come between the index and the branch.
        let may_be_back = watch.is_after_crash && has_player_committed;
        if !is_players && !may_be_back {
            return Ok(false);
        }
        let committed = self.workspace.repo().tree_at(&watch.head).await?;
        // The copy is not flushed, so a power cut may have taken it.
        let Some(restaging) = self.workspace.repo().restaging(&watch.users_index(), &committed).await? else {
            return Ok(false);
        };
        if !is_players {
            return Ok(restaging.is_empty());
        }
        self.workspace.repo().door().restage(&restaging).await?;
        let staged = restaging.lost_files();
        if !staged.is_empty() {
            let files = listed(staged.iter());
            self.run
                .notice(format!("The turn unstaged work of yours, which is staged again: {files}"))
                .await?;
        }
        Ok(true)
    }

    /// Makes the change from `from` to `to` the user's, in the files that now have it.
    pub(super) async fn claim(&self, sides: &mut Sides, from: &TreeId, to: &TreeId) -> Result<()> {
        let repo = self.workspace.repo();
        let with_it = repo.weave(&sides.after, from, to, Winner::Current).await?.tree;
        let lacking: BTreeSet<_> = repo.changed_paths(&sides.after, &with_it).await?.into_iter().collect();
        let unclaimed: BTreeSet<_> =
            repo.changed_paths(&sides.before, &sides.after).await?.into_iter().collect();
        let mut paths = repo.changed_paths(from, to).await?;
        paths.retain(|path| unclaimed.contains(path) && !lacking.contains(path));
        let to = repo.with_files(from, to, &paths).await?;
        sides.users_files.extend(paths);
        sides.add_users_change(repo, from, &to, Winner::Current).await.map(drop)
    }
}
