//! Undoes what broke a rule, and no more.

use std::collections::BTreeSet;

use umpire_furnishing::is_manifest;
use umpire_git::{TreeId, Winner};
use umpire_referee::{CallRule, Finding};

use super::Executor;
use crate::error::Result;
use crate::model::Turn;
use crate::policy::{Against, Judging};
use crate::text::listed;

/// A file with more changed places than this is undone whole.
const MOST_PLACES: usize = 24;

/// The other findings name a file only to say where the harm shows, or what the player must mend.
fn is_undone_with_its_file(finding: &&Finding) -> bool {
    use CallRule::{EarlierTestBroken, GitChanged, HiddenChange, TreeRewritten, UntestedCode};
    !matches!(finding.rule, EarlierTestBroken | GitChanged | HiddenChange | TreeRewritten | UntestedCode)
}

impl Executor<'_> {
    pub(super) async fn undo_foul(&self, turn: &Turn, judging: &Judging, after: &TreeId) -> Result<()> {
        let fouls: Vec<_> = turn.call.iter().flat_map(|call| &call.fouls).collect();
        let repo = self.workspace.repo();
        let mut named: BTreeSet<_> = fouls
            .iter()
            .copied()
            .filter(is_undone_with_its_file)
            .filter_map(|foul| foul.file.clone())
            .collect();
        for file in &turn.files {
            let both: Vec<_> = file.old_path.iter().chain([&file.path]).cloned().collect();
            named.extend(both.iter().any(|path| named.contains(path)).then_some(both).into_iter().flatten());
        }
        let changed_now = repo.changed_paths(&turn.before, after).await?;
        // A manifest and its lock file must go on agreeing.
        if named.iter().any(|path| is_manifest(path)) {
            named.extend(changed_now.iter().filter(|path| is_manifest(path)).cloned());
        }
        let mut kept = after.clone();
        for path in named {
            // A file that this try left alone was bent by an earlier one.
            let clean = if changed_now.contains(&path) || matches!(judging.against, Against::OtherSide(_)) {
                &turn.before
            } else {
                &turn.base.tree
            };
            kept = self.without_fouls_in(turn, judging, &kept, clean, &path).await?;
        }

        let rewritten = fouls.iter().filter(|foul| foul.rule == CallRule::TreeRewritten);
        let rewritten: Vec<_> = rewritten.filter_map(|foul| foul.file.clone()).collect();
        let from = match rewritten.is_empty() {
            true => after.clone(),
            false => repo.with_files(after, &self.workspace.referee.checkpoint().await?, &rewritten).await?,
        };
        self.workspace.undo_and_end_turn(&from, &kept, &format!("Turn {} was a foul.", turn.number)).await?;
        let rest = repo.changed_paths(&turn.before, &kept).await?;
        if rest.is_empty() {
            return Ok(());
        }
        self.run
            .notice(format!("The rest of the turn's work stays, uncommitted: {}", listed(rest.iter())))
            .await
    }

    /// `tree`, in which `path` has only those of its changes since `clean` that break no rule by themselves.
    async fn without_fouls_in(
        &self,
        turn: &Turn,
        judging: &Judging,
        tree: &TreeId,
        clean: &TreeId,
        path: &String,
    ) -> Result<TreeId> {
        let repo = self.workspace.repo();
        let undone = repo.with_files(tree, clean, std::slice::from_ref(path)).await?;
        let places = repo.single_changes(&undone, tree, path, MOST_PLACES).await?.unwrap_or_default();
        // A foul that only the run of the tests shows cannot be placed.
        if places.len() < 2
            || is_manifest(path)
            || matches!(judging.against, Against::OtherSide(_))
            || !self.objects_to(turn, judging, tree, path).await?
        {
            return Ok(undone);
        }
        let mut kept = undone.clone();
        for place in places {
            let with_it = repo.weave(&kept, &undone, &place, Winner::Incoming).await?.tree;
            if !self.objects_to(turn, judging, &with_it, path).await? {
                kept = with_it;
            }
        }
        Ok(kept)
    }

    /// Whether `path` breaks a rule or its syntax in `tree`, as far as that shows without a run of the tests.
    async fn objects_to(&self, turn: &Turn, judging: &Judging, tree: &TreeId, path: &String) -> Result<bool> {
        let before = self.run.files.facts(&turn.base)?;
        let phase = turn.call.as_ref().map_or(umpire_referee::Phase::Repair, |call| call.phase);
        let mut fouls = self
            .conduct(turn, judging, tree)
            .await?
            .map(|conduct| conduct.call(phase).fouls)
            .unwrap_or_default();
        fouls.extend(
            self.workspace
                .referee
                .objections(umpire_referee::TurnToCall {
                    phase,
                    before: &before,
                    after: tree,
                    allowances: &judging.allowances,
                })
                .await?,
        );
        Ok(fouls.iter().any(|foul| foul.file.as_ref() == Some(path)))
    }
}
