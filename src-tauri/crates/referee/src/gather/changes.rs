//! Reads the files that differ between two trees, and what is needed to tell their roles.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;
use umpire_git::TreeId;

use crate::change::command::TestCommand;
use crate::change::roles::{self, Layout};
use crate::change::{Change, FileEdit, Version, interference};
use crate::error::Result;
use crate::source::Source;
use crate::{Referee, Standing};

/// Scripts that call scripts are followed this far.
const SCRIPT_DEPTH: usize = 4;
/// More files of failing tests than this are not searched for copied values.
const MOST_AIMED_AT: usize = 8;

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

    /// `standings` say which files the runner takes tests from.
    pub(crate) async fn read_change(
        &self,
        before: &TreeId,
        after: &TreeId,
        standings: &[&Standing],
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
            self.rust_test_modules(after, &paths)
        )?;
        let mut layout =
            Layout { command, test_paths: self.test_paths.clone(), test_only: modules, ..Layout::default() };
        layout.loaded.extend(
            standings.iter().flat_map(|standing| &standing.loaded).flat_map(|loaded| loaded.keys().cloned()),
        );
        for test in standings.iter().flat_map(|standing| standing.tests.values()) {
            match &test.file {
                Some(file) if test.doctest => drop(layout.doctests.insert(file.clone())),
                Some(file) => {
                    layout.reported.entry(file.clone()).or_default().extend(test.path.last().cloned())
                }
                None => {}
            }
        }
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
        let mut change = Change::read(edits, &layout);
        if let Some(standing) = standings.first() {
            self.find_overriding_fixtures(standing, &mut change).await?;
        }
        if standings.first().is_some_and(|standing| standing.tests.is_empty())
            && change.edits.iter().any(|edit| edit.kind.adds())
        {
            let files = self.repo.list_files(before).await?;
            change.starts_the_tests = !files.iter().any(|path| layout.looks_like_a_test(&self.local(path)));
        }
        Ok((change, layout))
    }

    /// Looks at each changed conftest.py that has a failing test below it.
    async fn find_overriding_fixtures(&self, before: &Standing, change: &mut Change) -> Result<()> {
        const CONFTEST: &str = "conftest.py";
        let paths: Vec<String> = change.files.iter().map(|file| file.path.clone()).collect();
        for path in paths {
            let Some(folder) = path.strip_suffix(CONFTEST).filter(|folder| folder.ends_with('/')) else {
                continue;
            };
            if !before.failed_tests().any(|(_, test)| test.scope.starts_with(folder)) {
                continue;
            }
            let mut above = vec![CONFTEST.to_owned()];
            above.extend(folder.match_indices('/').map(|(end, _)| format!("{}/{CONFTEST}", &folder[..end])));
            above.pop();
            let texts = self.read_texts(&before.tree, above).await?;
            let outer: Vec<_> = texts.values().filter_map(|text| Source::parse(CONFTEST, text)).collect();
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

    /// Those of `paths` that another file declares as `#[cfg(test)] mod name;`.
    async fn rust_test_modules(&self, tree: &TreeId, paths: &[String]) -> Result<BTreeSet<String>> {
        let mut candidates = vec![];
        for path in paths {
            let Some(module) = path.strip_suffix("/mod.rs").or_else(|| path.strip_suffix(".rs")) else {
                continue;
            };
            let (folder, name) = (roles::folder(module), roles::file_name(module));
            if !matches!(name, "lib" | "main") && !folder.is_empty() {
                candidates.extend(
                    ["/lib.rs", "/main.rs", "/mod.rs", ".rs"]
                        .map(|end| (path, name, format!("{folder}{end}"))),
                );
            }
        }
        let parents =
            self.read_texts(tree, candidates.iter().map(|(.., parent)| parent.clone()).collect()).await?;
        let declares = |text: &String, name: &str| {
            let pattern = format!(
                r"#\[cfg\(test\)\]\s*(#\[[^\]]*\]\s*)*(pub(\([a-z]+\))? )?mod {};",
                regex::escape(name)
            );
            text.contains(&format!("mod {name};"))
                && Regex::new(&pattern).is_ok_and(|pattern| pattern.is_match(text))
        };
        let declared = candidates
            .into_iter()
            .filter(|(_, name, parent)| parents.get(parent).is_some_and(|text| declares(text, name)));
        Ok(declared.map(|(path, ..)| path.clone()).collect())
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

    /// The sources of the tests that failed or could not load.
    pub(crate) async fn read_aimed_at(&self, before: &Standing) -> Result<Vec<Source>> {
        let failed = before.failed_tests().map(|(_, test)| test.file.as_ref().unwrap_or(&test.scope));
        let files: BTreeSet<_> =
            failed.chain(before.awaited.iter().map(|test| &test.file)).chain(&before.unloaded).collect();
        let paths: Vec<_> = files.into_iter().take(MOST_AIMED_AT).cloned().collect();
        let contents = self.read(&before.tree, &paths).await?;
        let parse = |(path, bytes): (&String, Option<Vec<u8>>)| {
            let mut source = Version::read(path, &bytes?).source?;
            if !path.ends_with(".rs") {
                source.mark_as_test_file(&[]);
            }
            Some(source)
        };
        Ok(paths.iter().zip(contents).filter_map(parse).collect())
    }
}
