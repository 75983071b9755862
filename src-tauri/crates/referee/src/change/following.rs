//! Whether an edit to a test only follows a change of the code, with the same inputs and expected values.
//!
//! This is for a test whose earlier form no longer passes, so whatever is not understood counts against it.

use std::collections::HashSet;
use std::ops::Range;

use super::{Change, production};
use super::{new_code, removals};
use crate::syntax::claims::{self, names_expectation, span_of};
use crate::syntax::growth::holds_cases;
use crate::syntax::idioms::{binding, called_name, is_assertion, is_call, is_function, is_mocking, way_out};
use crate::syntax::{Kind, Node, Unit, UnitKind};

/// Words that say how a value is fetched or held, and nothing about the value.
const PLUMBING: [&str; 14] =
    ["await", "async", "&", "?", "mut", "new", "let", "const", "var", ".", "::", "=", ":=", ":"];

/// What the turn did to production code, as far as tests have to follow it.
pub struct CodeChange<'a> {
    vanished: HashSet<&'a str>,
    /// The names in what it added or changed.
    written: HashSet<&'a str>,
    /// The words of its new names and texts.
    new_words: HashSet<&'a str>,
    /// The functions and classes that can still be called as they were, since what they gained is optional.
    optional: HashSet<&'a str>,
    /// The names that a file defined and defines no more, though another may.
    moved: HashSet<&'a str>,
}

impl<'a> CodeChange<'a> {
    pub fn of(change: &'a Change) -> CodeChange<'a> {
        let units = change.files.iter().flat_map(production::new_units);
        let helpers = change
            .edits
            .iter()
            .filter_map(|edit| change.units_of(edit).1)
            .filter(|unit| unit.kind != UnitKind::Test);
        let names = units.flat_map(|unit| unit.node.names().chain(unit.scope.iter().map(String::as_str)));
        let modules = change.files.iter().flat_map(|file| file.path.split(['/', '.']));
        let written = names.chain(modules).chain(helpers.map(|unit| unit.name.as_str())).collect();
        let new_words = new_code::new_nodes(change).flat_map(|(_, node)| words(&node.text)).collect();
        let changed = || change.files.iter().flat_map(production::changed_units);
        let optional = changed()
            .filter_map(|(old, new)| new.filter(|new| old.is_some_and(|old| gains_only_defaults(old, new))));
        let optional = optional
            .flat_map(|unit| unit.scope.last().into_iter().chain([&unit.name]))
            .map(String::as_str)
            .collect();
        let moved = changed()
            .filter_map(|(old, new)| old.filter(|_| new.is_none()))
            .map(|unit| unit.name.as_str())
            .collect();
        CodeChange { vanished: removals::vanished_names(change), written, new_words, optional, moved }
    }

    /// Whether a test has reason to get this name from somewhere else.
    pub fn has_moved(&self, name: &str) -> bool {
        self.moved.contains(name) || self.vanished.contains(name)
    }

    /// Without `may_add`, only names and plumbing may differ.
    pub fn is_followed(&self, old: &Unit, new: &Unit, may_add: bool) -> bool {
        let expected = claims::of(old).into_iter().flat_map(|claim| {
            // In `expect(x).toMatch(y)`, the outer call's arguments.
            let matched = claim
                .node
                .get("arguments")
                .filter(|_| claim.node.get("function").is_some_and(|callee| callee.walk().any(is_call)));
            claim.expected(old).and_then(span_of).or(matched.map(|list| list.span.clone()))
        });
        let comparison = Comparison { code: self, old, may_add, expected: expected.collect() };
        let place = Place { is_expected: false, takes_more: false, table_depth: None };
        old.kind == new.kind && comparison.follows(&old.node, &new.node, place)
    }

    /// Whether a fixture's text only gained something that the code now names, as a table gains a column.
    pub fn extends(&self, old: &str, new: &str) -> bool {
        let known: HashSet<_> = words(old).collect();
        let mut remaining = new.chars();
        known.len() > 2
            && old
                .chars()
                .filter(|letter| !letter.is_whitespace())
                .all(|kept| remaining.any(|letter| letter == kept))
            && words(new).any(|word| !known.contains(word) && self.new_words.contains(word))
    }

    /// Whether two texts differ only in the names of renamed things, as the target of a stand-in may.
    fn is_renamed_in(&self, old: &str, new: &str) -> bool {
        let is_kept = |(old, new): (&str, &str)| {
            old == new || self.vanished.contains(old) && self.written.contains(new)
        };
        !words(old).eq(words(new))
            && words(old).count() == words(new).count()
            && words(old).zip(words(new)).all(is_kept)
    }
}

fn gains_only_defaults(old: &Unit, new: &Unit) -> bool {
    let [old, new] =
        [old, new].map(|unit| unit.definition().walk().find(|node| node.kind == Kind::Parameters));
    let required = |list: &Node| {
        list.operands().filter(|part| part.names().next().is_some() && !part.has_word(&["=", "?"])).count()
    };
    old.zip(new).is_some_and(|(old, new)| {
        new.operands().count() > old.operands().count() && required(new) == required(old)
    })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

struct Comparison<'a> {
    code: &'a CodeChange<'a>,
    old: &'a Unit,
    may_add: bool,
    expected: Vec<Range<usize>>,
}

#[derive(Clone, Copy)]
struct Place {
    is_expected: bool,
    /// These are the arguments of something that the turn changed.
    takes_more: bool,
    /// How many lists deep it is in a table of cases.
    table_depth: Option<usize>,
}

impl Comparison<'_> {
    fn follows(&self, old: &Node, new: &Node, mut place: Place) -> bool {
        let (old, new) = (bare(old), bare(new));
        let is_label = old.field != "key"
            && old.spelling() == self.old.name
            && old.children.is_empty()
            && self.old.kind == UnitKind::Test;
        if old.hash == new.hash
            || is_label
            || old.kind == Kind::Type
            || matches!(old.field, "return_type" | "type")
        {
            return true;
        }
        let label =
            binding(old).map(|(name, _)| name).or(old.children.first().filter(|_| old.kind == Kind::Pair));
        place.is_expected |=
            self.expected.iter().any(|span| span.start <= old.span.start && old.span.end <= span.end)
                || label.is_some_and(|label| names_expectation(&label.spelling()));
        let may_add = self.may_add && !place.is_expected;
        if let Some(((old_way, old_name), (new_way, new_name))) = path(old).zip(path(new)) {
            // A module may come or go in front of a name, but a member of a value is another value.
            let is_moved = !place.is_expected
                || old_way.iter().all(|name| new_way.contains(name) || self.code.vanished.contains(name));
            return is_moved && self.is_same_name(old_name, new_name);
        }
        match (old.kind, new.kind) {
            (Kind::Text, Kind::Text) => {
                may_add && place.table_depth.is_none() && self.code.extends(&old.text, &new.text)
                    || !place.is_expected && self.code.is_renamed_in(&old.text, &new.text)
            }
            // An argument that is now given by name.
            (kind, Kind::Pair) if kind != Kind::Pair => {
                new.children.last().is_some_and(|value| self.follows(old, value, place))
            }
            (Kind::Assign | Kind::Declarator | Kind::Declaration, _) if old.kind == new.kind => {
                self.in_step(old, new, place)
            }
            _ if old.form() != new.form() || old.children.is_empty() => false,
            (Kind::If, _) if is_assertion(old) && is_assertion(new) => {
                ["initializer", "condition"].iter().all(|field| match (old.get(field), new.get(field)) {
                    (Some(old), Some(new)) => self.follows(old, new, place),
                    (old, new) => old.is_none() && new.is_none(),
                })
            }
            (Kind::Block, _) => {
                self.in_order(old, new, place, |added| self.may_add && self.is_harmless(added))
            }
            (Kind::Parameters | Kind::Values, _) => {
                self.in_order(old, new, place, |added| may_add && added.literals().next().is_none())
            }
            (Kind::Arguments, _) => {
                self.in_order(old, new, Place { takes_more: false, ..place }, |_| may_add && place.takes_more)
            }
            (Kind::List | Kind::Map, _) => {
                let is_new_field = |added: &Node| {
                    added.kind == Kind::Pair
                        && added
                            .children
                            .first()
                            .is_some_and(|key| self.code.written.contains(key.spelling().as_str()))
                };
                let is_fixture = self.old.kind == UnitKind::Function && place.table_depth.is_none();
                let inner = Place { table_depth: place.table_depth.map(|depth| depth + 1), ..place };
                self.in_order(old, new, inner, |added| {
                    may_add && (place.table_depth == Some(0) || is_fixture || is_new_field(added))
                })
            }
            (Kind::Tokens, _) => self.tokens_follow(old, new, place),
            _ => self.in_step(old, new, place),
        }
    }

    fn is_same_name(&self, old: &str, new: &str) -> bool {
        old == new || self.code.vanished.contains(old) && self.code.written.contains(new)
    }

    /// A new statement may set things up or check more, but not replace what a later one looks at.
    fn is_harmless(&self, added: &Node) -> bool {
        let replaces = added.walk().filter_map(binding).any(|(target, _)| {
            let is_new_field = target.kind == Kind::Member
                && target.names().last().is_some_and(|name| self.code.written.contains(name));
            !is_new_field
                && target.names().any(|name| {
                    !matches!(name, "err" | "_") && self.old.node.names().any(|used| used == name)
                })
        });
        !replaces && way_out(added).is_none() && !added.walk().any(is_mocking)
    }

    fn in_step(&self, old: &Node, new: &Node, place: Place) -> bool {
        let parts = |node| {
            Node::parts_but(node, &PLUMBING).filter(|part| part.field != "return_type").collect::<Vec<_>>()
        };
        let (old_parts, new_parts) = (parts(old), parts(new));
        let takes_more = !is_assertion(new)
            && called_name(new)
                .is_some_and(|name| self.code.written.contains(name) && !self.code.optional.contains(name));
        let names_a_table = binding(old).is_some_and(|(name, _)| {
            let is_looped_over = |parent: &Node| {
                parent
                    .children
                    .iter()
                    .any(|child| holds_cases(parent, child) && child.names().any(|used| used == name.text))
            };
            self.old.kind == UnitKind::Binding || self.old.node.walk().any(is_looped_over)
        });
        old_parts.len() == new_parts.len()
            && old_parts.into_iter().zip(new_parts).all(|(old_part, new_part)| {
                let table_depth =
                    place.table_depth.or((names_a_table || holds_cases(old, old_part)).then_some(0));
                let table_depth = table_depth.filter(|_| !is_function(old_part));
                self.follows(old_part, new_part, Place { takes_more, table_depth, ..place })
            })
    }

    /// Each old part is followed by a new one, in order, and the others may be added.
    fn in_order(&self, old: &Node, new: &Node, place: Place, may_be_added: impl Fn(&Node) -> bool) -> bool {
        let mut rest = new.operands();
        let is_followed = |kept: &Node| loop {
            match rest.next() {
                Some(next) if self.follows(kept, next, place) => return true,
                Some(next) if may_be_added(next) => {}
                _ => return false,
            }
        };
        old.operands().all(is_followed) && rest.all(may_be_added)
    }

    /// A macro's arguments are runs of tokens between commas.
    fn tokens_follow(&self, old: &Node, new: &Node, place: Place) -> bool {
        let (old_runs, new_runs) = (runs(old), runs(new));
        let run_follows = |old: &[&Node], new: &[&Node]| {
            old.len() == new.len()
                && (0..old.len()).all(|at| {
                    let takes_more = at > 0 && self.code.written.contains(new[at - 1].text.as_str());
                    self.follows(old[at], new[at], Place { takes_more, ..place })
                })
        };
        let may_add =
            self.may_add && !place.is_expected && (place.takes_more || place.table_depth == Some(0));
        let mut rest = new_runs.iter();
        (may_add || old_runs.len() == new_runs.len())
            && old_runs.iter().all(|kept| rest.any(|next| run_follows(kept, next)))
    }
}

fn runs(tokens: &Node) -> Vec<Vec<&Node>> {
    let [_, inner @ .., _] = &tokens.children[..] else { return vec![] };
    let without_plumbing = |run: &'_ [Node]| -> Vec<usize> {
        let is_plumbing = |at: usize| {
            let unwraps = |at: usize| run[at].is_name() && run[at].language.only_unwraps(&run[at].text);
            run[at].is_word(&PLUMBING)
                || run.get(at + 1).is_some_and(|next| next.is_word(&["::"]))
                || unwraps(at)
                || at > 0 && unwraps(at - 1) && run[at].kind == Kind::Tokens
        };
        (0..run.len()).filter(|at| !is_plumbing(*at)).collect()
    };
    let runs = inner.split(|token| token.is_word(&[","])).filter(|run| !run.is_empty());
    runs.map(|run| without_plumbing(run).into_iter().map(|at| &run[at]).collect()).collect()
}

/// A value without `await`, `?`, `&` and the like around it.
fn bare(node: &Node) -> &Node {
    let inner = match node.kind {
        Kind::Await | Kind::Propagate => node.operands().next(),
        Kind::Unary if node.child_word("&").is_some() => node.operands().next_back(),
        Kind::Call if called_name(node).is_some_and(|name| node.language.only_unwraps(name)) => {
            node.get("function").and_then(|callee| callee.get("value"))
        }
        _ => None,
    };
    inner.map_or(node, bare)
}

/// For `a.b.c`: a and b, and then c.
fn path(node: &Node) -> Option<(Vec<&str>, &str)> {
    let is_path = node
        .walk()
        .all(|part| matches!(part.kind, Kind::Name | Kind::Member | Kind::Symbol | Kind::Receiver));
    let mut names: Vec<_> = node.names().filter(|_| is_path).collect();
    let last = names.pop()?;
    Some((names, last))
}
