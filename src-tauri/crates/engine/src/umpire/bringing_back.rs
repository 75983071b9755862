//! Puts work that was set aside back into the tree, as edits of the user's own.

use umpire_git::{Kept, Purpose, Shift};

use super::Umpire;
use crate::error::{Error, Result};
use crate::model::RunStatus;

impl Umpire {
    /// `reference` is the work's reference or its number. Returns a line for each file.
    pub async fn bring_back(&self, run: &str, reference: &str) -> Result<Vec<String>> {
        self.ensure_not_a_player("bring work back").await?;
        let (project, state) = (self.find_run(run).await?.project, self.state(run).await?);
        let is_named = |name: &str| name == reference || name.ends_with(&format!("/{reference}"));
        let aside = state.set_aside.iter().find(|aside| is_named(&aside.reference));
        let aside = aside
            .ok_or_else(|| Error::not_found(format!("Run {} set nothing aside as {reference}.", state.id)))?;
        let is_idle = state.status == RunStatus::Paused && state.open_turn().is_none();
        let repo = self.working_tree(&state).await?;
        let is_in_its_worktree = state.is_live() && state.spec.options.worktree;
        if (is_in_its_worktree || self.store.home.tree_lock(project, repo.root()).is_held()) && !is_idle {
            return Err(
                Error::invalid_state("A run is working in that folder.").next("Pause or stop it first.")
            );
        }
        let door = repo.door();
        let (mut kept, mut conflicts) = (door.finish_interrupted().await?, Vec::new());
        if let Some(folder) = &aside.folder {
            kept.extend(door.put_back(folder).await?);
        } else {
            let now = repo.snapshot().await?;
            let woven = repo.weave(&now, &aside.before, &aside.after, umpire_git::Winner::Current).await?;
            let merged = repo.merge(&now, &aside.before, &aside.after).await?;
            let tree = repo.with_files(&woven.tree, &merged.tree, &woven.tangled).await?;
            conflicts.extend(merged.conflicts.into_iter().filter(|path| woven.tangled.contains(path)));
            // A conflict in a file that is not text takes one side.
            kept.extend(door.keep(&conflicts)?);
            kept.extend(
                door.shift(Shift { from: &now, to: &tree, branch: None, purpose: Purpose::Add }).await?.kept,
            );
        }
        let told = |file: &String| {
            if conflicts.contains(file) { format!("{file} (conflict)") } else { file.clone() }
        };
        let replaced = |Kept { folder, files }: Kept| {
            files.into_iter().map(move |file| {
                format!("{file} (what was there is kept as {})", folder.join(&file).display())
            })
        };
        Ok(aside.files.iter().map(told).chain(kept.into_iter().flat_map(replaced)).collect())
    }
}
