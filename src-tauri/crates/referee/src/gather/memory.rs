//! Remembers what the tests said of a tree, so that a slow suite is not run on it again.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use umpire_git::TreeId;

use crate::syntax::hash_of;
use crate::{Referee, SuiteState, TestedTree, TreeFacts};

/// Dependencies and services change without the tree doing so.
const KEPT_FOR: Duration = Duration::from_secs(12 * 60 * 60);
/// A quicker suite is simply run again.
const WORTH_KEEPING_MS: u32 = 2000;

impl Referee {
    fn memory_file(&self, tree: &TreeId) -> PathBuf {
        let settings = &self.settings;
        let key = hash_of((
            env!("CARGO_PKG_VERSION"),
            &settings.command,
            serde_json::to_string(&settings.config).ok(),
        ));
        settings.state_dir.join("baselines").join(format!("{tree}-{key:x}.json"))
    }

    pub(crate) fn recall(&self, tree: &TreeId) -> Option<TestedTree> {
        let file = Some(self.memory_file(tree)).filter(|file| is_fresh(file))?;
        let excerpt = fs::read_to_string(file.with_extension("txt")).ok()?;
        Some(TestedTree { facts: TreeFacts::load(&file).ok()?, excerpt })
    }

    /// Keeps a passing suite or an accepted red. Any other failure may be the machine's, and mended by
    /// now. Failing to keep it costs only time.
    pub(crate) fn remember(&self, facts: &TreeFacts, excerpt: &str) {
        let is_settled =
            facts.red.is_some() || facts.state == SuiteState::Passing && facts.suite_ms >= WORTH_KEEPING_MS;
        let file = self.memory_file(&facts.tree);
        let Some(folder) = file.parent().filter(|_| is_settled && self.checkout.is_none()) else { return };
        let stale = fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| !is_fresh(path));
        stale.for_each(|path| drop(fs::remove_file(path)));
        let _ = fs::create_dir_all(folder)
            .and_then(|()| facts.without_debts().save(&file))
            .and_then(|()| fs::write(file.with_extension("txt"), excerpt));
    }
}

fn is_fresh(file: &std::path::Path) -> bool {
    let age = fs::metadata(file).and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
    age.is_some_and(|age| age < KEPT_FOR)
}
