//! Brings all that is kept about a project to its folder's new path.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use umpire_rules::{Effect, Rule};

use super::Store;
use crate::error::{Error, Result};
use crate::model::Project;

/// The fields of a run's settings that hold an absolute path.
const PATHS: [&str; 4] = ["workspace", "planWorkspace", "folder", "program"];

impl Store {
    /// The journal changes last, so that a move that was cut short is made again.
    pub(super) async fn move_project(&self, project: &Project, to: &Path) -> Result<()> {
        for worktree in fs::read_dir(self.home.worktrees_folder(project.id)).into_iter().flatten().flatten() {
            // One broken worktree must not keep the project from its rules.
            if let Err(error) = umpire_git::relink_worktree(to, &worktree.path()).await {
                tracing::warn!(%error, "a worktree was not joined to the moved project");
            }
        }
        for rule in self.journal.rules(project.id).await? {
            if let Some(twin) = denial_after_move(&rule, &project.root, to) {
                self.journal.save_rule(project.id, twin).await?;
            }
        }
        tracing::info!(from = %project.root.display(), to = %to.display(), "the project has moved");
        self.move_records(project, to).await
    }

    /// Another folder has its path. It gets one that no folder has, so that no run goes on in the wrong one.
    pub(super) async fn put_out_of_the_way(&self, project: &Project) -> Result<()> {
        let name = format!("{} (replaced, {})", project.name, project.id);
        self.move_records(project, &project.root.with_file_name(name)).await
    }

    async fn move_records(&self, project: &Project, to: &Path) -> Result<()> {
        let mut events = self.journal.events_with_paths(project.id).await?;
        let mut moves = BTreeSet::from([(project.root.clone(), to.to_owned())]);
        events.iter_mut().for_each(|(_, event)| move_paths(event, &project.root, to, &mut moves));
        for (from, to) in &moves {
            move_entries(&self.tree_folder(project.id, from), &self.tree_folder(project.id, to))?;
            move_entries(&self.home.ledger_folder(from), &self.home.ledger_folder(to))?;
        }
        self.journal.move_project(project.id, to, &events).await
    }
}

fn move_paths(value: &mut Value, from: &Path, to: &Path, moves: &mut BTreeSet<(PathBuf, PathBuf)>) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| move_paths(item, from, to, moves)),
        Value::Object(fields) => {
            for (name, value) in fields {
                let old = value.as_str().filter(|_| PATHS.contains(&name.as_str())).map(PathBuf::from);
                match old.as_ref().and_then(|old| Some((old, old.strip_prefix(from).ok()?))) {
                    Some((old, inside)) => {
                        let new: PathBuf = to.components().chain(inside.components()).collect();
                        *value = new.to_string_lossy().as_ref().into();
                        moves.insert((old.clone(), new));
                    }
                    None => move_paths(value, from, to, moves),
                }
            }
        }
        _ => {}
    }
}

/// A command may have made the new folder already. What it put there is newer.
fn move_entries(from: &Path, to: &Path) -> Result<()> {
    for entry in fs::read_dir(from).into_iter().flatten().flatten() {
        crate::home::create_private(to)?;
        let target = to.join(entry.file_name());
        if !target.exists() {
            umpire_disk::rename(entry.path(), &target).map_err(Error::at(&target))?;
        }
    }
    let _ = fs::remove_dir(from);
    Ok(())
}

/// A denial that names the old path would no longer match.
fn denial_after_move(rule: &Rule, from: &Path, to: &Path) -> Option<Rule> {
    let from = from.to_str().filter(|from| rule.effect == Effect::Deny && rule.pattern.contains(from))?;
    Rule::new(rule.effect, rule.kind, rule.pattern.replace(from, to.to_str()?)).ok()
}
