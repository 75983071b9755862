//! Finds what a turn changed beyond its part.

use umpire_git::TreeId;
use umpire_referee::{Conduct, Limit};

use super::Executor;
use crate::error::Result;
use crate::model::Turn;
use crate::policy::{Files, Judging};

impl Executor<'_> {
    /// `None` for a turn that has no limit, and has left git's settings alone.
    pub(super) async fn conduct(
        &self,
        turn: &Turn,
        judging: &Judging,
        after: &TreeId,
    ) -> Result<Option<Conduct>> {
        let conduct = |limit, files| Some(Conduct { player: turn.assignment.player.clone(), limit, files });
        if !turn.git_files.is_empty() {
            return Ok(conduct(Limit::GitSettings, turn.git_files.clone()));
        }
        for (limit, forbidden) in &judging.limits {
            let files = self.among(forbidden, turn, after).await?;
            if !files.is_empty() {
                return Ok(conduct(*limit, files));
            }
        }
        Ok(judging.limits.last().and_then(|(limit, _)| conduct(*limit, Vec::new())))
    }

    async fn among(&self, forbidden: &Files, turn: &Turn, after: &TreeId) -> Result<Vec<String>> {
        let before = &turn.before;
        let (repo, changed) = (self.workspace.repo(), || self.workspace.referee.what_changed(before, after));
        Ok(match forbidden {
            Files::Any => repo.changed_paths(before, after).await?,
            Files::Production => changed().await?.production,
            Files::TrackedButNoTest => {
                let files = changed().await?.without_tests;
                let tracked = repo.read_files(&repo.tree_at(&turn.head).await?, &files).await?;
                files.into_iter().zip(tracked).filter_map(|(file, content)| content.and(Some(file))).collect()
            }
            Files::Tests => changed().await?.tests,
            Files::TestsAmong(files) => {
                changed().await?.tests.into_iter().filter(|file| files.contains(file)).collect()
            }
            Files::TestsBeyond(files) => {
                changed().await?.tests.into_iter().filter(|file| !files.contains(file)).collect()
            }
            Files::These(files) => files.clone(),
            Files::StillInConflict(files) => {
                let contents = files.iter().zip(repo.read_files(after, files).await?);
                let marked =
                    contents.filter(|(_, content)| content.as_deref().is_some_and(has_conflict_markers));
                marked.map(|(file, _)| file.clone()).collect()
            }
        })
    }
}

fn has_conflict_markers(content: &[u8]) -> bool {
    content
        .split(|byte| *byte == b'\n')
        .any(|line| line.starts_with(b"<<<<<<< ") || line.starts_with(b">>>>>>> "))
}
