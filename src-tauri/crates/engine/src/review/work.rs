//! What one run changed, and the traces by which that is known again after the user has rewritten its commits.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use umpire_git::{Commit, DiffLine, FileChange, FileDiff, LineKind, Repo, TreeId};

use super::lines::{Passage, Texts};
use crate::commit::is_of_run;
use crate::error::Result;
use crate::model::{ReviewLine, RunState, TurnCommit, TurnKind, WorktreeEnd};
use crate::programs::printed;

pub(super) const MOST_LINES: usize = 12;
const LONGEST_LINE: usize = 200;
const TRACED_FILES: usize = 6;
const TRACES_A_FILE: usize = 3;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct RunWork {
    /// After a landing, those that it brought to the branch, the user's own among them.
    pub commits: Vec<TurnCommit>,
    pub files: Vec<FileChange>,
    /// The two sides of each of the players' commits or, in a run that does not commit, of their turns.
    pub changes: Vec<(TreeId, TreeId)>,
    /// The start of the last of those.
    pub excerpt: Vec<ReviewLine>,
    /// Some of the longest lines that it added, and that it removed.
    added: Vec<Passage>,
    removed: Vec<Passage>,
}

impl RunWork {
    pub async fn read(repo: &Repo, state: &RunState) -> Result<Self> {
        let own = state.live_turns().filter(|turn| turn.kind() != TurnKind::Merge);
        let own: Vec<_> = own.filter_map(|turn| turn.commit.clone()).collect();
        let (landed, has_users) = landed(repo, state).await.unwrap_or((own.clone(), false));
        let mut work =
            Self { changes: sides(repo, if has_users { &own } else { &landed }).await?, ..Self::default() };
        if !state.spec.commits() {
            let turns = state.live_turns().filter_map(|turn| Some((turn.before.clone(), turn.left.clone()?)));
            for (before, after) in turns.filter(|(before, after)| before != after) {
                match work.changes.last_mut().filter(|(_, last)| *last == before) {
                    Some((_, last)) => *last = after,
                    None => work.changes.push((before, after)),
                }
            }
        }
        let mut diffs = Vec::new();
        for (before, after) in &work.changes {
            let diff = repo.diff(before, after, None).await?;
            work.excerpt = excerpt(&diff);
            diffs.extend(diff);
        }
        (work.added, work.removed) = (traces(&diffs, LineKind::Added), traces(&diffs, LineKind::Removed));
        if has_users {
            for (before, after) in sides(repo, &landed).await? {
                add_files(&mut work.files, repo.changes(&before, &after).await?);
            }
        } else {
            add_files(&mut work.files, diffs.into_iter().map(|diff| diff.file).collect());
        }
        Ok(Self { commits: landed, ..work })
    }

    pub fn traces(&self) -> impl Iterator<Item = &Passage> {
        self.added.iter().chain(&self.removed)
    }

    /// Whether the files are as they were before it, as far as its traces tell.
    pub fn is_undone_in(&self, texts: &Texts) -> bool {
        self.traces().next().is_some()
            && !self.added.iter().any(|line| texts.has(line))
            && self.removed.iter().all(|line| texts.has(line))
    }

    /// Whether most of its traces are there.
    pub fn is_in(&self, texts: &Texts) -> bool {
        let (added, removed) = (self.added.iter(), self.removed.iter());
        let holding =
            added.filter(|line| texts.has(line)).count() + removed.filter(|line| !texts.has(line)).count();
        2 * holding > self.traces().count()
    }
}

pub(super) fn add_files(files: &mut Vec<FileChange>, more: Vec<FileChange>) {
    files.extend(more);
    files.sort_by(|one, other| one.path.cmp(&other.path));
    files.dedup_by(|later, first| {
        let is_same = later.path == first.path;
        if is_same {
            (first.added, first.removed) = (first.added + later.added, first.removed + later.removed);
        }
        is_same
    });
}

pub(super) fn shown(kind: LineKind, text: &str) -> ReviewLine {
    let text = umpire_process::Secrets::from_env().mask(text.trim());
    ReviewLine { kind, text: text.chars().take(LONGEST_LINE).collect() }
}

/// The commits that its landing brought, and whether they hold any of the user's.
async fn landed(repo: &Repo, state: &RunState) -> Option<(Vec<TurnCommit>, bool)> {
    let (landed, start) = (state.landed.as_ref()?, state.place.origin.as_ref()?.commit.as_ref()?);
    let last = state.live_turns().next_back()?;
    let tip = last.commit.as_ref().map(|commit| &commit.id).or(last.head.commit.as_ref())?;
    let is_squash = state.worktree_end == Some(WorktreeEnd::Squash);
    // The worktree's line is the first parent of each of its merges.
    let range = format!("{start}..{}", if is_squash { tip } else { landed });
    let line =
        printed(repo.root(), "git", &["rev-list", "--first-parent", "--no-merges", &range, "--"], "").await;
    let (line, mut commits) = (line.unwrap_or_default(), repo.log(&range).await.unwrap_or_default());
    commits.retain(|commit| line.contains(commit.id.as_str()));
    let has_users = commits.iter().any(|commit| !is_of_run(commit, &state.id));
    if is_squash && commits.last().is_none_or(|only| only.id != *landed) {
        commits = repo.log(&format!("{landed}^!")).await.ok()?;
    }
    let named = |commit: Commit| TurnCommit { id: commit.id, subject: commit.subject };
    (!commits.is_empty()).then(|| (commits.into_iter().map(named).collect(), has_users))
}

async fn sides(repo: &Repo, commits: &[TurnCommit]) -> Result<Vec<(TreeId, TreeId)>> {
    let mut sides = Vec::new();
    for TurnCommit { id, .. } in commits {
        // Git may have dropped the commits of a branch that the user deleted.
        let Ok(after) = repo.tree_of(id.as_str()).await else { continue };
        sides.push(match repo.tree_of(&format!("{id}^")).await {
            Ok(before) => (before, after),
            Err(_) => (repo.empty_tree().await?, after),
        });
    }
    Ok(sides)
}

fn lines_of(diff: &FileDiff) -> impl Iterator<Item = &DiffLine> {
    diff.hunks.iter().flat_map(|hunk| &hunk.lines).filter(|line| !line.text.trim().is_empty())
}

fn excerpt(diffs: &[FileDiff]) -> Vec<ReviewLine> {
    let of_file = |diff| {
        let changed = lines_of(diff).filter(|line| line.kind != LineKind::Context);
        std::iter::once((LineKind::Context, &diff.file.path))
            .chain(changed.map(|line| (line.kind, &line.text)))
    };
    let mut all = diffs.iter().flat_map(of_file);
    let mut lines: Vec<_> = all.by_ref().take(MOST_LINES).map(|(kind, text)| shown(kind, text)).collect();
    lines.extend(all.next().map(|_| shown(LineKind::Context, "…")));
    lines
}

/// A line that was only moved, or that the same run took back, tells nothing.
fn traces(diffs: &[FileDiff], kind: LineKind) -> Vec<Passage> {
    let others = diffs.iter().flat_map(lines_of).filter(|line| line.kind != kind);
    let others: HashSet<_> = others.map(|line| line.text.trim()).collect();
    let of_file = |diff: &FileDiff| {
        let mut own: Vec<_> =
            lines_of(diff).filter(|line| line.kind == kind && !others.contains(line.text.trim())).collect();
        own.sort_by_key(|line| std::cmp::Reverse(line.text.trim().len()));
        let file =
            diff.file.old_path.as_ref().filter(|_| kind == LineKind::Removed).unwrap_or(&diff.file.path);
        own.into_iter().take(TRACES_A_FILE).map(|line| Passage::line(file, &line.text)).collect::<Vec<_>>()
    };
    diffs.iter().map(of_file).filter(|own| !own.is_empty()).take(TRACED_FILES).flatten().collect()
}
