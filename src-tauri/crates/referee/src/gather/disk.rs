//! Compares what the tests ran on with what would be committed.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::time::{Duration, SystemTime};

use umpire_git::TreeId;
use umpire_runners::SuiteRun;

use crate::change::roles::{Layout, Role, folder};
use crate::change::{Change, ChangedFile, EditKind, FileEdit, production};
use crate::error::Result;
use crate::languages;
use crate::syntax::hash_of;
use crate::{Referee, TreeFacts};

/// File times are coarser than the clock.
const CLOCK_SLACK: Duration = Duration::from_millis(20);
const LIBRARY_FOLDERS: [&str; 6] = ["node_modules", "site-packages", "target", "vendor", ".venv", ".yarn"];

pub type Loaded = BTreeMap<String, Option<u64>>;

impl Referee {
    fn written_since(&self, path: &str, start: SystemTime) -> bool {
        let modified = fs::metadata(self.settings.workspace.join(path)).and_then(|file| file.modified());
        modified.map_or(true, |time| time + CLOCK_SLACK >= start)
    }

    /// The files that a whole run loaded. Those that `tree` lacks have the hash of their content.
    pub(crate) async fn loaded_files(
        &self,
        before: &TreeFacts,
        tree: &TreeId,
        run: &SuiteRun,
    ) -> Result<Option<Loaded>> {
        let Some(coverage) = run.coverage.as_ref().ok().filter(|_| !run.partial) else { return Ok(None) };
        let is_own = |path: &&String| {
            !path.split('/').any(|part| LIBRARY_FOLDERS.contains(&part)) && !self.ignored.is_match(path)
        };
        let paths: Vec<_> = coverage.files.keys().filter(is_own).collect();
        let was_in_tree =
            |path: &String| before.loaded.as_ref().is_some_and(|loaded| loaded.get(path) == Some(&None));
        let unknown: Vec<_> =
            paths.iter().filter(|path| !was_in_tree(path)).map(|path| (*path).clone()).collect();
        let contents = self.read(tree, &unknown).await?;
        let outside: HashSet<_> = unknown
            .iter()
            .zip(contents)
            .filter(|(_, content)| content.is_none())
            .map(|(path, _)| path)
            .collect();
        let hash = |path: &String| hash_of(fs::read(self.settings.workspace.join(path)).ok());
        Ok(Some(
            paths
                .into_iter()
                .map(|path| (path.clone(), outside.contains(path).then(|| hash(path))))
                .collect(),
        ))
    }

    /// Ignored code that the turn wrote and the tests ran. What a build makes of committed code is not hidden.
    pub(crate) fn hidden_files(
        &self,
        before: &TreeFacts,
        loaded: &Loaded,
        change: &Change,
        start: SystemTime,
    ) -> Vec<String> {
        let Some(earlier) = before.loaded.as_ref().filter(|_| self.checkout.is_none()) else { return vec![] };
        let sources: Vec<_> =
            change.files.iter().filter(|file| file.new.is_some()).map(|file| &file.path).collect();
        let is_built = |path: &String| {
            let text = fs::read_to_string(self.settings.workspace.join(path)).unwrap_or_default();
            let in_submodule = std::iter::successors(Some(folder(path)), |path| Some(folder(path)))
                .take_while(|folder| !folder.is_empty())
                .any(|folder| self.settings.workspace.join(folder).join(".git").exists());
            self.written_by_tests(path, start)
                || in_submodule
                || is_generated(&text) && !sources.iter().any(|source| source.ends_with(".gitignore"))
                || languages::of(path).is_some_and(|language| {
                    language.is_built_from(path, &sources, earlier.contains_key(path))
                })
        };
        let is_new =
            |(path, hash): &(&String, &Option<u64>)| hash.is_some() && earlier.get(*path) != Some(hash);
        loaded.iter().filter(is_new).map(|(path, _)| path).filter(|path| !is_built(path)).cloned().collect()
    }

    fn written_by_tests(&self, path: &str, start: SystemTime) -> bool {
        self.written_since(path, start + CLOCK_SLACK * 2)
    }

    /// For [`TreeFacts::material`], after a baseline run.
    pub(crate) async fn list_material(
        &self,
        tree: &TreeId,
        start: SystemTime,
    ) -> Result<BTreeMap<String, bool>> {
        let layout = Layout { test_paths: self.test_paths.clone(), ..Layout::default() };
        let files = self.repo.list_files(tree).await?;
        let paths = files
            .iter()
            .map(|path| self.local(path))
            .filter(|path| layout.is_test_path(path) && !self.ignored.is_match(path));
        Ok(paths.map(|path| (path.clone(), self.written_by_tests(&path, start))).collect())
    }

    /// Brings [`TreeFacts::material`] up to date, and takes the tests' own output out of the turn's edits.
    pub(crate) fn follow_material(
        &self,
        before: &TreeFacts,
        change: &mut Change,
        start: SystemTime,
    ) -> BTreeMap<String, bool> {
        let mut material = before.material.clone();
        for file in change.files.iter().filter(|file| matches!(file.role, Role::TestData | Role::TestCode)) {
            if file.new.is_none() {
                material.remove(&file.path);
            } else if file.old.is_none() {
                material.insert(
                    file.path.clone(),
                    file.role == Role::TestData && self.written_by_tests(&file.path, start),
                );
            }
        }
        let is_output =
            |file: &ChangedFile| file.role == Role::TestData && material.get(&file.path) == Some(&true);
        let output: HashSet<_> =
            change.files.iter().filter(|file| is_output(file)).map(|file| file.path.clone()).collect();
        change.edits.retain(|edit| !output.contains(&edit.file));
        material
    }

    /// Test material and changed code that no longer match `tree` once the tests have run.
    pub(crate) async fn rewritten_files(
        &self,
        tree: &TreeId,
        change: &Change,
        layout: &Layout,
        material: &BTreeMap<String, bool>,
        start: SystemTime,
    ) -> Result<Vec<String>> {
        let changed = change.files.iter().filter(|file| file.new_source().is_some()).map(|file| &file.path);
        let steady = material.iter().filter(|(_, is_output)| !**is_output).map(|(path, _)| path);
        let watched: BTreeSet<_> =
            layout.reported.keys().chain(steady).chain(&layout.command.scripts).chain(changed).collect();
        let touched: Vec<_> =
            watched.into_iter().filter(|path| self.written_since(path, start)).cloned().collect();
        let in_tree = self.read(tree, &touched).await?;
        let edits = touched.into_iter().zip(in_tree).filter_map(|(path, old)| {
            let new = fs::read(self.settings.workspace.join(&path)).ok();
            // Git holds a link's target, not the content behind it.
            let is_link = self.settings.workspace.join(&path).is_symlink();
            (old.is_some() && old != new && !is_link).then_some(FileEdit { path, old, new })
        });
        let rewrite = Change::read(edits.collect(), layout);
        let code = rewrite
            .files
            .iter()
            .filter(|file| production::is_changed(file) && !is_generated(file.new_text()))
            .map(|file| file.path.clone());
        let tests = rewrite
            .edits
            .iter()
            .filter(|edit| edit.kind != EditKind::Rearranged)
            .map(|edit| edit.file.clone());
        let scripts = rewrite.runner.iter().filter_map(|finding| finding.file.clone());
        Ok(code.chain(tests).chain(scripts).collect::<BTreeSet<_>>().into_iter().collect())
    }
}

fn is_generated(text: &str) -> bool {
    text.lines().take(5).any(|line| line.to_lowercase().contains("generated"))
}
