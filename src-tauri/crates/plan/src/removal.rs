//! Takes tasks and drafts out of the plan, and puts them back.

use serde::{Deserialize, Serialize};

use crate::document::Field;
use crate::drafts::draft_path;
use crate::error::{PlanError, Result};
use crate::index::{Entry, INDEX, Index};
use crate::store::{self, Change};
use crate::{FOLDER, Plan, Task, TaskGraph, TaskStatus, text};

/// Lies beside the removed files, and says where they were.
const RECEIPT: &str = "removal.json";

#[derive(Serialize, Deserialize)]
struct Receipt {
    /// The task's id, or the draft's name.
    name: String,
    at: String,
    paths: Vec<String>,
    /// Absent for a draft.
    listing: Option<Listing>,
}

#[derive(Serialize, Deserialize)]
struct Listing {
    position: usize,
    entry: Entry,
    dependants: Vec<String>,
}

fn kept_at(aside: &str, path: &str) -> String {
    format!("{aside}/{}", text::file_name(path.as_ref()))
}

impl Plan {
    /// Takes a task out of the plan and moves its files under `removed/`. With `force`, also one that
    /// is in progress or that others depend on. Returns the tasks that lost a dependency.
    pub fn remove(&self, id: &str, force: bool) -> Result<Vec<String>> {
        let lock = self.write_lock_for(id)?;
        let mut index = Index::load(&self.folder, &lock.reading)?;
        let entry = index.entry(id)?.clone();
        let (graph, _) = TaskGraph::load(&self.folder, &mut index);
        let needs_it =
            |task: &&Task| task.id != id && task.dependencies.iter().any(|dependency| dependency == id);
        let dependants: Vec<_> = graph.tasks.iter().filter(needs_it).map(|task| task.id.clone()).collect();
        if !force && graph.get(id).is_some_and(|task| task.status == TaskStatus::InProgress) {
            return Err(PlanError::Busy(id.into()));
        }
        if !force && !dependants.is_empty() {
            return Err(PlanError::Needed { id: id.into(), dependants });
        }

        let mut change = lock.change();
        for dependant in &dependants {
            let mut file = index.read(&self.folder, dependant)?;
            let kept: Vec<_> = file.task.dependencies.iter().filter(|other| *other != id).cloned().collect();
            file.set(&["dependencies"], &Field::List(&kept))?;
            file.save(&mut index, &mut change);
        }
        change.vouch(id, None);
        let position = index.tasks.shift_remove_full(id).map_or(0, |(position, ..)| position);
        index.save(&mut change)?;
        let files = entry.path(id).into_iter().chain(graph.get(id).map(Task::notes_path));
        let paths = files.filter(|path| self.folder.join(path).is_file() && path != INDEX).collect();
        let listing = Listing { position, entry, dependants: dependants.clone() };
        self.put_away(&mut change, id, paths, Some(listing))?;
        if let Some(mut state) = self.read_state(&lock.reading)?
            && state.current_task.take().as_deref() == Some(id)
        {
            state.save(&mut change)?;
        }
        self.settle_taken_back(&mut change, id)?;
        change.commit()?;
        Ok(dependants)
    }

    /// Undoes the task's last removal: it gets its place, its notes and its dependants back.
    pub fn restore(&self, id: &str) -> Result<()> {
        let lock = self.write_lock_for(id)?;
        let mut index = Index::load(&self.folder, &lock.reading)?;
        if index.tasks.contains_key(id) {
            return Err(PlanError::Exists(format!("The task \"{id}\"")));
        }
        let mut change = lock.change();
        let (aside, Some(listing)) = self.fetch_back(&mut change, id, true)? else {
            return Err(PlanError::NotRemoved(id.into()));
        };
        let kept = listing.entry.path(id).ok().map(|path| kept_at(&aside, &path));
        if let Some(text) = kept.and_then(|path| store::read(&self.folder, &path).ok().flatten()) {
            change.vouch(id, Some(&text));
        }
        for dependant in &listing.dependants {
            let Ok(mut file) = index.read(&self.folder, dependant) else { continue };
            if !file.task.dependencies.iter().any(|other| other == id) {
                let all = [&file.task.dependencies[..], &[id.to_owned()]].concat();
                file.set(&["dependencies"], &Field::List(&all))?;
                file.save(&mut index, &mut change);
            }
        }
        index.tasks.shift_insert(listing.position.min(index.tasks.len()), id.into(), listing.entry);
        index.save(&mut change)?;
        change.commit()
    }

    /// Moves the draft under `removed/`.
    pub fn remove_draft(&self, name: &str) -> Result<()> {
        let lock = self.write_lock()?;
        let mut change = lock.change();
        self.put_away(&mut change, name, vec![draft_path(name)?], None)?;
        change.commit()
    }

    pub fn restore_draft(&self, name: &str) -> Result<()> {
        let lock = self.write_lock()?;
        let mut change = lock.change();
        self.fetch_back(&mut change, name, false)?;
        change.commit()
    }

    fn put_away(
        &self,
        change: &mut Change,
        name: &str,
        paths: Vec<String>,
        listing: Option<Listing>,
    ) -> Result<()> {
        let aside = self.unused_name("removed", &text::now_as_name());
        paths.iter().for_each(|path| change.rename(path, &kept_at(&aside, path)));
        let receipt = Receipt { name: name.into(), at: text::now(), paths, listing };
        change.write_json(&format!("{aside}/{RECEIPT}"), &receipt)
    }

    /// Moves the files of the latest removal back, over nothing. Gives the folder that they were kept in.
    fn fetch_back(
        &self,
        change: &mut Change,
        name: &str,
        is_task: bool,
    ) -> Result<(String, Option<Listing>)> {
        let receipts = text::entries(&self.folder.join("removed")).into_iter().filter_map(|folder| {
            let aside = format!("removed/{}", text::file_name(&folder));
            let receipt: Receipt = store::read_json(&self.folder, &format!("{aside}/{RECEIPT}")).ok()??;
            (receipt.name == name && receipt.listing.is_some() == is_task).then_some((aside, receipt))
        });
        let latest = receipts.max_by(|(_, one), (_, other)| one.at.cmp(&other.at));
        let (aside, receipt) = latest.ok_or_else(|| PlanError::NotRemoved(name.into()))?;
        for path in &receipt.paths {
            if self.folder.join(path).exists() {
                return Err(PlanError::Exists(format!("{FOLDER}/{path}")));
            }
            change.rename(&kept_at(&aside, path), path);
        }
        change.delete(&format!("{aside}/{RECEIPT}"));
        Ok((aside, receipt.listing))
    }
}
