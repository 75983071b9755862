//! Putting a finished plan away, and looking at earlier ones.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::document::unsafe_name;
use crate::error::{PlanError, Result};
use crate::notes::title_in;
use crate::{Plan, PlanPhase, text};

/// The first three make a plan; the rest go along with it, as do its drafts.
const PARTS: [&str; 6] = ["state.json", "prd.md", "tasks", "context", "progress.txt", "debug.log"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Archived {
    Moved { path: PathBuf, files: Vec<&'static str> },
    NothingToArchive,
    Unfinished(PlanPhase),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PlanArchive {
    /// The folder's name under `archive/`.
    pub name: String,
    pub title: Option<String>,
    pub archived_at: Option<String>,
}

impl Plan {
    /// With `force`, also a plan that is not complete or whose state is broken.
    pub fn archive(&self, force: bool) -> Result<Archived> {
        if !self.folder.exists() {
            return Ok(Archived::NothingToArchive);
        }
        let lock = self.write_lock()?;
        let parts = PARTS.into_iter().filter(|part| self.folder.join(part).exists());
        let files: Vec<_> = parts.chain(self.has_drafts().then_some("drafts")).collect();
        if !files.iter().any(|file| PARTS[..3].contains(file)) {
            return Ok(Archived::NothingToArchive);
        }
        if !force
            && let Some(state) = self.read_state(&lock.reading)?.filter(|s| s.phase != PlanPhase::Complete)
        {
            return Ok(Archived::Unfinished(state.phase));
        }
        let _no_loop = self.lock_loop_under(&lock, false)?;
        let slug = title_in(&self.folder).map(|title| slug(&title)).filter(|slug| !slug.is_empty());
        let name = format!("{}{}", slug.map(|slug| slug + "_").unwrap_or_default(), text::now_as_name());
        let target = self.unused_name("archive", &name);
        let mut change = lock.change();
        files.iter().for_each(|file| change.rename(file, &format!("{target}/{file}")));
        change.commit()?;
        Ok(Archived::Moved { path: self.folder.join(target).components().collect(), files })
    }

    /// The newest first.
    pub fn archives(&self) -> Vec<PlanArchive> {
        let describe = |folder: PathBuf| {
            let name = text::file_name(&folder);
            let time = name.rsplit('_').next().and_then(|time| time.get(..19));
            let time = time.and_then(|time| jiff::civil::DateTime::strptime("%Y-%m-%dT%H-%M-%S", time).ok());
            PlanArchive { archived_at: time.map(|time| format!("{time}Z")), title: title_in(&folder), name }
        };
        let folders = text::entries(&self.folder.join("archive"))
            .into_iter()
            .filter(|path| path.is_dir() && self.holds(path));
        let mut archives: Vec<_> = folders.map(describe).collect();
        archives.sort_by(|a, b| (&b.archived_at, &b.name).cmp(&(&a.archived_at, &a.name)));
        archives
    }

    /// An archived plan, to read as any other.
    pub fn open_archive(&self, name: &str) -> Result<Plan> {
        let folder = self.folder.join("archive").join(name);
        if unsafe_name(name).is_some() || !folder.is_dir() {
            return Err(PlanError::NoArchive(name.into()));
        }
        crate::stays_inside(&self.folder, &folder)?;
        Ok(Plan { folder, copy: None })
    }

    fn holds(&self, path: &std::path::Path) -> bool {
        self.read_lock().is_ok() && crate::stays_inside(&self.folder, path).is_ok()
    }

    /// `parent/name`, numbered if that is taken.
    pub(crate) fn unused_name(&self, parent: &str, name: &str) -> String {
        let mut path = format!("{parent}/{name}");
        let mut number = 1;
        while self.folder.join(&path).exists() {
            number += 1;
            path = format!("{parent}/{name}-{number}");
        }
        path
    }
}

fn slug(title: &str) -> String {
    let title = title.to_lowercase();
    let words = title.split(|c| !matches!(c, 'a'..='z' | '0'..='9' | '\u{4e00}'..='\u{9fff}'));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").chars().take(50).collect()
}
