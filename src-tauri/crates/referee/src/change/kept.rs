//! Whether the tests still make every check that an edited one made, however it is written now.
//!
//! This is for an edit that is known to hide no failure, so it asks only that nothing is dropped or loosened.

use std::collections::HashSet;

use super::removals;
use super::roles::Role;
use super::{Change, ChangedFile, differing};
use crate::syntax::claims::{self, Claim};
use crate::syntax::idioms::{
    binding, bound_names, call_path, is_assertion, is_call, is_mocking, is_way_out, only_logs,
};
use crate::syntax::{Kind, Node, Source, Unit, UnitKind};

/// The test code that a turn wrote or changed, and that runs.
pub struct Successors<'a> {
    pub units: Vec<(&'a ChangedFile, &'a Unit)>,
    /// What each of them holds, with the helpers and tables that it names.
    reach: Vec<HashSet<String>>,
    /// Names that production code had, and has no more.
    pub vanished: HashSet<&'a str>,
}

fn test_code(source: Option<&Source>) -> Vec<&Unit> {
    source.into_iter().flat_map(Source::test_code).collect()
}

impl<'a> Successors<'a> {
    /// `ran` says whether the runner ran a test of a file.
    pub fn of(change: &'a Change, ran: &dyn Fn(&ChangedFile, &Unit) -> bool) -> Successors<'a> {
        let files =
            || change.files.iter().filter(|file| matches!(file.role, Role::Production | Role::TestCode));
        let all: Vec<_> = files()
            .flat_map(|file| test_code(file.new_source()).into_iter().map(move |unit| (file, unit)))
            .collect();
        let (tests, helpers): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|(_, unit)| unit.kind == UnitKind::Test);
        let callers = || tests.iter().chain(&helpers).map(|(_, unit)| *unit);
        let named: HashSet<_> =
            callers().flat_map(|unit| unit.node.names().filter(|name| *name != unit.name)).collect();
        let mut units = vec![];
        for file in files() {
            for (old, new) in differing(test_code(file.old_source()), test_code(file.new_source())) {
                let runs = |unit: &&Unit| match unit.kind {
                    UnitKind::Test => ran(file, unit),
                    UnitKind::Function => {
                        old.is_some() || unit.is_hook() || named.contains(unit.name.as_str())
                    }
                    kind => kind != UnitKind::Import,
                };
                units.extend(new.filter(runs).map(|unit| (file, unit)));
            }
        }
        let reach = |(_, unit): &(&ChangedFile, &Unit)| {
            let mut words = words_of(&unit.node);
            let is_around = |other: &Unit| {
                (other.is_hook() || other.kind == UnitKind::Container) && unit.scope.starts_with(&other.scope)
            };
            // A helper gets its values from those that call it.
            for (_, caller) in units.iter().filter(|(_, caller)| {
                unit.kind == UnitKind::Function && caller.node.names().any(|name| name == unit.name)
            }) {
                words.extend(words_of(&caller.node));
            }
            for _ in 0..2 {
                let used =
                    helpers.iter().filter(|(_, other)| words.contains(&other.name) || is_around(other));
                let more: Vec<_> = used.flat_map(|(_, other)| words_of(&other.node)).collect();
                words.extend(more);
            }
            words
        };
        let reach = units.iter().map(reach).collect();
        Successors { units, reach, vanished: removals::vanished_names(change) }
    }

    /// What `old` checked that nothing checks now. `new` is what stands in its place.
    pub fn lost(&self, file: &ChangedFile, old: &'a Unit, new: Option<&'a Unit>) -> Option<&'a Node> {
        if matches!(old.kind, UnitKind::Container | UnitKind::Type) {
            return None;
        }
        let escapes =
            |unit: &Unit| unit.node.walk().filter(|node| is_way_out(node) || is_mocking(node)).count();
        if new.is_some_and(|new| old.kind == UnitKind::Test && escapes(new) > escapes(old)) {
            return Some(&old.node);
        }
        // Its own successor is asked first.
        let mut order: Vec<_> = (0..self.units.len()).collect();
        order.sort_by_key(|at| !new.is_some_and(|new| std::ptr::eq(new, self.units[*at].1)));
        let mut heirs: Vec<_> = order
            .into_iter()
            .flat_map(|at| claims::of(self.units[at].1).into_iter().map(move |claim| (at, claim)))
            .collect();
        let mut open = claims::of(old);
        let is_as_firm = |heir: &Claim, claim: &Claim| {
            heir.is_conditional <= claim.is_conditional && heir.is_caught <= claim.is_caught
        };
        open.retain(|claim| {
            let same = heirs
                .iter()
                .position(|(_, heir)| heir.node.hash == claim.node.hash && is_as_firm(heir, claim));
            same.map(|at| heirs.remove(at)).is_none()
        });
        let imported: HashSet<_> = test_code(file.old_source())
            .into_iter()
            .filter(|unit| unit.kind == UnitKind::Import)
            .map(|unit| unit.name.as_str())
            .collect();
        for claim in open {
            let needed = self.needed_by(&claim, &imported);
            let serves = |(at, heir): &(usize, Claim)| {
                let unit = self.units[*at].1;
                let own = || {
                    claims::with_variables(heir.parts(), unit)
                        .into_iter()
                        .flat_map(words_of)
                        .collect::<HashSet<_>>()
                };
                let has_all = if takes_values(heir, unit) {
                    needed.is_subset(&self.reach[*at])
                } else {
                    needed.is_subset(&own())
                };
                has_all
                    && is_as_strict(heir, &claim)
                    && (is_as_firm(heir, &claim) || unit.kind != UnitKind::Test && !heir.is_caught)
            };
            let Some(at) = heirs.iter().position(serves) else { return Some(claim.node) };
            if !takes_values(&heirs[at].1, self.units[heirs[at].0].1) {
                heirs.remove(at);
            }
        }
        self.lost_input(old)
    }

    /// Its values, the members and the imported code that it looks at, and the errors that it expects.
    fn needed_by(&self, claim: &Claim, imported: &HashSet<&str>) -> HashSet<String> {
        let own = if is_call(claim.node) { call_path(claim.node) } else { vec![] };
        let is_needed = |leaf: &&Node| {
            let name = leaf.text.as_str();
            let is_subject = matches!(leaf.field, "attribute" | "property" | "field")
                || imported.contains(name)
                || name.ends_with("Error");
            leaf.is_name() && is_subject && !own.contains(&name) && !self.vanished.contains(name)
        };
        let parts = claim.parts();
        let names =
            parts.iter().flat_map(|part| part.leaves()).filter(is_needed).map(|leaf| leaf.text.clone());
        parts.iter().flat_map(|part| part.literals()).flat_map(value_words).chain(names).collect()
    }

    /// A row of a table, or another value that the test was given.
    fn lost_input(&self, old: &'a Unit) -> Option<&'a Node> {
        let is_row = |node: &&Node| node.literals().nth(1).is_some();
        let rows = |node: &'a Node| {
            node.walk()
                .filter(|table| matches!(table.kind, Kind::List | Kind::Map))
                .flat_map(Node::operands)
                .filter(is_row)
        };
        let values = |node: &Node| node.literals().map(|literal| literal.text.clone()).collect::<Vec<_>>();
        let places = self.units.iter().flat_map(|(_, unit)| {
            rows(&unit.node)
                .chain(unit.node.walk().filter(|node| is_assertion(node) || node.kind == Kind::Arguments))
        });
        let places: Vec<_> =
            places.filter(|place| !place.walk().any(|node| node.kind == Kind::Function)).collect();
        let kept: HashSet<_> = places.iter().map(|place| place.hash).collect();
        let is_kept = |row: &Node| {
            kept.contains(&row.hash)
                || places.iter().any(|place| {
                    let mut there = values(place);
                    values(row).iter().all(|value| {
                        there
                            .iter()
                            .position(|other| other == value)
                            .map(|at| there.swap_remove(at))
                            .is_some()
                    })
                })
        };
        let holds_cases = old.kind != UnitKind::Function;
        let mut inputs = vec![];
        given(old.body().filter(|_| old.kind == UnitKind::Test).unwrap_or(&old.node), old, &mut inputs);
        let is_somewhere = |input: &Node| {
            self.reach.iter().any(|words| value_words(input).iter().all(|word| words.contains(word)))
        };
        let lost_value =
            || inputs.into_iter().find(|input| old.kind == UnitKind::Test && !is_somewhere(input));
        rows(&old.node).find(|row| holds_cases && !is_kept(row)).or_else(lost_value)
    }
}

/// The literals outside assertions, logs, titles and unused variables.
fn given<'a>(node: &'a Node, test: &Unit, found: &mut Vec<&'a Node>) {
    let is_unused =
        |name: &Node| name.is_name() && test.node.names().filter(|used| *used == name.text).count() < 2;
    if node.is_literal() {
        found.extend((node.kind != Kind::Constant).then_some(node));
    } else if !is_assertion(node)
        && !only_logs(node)
        && !binding(node).is_some_and(|(name, value)| is_unused(name) && !value.walk().any(is_call))
    {
        node.children.iter().for_each(|child| given(child, test, found));
    }
}

/// A format's words stand for it, since linters rewrite formats.
fn value_words(leaf: &Node) -> Vec<String> {
    match leaf.kind {
        Kind::Constant => vec![],
        _ if leaf.kind == Kind::Template || leaf.text.contains("%s") || leaf.text.contains("{}") => leaf
            .text
            .replace("%s", " ")
            .split(|letter: char| !letter.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .map(str::to_owned)
            .collect(),
        _ => vec![leaf.text.clone()],
    }
}

fn words_of(node: &Node) -> HashSet<String> {
    node.leaves().filter(|leaf| !leaf.is_symbol()).flat_map(value_words).collect()
}

/// Whether its values come from a table, a loop or a caller, so that it can do the work of several.
fn takes_values(claim: &Claim, unit: &Unit) -> bool {
    let parameters = unit.node.walk().filter(|node| node.kind == Kind::Parameters).flat_map(Node::names);
    let variables: HashSet<_> = parameters
        .chain(unit.node.walk().flat_map(bound_names))
        .filter(|name| !matches!(*name, "self" | "t"))
        .collect();
    claims::with_variables(claim.parts(), unit)
        .into_iter()
        .flat_map(Node::names)
        .any(|name| variables.contains(name))
}

fn is_as_strict(heir: &Claim, claim: &Claim) -> bool {
    let ways_round = |claim: &Claim| {
        let words = if claim.node.kind == Kind::If { ["&&", "and"] } else { ["||", "or"] };
        claim.parts().iter().flat_map(|part| part.leaves()).filter(|leaf| leaf.is_word(&words)).count()
    };
    // `x == True` and `x` say the same to most readers, and to linters.
    let is_exact = |claim: &Claim| {
        claim.equality().is_some_and(|sides| sides.expected.iter().any(|part| part.kind != Kind::Constant))
    };
    let is_empty = heir.parts().iter().all(|part| part.names().next().is_none());
    let compares_itself = heir.equality().is_some_and(|sides| {
        sides.actual.iter().map(|part| part.hash).eq(sides.expected.iter().map(|part| part.hash))
    });
    !is_empty
        && !compares_itself
        && ways_round(heir) <= ways_round(claim)
        && (!is_exact(claim) || heir.equality().is_some())
}
