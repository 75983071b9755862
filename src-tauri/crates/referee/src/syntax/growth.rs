//! Tells a test that was only added to from one that was changed.

use std::collections::HashSet;

use super::idioms::{
    arguments, assigned_names, binding, is_assertion, is_assignment, is_function, is_mocking, way_out,
};
use super::{Kind, Node, Source, Unit, UnitKind, hash_of};

/// What was added to a unit that lost nothing.
#[derive(Debug, Default, Clone, Copy)]
pub struct Growth {
    /// Something new runs before an earlier statement, and so may change what that one sees.
    pub runs_first: bool,
}

/// The names of the tables that a file's tests take their cases from.
pub fn tables(source: &Source) -> HashSet<&str> {
    let nodes = source.test_code().flat_map(|unit| unit.node.walk());
    nodes
        .flat_map(|node| node.children.iter().filter(|child| holds_cases(node, child)))
        .flat_map(Node::names)
        .collect()
}

/// `Some` if `new` is `old` with more statements, cases or parameters, and none of them gets in the way.
pub fn of(old: &Unit, new: &Unit, tables: &HashSet<&str>) -> Option<Growth> {
    let mut comparison = Comparison { tables, growth: Growth::default() };
    let declares_cases = old.definition().walk().take(2).any(|node| node.child(Kind::Tokens).is_some());
    let is_table = declares_cases || old.kind != UnitKind::Test && tables.contains(old.name.as_str());
    comparison.grows(&old.node, &new.node, is_table).then_some(comparison.growth)
}

/// Whether `child` is what `parent` loops over or takes parameter rows from.
pub fn holds_cases(parent: &Node, child: &Node) -> bool {
    parent.kind == Kind::Loop && matches!(child.field, "right" | "value")
        || parent.language.holds_cases(parent, child)
}

struct Comparison<'a> {
    tables: &'a HashSet<&'a str>,
    growth: Growth,
}

impl Comparison<'_> {
    fn grows(&mut self, old: &Node, new: &Node, in_table: bool) -> bool {
        if old.hash == new.hash {
            return true;
        }
        if old.form() != new.form() {
            return false;
        }
        match old.kind {
            Kind::Block => self.block_grows(old, new),
            Kind::Text | Kind::Template => {
                in_table
                    && old.text.contains('\n')
                    && new.text.starts_with(&format!("{}\n", old.text.trim_end()))
            }
            Kind::List | Kind::Map | Kind::Tokens if in_table => keeps_rows(old, new),
            Kind::Parameters => {
                let used: HashSet<_> = old.names().collect();
                self.growth.runs_first |= new.names().any(|name| !used.contains(name));
                old.operands().all(|kept| new.operands().any(|part| part.hash == kept.hash))
            }
            Kind::Marked => {
                let is_row = |mark: &&Node| mark.kind == Kind::Mark && mark.language.is_row(mark);
                let is_old = |part: &Node| old.children.iter().any(|kept| kept.hash == part.hash);
                let kept: Vec<_> = new.children.iter().filter(|part| !is_row(part) || is_old(part)).collect();
                kept.len() == old.children.len()
                    && old.children.iter().zip(kept).all(|(old, new)| self.grows(old, new, false))
            }
            _ if old.children.is_empty() || old.children.len() != new.children.len() => false,
            _ if is_assertion(old) && !arguments(old).any(is_function) => false,
            _ => {
                let is_table = binding(old).is_some_and(|(name, _)| self.tables.contains(name.text.as_str()));
                old.children.iter().zip(&new.children).all(|(old_part, new_part)| {
                    self.grows(old_part, new_part, in_table || is_table || holds_cases(old, old_part))
                })
            }
        }
    }

    fn block_grows(&mut self, old: &Node, new: &Node) -> bool {
        let mut rest = &new.children[..];
        for (index, kept) in old.children.iter().enumerate() {
            let same = rest.iter().position(|statement| statement.hash == kept.hash);
            let found = same.or_else(|| {
                // Rust's last expression becomes a statement when another follows it.
                let is_closed =
                    |statement: &Node| matches!(&statement.children[..], [only] if only.hash == kept.hash);
                rest.iter().position(|statement| is_closed(statement) || self.grows(kept, statement, false))
            });
            let Some(found) = found else { return false };
            if rest[..found].iter().any(|added| disturbs(added, &old.children[index..])) {
                return false;
            }
            self.growth.runs_first |= found > 0;
            rest = &rest[found + 1..];
        }
        rest.iter().all(|added| {
            // These are hoisted, so they reach back over the earlier statements.
            let is_hoisted = added.language.is_hoisted(added);
            way_out(added).is_none() && !(is_hoisted && disturbs(added, &old.children))
        })
    }
}

/// Whether a new statement skips the `later` ones, or replaces something that they use.
pub fn disturbs(added: &Node, later: &[Node]) -> bool {
    let replaces = |name: &str| {
        let next_use = later.iter().find(|statement| statement.names().any(|used| used == name));
        next_use.is_some_and(|statement| {
            let sets_afresh = binding(statement).is_some_and(|(target, value)| {
                target.names().any(|set| set == name) && value.names().all(|used| used != name)
            });
            !sets_afresh
        })
    };
    // A block of its own keeps its declarations to itself, and Python has no such blocks.
    let escapes = |node: &&Node| is_assignment(node);
    let mut assigned = assigned_names(added);
    assigned.extend(added.walk().filter(escapes).flat_map(assigned_names));
    if added.kind == Kind::Import {
        assigned.extend(added.names().last());
    }
    let is_receiver = |name: &&str| matches!(*name, "self" | "this");
    way_out(added).is_some()
        || added.walk().any(is_mocking)
        || assigned.into_iter().filter(|name| !is_receiver(name)).any(replaces)
}

fn keeps_rows(old: &Node, new: &Node) -> bool {
    let mut remaining = rows(new);
    let keeps_each = rows(old).iter().all(|row| {
        remaining.iter().position(|other| other == row).map(|index| remaining.swap_remove(index)).is_some()
    });
    let is_item_list =
        old.kind == Kind::Tokens && old.children.first().is_some_and(|open| open.is_word(&["{"]));
    keeps_each || is_item_list && new.spelling().starts_with(old.spelling().strip_suffix('}').unwrap_or("}"))
}

fn rows(table: &Node) -> Vec<u64> {
    match &table.children[..] {
        [_, tokens @ .., _] if table.kind == Kind::Tokens => tokens
            .split(|token| token.is_word(&[",", ";"]))
            .filter(|row| !row.is_empty())
            .map(|row| row.iter().fold(0, |hash, token| hash_of((hash, token.hash))))
            .collect(),
        _ => table.operands().map(|row| row.hash).collect(),
    }
}
