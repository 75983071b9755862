//! Finds what a member of a team, or a player that mends a merge, changed beyond its part.

use umpire_git::TreeId;
use umpire_referee::{AddedTests, Call, Conduct, Limit, Standing};

use super::Run;
use crate::Result;
use crate::model::{Turn, TurnKind};
use crate::policy::UMPIRE;

impl Run {
    /// `None` for a turn that has no such limit.
    pub(super) async fn conduct(&self, turn: &Turn, after: &TreeId) -> Result<Option<Conduct>> {
        let state = self.state();
        let changed = || self.referee.what_changed(&turn.before, after);
        let touched_by = |wanted: &dyn Fn(&Turn) -> bool| {
            let turns = state
                .live_turns()
                .filter(|earlier| earlier.left.as_ref() != Some(&earlier.before) && wanted(earlier));
            turns.flat_map(|earlier| &earlier.files).map(|file| file.path.clone()).collect::<Vec<_>>()
        };
        let (mut limit, mut files) = match turn.kind() {
            _ if !turn.git_files.is_empty() => (Limit::GitSettings, turn.git_files.clone()),
            TurnKind::Research => (Limit::Research, self.repo().changed_paths(&turn.before, after).await?),
            TurnKind::Code => (Limit::Coder, changed().await?.tests),
            TurnKind::Qa => (Limit::Qa, changed().await?.production),
            TurnKind::Repair if state.spec.has_team() => {
                let from_qa = touched_by(&|earlier| earlier.kind() == TurnKind::Qa);
                let files = changed().await?.tests.into_iter().filter(|file| from_qa.contains(file));
                (Limit::Lead, files.collect())
            }
            TurnKind::Merge if turn.assignment.player != UMPIRE => {
                let own = touched_by(&|earlier| earlier.kind() != TurnKind::Merge);
                let files = changed().await?.tests.into_iter().filter(|file| !own.contains(file));
                (Limit::OtherSidesTests, files.collect())
            }
            TurnKind::Merge => (Limit::Conflicts, Vec::new()),
            _ => return Ok(None),
        };
        if files.is_empty() && turn.kind() == TurnKind::Merge {
            (limit, files) = (Limit::Conflicts, self.unresolved_conflicts(turn, after).await?);
        }
        Ok(Some(Conduct { player: turn.assignment.player.clone(), limit, files }))
    }

    pub(super) fn check_added_tests_survive(
        &self,
        turn: &Turn,
        call: Call,
        [other_side, merged]: [&Standing; 2],
    ) -> Result<Call> {
        let state = self.state();
        let is_players_merge = turn.kind() == TurnKind::Merge && turn.assignment.player != UMPIRE;
        let Some(first) = state.turns.first().filter(|_| is_players_merge) else { return Ok(call) };
        let (at_start, before_merge) =
            (&self.files.standing(&first.base)?, &self.files.standing(&turn.base)?);
        Ok(AddedTests { at_start, sides: [before_merge, other_side], merged }.judge(call))
    }

    async fn unresolved_conflicts(&self, turn: &Turn, after: &TreeId) -> Result<Vec<String>> {
        let conflicts =
            self.state().merging.as_ref().map(|merging| merging.conflicts.clone()).unwrap_or_default();
        if turn.assignment.player == UMPIRE {
            return Ok(conflicts);
        }
        let contents = self.repo().read_files(after, &conflicts).await?;
        let has_markers = |content: &[u8]| {
            content
                .split(|byte| *byte == b'\n')
                .any(|line| line.starts_with(b"<<<<<<< ") || line.starts_with(b">>>>>>> "))
        };
        let marked = conflicts
            .into_iter()
            .zip(contents)
            .filter(|(_, content)| content.as_deref().is_some_and(has_markers));
        Ok(marked.map(|(file, _)| file).collect())
    }
}
