//! Keeps a [`TreeFacts`] on disk without a full copy of the results for each turn.
//!
//! The results are cut into pages, each named by its content and shared by all the facts in a folder. A turn
//! writes only the pages in which a test changed.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::TreeFacts;
use crate::syntax::hash_of;
use crate::tree_facts::KnownTest;

/// On average. A page ends by the id of its last test, so a new test moves no other page's edges.
const TESTS_A_PAGE: u64 = 512;

#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(flatten)]
    facts: TreeFacts,
    /// The files that hold the tests which `facts` lacks.
    #[serde(default)]
    pages: Vec<String>,
}

impl TreeFacts {
    /// All of it is flushed, and the pages go beside `file`.
    pub fn save(&self, file: &Path) -> io::Result<()> {
        let tests: Vec<_> = self.tests.iter().collect();
        let mut pages = vec![];
        for page in tests.split_inclusive(|(id, _)| hash_of(id).is_multiple_of(TESTS_A_PAGE)) {
            let json = serde_json::to_vec(page)?;
            let name = format!("results-{:016x}.json", hash_of(&json));
            let path = file.with_file_name(&name);
            // A page in use stays fresh, for a folder that is swept. A power cut may have emptied it.
            if fs::read(&path).is_ok_and(|stored| stored == json) {
                fs::File::options().append(true).open(&path)?.set_modified(SystemTime::now())?;
            } else {
                umpire_git::write_flushed(&path, &json)?;
            }
            pages.push(name);
        }
        umpire_git::write_flushed(
            file,
            &serde_json::to_vec(&Stored { facts: self.with_tests(BTreeMap::new()), pages })?,
        )
    }

    pub fn load(file: &Path) -> io::Result<TreeFacts> {
        let Stored { mut facts, pages } = serde_json::from_slice(&fs::read(file)?)?;
        for name in pages {
            let page: Vec<(String, KnownTest)> =
                serde_json::from_slice(&fs::read(file.with_file_name(name))?)?;
            facts.tests.extend(page);
        }
        Ok(facts)
    }
}

#[cfg(test)]
mod tests {
    use umpire_runners::TestOutcome;

    use super::*;

    #[test]
    fn a_turn_that_changes_one_result_stores_a_small_part_and_both_come_back_whole() {
        let folder = tempfile::tempdir().unwrap();
        let size = || {
            fs::read_dir(folder.path())
                .unwrap()
                .map(|file| file.unwrap().metadata().unwrap().len())
                .sum::<u64>()
        };
        let test = |outcome| KnownTest {
            scope: "a".into(),
            file: None,
            path: vec![],
            doctest: false,
            outcome,
            rows: 1,
        };
        let tests = (0..20_000).map(|number| (format!("a::{number}"), test(TestOutcome::Passed)));
        let first = TreeFacts::empty(serde_json::from_str("\"0\"").unwrap()).with_tests(tests.collect());
        let mut second = first.clone();
        second.tests.insert("a::500 and a half".into(), test(TestOutcome::Failed));

        first.save(&folder.path().join("1.json")).unwrap();
        let whole = size();
        second.save(&folder.path().join("2.json")).unwrap();
        assert!(size() - whole < whole / 5, "{} of {whole}", size() - whole);
        assert!(TreeFacts::load(&folder.path().join("1.json")).unwrap() == first);
        assert!(TreeFacts::load(&folder.path().join("2.json")).unwrap() == second);
    }
}
