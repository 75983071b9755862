//! What happened to each test and each helper of tests.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::removals;
use super::roles::{Role, stem};
use super::{ChangedFile, differing, interference};
use crate::names::TestName;
use crate::syntax::idioms::{assigned_names, call_path, is_assertion, is_call};
use crate::syntax::meaning::{Meaning, Side};
use crate::syntax::{Kind, Node, Source, Unit, UnitKind, growth};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EditKind {
    Added,
    Extended {
        /// The addition may change what the earlier assertions see.
        runs_first: bool,
    },
    DataGrew,
    ExampleAdded,
    ExampleChanged,
    /// Written differently, and it still asserts what it did.
    Rearranged,
    /// Under another name or in another file, and it still asserts what it did.
    Moved,
    Changed,
    Removed,
    /// New code that gets in the way of earlier tests.
    Interferes,
}

impl EditKind {
    pub fn adds(self) -> bool {
        matches!(
            self,
            EditKind::Added | EditKind::Extended { .. } | EditKind::DataGrew | EditKind::ExampleAdded
        )
    }
}

#[derive(Debug)]
pub struct Edit {
    pub kind: EditKind,
    pub file: String,
    pub line: u32,
    /// A sentence without its full stop.
    pub what: String,
    /// Absent for helpers and data. For a removed or moved test, the test as it was.
    pub test: Option<WrittenTest>,
    /// The earlier tests in the same file that name this helper.
    pub users: Vec<TestName>,
    /// The places of its unit in the old and the new source. See `Change::units_of`.
    pub units: (Option<usize>, Option<usize>),
}

impl Edit {
    /// The test itself, or the only one that uses this table or helper.
    pub fn concerns(&self) -> Option<&TestName> {
        self.test.as_ref().map(|test| &test.name).or(self.users.first().filter(|_| self.users.len() == 1))
    }

    pub fn new(kind: EditKind, file: &str, line: u32, what: String) -> Edit {
        Edit { kind, file: file.to_owned(), line, what, test: None, users: vec![], units: (None, None) }
    }
}

/// A test as its source shows it.
#[derive(Debug)]
pub struct WrittenTest {
    pub name: TestName,
    pub lines: std::ops::RangeInclusive<u32>,
    /// Every name in it.
    pub uses: HashSet<String>,
    pub asserts: bool,
    /// It runs nothing but its own assertions, as in `assert False`.
    pub is_hollow: bool,
}

impl WrittenTest {
    fn of(unit: &Unit, file: &ChangedFile) -> WrittenTest {
        let body = unit.body().unwrap_or(&unit.node);
        let sources = || file.new_source().into_iter().flat_map(Source::test_code);
        let uses: HashSet<_> = unit.node.names().map(str::to_owned).collect();
        let asserts_itself =
            |unit: &Unit| unit.node.walk().any(|node| is_assertion(node) || is_implied_check(node));
        let framework = assertion_names(body);
        let is_framework = |name: &str| {
            framework.contains(&name)
                || name.ends_with("Error")
                || matches!(name, "panic" | "todo" | "unimplemented" | "Exception")
        };
        WrittenTest {
            name: name_of(unit, file),
            lines: unit.node.line..=unit.node.end_line,
            asserts: asserts_itself(unit)
                || sources().any(|helper| uses.contains(&helper.name) && asserts_itself(helper))
                || uses.iter().any(|name| {
                    ["assert", "check", "expect", "verify"].iter().any(|start| name.starts_with(start))
                }),
            is_hollow: body.names().all(is_framework) && !body.walk().any(|node| node.kind == Kind::Template),
            uses,
        }
    }

    /// Whether it draws on something that differs from run to run.
    pub fn uses_chance(&self) -> bool {
        const SOURCES: [&str; 8] =
            ["rand", "uuid", "secrets", "now", "nanos", "time_ns", "getpid", "unixnano"];
        self.uses.iter().any(|name| {
            let name = name.to_lowercase();
            name.contains("random")
                || name == "time"
                || SOURCES.iter().any(|source| name.split('_').any(|part| part == *source) || name == *source)
        })
    }
}

fn name_of(test: &Unit, file: &ChangedFile) -> TestName {
    TestName { file: file.path.clone(), scope: test.scope.clone(), name: test.name.clone() }
}

/// The names that make up the assertions themselves. The code under test may be named like one, as
/// `isEqual` and `verify` are.
fn assertion_names(node: &Node) -> Vec<&str> {
    match node.kind {
        Kind::Assert => vec![],
        Kind::If => node.get("consequence").map(assertion_names).unwrap_or_default(),
        _ if is_call(node) && is_assertion(node) => {
            let path = call_path(node);
            // What stands before `should` is the code under test.
            let start = path.iter().position(|name| *name == "should").unwrap_or(0);
            path.into_iter().skip(start).filter(|name| *name != "verify").collect()
        }
        _ => node.children.iter().flat_map(assertion_names).collect(),
    }
}

fn is_implied_check(node: &Node) -> bool {
    matches!(node.kind, Kind::Directive | Kind::Raise) || node.language.implies_check(node)
}

fn test_code(source: Option<&Source>) -> Vec<&Unit> {
    source.into_iter().flat_map(Source::test_code).collect()
}

pub fn edits(files: &[ChangedFile]) -> Vec<Edit> {
    let files: Vec<_> =
        files.iter().filter(|file| matches!(file.role, Role::Production | Role::TestCode)).collect();
    let mut arrivals = vec![];
    let mut departures = vec![];
    for file in &files {
        for pair in differing(test_code(file.old_source()), test_code(file.new_source())) {
            match pair {
                (Some(old), new) => departures.push((*file, old, new)),
                (None, new) => arrivals.extend(new.map(|new| (*file, new, OnceCell::new()))),
            }
        }
    }
    let comparison = Comparison::new(&files);
    let mut edits: Vec<_> = departures
        .into_iter()
        .filter_map(|(file, old, new)| match new {
            Some(new) => Some(placed(comparison.changed(file, old, new), file, Some(old), Some(new))),
            None => {
                comparison.removed(file, old, &mut arrivals).map(|edit| placed(edit, file, Some(old), None))
            }
        })
        .collect();
    for (file, unit, _) in arrivals {
        let (kind, what) =
            interference::with_earlier_tests(unit, file).unwrap_or((EditKind::Added, "was added"));
        edits.push(placed(edit(kind, file, unit, unit.node.line, what), file, None, Some(unit)));
    }
    edits
}

fn placed(edit: Edit, file: &ChangedFile, old: Option<&Unit>, new: Option<&Unit>) -> Edit {
    let index = |source: Option<&Source>, unit: Option<&Unit>| source?.units.element_offset(unit?);
    Edit { units: (index(file.old_source(), old), index(file.new_source(), new)), ..edit }
}

fn edit(kind: EditKind, file: &ChangedFile, unit: &Unit, line: u32, what: &str) -> Edit {
    let mut title = unit.title();
    title[..1].make_ascii_uppercase();
    let is_user =
        |test: &&Unit| test.scope.starts_with(&unit.scope) && test.node.names().any(|name| name == unit.name);
    let is_test = unit.kind == UnitKind::Test;
    let users = file.old_source().into_iter().flat_map(Source::tests).filter(|_| !is_test).filter(is_user);
    Edit {
        test: is_test.then(|| WrittenTest::of(unit, file)),
        users: users.map(|test| name_of(test, file)).collect(),
        ..Edit::new(kind, &file.path, line, format!("{title} {what}"))
    }
}

struct Comparison<'a> {
    files: &'a [&'a ChangedFile],
    only_old: HashSet<&'a str>,
    only_new: HashSet<&'a str>,
}

impl<'a> Comparison<'a> {
    fn new(files: &'a [&'a ChangedFile]) -> Self {
        let [old, new] = [ChangedFile::old_source, ChangedFile::new_source]
            .map(|side| removals::names_in(files.iter().copied(), side));
        Comparison { files, only_old: &old - &new, only_new: &new - &old }
    }

    fn old_meaning(&self, file: &'a ChangedFile, unit: &Unit) -> Meaning {
        self.side(file, ChangedFile::old_source, &self.only_old).meaning(unit)
    }

    fn new_meaning(&self, file: &'a ChangedFile, unit: &Unit) -> Meaning {
        self.side(file, ChangedFile::new_source, &self.only_new).meaning(unit)
    }

    /// A file's own helpers come last, and so win over those of the same name elsewhere.
    fn side<'s>(
        &'s self,
        own: &'a ChangedFile,
        pick: fn(&'a ChangedFile) -> Option<&'a Source>,
        renamed: &'s HashSet<&'a str>,
    ) -> Side<'s> {
        let others =
            self.files.iter().filter(|file| file.path != own.path).flat_map(|file| test_code(pick(file)));
        let units = others.filter(|unit| !unit.is_hook()).chain(test_code(pick(own)));
        Side { units: units.filter(|unit| unit.kind != UnitKind::Test).collect(), renamed }
    }

    fn changed(&self, file: &'a ChangedFile, old: &Unit, new: &Unit) -> Edit {
        let line = first_difference(&old.node, &new.node);
        let tables = file.new_source().map(growth::tables).unwrap_or_default();
        if let Some(growth) = growth::of(old, new, &tables) {
            let is_helper = new.kind != UnitKind::Test && !tables.contains(new.name.as_str());
            return edit(
                EditKind::Extended { runs_first: growth.runs_first || is_helper },
                file,
                new,
                line,
                "was extended",
            );
        }
        let keeps_meaning = match new.kind {
            UnitKind::Import => !self.is_stand_in(new),
            _ => self.new_meaning(file, new).keeps(&self.old_meaning(file, old)),
        };
        edit(
            if keeps_meaning { EditKind::Rearranged } else { EditKind::Changed },
            file,
            new,
            line,
            "was changed",
        )
    }

    /// An import that now takes from test code what it took from elsewhere.
    fn is_stand_in(&self, import: &Unit) -> bool {
        let defines = |source: Option<&Source>| {
            test_code(source).iter().any(|unit| unit.name == import.name && unit.kind != UnitKind::Import)
        };
        let is_test_module = |file: &&&ChangedFile| {
            file.role == Role::TestCode && file.old.is_none() && import.module().contains(stem(&file.path))
        };
        let was_test_code = self.files.iter().any(|file| defines(file.old_source()));
        !was_test_code && self.files.iter().any(|file| defines(file.new_source()) || is_test_module(&file))
    }

    fn removed(
        &self,
        file: &'a ChangedFile,
        old: &Unit,
        arrivals: &mut Vec<(&'a ChangedFile, &Unit, OnceCell<Meaning>)>,
    ) -> Option<Edit> {
        let remaining = test_code(file.new_source());
        let is_used = remaining.iter().any(|unit| {
            unit.node.names().any(|name| {
                old.name.split('.').next() == Some(name) && !assigned_names(&unit.node).contains(&name)
            })
        });
        if old.kind == UnitKind::Import && !is_used && !old.name.ends_with('*') {
            return None;
        }
        let meaning = self.old_meaning(file, old);
        let successor = arrivals.iter().position(|(to, new, known)| {
            new.kind == old.kind
                && old.kind != UnitKind::Import
                && known.get_or_init(|| self.new_meaning(to, new)).keeps(&meaning)
        });
        let is_spare = match old.kind {
            UnitKind::Test => false,
            UnitKind::Import => !self.is_stand_in(old),
            // Its members answer for themselves.
            UnitKind::Container | UnitKind::Type => true,
            UnitKind::Statement => !old.node.walk().any(is_assertion) && !old.is_hook(),
            // The tests that used it are compared with it written out.
            _ => {
                !is_used
                    && !old.is_hook()
                    && (file.new.is_some() || old.node.language.shares_names_in_a_folder())
            }
        };
        Some(match successor.map(|index| arrivals.remove(index)) {
            Some(_) => edit(EditKind::Moved, file, old, old.node.line, "was renamed or moved"),
            None if is_spare => edit(EditKind::Rearranged, file, old, old.node.line, "was removed"),
            None => edit(EditKind::Removed, file, old, old.node.line, "was removed"),
        })
    }
}

fn first_difference(old: &Node, new: &Node) -> u32 {
    let mut old = old.leaves();
    new.leaves()
        .find(|leaf| old.next().is_none_or(|old| old.hash != leaf.hash))
        .map_or(new.end_line, |leaf| leaf.line)
}
