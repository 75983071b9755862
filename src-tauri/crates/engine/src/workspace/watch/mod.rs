//! Watches the working tree during a turn, since the user may be working in it too.
//!
//! A change is the player's if it reported the edit, or if one of its commands was running then. So the
//! watch notes when each tool call runs, and now and then which files changed and when. The notes go to
//! a file, from which a resumed run parts the two just as the one that died would have.

mod activity;
mod belongings;
mod branches;
mod copies;
mod keepsakes;
mod opening;
mod parting;
mod settings;
mod stamp;
mod uncommitted;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use umpire_agents::{ToolKind, ToolStatus, ToolUpdate};
use umpire_git::{FileChange, Head, Repo, TreeId};
use umpire_rules::Action;

use activity::{Activity, DISCARDING, Deed, LATE_FOR_A_SWEEP, Sighting, runs_git};
use belongings::Belongings;
pub(super) use keepsakes::is_passing;
pub(crate) use parting::Parted;
pub(super) use stamp::Stamp;
use stamp::{FILE_CLOCK_LAG, Interval, Period};

use super::Workspace;
use crate::context::RunContext;
use crate::error::{Error, Result};
use crate::model::{Millis, now};

/// How often [`Watch::beat`] is due.
pub(crate) const BEAT: Duration = Duration::from_millis(10);
/// With no beat for this long, a report may have been waiting to be read.
const STANDSTILL: Millis = 40;
/// For a look before which every report has been read.
const ALL_HEARD: Millis = Millis::MAX;
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);
const BETWEEN_BRANCH_LOOKS: Millis = 500;
/// Looks that nothing prompts take at most this share of the time.
const IDLE_SHARE: Millis = 12;

#[derive(Serialize, Deserialize)]
enum Note {
    Start(Start),
    Sighting(Sighting),
    Sample(Sample),
}

#[derive(Clone, Serialize, Deserialize)]
struct Start {
    turn: u32,
    at: Millis,
    reports: bool,
    base: TreeId,
    before: TreeId,
    /// Unlike `before`, it has the work of an interrupted try.
    on_disk: TreeId,
}

/// What changed between two looks. The two paths of a rename are one change.
#[derive(Clone, Serialize, Deserialize)]
struct Sample {
    from: TreeId,
    to: TreeId,
    at: Millis,
    changes: Vec<Vec<(String, Period)>>,
}

#[derive(Default)]
struct Seen {
    samples: Vec<Sample>,
    last_files: Option<Vec<FileChange>>,
    looked_at: Millis,
    look_took: Millis,
    belongings: Belongings,
    belongings_known_until: Millis,
    /// `belongings` has changed since it was saved.
    has_news: bool,
    /// `None` before the first look.
    index_stamp: Option<Option<Stamp>>,
    is_index_touched: bool,
}

/// Begins a turn's [`Watch`], and parts the user's changes from the player's when it ends.
pub(crate) struct Watcher<'a> {
    pub(super) run: &'a RunContext,
    pub(super) workspace: &'a Workspace,
}

/// What is seen of the working tree while one turn is played.
pub(crate) struct Watch {
    repo: Repo,
    folder: PathBuf,
    restored_file: PathBuf,
    start: Start,
    head: Head,
    mark: String,
    is_after_crash: bool,
    /// The work was done before this turn, so nothing that it deletes can be meant.
    is_extra: bool,
    /// The user has a folder of their own, and uses git there while the player works.
    is_in_worktree: bool,
    notes: File,
    activity: Mutex<Activity>,
    /// The last two times at which nothing of the agent's was waiting to be read.
    beats: Mutex<[Millis; 2]>,
    seen: tokio::sync::Mutex<Seen>,
    call_ended: Notify,
    /// The user has switched branch, so the player must not go on.
    pub switched: CancellationToken,
}

impl Watch {
    fn activity(&self) -> MutexGuard<'_, Activity> {
        self.activity.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// After a crash the file's time still says when the turn died, so nothing is added.
    fn note(&self, note: &Note) -> Result<()> {
        if self.is_after_crash {
            return Ok(());
        }
        let line = serde_json::to_string(note)? + "\n";
        (&self.notes).write_all(line.as_bytes()).map_err(Error::at(&self.folder)).map(|()| self.stay_alive())
    }

    fn sight(&self, sighting: Sighting) -> Result<()> {
        let is_news = self.activity().take(sighting.clone());
        if is_news { self.note(&Note::Sighting(sighting)) } else { Ok(()) }
    }

    /// Marks the turn as alive at this time.
    pub fn stay_alive(&self) {
        let _ = self.notes.set_modified(SystemTime::now());
    }

    /// Call it when nothing of the agent's waits to be read. What is read later was sent after the beat
    /// before the last, however long this process stood still.
    pub fn beat(&self) {
        let mut beats = self.beats.lock().unwrap_or_else(PoisonError::into_inner);
        *beats = [beats[1], now()];
        self.stay_alive();
    }

    fn quiet_at(&self) -> Millis {
        self.beats.lock().unwrap_or_else(PoisonError::into_inner)[0]
    }

    fn name_of(&self, path: &Path) -> String {
        let real = || Some(umpire_disk::real_path(path.parent()?).ok()?.join(path.file_name()?));
        let path = Some(path.to_owned())
            .filter(|path| path.starts_with(self.repo.root()))
            .or_else(real)
            .unwrap_or(path.to_owned());
        let name = path.strip_prefix(self.repo.root()).unwrap_or(&path).to_string_lossy();
        if cfg!(windows) { name.replace('\\', "/") } else { name.into_owned() }
    }

    /// An edit of a link changes the file behind it.
    fn names_of<'a>(&self, paths: impl Iterator<Item = &'a PathBuf>) -> BTreeSet<String> {
        let both = paths.flat_map(|path| umpire_disk::real_path(path).into_iter().chain([path.clone()]));
        both.map(|path| self.name_of(&path)).collect()
    }

    pub fn saw_call(&self, update: &ToolUpdate) -> Result<()> {
        // A patch of several files is reported as an edit of one.
        let is_patch = update.edits.iter().any(|edit| edit.new.trim_start().starts_with("*** "));
        let kind = if is_patch { ToolKind::Other } else { update.kind };
        let paths = self.names_of(update.edits.iter().map(|edit| &edit.path));
        let is_over = update.status != ToolStatus::Running;
        let quiet = self.quiet_at();
        let from = if now() - quiet > STANDSTILL { quiet } else { now() };
        let deed = Deed { kind, command: update.command.clone(), paths };
        if is_over && !matches!(kind, ToolKind::Read | ToolKind::Search | ToolKind::Fetch) {
            self.call_ended.notify_one();
        }
        self.sight(Sighting::Call {
            id: update.id.clone(),
            parent: update.parent.clone(),
            deed,
            is_over,
            from,
            at: now(),
        })
    }

    /// Returns the request's number.
    pub fn saw_request(&self, action: &Action) -> Result<usize> {
        let deed = match action {
            Action::Command { command, .. } => {
                Deed { kind: ToolKind::Command, command: Some(command.clone()), ..Deed::default() }
            }
            Action::Edit { paths } => {
                Deed { kind: ToolKind::Edit, command: None, paths: self.names_of(paths.iter()) }
            }
            Action::Other { .. } => Deed::default(),
        };
        let number = self.activity().request_count();
        self.sight(Sighting::Asked { deed, at: now() }).map(|()| number)
    }

    /// Call it before the agent hears the answer, so that the user's latest edits are saved by then.
    pub async fn saw_answer(&self, request: usize, is_allowed: bool) -> Result<()> {
        if is_allowed {
            tokio::try_join!(self.look_at_branch(), self.look(ALL_HEARD))?;
        }
        let is_allowed = is_allowed && !self.switched.is_cancelled();
        self.sight(Sighting::Answered { request, is_allowed, at: now() - FILE_CLOCK_LAG })
    }

    /// Until `over`. It is never dropped midway, which would leave the private index locked.
    pub async fn keep_looking(&self, over: &CancellationToken) -> Result<()> {
        let mut branch_seen_at = now();
        loop {
            let is_prompted = tokio::select! {
                biased;
                () = over.cancelled() => return Ok(()),
                () = self.call_ended.notified() => true,
                () = tokio::time::sleep(BETWEEN_LOOKS) => false,
            };
            let (looked_at, took) =
                self.seen.try_lock().map_or((now(), 0), |seen| (seen.looked_at, seen.look_took));
            // Each look stores every file that a running command has changed, so those get rarer.
            let pause = if self.activity().is_busy(now()) { looked_at - self.start.at } else { 0 };
            if is_prompted || now() - looked_at >= pause.max(took * IDLE_SHARE) {
                self.look(self.quiet_at() - LATE_FOR_A_SWEEP).await?;
            }
            if now() - branch_seen_at >= BETWEEN_BRANCH_LOOKS {
                branch_seen_at = now();
                self.look_at_branch().await?;
            }
        }
    }

    async fn look_at_branch(&self) -> Result<()> {
        // Git may be midway through a change, or the player has broken its configuration.
        let Ok(head) = self.repo.head().await else { return Ok(()) };
        if head.branch != self.head.branch && !self.repo.moved_only_by(&self.mark, &self.head).await? {
            self.switched.cancel();
        }
        Ok(())
    }

    async fn last_look(&self) -> Result<TreeId> {
        self.sight(Sighting::Ended { at: now(), by_crash: false })?;
        self.look(ALL_HEARD).await
    }

    /// Returns the working tree.
    async fn look(&self, heard_until: Millis) -> Result<TreeId> {
        let seen = &mut *self.seen.lock().await;
        let (at, from) = (now(), seen.samples.last().map_or(&self.start.on_disk, |last| &last.to).clone());
        let to = self.repo.snapshot().await?;
        let files = self.repo.changes(&from, &to).await?;
        let interval =
            Interval { period: (seen.looked_at + 1).min(at)..=now(), is_after_crash: self.is_after_crash };
        if !files.is_empty() {
            let dated = |path: &String| (path.clone(), self.when(path, &interval));
            let changes = files.iter().map(|file| {
                // A file's own time is better than its old folder's.
                let (new, period) = dated(&file.path);
                file.old_path.iter().chain([&new]).map(|path| (path.clone(), period.clone())).collect()
            });
            let sample = Sample { from, to: to.clone(), at, changes: changes.collect() };
            self.note(&Note::Sample(sample.clone()))?;
            seen.samples.push(sample);
            seen.last_files = Some(files);
        }
        let unknown = Interval { period: (seen.belongings_known_until + 1).min(at)..=now(), ..interval };
        self.look_at_belongings(seen, Some(&unknown), heard_until).await?;
        seen.belongings_known_until = seen.belongings_known_until.max(heard_until.min(at));
        (seen.looked_at, seen.look_took) = (at, now() - at);
        Ok(to)
    }

    fn when(&self, path: &str, interval: &Interval) -> Period {
        let file = self.repo.root().join(path);
        let deletes = |command: &String| {
            runs_git(command, &DISCARDING) || command.split_whitespace().any(|word| word == "rm")
        };
        // Since a crash, the folder of a file that such a command deleted may have changed again.
        let is_explained = || {
            let deeds = self.activity().deeds_behind(path, &interval.period);
            deeds.iter().flat_map(|deed| &deed.command).any(deletes)
        };
        if interval.is_after_crash && Stamp::of(&file).is_none() && is_explained() {
            interval.period.clone()
        } else {
            interval.when(&file)
        }
    }
}
