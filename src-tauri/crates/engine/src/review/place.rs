//! Where the work is now. Git is asked, since the user may have moved it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use umpire_git::{Commit, CommitId, Repo, TreeId};

use super::digest::Digest;
use super::lines::Texts;
use crate::commit::message::REVERTED;
use crate::error::{Error, Result};
use crate::model::{RunState, WorktreeEnd};

pub(super) struct Place {
    /// Absent when `HEAD` is detached.
    pub branch: Option<String>,
    /// The working tree that has it checked out.
    pub folder: Option<PathBuf>,
    /// The run whose worktree that is.
    pub holder: Option<String>,
    /// The branch that it has yet to be merged into.
    pub target: Option<String>,
    /// Absent where the work is in the files alone.
    pub tip: Option<CommitId>,
    pub tree: TreeId,
    pub start: Option<CommitId>,
    /// The commits since the start, and the runs that they name. Absent if git cannot tell.
    present: Option<HashSet<String>>,
    reverted: HashSet<String>,
    /// The runs that its commits name.
    pub runs: HashSet<String>,
    /// Somebody else has committed since the start, and may have undone any of the work.
    has_others: bool,
    pub words: String,
}

impl Place {
    /// `runs` are a plan's loops, oldest first, or one run. `repo` is the user's folder.
    pub async fn find(repo: &Repo, runs: &[RunState], start: Option<CommitId>) -> Result<Self> {
        let (head, last) = (repo.head().await?, runs.last());
        if head.commit.is_none() || last.is_some_and(|run| !run.spec.commits()) {
            return Ok(Self {
                branch: head.branch,
                folder: Some(repo.workspace()),
                holder: None,
                target: None,
                tip: None,
                tree: repo.snapshot().await?,
                start: None,
                present: None,
                reverted: HashSet::new(),
                runs: HashSet::new(),
                has_others: true,
                words: "The work is in your folder. Umpire has made no commit of it.".into(),
            });
        }
        let branches = repo.branches().await?;
        let origin = |run: &RunState| run.place.origin.as_ref()?.branch.clone();
        let own = last.filter(|run| run.worktree_end.is_none_or(|end| end == WorktreeEnd::Keep));
        let known = own.and_then(|run| run.place.branch.clone()).into_iter().chain(last.and_then(origin));
        let mut branch = known.into_iter().find(|name| branches.contains_key(name)).or(head.branch.clone());
        let maker = runs.iter().rfind(|run| run.place.branch.is_some() && run.place.branch == branch);
        let holder = maker.filter(|run| run.spec.options.worktree && run.worktree_end.is_none());
        let mut target = maker.and_then(origin).filter(|name| branches.contains_key(name));

        let tip_of = |branch: &Option<String>| branches.get(branch.as_ref()?).cloned();
        let mut merged = false;
        if let (Some(ours), Some(theirs), None) = (tip_of(&branch), tip_of(&target), holder)
            && Some(&ours) != start.as_ref()
            && repo.merge_base(&ours, &theirs).await?.as_ref() == Some(&ours)
        {
            (branch, merged) = (target.take(), true);
        }
        let tip = tip_of(&branch).or(head.commit);
        let revision = tip.as_ref().map_or("HEAD", CommitId::as_str);
        let range = start.as_ref().map_or(revision.into(), |start| format!("{start}..{revision}"));
        let (tree, log) = tokio::join!(repo.tree_of(revision), async {
            if runs.is_empty() { None } else { repo.log(&range).await.ok() }
        });

        let name = branch.as_ref().map_or("no branch".into(), |name| format!("`{name}`"));
        let mut words = match (last.and_then(|run| run.worktree_end), &target) {
            _ if last.is_some_and(is_set_aside) => {
                String::from("The work is set aside. It comes back if the run goes on.")
            }
            (Some(WorktreeEnd::Discard), _) => {
                "The worktree was discarded, and its work is on no branch.".into()
            }
            (Some(WorktreeEnd::Squash), _) => format!("The work has landed on {name}, as one commit."),
            (end, _) if merged || end == Some(WorktreeEnd::Merge) => {
                format!("The work is merged into {name}.")
            }
            (_, Some(target)) => format!("The work is on {name}, and is not merged into `{target}`."),
            _ => format!("The work is on {name}."),
        };
        // Tasks that were done by hand may not be committed.
        let mut tree = tree?;
        let edits = if runs.is_empty() { repo.uncommitted_edits().await? } else { Vec::new() };
        if !edits.is_empty() {
            tree = repo.with_files(&tree, &repo.snapshot().await?, &edits).await?;
            words += " Your uncommitted edits to tracked files are checked with it.";
        }
        let named = |trailer: &'static str| {
            log.iter().flatten().flat_map(move |commit: &Commit| commit.trailer(trailer)).map(str::to_owned)
        };
        let ids = log.iter().flatten().map(|commit| commit.id.to_string());
        let mut present: HashSet<_> = ids.chain(named("Umpire-Run")).collect();
        // A loop's squash stands for all its tasks, whether or not it names them.
        for run in runs {
            if run.landed.as_ref().is_some_and(|landed| present.contains(landed.as_str())) {
                present.extend(run.plan.tasks.iter().filter_map(|attempt| attempt.run.clone()));
            }
        }
        Ok(Self {
            folder: match holder {
                Some(run) => Some(run.place.folder.clone()),
                None => (branch == head.branch).then(|| repo.workspace()),
            },
            holder: holder.map(|run| run.id.clone()),
            present: log.is_some().then_some(present),
            reverted: named(REVERTED).collect(),
            runs: named("Umpire-Run").collect(),
            has_others: log.as_ref().is_none_or(|log| {
                log.iter().any(|commit| {
                    commit.trailer("Umpire-Run").chain(commit.trailer(REVERTED)).next().is_none()
                })
            }),
            tree,
            branch,
            target,
            tip,
            start,
            words,
        })
    }

    /// The runs among these whose work it has. A rebase or a squash keeps a commit's trailers, and where
    /// somebody has rewritten or reverted commits, the files tell.
    pub async fn having<'a>(
        &self,
        repo: &Repo,
        runs: impl Iterator<Item = &'a Digest> + Clone,
    ) -> Result<HashSet<String>> {
        let traces = runs.clone().filter(|_| self.has_others).flat_map(|run| run.work.traces());
        let texts = Texts::read(repo, &self.tree, traces.collect::<Vec<_>>().into_iter()).await?;
        let has = |Digest { run, work, .. }: &&Digest| {
            let is_named = self.present.as_ref().is_none_or(|present| {
                present.contains(run)
                    || work.commits.iter().any(|commit| present.contains(commit.id.as_str()))
            });
            match self.has_others {
                true if is_named => !work.is_undone_in(&texts),
                true => work.is_in(&texts),
                false => is_named,
            }
        };
        Ok(runs.filter(has).map(|digest| digest.run.clone()).collect())
    }

    /// The folder in which the work can be changed.
    pub fn checked_out(&self) -> Result<&Path> {
        self.folder.as_deref().ok_or_else(|| {
            let branch = self.branch.as_deref().unwrap_or_default();
            Error::invalid_state(format!("The work is on {branch}, which is not checked out."))
                .next("Switch to it first.")
        })
    }

    pub fn has_reverted(&self, run: &str) -> bool {
        self.reverted.contains(run)
    }
}

/// A loop does that to a task that did not pass.
fn is_set_aside(run: &RunState) -> bool {
    run.shelf.is_some() || run.spec.options.task.is_some() && run.worktree_end == Some(WorktreeEnd::Discard)
}
