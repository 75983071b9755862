//! Ignored and large files, work in nested repositories and the plan's files: what a player destroys of them comes back.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use umpire_git::{Kept, PLAN_FOLDER, Repo, UNTRACKED_FILE_LIMIT, copy_flushed, is_rebuilt};

use super::Watcher;
use super::copies::{Touched, has_lost_lines};
use super::parting::Sides;
use super::stamp::Stamp;
use super::{Seen, Watch};
use crate::error::{Error, Result};
use crate::text::listed;

/// Of one ignored folder, those nearest to its top.
const MOST_FILES_A_FOLDER: usize = 2000;
/// To clean a build is honest work, and stale output that came back would mislead the tests.
const BUILD_FOLDERS: [&str; 18] = [
    "build",
    "dist",
    "target",
    "obj",
    "coverage",
    "htmlcov",
    ".cache",
    ".gradle",
    ".next",
    ".nox",
    ".nuxt",
    ".nx",
    ".parcel-cache",
    ".svelte-kit",
    ".tox",
    ".turbo",
    ".vite",
    ".hypothesis",
];
const PASSING_FILES: [&str; 15] = [
    ".pyc",
    ".o",
    ".class",
    ".log",
    ".pid",
    ".lock",
    ".swp",
    ".tmp",
    ".tsbuildinfo",
    ".eslintcache",
    ".DS_Store",
    ".egg-info",
    "-wal",
    "-shm",
    "-journal",
];

/// Submodules are slow to look into, so that is done only `at_start` of a turn.
pub(super) async fn list(repo: &Repo, at_start: bool) -> Result<Vec<PathBuf>> {
    let mut paths = repo.passed_over().await;
    if at_start {
        paths.extend(repo.uncommitted_in_submodules(true).await?);
    }
    let tops = paths.into_iter().map(|path| repo.root().join(path)).chain([plan_folder(repo)]);
    Ok(tops.flat_map(|top| files_within(top.components().collect())).collect())
}

fn plan_folder(repo: &Repo) -> PathBuf {
    repo.workspace().join(PLAN_FOLDER)
}

fn files_within(top: PathBuf) -> Vec<PathBuf> {
    let (mut files, mut unread) = (Vec::new(), VecDeque::from([top]));
    while let Some(path) = unread.pop_front().filter(|_| files.len() < MOST_FILES_A_FOLDER) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Ok(found) = path.symlink_metadata() else { continue };
        if PASSING_FILES.iter().any(|ending| name.ends_with(ending)) {
            continue;
        }
        if found.is_file() || found.is_symlink() {
            files.push(path);
        } else if found.is_dir() && !BUILD_FOLDERS.contains(&&*name) && !is_rebuilt(&path) {
            let inside = fs::read_dir(&path).into_iter().flatten().flatten().take(MOST_FILES_A_FOLDER);
            unread.extend(inside.map(|entry| entry.path()));
        }
    }
    files
}

/// Git, and Umpire's plan commands, change and delete files of their own. Only the loss of all of them is one.
fn is_bookkeeping(file: &Touched, repo: &Repo) -> bool {
    let mut folders = file.path.ancestors().take_while(|folder| *folder != repo.root());
    if let Some(git_folder) = folders.find(|folder| folder.ends_with(".git")) {
        return git_folder.exists();
    }
    let plan = plan_folder(repo);
    let is_document =
        file.path.parent() == Some(&plan) && file.path.extension().is_some_and(|ending| ending == "md");
    let is_plan_whole = plan.join("state.json").exists() || plan.join("tasks/index.json").exists();
    file.path.starts_with(&plan) && !is_document && (is_plan_whole || !file.is_gone())
}

/// Git knows a repository by two folders that may be empty.
fn complete_repository(file: &Path) -> Result<()> {
    let folders = ["objects", "refs"].into_iter().filter(|_| file.ends_with(".git/HEAD"));
    folders
        .map(|name| file.with_file_name(name))
        .try_for_each(|folder| fs::create_dir_all(&folder).map_err(Error::at(&folder)))
}

fn has_lost_content(file: &Touched) -> bool {
    let is_readable = |path: &Path| Stamp::of(path).is_some_and(|stamp| stamp.bytes <= UNTRACKED_FILE_LIMIT);
    let read = |path: &Path| is_readable(path).then(|| fs::read(path).ok()).flatten();
    let sides = file.copy.as_deref().and_then(read).zip(read(&file.path));
    !file.is_as_it_was() && sides.is_none_or(|(earlier, now)| has_lost_lines(b"", &earlier, &now))
}

/// Whether a tool makes it again, going by its path alone.
pub(crate) fn is_passing(path: &Path) -> bool {
    path.iter().map(|part| part.to_string_lossy()).any(|name| {
        BUILD_FOLDERS.contains(&&*name) || PASSING_FILES.iter().any(|ending| name.ends_with(ending))
    })
}

impl Watcher<'_> {
    /// An ignored file stays the user's under any name that the player moves or copies it to.
    pub(super) async fn claim_twins(&self, watch: &Watch, seen: &Seen, sides: &mut Sides) -> Result<()> {
        let (repo, keepsakes) = (self.workspace.repo(), &seen.belongings.keepsakes);
        let changed = seen.samples.iter().flat_map(|sample| &sample.changes).flatten().map(|(path, _)| path);
        let twins = BTreeSet::from_iter(changed)
            .into_iter()
            .filter(|path| keepsakes.has_twin(&watch.folder, &repo.root().join(path)));
        let twins: Vec<_> = twins.cloned().collect();
        let earlier = repo.read_files(&sides.before, &twins).await?;
        let new: Vec<_> = twins
            .into_iter()
            .zip(earlier)
            .filter_map(|(path, earlier)| earlier.is_none().then_some(path))
            .collect();
        if new.is_empty() {
            return Ok(());
        }
        self.run
            .notice(format!(
                "These are copies of ignored files of yours, and stay uncommitted: {}",
                listed(new.iter())
            ))
            .await?;
        let before = sides.before.clone();
        self.claim(sides, &before, &repo.with_files(&before, &sides.after, &new).await?).await
    }

    /// A deleted file is put back once: a player that deletes it again means to. Returns whether any was.
    pub(super) async fn rescue_keepsakes(&self, watch: &Watch, seen: &mut Seen) -> Result<bool> {
        let (repo, belongings) = (self.workspace.repo(), &mut seen.belongings);
        let touched = belongings.keepsakes.touched(&watch.folder);
        let (mut put_back, mut kept, mut lost, mut large) =
            (BTreeSet::new(), Vec::new(), Vec::new(), Vec::new());
        // Decided before any comes back, which would make the others look like bookkeeping.
        let losses: Vec<_> = touched.iter().filter(|file| !is_bookkeeping(file, repo)).collect();
        for file in losses {
            let name = watch.name_of(&file.path);
            let has_folder = || {
                file.path
                    .ancestors()
                    .skip(1)
                    .find_map(|folder| folder.symlink_metadata().ok())
                    .is_some_and(|found| found.is_dir())
            };
            match &file.copy {
                _ if !file.is_users => {
                    large.extend(
                        Stamp::of(&file.path)
                            .filter(|stamp| stamp.bytes > UNTRACKED_FILE_LIMIT)
                            .map(|_| name),
                    );
                }
                Some(copy)
                    if file.is_gone()
                        && has_folder()
                        && !watch.is_after_crash
                        && (watch.is_extra || belongings.put_back.insert(name.clone())) =>
                {
                    repo.door().replace_file(&file.path, Some(copy))?;
                    complete_repository(&file.path)?;
                    put_back.insert(name);
                }
                Some(copy) if has_lost_content(file) => kept.push((name, copy)),
                Some(_) => {}
                None => lost.push(name),
            }
        }
        if !kept.is_empty() {
            let folder = repo.door().folder_to_keep_in()?;
            for (name, copy) in &kept {
                copy_flushed(copy, &folder.join(name)).map_err(Error::at(&folder))?;
                complete_repository(&folder.join(name))?;
            }
            let files = kept.into_iter().map(|(name, _)| name).collect();
            self.workspace
                .list_kept(
                    Kept { folder, files },
                    "Files of yours that git does not track were deleted or overwritten.",
                )
                .await?;
        }
        for (words, names) in [
            (
                "The turn deleted files of yours, which were put back",
                Vec::from_iter(put_back.iter().cloned()),
            ),
            ("The turn deleted or changed these large files, of which Umpire had no copy", lost),
            ("Left out of every checkpoint and commit, as very large", large),
        ] {
            if !names.is_empty() {
                self.run.notice(format!("{words}: {}", listed(names.iter()))).await?;
            }
        }
        for file in &touched {
            belongings.keepsakes.settle(&file.path, file.is_users);
        }
        seen.has_news |= !touched.is_empty();
        Ok(!put_back.is_empty())
    }
}
