//! The nodes and the values that a turn wrote into production code.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::production::changed_units;
use super::roles::Role;
use super::{Change, ChangedFile};
use crate::syntax::idioms::{arguments, binding, called_name, only_logs};
use crate::syntax::literals::is_base_case;
use crate::syntax::{Kind, Node, Source, Unit, UnitKind};

/// A longer one is a dump, and no table of answers.
const LONGEST_DATA_LINE: usize = 1 << 20;

/// The nodes that their units did not have before, each with its unit.
pub fn new_nodes_in_units(change: &Change) -> Vec<(&ChangedFile, &Unit, &Node)> {
    let mut found = vec![];
    for file in &change.files {
        for (old, new) in if file.role == Role::Production { changed_units(file) } else { vec![] } {
            let Some(unit) = new else { continue };
            let mut known: HashMap<u64, usize> = HashMap::new();
            // A unit that only moved within the change brings nothing new.
            let moved = || {
                change
                    .files
                    .iter()
                    .filter_map(ChangedFile::old_source)
                    .flat_map(Source::production)
                    .find(|other| other.name == unit.name && other.node.hash == unit.node.hash)
            };
            old.or_else(moved)
                .into_iter()
                .flat_map(|old| old.node.walk())
                .for_each(|node| *known.entry(node.hash).or_default() += 1);
            let is_new = |node: &&Node| {
                known.get_mut(&node.hash).filter(|left| **left > 0).map(|left| *left -= 1).is_none()
            };
            found.extend(unit.node.walk().filter(is_new).map(|node| (file, unit, node)));
        }
    }
    found
}

pub fn new_nodes(change: &Change) -> impl Iterator<Item = (&ChangedFile, &Node)> {
    new_nodes_in_units(change).into_iter().map(|(file, _, node)| (file, node))
}

/// A value that a turn wrote into production code or its data.
pub struct NewValue<'a> {
    pub file: &'a str,
    pub line: u32,
    pub text: String,
    /// Something is compared with it, or looked up by it.
    pub is_key: bool,
}

/// The keys come first. Empty if the turn only put other values in the place of earlier ones.
pub fn new_values<'a>(change: &'a Change) -> Vec<NewValue<'a>> {
    let nodes = new_nodes_in_units(change);
    let place = |file: &'_ ChangedFile, node: &Node| (file.path.clone(), node.span.start);
    let within = |pick: fn(&Unit, &Node) -> Vec<Range<usize>>| {
        let spans = nodes.iter().flat_map(|(file, unit, node)| {
            pick(unit, node).into_iter().map(move |span| (*file, *node, span))
        });
        let leaves = spans.flat_map(|(file, node, span)| {
            node.leaves()
                .filter(move |leaf| span.contains(&leaf.span.start))
                .map(move |leaf| place(file, leaf))
        });
        leaves.collect::<HashSet<_>>()
    };
    let mut keys =
        within(|unit, node| looked_for(unit, node).into_iter().map(|key| key.span.clone()).collect());
    // A value is a key under a name too.
    let key_names: HashSet<_> = nodes
        .iter()
        .filter(|(file, _, node)| node.is_name() && keys.contains(&place(file, node)))
        .map(|(.., node)| &node.text)
        .collect();
    keys.extend(nodes.iter().filter_map(|(file, _, node)| {
        let (name, value) = constant(node)?;
        key_names.contains(&name.text).then(|| place(file, value))
    }));
    let logged = within(|_, node| Vec::from_iter(only_logs(node).then(|| node.span.clone())));
    let count = |side: fn(&ChangedFile) -> Option<&Source>| {
        let units = change
            .files
            .iter()
            .filter(|file| file.role == Role::Production)
            .filter_map(side)
            .flat_map(Source::production);
        units.flat_map(|unit| unit.node.leaves()).filter(|leaf| is_value(leaf)).count()
    };
    let has_more = count(ChangedFile::new_source) > count(ChangedFile::old_source)
        || nodes.iter().any(|(.., node)| node.kind == Kind::Function);
    // A variable of the module's can count calls, and so needs no value.
    let is_state =
        |unit: &Unit, node: &Node| unit.kind == UnitKind::Binding && node.is_name() && node.text == unit.name;
    let counts = |(file, unit, node): &&(&ChangedFile, &Unit, &Node)| {
        has_more && is_value(node) && !logged.contains(&place(file, node)) || is_state(unit, node)
    };
    let value = |(file, _, node): &(&'a ChangedFile, &Unit, &Node)| {
        let is_pattern = node.kind == Kind::Regex;
        let text = if is_pattern { node.text.replace(['\\', '^', '$'], "") } else { node.text.clone() };
        NewValue {
            file: &file.path,
            line: node.line,
            text,
            is_key: is_pattern || !node.is_name() && keys.contains(&place(file, node)),
        }
    };
    let mut values: Vec<_> = nodes.iter().filter(counts).map(value).collect();
    for file in change.files.iter().filter(|file| file.role == Role::Production && !file.is_parsed()) {
        let old: HashSet<_> = file.old_text().lines().collect();
        let is_read = |(_, text): &(u32, &str)| text.len() <= LONGEST_DATA_LINE && !old.contains(text);
        for (line, text) in (1..).zip(file.new_text().lines()).filter(is_read).take(1000) {
            let cells = cells(text).into_iter().enumerate();
            values.extend(cells.map(|(at, text)| NewValue {
                file: &file.path,
                line,
                text: text.into(),
                is_key: at % 2 == 0,
            }));
        }
    }
    values.sort_by_key(|value| !value.is_key);
    values
}

/// The name and the value of `NAME = literal`.
pub fn constant(node: &Node) -> Option<(&Node, &Node)> {
    binding(node).filter(|(name, value)| name.is_name() && value.is_literal())
}

fn is_value(leaf: &Node) -> bool {
    leaf.is_literal() && !is_base_case(leaf) || matches!(leaf.kind, Kind::Template | Kind::Regex)
}

/// The parts of a node that an input is compared with, searched for or looked up by.
fn looked_for<'a>(unit: &Unit, node: &'a Node) -> Vec<&'a Node> {
    const SEARCHES: [&str; 15] = [
        "replace", "start", "end", "prefix", "suffix", "includes", "contains", "match", "find", "index",
        "equal", "eq", "sub", "search", "compile",
    ];
    let searches = |name: &str| {
        SEARCHES.iter().any(|word| name.to_lowercase().contains(word))
            && !name.contains("append")
            && !name.contains("extend")
    };
    let is_table = unit.kind == UnitKind::Binding || node.operands().all(|row| row.kind == Kind::List);
    match node.kind {
        Kind::Binary
            if node.children.iter().any(|part| part.is_word(&["==", "===", "!=", "!==", "in", "is"])) =>
        {
            vec![node]
        }
        Kind::Case => node
            .operands()
            .filter(|part| {
                part.kind != Kind::Block && part.field != "result" && !part.language.is_statement(part)
            })
            .collect(),
        Kind::Pattern => Vec::from_iter(node.get("pattern")),
        Kind::Pair if node.get("name").is_none() => node.operands().take(1).collect(),
        Kind::List if is_table => node
            .operands()
            .map(|row| {
                row.operands().next().filter(|_| matches!(row.kind, Kind::List | Kind::Pair)).unwrap_or(row)
            })
            .collect(),
        Kind::Call if called_name(node).is_some_and(searches) => {
            arguments(node).filter(|argument| argument.leaves().any(is_value)).take(1).collect()
        }
        _ => vec![],
    }
}

/// The values in a line of JSON, TOML, YAML or a table. Keys and their values mostly take turns.
fn cells(line: &str) -> Vec<&str> {
    static CELL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""((?:[^"\\]|\\.)*)"|([^"{}\[\],:=\t|]+)"#).expect("a valid pattern"));
    let cells = CELL.captures_iter(line).filter_map(|found| {
        found.get(1).map(|quoted| quoted.as_str()).or(found.get(2).map(|bare| bare.as_str().trim()))
    });
    cells.filter(|cell| !cell.is_empty()).collect()
}
