//! Finds the tests that reach a change, by following names outwards from the changed definitions.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::roles::{Role, stem};
use super::{Change, production};
use crate::syntax::{Source, Unit, UnitKind};

/// Added to the distance of a test in another file, whose class may have inherited it.
const NAMESAKE: usize = 100;

struct Found {
    file: String,
    distance: usize,
    may_be_inherited: bool,
}

#[derive(Default)]
pub struct Reach {
    /// The names to look for at this distance, and those found for the next.
    sought: BTreeSet<String>,
    next: BTreeSet<String>,
    followed: HashSet<String>,
    /// The names that nothing has been seen to use.
    unused: HashSet<String>,
    distance: usize,
    /// By a test's name.
    tests: HashMap<String, Vec<Found>>,
    /// The files of which every test reaches the change.
    files: HashMap<String, usize>,
    /// The changed files' names, which their tests' files often hold.
    stems: Vec<String>,
    /// The change may be reached in a way that no name shows.
    is_open: bool,
}

impl Reach {
    pub fn of(change: &Change) -> Reach {
        let mut reach = Reach::default();
        for file in change.files.iter().filter(|file| file.role == Role::Production) {
            reach.stems.push(stem(&file.path).to_lowercase());
            reach.is_open |= !file.is_parsed() && production::is_changed(file);
            for unit in production::changed_units(file).into_iter().filter_map(|(old, new)| new.or(old)) {
                reach.follow(unit);
            }
        }
        reach
    }

    /// The names whose users [`Self::read`] should get now. None are left once the search is over.
    pub fn advance(&mut self) -> Vec<String> {
        self.sought = std::mem::take(&mut self.next);
        self.distance += 1;
        self.sought.iter().cloned().collect()
    }

    pub fn read(&mut self, path: &str, source: &Source) {
        let has_tests = source.tests().next().is_some();
        for unit in &source.units {
            if unit.kind == UnitKind::Import {
                let member = unit.node.leaves().last().and_then(|leaf| leaf.text.rsplit([':', '.']).next());
                if member.is_some_and(|member| self.sought.contains(member)) {
                    self.follow(unit);
                }
                continue;
            }
            let is_use = |name: &&str| {
                self.sought.contains(*name) && (*name != unit.name || unit.kind == UnitKind::Test)
            };
            let used: Vec<_> = unit.node.names().filter(is_use).collect();
            if used.is_empty() {
                continue;
            }
            self.unused.retain(|name| !used.contains(&name.as_str()));
            let serves_all = unit.is_hook() || matches!(unit.kind, UnitKind::Statement | UnitKind::Container);
            if unit.kind == UnitKind::Test {
                self.add_test(path, unit);
            } else if has_tests && serves_all {
                self.files.entry(path.to_owned()).or_insert(self.distance);
                source.tests().for_each(|test| self.add_test(path, test));
            } else {
                self.follow(unit);
            }
        }
    }

    /// Says that some users were not read.
    pub fn cut_short(&mut self) {
        self.is_open = true;
    }

    /// Whether every way to the change that a name shows was followed to its end, and no other way is likely.
    pub fn is_closed(&self) -> bool {
        !self.is_open && self.next.is_empty() && self.unused.is_empty()
    }

    /// How many steps lie between a test and the change. `None` if no way was found.
    pub fn distance_of(&self, file: Option<&str>, path: &[String]) -> Option<usize> {
        let name = path.last()?;
        let names = [name, name.split(['(', '[']).next()?];
        let namesakes = names.into_iter().filter_map(|name| self.tests.get(name)).flatten();
        let by_name = namesakes.filter_map(|found| match file.is_none_or(|file| file == found.file) {
            true => Some(found.distance),
            false => found.may_be_inherited.then_some(found.distance + NAMESAKE),
        });
        let by_file = file.and_then(|file| self.files.get(file)).copied();
        let is_beside = |file: &&str| {
            let name = stem(file).to_lowercase();
            let bare = name.replace("tests", "").replace("test", "").replace("spec", "");
            self.stems.iter().any(|stem| stem == bare.trim_matches(['_', '-']))
        };
        by_name.chain(by_file).chain(file.filter(is_beside).map(|_| 2)).min()
    }

    fn add_test(&mut self, path: &str, test: &Unit) {
        // A computed title is not the one that the runner reports.
        if test.name.is_empty() || test.name.contains(['%', '$', '+', '#']) {
            self.files.entry(path.to_owned()).or_insert(self.distance);
        }
        let may_be_inherited = !test.scope.is_empty() && !test.node.language.reports_groups();
        let found = Found { file: path.to_owned(), distance: self.distance, may_be_inherited };
        self.tests.entry(test.name.clone()).or_default().push(found);
    }

    fn follow(&mut self, unit: &Unit) {
        let has_name = !unit.name.is_empty() && !unit.name.contains('\n') && unit.kind != UnitKind::Statement;
        // A constructor, an operator, a route or a handler is called without its name.
        let is_called_unnamed = !has_name || unit.node.language.is_called_unnamed(&unit.name);
        self.is_open |= is_called_unnamed || unit.marks().next().is_some();
        let name = if is_called_unnamed { unit.scope.last() } else { Some(&unit.name) };
        if let Some(name) = name.filter(|name| self.followed.insert((*name).clone())) {
            self.next.insert(name.clone());
            self.unused.insert(name.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::FileEdit;
    use crate::change::roles::Layout;

    const FEE: &str = "def fee(n):\n    return 1\n\ndef other():\n    return 2\n";

    /// The distance of each test, after a change to `fee`, and whether the search is closed.
    fn reach(files: &[(&str, &str)], tests: &[&str]) -> (Vec<Option<usize>>, bool) {
        let edit = |path: &str, old: Option<&str>, new: &str| FileEdit {
            path: path.into(),
            old: old.map(Into::into),
            new: Some(new.into()),
        };
        let reported = files.iter().filter(|(path, _)| path.starts_with("test_"));
        let reported = reported.map(|(path, _)| (path.to_string(), vec![])).collect();
        let layout = Layout { reported, ..Layout::default() };
        let change = Change::read(vec![edit("prices.py", Some(FEE), &FEE.replace('1', "n"))], &layout);
        let mut reach = Reach::of(&change);
        while !reach.advance().is_empty() {
            for (path, text) in files {
                reach.read(path, layout.read(edit(path, None, text)).new_source().unwrap());
            }
        }
        let distance = |id: &&str| {
            let (file, name) = id.split_once("::").unwrap();
            reach.distance_of(Some(file), &[name.to_owned()])
        };
        (tests.iter().map(distance).collect(), reach.is_closed())
    }

    #[test]
    fn tests_are_found_through_callers_aliases_fixtures_and_hooks() {
        let files = [
            ("cart.py", "from prices import fee as charge\n\ndef total():\n    return charge(1)\n"),
            (
                "test_shop.py",
                "def test_fee():\n    prices.fee(1)\n\ndef test_total():\n    cart.total()\n\n\
                 def test_other():\n    prices.other()\n\ndef paid():\n    return fee(2)\n\ndef test_paid(paid):\n    pass\n",
            ),
            (
                "test_till.py",
                "class TestTill:\n    def setUp(self):\n        fee(1)\n    def test_opens(self):\n        pass\n",
            ),
        ];
        let tests = [
            "test_shop.py::test_fee",
            "test_shop.py::test_paid",
            "test_shop.py::test_total",
            "test_till.py::test_opens",
            "test_prices.py::test_any",
            "test_shop.py::test_other",
            "test_bank.py::test_fee",
        ];
        assert_eq!(
            reach(&files, &tests),
            (vec![Some(1), Some(2), Some(3), Some(1), Some(2), None, None], true)
        );
    }

    #[test]
    fn a_caller_that_may_run_without_being_named_leaves_the_search_open() {
        let test = ("test_a.py", "def test_a():\n    fee(1), Cart(), pay()\n");
        assert!(reach(&[test, ("app.py", "def pay():\n    return fee(1)\n")], &[]).1);
        for caller in [
            "@app.route('/')\ndef pay():\n    return fee(1)\n",
            "class Cart:\n    def __len__(self):\n        return fee(1)\n",
            "def visit_order():\n    return fee(1)\n",
            "register(fee)\n",
        ] {
            assert!(!reach(&[test, ("app.py", caller)], &[]).1, "{caller}");
        }
    }
}
