//! Reads the files that differ between two trees, and what is needed to tell their roles.

use std::collections::{BTreeMap, BTreeSet};

use umpire_git::TreeId;

use crate::change::command::TestCommand;
use crate::change::roles::{self, Layout};
use crate::change::{Change, FileEdit, Version, interference};
use crate::change::{checkers, removals};
use crate::checks::own_tests::OwnTest;
use crate::error::Result;
use crate::languages;
use crate::syntax::Source;
use crate::{Referee, TreeFacts};

/// Scripts that call scripts are followed this far.
const SCRIPT_DEPTH: usize = 4;
/// Of the tests that a turn mended, the sources of this many are read.
const MOST_FILES: usize = 50;
/// And this many files that name something which it removed.
const MOST_USERS: usize = 200;

impl Referee {
    /// A path from the repository's root as one from the workspace, which is what runners report.
    pub(crate) fn local(&self, path: &str) -> String {
        path.strip_prefix(self.repo.prefix())
            .map_or_else(|| format!("{}{path}", self.way_up()), str::to_owned)
    }

    pub(crate) fn rooted(&self, path: &str) -> String {
        let outside = path.strip_prefix(&self.way_up()).filter(|_| path.starts_with("../"));
        outside.map_or_else(|| format!("{}{path}", self.repo.prefix()), str::to_owned)
    }

    fn way_up(&self) -> String {
        "../".repeat(self.repo.prefix().matches('/').count())
    }

    pub(crate) async fn read(&self, tree: &TreeId, paths: &[String]) -> Result<Vec<Option<Vec<u8>>>> {
        let rooted: Vec<_> = paths.iter().map(|path| self.rooted(path)).collect();
        Ok(self.repo.read_files(tree, &rooted).await?)
    }

    async fn read_texts(&self, tree: &TreeId, paths: Vec<String>) -> Result<BTreeMap<String, String>> {
        let contents = self.read(tree, &paths).await?;
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
        Ok(paths.into_iter().zip(contents).filter_map(|(path, bytes)| Some((path, text(bytes?)))).collect())
    }

    /// `all_facts` say which files the runner takes tests from.
    pub(crate) async fn read_change(
        &self,
        before: &TreeId,
        after: &TreeId,
        all_facts: &[&TreeFacts],
    ) -> Result<(Change, Layout)> {
        let changed = self.repo.changed_paths(before, after).await?;
        let paths: Vec<_> = changed
            .iter()
            .map(|path| self.local(path))
            .filter(|path| path == crate::CONFIG_FILE || !self.ignored.is_match(path))
            .collect();
        let (old, new, command, modules) = tokio::try_join!(
            self.read(before, &paths),
            self.read(after, &paths),
            self.follow_command(before),
            self.test_modules(after, &paths)
        )?;
        let mut layout =
            Layout { command, test_paths: self.test_paths.clone(), test_only: modules, ..Layout::default() };
        layout.learn_from(all_facts);
        let edits: Vec<_> = paths
            .into_iter()
            .zip(old.into_iter().zip(new))
            .map(|(path, (old, new))| FileEdit { path, old, new })
            .collect();
        for edit in &edits {
            let is_in_doubt =
                edit.old.is_some() && roles::may_be_fixture(&edit.path) && !layout.is_test_path(&edit.path);
            if is_in_doubt && self.only_tests_name(before, &edit.path, &layout).await? {
                layout.test_only.insert(edit.path.clone());
            }
        }
        self.find_assertion_helpers(before, &edits, &mut layout).await?;
        let mut change = Change::read(edits, &layout);
        if let Some(facts) = all_facts.first() {
            self.find_overriding_fixtures(facts, &mut change).await?;
        }
        if all_facts.first().is_some_and(|facts| facts.tests.is_empty())
            && change.edits.iter().any(|edit| edit.kind.adds())
        {
            let files = self.repo.list_files(before).await?;
            change.starts_the_tests = !files.iter().any(|path| layout.looks_like_a_test(&self.local(path)));
        }
        Ok((change, layout))
    }

    /// Looks at each changed file of shared fixtures that has a failing test below it.
    async fn find_overriding_fixtures(&self, before: &TreeFacts, change: &mut Change) -> Result<()> {
        let paths: Vec<String> = change.files.iter().map(|file| file.path.clone()).collect();
        for path in paths {
            let Some(name) = languages::of(&path).and_then(|language| language.shared_fixtures()) else {
                continue;
            };
            let Some(folder) = path.strip_suffix(name).filter(|folder| folder.ends_with('/')) else {
                continue;
            };
            if !before.failed_tests().any(|(_, test)| test.scope.starts_with(folder)) {
                continue;
            }
            let mut above = vec![name.to_owned()];
            above.extend(folder.match_indices('/').map(|(end, _)| format!("{}/{name}", &folder[..end])));
            above.pop();
            let texts = self.read_texts(&before.tree, above).await?;
            let outer: Vec<_> = texts.values().filter_map(|text| Source::parse(name, text)).collect();
            interference::mark_overriding_fixtures(change, &path, &outer);
        }
        Ok(())
    }

    async fn follow_command(&self, tree: &TreeId) -> Result<TestCommand> {
        let (mut files, mut asked) = (BTreeMap::new(), BTreeSet::new());
        let mut command = TestCommand::follow(&self.settings.command, &files);
        for _ in 0..SCRIPT_DEPTH {
            let wanted: Vec<_> =
                command.wanted().into_iter().filter(|path| asked.insert(path.clone())).collect();
            if wanted.is_empty() {
                break;
            }
            files.extend(self.read_texts(tree, wanted).await?);
            command = TestCommand::follow(&self.settings.command, &files);
        }
        Ok(command)
    }

    /// Those of `paths` that another file declares as a module for tests only.
    async fn test_modules(&self, tree: &TreeId, paths: &[String]) -> Result<BTreeSet<String>> {
        let known = || paths.iter().filter_map(|path| Some((path, languages::of(path)?)));
        let declaring = known().flat_map(|(path, language)| language.declaring_files(path));
        let texts = self.read_texts(tree, declaring.collect()).await?;
        let declared = known().filter(|(path, language)| {
            let mut texts = language.declaring_files(path).into_iter().filter_map(|file| texts.get(&file));
            texts.any(|text| language.declares_for_tests(text, path))
        });
        Ok(declared.map(|(path, _)| path.clone()).collect())
    }

    async fn only_tests_name(&self, tree: &TreeId, path: &str, layout: &Layout) -> Result<bool> {
        let naming = self.repo.grep(tree, &[roles::file_name(path)]).await?;
        let users: Vec<_> = naming
            .iter()
            .map(|user| self.local(user))
            .filter(|user| user != path && !roles::is_document(user))
            .collect();
        if users.is_empty() || !users.iter().all(|user| layout.looks_like_a_test(user)) {
            return Ok(false);
        }
        // In a project without code, the tests are about the file itself.
        Ok(self
            .repo
            .list_files(tree)
            .await?
            .iter()
            .any(|file| layout.looks_like_production(&self.local(file))))
    }

    /// The unchanged files in which these tests are written.
    pub(crate) async fn read_test_files(
        &self,
        tree: &TreeId,
        tests: Vec<&OwnTest<'_>>,
        change: &Change,
        layout: &Layout,
    ) -> Result<Vec<(String, Version)>> {
        let cases = || tests.iter().take(MOST_FILES).filter_map(|test| test.case);
        let mut paths: BTreeSet<_> = cases().filter_map(|case| case.file.clone()).collect();
        let unplaced: Vec<_> = cases()
            .filter(|case| case.file.is_none())
            .filter_map(|case| case.path.last()?.split(['(', '[']).next())
            .collect();
        paths.extend(
            self.repo.grep(tree, &unplaced).await?.iter().map(|path| self.local(path)).take(MOST_FILES),
        );
        if tests.iter().any(|test| test.case.is_none()) {
            paths.extend(layout.command.scripts.iter().cloned());
        }
        let paths: Vec<_> = paths
            .into_iter()
            .filter(|path| languages::of(path).is_some() && change.file(path).is_none())
            .collect();
        let contents = self.read(tree, &paths).await?;
        let read = |(path, new): (String, Option<Vec<u8>>)| {
            let file = layout.read(FileEdit { path, old: new.clone(), new });
            Some((file.path, file.new?))
        };
        Ok(paths.into_iter().zip(contents).filter_map(read).collect())
    }

    /// The files that name something that the turn removed.
    pub(crate) async fn read_users(&self, tree: &TreeId, change: &Change) -> Result<Vec<(String, Version)>> {
        let names: Vec<_> = removals::removed_definitions(change).into_iter().map(|(_, name)| name).collect();
        let naming = self.repo.grep(tree, &names).await?;
        let paths = naming
            .iter()
            .map(|path| self.local(path))
            .filter(|path| languages::of(path).is_some() && !self.ignored.is_match(path));
        let texts = self.read_texts(tree, paths.take(MOST_USERS).collect()).await?;
        Ok(texts
            .into_iter()
            .map(|(path, text)| (Version::read(&path, text.as_bytes()), path))
            .map(|(file, path)| (path, file))
            .collect())
    }

    /// Production files with a function that only checks things, that lost a check, and that only tests name.
    async fn find_assertion_helpers(
        &self,
        tree: &TreeId,
        edits: &[FileEdit],
        layout: &mut Layout,
    ) -> Result<()> {
        for edit in edits.iter().filter(|edit| !layout.is_test_path(&edit.path)).collect::<Vec<_>>() {
            for name in checkers::weakened(edit) {
                let naming = self.repo.grep(tree, &[&name]).await?;
                let users: Vec<_> = naming
                    .iter()
                    .map(|user| self.local(user))
                    .filter(|user| *user != edit.path && !roles::is_document(user))
                    .collect();
                if !users.is_empty() && users.iter().all(|user| layout.looks_like_a_test(user)) {
                    layout.helpers.insert((edit.path.clone(), name));
                }
            }
        }
        Ok(())
    }
}
