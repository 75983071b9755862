//! The plan's prose: its requirements, and what was learned along the way.

use crate::error::{PlanError, Result};
use crate::index::Index;
use crate::store::{self, Change};
use crate::{Plan, Revision, Saved, Task, document, text};

pub(crate) const PRD: &str = "prd.md";
const PROJECT_NOTES: &str = "progress.txt";
const PROJECT_HEADING: &str = "# Project Progress\n\n## Falsified Paths\n\n## Hidden Constraints\n\n\
    ## Verified Approaches\n\n## Active Risks\n\n";

fn entry(note: &str) -> Result<String> {
    if note.trim().is_empty() {
        return Err(PlanError::Input("The note is empty. Say what was learned.".into()));
    }
    Ok(format!("[{}] {note}", text::now()))
}

pub(crate) fn add_to_task(change: &mut Change, task: &Task, note: &str) -> Result<()> {
    change.append_line(&task.notes_path(), &format!("# Task Progress: {}\n", task.id), &entry(note)?)
}

impl Plan {
    fn prose(&self, path: &str) -> Result<Option<String>> {
        let _lock = self.read_lock()?;
        Ok(store::read(&self.folder, path)?.map(|text| text::normalized(&text)))
    }

    /// The requirements, from `prd.md`.
    pub fn prd(&self) -> Result<Option<String>> {
        self.prose(PRD)
    }

    pub fn save_prd(&self, revision: &Revision) -> Result<Saved> {
        self.save_file(PRD, revision)
    }

    /// Writes a file under `context/`, such as the record of an interview.
    pub fn save_context(&self, name: &str, text: &str) -> Result<()> {
        self.write_lock()?.write(&format!("context/{name}"), text.into())
    }

    /// What the plan is called: the state's `prd.title`, or else the requirements' heading.
    pub fn title(&self) -> Option<String> {
        let _lock = self.read_lock().ok()?;
        title_in(&self.folder)
    }

    pub fn project_notes(&self) -> Result<Option<String>> {
        self.prose(PROJECT_NOTES)
    }

    pub fn task_notes(&self, task: &Task) -> Result<Option<String>> {
        self.prose(&task.notes_path())
    }

    pub fn add_project_note(&self, note: &str) -> Result<()> {
        let entry = entry(note)?;
        let lock = self.write_lock()?;
        let mut change = lock.change();
        change.append_line(PROJECT_NOTES, PROJECT_HEADING, &entry)?;
        change.commit()
    }

    pub fn add_task_note(&self, id: &str, note: &str) -> Result<Task> {
        let lock = self.write_lock_for(id)?;
        let task = Index::load(&self.folder, &lock.reading)?.read(&self.folder, id)?.task;
        let mut change = lock.change();
        add_to_task(&mut change, &task, note)?;
        change.commit()?;
        Ok(task)
    }

    /// Everything that an agent needs to do one task when no loop is driving it.
    pub fn prompt(&self, id: &str) -> Result<String> {
        let file = self.task_file(id)?;
        let or = |text: Option<String>, otherwise: &str| text.map_or(otherwise.into(), |text| quoted(&text));
        Ok(format!(
            include_str!("prompt.md"),
            id = id,
            module = file.task.module,
            workspace = self.folder.parent().unwrap_or(&self.folder).display(),
            prd = or(self.prd()?, "This plan has no prd.md."),
            path = file.path,
            task = quoted(&text::normalized(&file.text)),
            project_notes = or(self.project_notes()?, "Nothing yet."),
            task_notes = or(self.task_notes(&file.task)?, "Nothing yet."),
        ))
    }
}

pub(crate) fn title_in(folder: &std::path::Path) -> Option<String> {
    let state: Option<serde_json::Value> = store::read_json(folder, crate::state::STATE).ok().flatten();
    let stated =
        state.as_ref().and_then(|state| state["prd"]["title"].as_str()).filter(|title| !title.is_empty());
    stated.map(Into::into).or_else(|| {
        let prd = store::read(folder, PRD).ok()??;
        let title = document::first_title(&prd)?;
        let generic =
            |(lead, _): &(&str, &str)| lead.trim().eq_ignore_ascii_case("Product Requirements Document");
        Some(title.split_once(':').filter(generic).map_or(title, |(_, name)| name).trim().into())
    })
}

/// In a fence longer than any that the text holds, so that its headings stay its own.
pub fn quoted(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}markdown\n{}\n{fence}", text.trim_end())
}
