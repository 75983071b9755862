//! While a loop runs, players can reach the plan's files. A copy of the tasks, kept elsewhere,
//! takes back what is not theirs to change.

use std::io::Write;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use crate::error::{PlanError, Result};
use crate::index::{Index, TaskFile};
use crate::state::STATE;
use crate::store::{self, Bounds};
use crate::taken_back::Kept;
use crate::{Plan, PlanPhase, PlanState, Task, TaskStatus, document, text};

/// Each task's text, by id.
type Copy = IndexMap<String, String>;

fn load(path: &Path) -> Result<Option<Copy>> {
    store::read_json(path.parent().unwrap_or(path), &text::file_name(path))
}

fn save(path: &Path, copy: &Copy) -> Result<()> {
    let draft = path.with_extension("new");
    let write = || {
        let mut file = std::fs::File::create(&draft)?;
        file.write_all(text::json_like("", copy).as_bytes())?;
        file.sync_data()
    };
    write().and_then(|()| umpire_disk::rename(&draft, path)).map_err(PlanError::io(path))
}

/// Brings the copy, if there is one, in step with a change. A task without a text was removed.
pub(crate) fn follow(path: &Path, tasks: Vec<(String, Option<String>)>) -> Result<()> {
    let Some(mut copy) = load(path)? else { return Ok(()) };
    for (id, text) in tasks {
        match text {
            Some(text) => copy.insert(id, text),
            None => copy.shift_remove(&id),
        };
    }
    save(path, &copy)
}

/// Whether `now` differs from `approved` in being completed or in how it is judged. A player's
/// `git checkout .` would otherwise have finished tasks done again.
fn oversteps(approved: Option<&Task>, now: &Task) -> bool {
    let completed = |task: &Task| task.status == TaskStatus::Completed;
    let terms = |task: &Task| (task.verify.clone(), task.changes_tests.clone(), task.kind);
    completed(now) != approved.is_some_and(completed)
        || terms(now) != approved.map(terms).unwrap_or_default()
        || (approved.is_some_and(Task::requires_tests) && !now.requires_tests())
}

impl Plan {
    /// The same plan, in the hands of the user or the loop: its changes also reach the copy at `path`.
    pub fn vouched_for(self, path: PathBuf) -> Self {
        Self { copy: Some(path), ..self }
    }

    /// Takes the copy, unless there is one.
    pub fn freeze(&self) -> Result<()> {
        let Some(path) = self.copy.as_ref().filter(|path| !path.exists()) else { return Ok(()) };
        let lock = self.write_lock()?;
        let (index, mut bounds) = (Index::load(&self.folder, &lock.reading)?, Bounds::new(&self.folder));
        let read = index
            .tasks
            .iter()
            .filter_map(|(id, entry)| Some((id.clone(), entry.read(&mut bounds, id).ok()?.text)));
        self.forget_taken_back(lock.change())?;
        let state = path.with_extension("state");
        let text = store::read(&self.folder, STATE)?.unwrap_or_default();
        std::fs::write(&state, text).map_err(PlanError::io(&state))?;
        save(path, &read.collect())
    }

    pub fn thaw(&self) -> Result<()> {
        let Some(path) = self.copy.as_ref().filter(|path| path.exists()) else { return Ok(()) };
        let _lock = self.write_lock()?;
        std::fs::remove_file(path).map_err(PlanError::io(path))
    }

    /// Takes back any change to a task in play; of the others, a removal and a change to whether
    /// they are completed or how they are judged; and a state that is gone or in another phase.
    /// Other edits count as the user's.
    /// Returns the tasks concerned, whose edited texts are saved under `removed/`.
    pub fn enforce(&self, in_play: &[String]) -> Result<Vec<String>> {
        let Some(path) = &self.copy else { return Ok(Vec::new()) };
        let lock = self.write_lock()?;
        let Some(mut copy) = load(path)? else { return Ok(Vec::new()) };
        let (mut index, mut bounds) = (Index::load(&self.folder, &lock.reading)?, Bounds::new(&self.folder));
        let aside = self.unused_name("removed", &text::now_as_name());
        let (mut change, mut taken_back, mut adopted) = (lock.change(), Kept::new(), false);
        let added: Vec<_> = index.tasks.keys().filter(|id| !copy.contains_key(*id)).cloned().collect();
        for id in copy.keys().cloned().chain(added).collect::<Vec<_>>() {
            let listed = index.tasks.get(&id);
            let now = listed.and_then(|entry| entry.read(&mut bounds, &id).ok());
            if now.as_ref().map(|file| &file.text) == copy.get(&id) {
                continue;
            }
            let approved = copy.get(&id).and_then(|text| Some((document::parse(text).ok()?, text.clone())));
            let path = listed.and_then(|entry| entry.path(&id).ok());
            match &now {
                _ if in_play.contains(&id) || listed.is_none() => {}
                Some(file) if oversteps(approved.as_ref().map(|(task, _)| task), &file.task) => {}
                Some(file) => {
                    copy.insert(id, file.text.clone());
                    adopted = true;
                    continue;
                }
                // Somebody may be half way through an edit. The plan names the file as a problem.
                None => continue,
            }
            let edited = path.as_ref().and_then(|path| store::read(&self.folder, path).ok().flatten());
            let kept = edited.map(|edited| {
                let kept = format!("{aside}/{id}.md");
                change.write(&kept, edited);
                kept
            });
            match approved {
                Some((task, text)) => {
                    TaskFile { path: path.unwrap_or_else(|| task.usual_path()), task, text }
                        .save(&mut index, &mut change);
                }
                None => {
                    path.iter().for_each(|path| change.delete(path));
                    index.tasks.shift_remove(&id);
                }
            }
            taken_back.insert(id, kept);
        }
        if adopted {
            save(path, &copy)?;
        }
        let kept = path.with_extension("state");
        let kept_text = std::fs::read_to_string(&kept).map_err(PlanError::io(&kept))?;
        let began = text::parse_json::<PlanState>(&kept, &kept_text).ok().map(|state| state.started_at);
        let state = self.read_state(&lock.reading)?;
        match state {
            _ if state.as_ref().map(|state| &state.started_at) != began.as_ref() && began.is_some() => {
                change.write(STATE, kept_text)
            }
            Some(mut state) if state.phase != PlanPhase::Implement => {
                state.phase = PlanPhase::Implement;
                state.save(&mut change)?;
            }
            _ if taken_back.is_empty() => return Ok(Vec::new()),
            _ => {}
        }
        index.save(&mut change)?;
        let tasks = taken_back.keys().cloned().collect();
        self.note_taken_back(&mut change, taken_back)?;
        change.commit().map(|()| tasks)
    }
}
