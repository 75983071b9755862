use std::fs::{File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::error::{PlanError, Result};
use crate::index::{INDEX, Index, TaskFile};
use crate::store::{self, Reading, Writing};
use crate::{LanguageConfig, Task, TaskGraph};

/// The plan's folder in a workspace.
pub const FOLDER: &str = ".hermes-coding";
const CONFIG: &str = "config.json";
const LOOP_LOCK: &str = ".loop.lock";

/// A workspace's plan. It caches nothing: every call sees the files as they are, under a lock.
#[derive(Debug, Clone)]
pub struct Plan {
    pub(crate) folder: PathBuf,
    /// Where a loop keeps its copy of the tasks.
    pub(crate) copy: Option<PathBuf>,
}

/// While this lives, no other loop runs on the plan and nobody archives it.
pub struct LoopLock {
    _file: File,
    notice: Option<PathBuf>,
}

impl Plan {
    /// Touches no file; the folder is made by the first write.
    pub fn open(workspace: &Path) -> Self {
        Self { folder: workspace.join(FOLDER), copy: None }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn index_path(&self) -> PathBuf {
        self.folder.join("tasks").join("index.json")
    }

    pub(crate) fn read_lock(&self) -> Result<Reading> {
        store::read_lock(&self.folder)
    }

    pub(crate) fn write_lock(&self) -> Result<Writing> {
        store::write_lock(&self.folder, self.copy.clone())
    }

    /// For a change to a task, which must not leave a folder behind where there is no plan.
    pub(crate) fn write_lock_for(&self, id: &str) -> Result<Writing> {
        if self.folder.exists() { self.write_lock() } else { Err(PlanError::NoTask(id.into())) }
    }

    pub fn tasks(&self) -> Result<TaskGraph> {
        let lock = self.read_lock()?;
        let (graph, stale) = TaskGraph::load(&self.folder, &mut Index::load(&self.folder, &lock)?);
        drop(lock);
        if stale {
            self.mend_index();
        }
        Ok(graph)
    }

    pub fn task(&self, id: &str) -> Result<Task> {
        Ok(self.task_file(id)?.task)
    }

    /// The whole text of the task's file.
    pub fn document(&self, id: &str) -> Result<String> {
        Ok(self.task_file(id)?.text)
    }

    /// The same, also where that is no valid task. A file that is missing is empty.
    pub fn raw_document(&self, id: &str) -> Result<String> {
        let lock = self.read_lock()?;
        let path = Index::load(&self.folder, &lock)?.entry(id)?.path(id).map_err(PlanError::Broken)?;
        Ok(store::read(&self.folder, &path)?.unwrap_or_default())
    }

    pub(crate) fn task_file(&self, id: &str) -> Result<TaskFile> {
        let lock = self.read_lock()?;
        let index = Index::load(&self.folder, &lock)?;
        let (entry, file) = (index.entry(id)?, index.read(&self.folder, id)?);
        drop(lock);
        if entry.mirroring(&file.task, &file.path) != *entry {
            self.mend_index();
        }
        Ok(file)
    }

    /// Keeps the index true for scripts that read it. Nothing here needs that, so a plan that cannot
    /// be written is still read.
    fn mend_index(&self) {
        let mend = || {
            let lock = self.write_lock()?;
            let mut index = Index::load(&self.folder, &lock.reading)?;
            TaskGraph::load(&self.folder, &mut index);
            let mut change = lock.change();
            index.save(&mut change)?;
            change.commit()
        };
        let _ = mend();
    }

    /// Changes the index's metadata and returns it. A missing index is built from the task files.
    pub fn update_metadata(&self, edit: impl FnOnce(&mut Map<String, Value>)) -> Result<Map<String, Value>> {
        let lock = self.write_lock()?;
        let exists = self.folder.join(INDEX).exists();
        let mut index =
            if exists { Index::load(&self.folder, &lock.reading) } else { Index::rebuild(&self.folder) }?;
        edit(&mut index.metadata);
        let mut change = lock.change();
        index.save(&mut change)?;
        change.commit()?;
        Ok(index.metadata)
    }

    /// Makes the index anew from the task files. One that is there is kept under `removed/`.
    pub fn rebuild_index(&self) -> Result<()> {
        let lock = self.write_lock()?;
        let (mut index, mut change) = (Index::rebuild(&self.folder)?, lock.change());
        if let Some(old) = store::read(&self.folder, INDEX)? {
            let aside = self.unused_name("removed", &crate::text::now_as_name());
            change.write(&format!("{aside}/index.json"), old);
        }
        index.save(&mut change)?;
        change.commit()
    }

    /// What `detect --save` stored, with any edits made to it since.
    pub fn language_config(&self) -> Result<Option<LanguageConfig>> {
        let mut index = Index::load(&self.folder, &self.read_lock()?)?;
        let parsed = index.metadata.remove("languageConfig").map(serde_json::from_value).transpose();
        parsed.map_err(|source| PlanError::Json { path: self.index_path(), source })
    }

    /// `config.json`, which names the loop's agent.
    pub fn config(&self) -> Result<Map<String, Value>> {
        let _lock = self.read_lock()?;
        Ok(store::read_json(&self.folder, CONFIG)?.unwrap_or_default())
    }

    pub fn update_config(&self, edit: impl FnOnce(&mut Map<String, Value>)) -> Result<()> {
        let lock = self.write_lock()?;
        let mut config = store::read_json(&self.folder, CONFIG)?.unwrap_or_default();
        edit(&mut config);
        let mut change = lock.change();
        change.write_json(CONFIG, &config)?;
        change.commit()
    }

    /// Differs whenever a file of the plan was written, added or removed. It opens no file.
    pub fn stamp(&self) -> String {
        format!("{:016x}", stamp(&self.folder, 0))
    }

    /// The file in which a loop gives its process id. A kill leaves it behind.
    pub fn loop_notice(&self) -> PathBuf {
        self.folder.join(LOOP_LOCK)
    }

    pub fn lock_loop(&self) -> Result<LoopLock> {
        self.lock_loop_under(&self.write_lock()?, true)
    }

    /// The lock is on a private file, since Windows would not let scripts read the process id from
    /// a locked one.
    pub(crate) fn lock_loop_under(&self, _: &Writing, announce: bool) -> Result<LoopLock> {
        let open = |path: &Path, truncate| {
            store::stays_inside(&self.folder, path)?;
            File::options()
                .create(true)
                .write(true)
                .truncate(truncate)
                .open(path)
                .map_err(PlanError::io(path))
        };
        let path = self.folder.join(store::PRIVATE).join("loop");
        let file = open(&path, false)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Err(PlanError::LoopRunning),
            Err(TryLockError::Error(error)) => return Err(PlanError::io(&path)(error)),
            Ok(()) => {}
        }
        let notice = announce.then(|| self.loop_notice());
        if let Some(path) = &notice {
            write!(open(path, true)?, "{}", std::process::id()).map_err(PlanError::io(path))?;
        }
        Ok(LoopLock { _file: file, notice })
    }
}

impl Drop for LoopLock {
    fn drop(&mut self) {
        let _ = self.notice.as_ref().map(std::fs::remove_file);
    }
}

/// A sum, so that the order of a folder's entries does not matter.
fn stamp(folder: &Path, depth: usize) -> u64 {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.fold(0, |sum: u64, entry| {
        let name = entry.file_name();
        let mut hasher = DefaultHasher::new();
        name.hash(&mut hasher);
        match entry.metadata() {
            _ if depth == 0 && name == store::PRIVATE => return sum,
            Ok(found) if found.is_dir() && !(depth == 0 && name == "archive") => {
                stamp(&entry.path(), depth + 1).hash(&mut hasher);
            }
            Ok(found) => (found.len(), found.modified().ok()).hash(&mut hasher),
            Err(_) => {}
        }
        sum.wrapping_add(hasher.finish())
    })
}
