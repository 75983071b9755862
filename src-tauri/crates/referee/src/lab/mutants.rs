//! Makes the changed lines wrong, in at most one way each.

use std::collections::BTreeMap;

use crate::change::production::{self, Added};
use crate::change::roles::Role;
use crate::change::{Change, ChangedFile};
use crate::languages::Gut;
use crate::syntax::idioms::{binding, is_assertion, is_call, is_function, makes_error, only_logs, result_of};
use crate::syntax::statements::is_clause;
use crate::syntax::{Kind, Node, Splice, Unit, UnitKind, literals, spliced};

/// What an operator is mistaken for, the most telling first.
const SWAPS: [(&str, &str); 22] = [
    (">=", ">"),
    (">", ">="),
    ("<=", "<"),
    ("<", "<="),
    ("&&", "||"),
    ("||", "&&"),
    ("and", "or"),
    ("or", "and"),
    ("==", "!="),
    ("!=", "=="),
    ("===", "!=="),
    ("!==", "==="),
    ("is", "is not"),
    ("isnot", "is"),
    ("notin", "in"),
    ("+", "-"),
    ("-", "+"),
    ("*", "+"),
    ("/", "*"),
    ("//", "*"),
    ("+=", "-="),
    ("-=", "+="),
];

pub struct Mutant<'a> {
    pub file: &'a ChangedFile,
    pub line: u32,
    pub splice: Splice,
    /// Such as "with `>` for `>=`".
    pub what: String,
    /// The lower, the more it says when it lives.
    rank: usize,
}

impl Mutant<'_> {
    pub fn text(&self) -> String {
        let text = self.file.new_text();
        spliced(text, 0..text.len(), std::slice::from_ref(&self.splice))
    }
}

/// The functions that the turn added or changed, each with whether it is new.
pub fn changed_functions(change: &Change) -> Vec<(&ChangedFile, &Unit, bool)> {
    let added = production::added_statements(change);
    let mut found = vec![];
    for file in change.files.iter().filter(|file| file.role == Role::Production) {
        let lines: Vec<_> = added
            .iter()
            .filter(|added| added.file.path == file.path)
            .map(|added| added.statement.node.line)
            .collect();
        for unit in production::new_units(file).into_iter().filter(|unit| unit.kind == UnitKind::Function) {
            if lines.iter().any(|line| (unit.node.line..=unit.node.end_line).contains(line)) {
                let mut earlier = file.old_source().into_iter().flat_map(|source| source.production());
                found.push((file, unit, !earlier.any(|old| old.same_place(unit))));
            }
        }
    }
    found
}

fn gutted(file: &ChangedFile, function: &Unit, gut: Gut) -> Option<Splice> {
    let node = function.definition().walk().find(|node| is_function(node))?;
    node.language.gutted(node, gut, file.new_text())
}

/// The files of these functions, with all of them gutted.
pub fn all_gutted(functions: &[(&ChangedFile, &Unit, bool)], gut: Gut) -> Vec<(String, String)> {
    let in_one_file = |same: &[(&ChangedFile, &Unit, bool)]| {
        let (file, text) = (same[0].0, same[0].0.new_text());
        let splices: Vec<_> =
            same.iter().filter_map(|(_, function, _)| gutted(file, function, gut)).collect();
        (!splices.is_empty()).then(|| (file.path.clone(), spliced(text, 0..text.len(), &splices)))
    };
    functions.chunk_by(|a, b| a.0.path == b.0.path).filter_map(in_one_file).collect()
}

/// New functions gutted come first, and the rest by how telling they are.
pub fn of(change: &Change) -> Vec<Mutant<'_>> {
    let mut by_line: BTreeMap<(&str, u32), Mutant> = BTreeMap::new();
    for (file, function, _) in changed_functions(change).into_iter().filter(|(.., is_new)| *is_new) {
        let does_nothing =
            function.body().is_none_or(|body| body.children.iter().all(|step| only_logs(result_of(step))));
        if let Some(splice) = gutted(file, function, Gut::GivesNothing).filter(|_| !does_nothing) {
            let (line, what) =
                (function.definition().line, format!("with `{}` doing nothing", function.name));
            by_line.insert((&file.path, line), Mutant { file, line, splice, what, rank: 0 });
        }
    }
    for added in production::added_statements(change) {
        let mut found = vec![];
        collect(added.statement.node, &added, &mut found);
        for mutant in
            found.into_iter().filter(|mutant| added.lines.iter().any(|(line, ..)| *line == mutant.line))
        {
            let key = (added.file.path.as_str(), mutant.line);
            if by_line.get(&key).is_none_or(|other| mutant.rank < other.rank) {
                by_line.insert(key, mutant);
            }
        }
    }
    let mut mutants: Vec<_> = by_line.into_values().collect();
    mutants.sort_by_key(|mutant| mutant.rank);
    mutants
}

fn collect<'a>(node: &Node, added: &Added<'a>, found: &mut Vec<Mutant<'a>>) {
    let inner = result_of(node);
    let is_arid = only_logs(inner)
        || is_assertion(node)
        || matches!(node.kind, Kind::Type | Kind::Mark | Kind::Tokens | Kind::Directive);
    if is_arid {
        return;
    }
    let guards_a_log = node.kind == Kind::If
        && node.get("alternative").is_none()
        && node.get("consequence").is_some_and(|body| only_logs(result_of(body)));
    if guards_a_log {
        return;
    }
    let file = added.file;
    found.extend(mutation(node, added).map(|(rank, line, splice, what)| Mutant {
        file,
        line,
        splice,
        what,
        rank,
    }));
    // The wording of an error is seldom worth a test.
    if node.kind != Kind::Raise && !makes_error(node) {
        // What a block or a clause holds are statements of their own.
        let is_own = |child: &&Node| {
            child.kind != Kind::Block
                && !is_clause(child)
                && !(is_clause(node) && child.language.is_statement(child))
                && child.field != "key"
        };
        node.children.iter().filter(is_own).for_each(|child| collect(child, added, found));
    }
}

fn mutation(node: &Node, added: &Added) -> Option<(usize, u32, Splice, String)> {
    let (text, language) = (added.file.new_text(), node.language);
    let written = |node: &Node| &text[node.span.clone()];
    let replaced = |rank, old: &Node, new: &str| {
        Some((
            rank,
            old.line,
            Splice::new(old.span.clone(), new),
            format!("with `{}` for `{}`", short(new), short(written(old))),
        ))
    };
    if let Some(condition) =
        node.get("condition").filter(|condition| node.kind == Kind::If && condition.kind != Kind::Pattern)
    {
        let splice = Splice::new(condition.span.clone(), language.negated(written(condition)));
        return Some((SWAPS.len() + 1, condition.line, splice, "with the condition turned round".into()));
    }
    let is_effect = |inner: &Node| {
        is_call(inner) && !makes_error(inner)
            || matches!(inner.kind, Kind::Await | Kind::Propagate)
            || binding(inner).is_some_and(|(target, _)| matches!(target.kind, Kind::Member | Kind::Index))
    };
    match (node.kind, &node.children[..]) {
        (Kind::Binary | Kind::Update, [left, operator, right]) => {
            let rank = SWAPS.iter().position(|(old, _)| *old == operator.spelling())?;
            let joins_text = SWAPS[rank].0.starts_with('+')
                && [left, right]
                    .iter()
                    .any(|side| side.walk().any(|part| matches!(part.kind, Kind::Text | Kind::Template)));
            replaced(rank + 1, operator, SWAPS[rank].1).filter(|_| !joins_text)
        }
        (Kind::Number | Kind::Constant, _) => {
            replaced(SWAPS.len() + 2, node, &literals::altered(node, text)?.text)
        }
        (Kind::Wrapper, [inner]) if added.statement.executes && is_effect(inner) => {
            let splice = Splice::new(node.span.clone(), language.no_statement());
            Some((SWAPS.len() + 3, node.line, splice, format!("without `{}`", short(written(inner)))))
        }
        (Kind::Text, _) if !node.text.contains(' ') => {
            replaced(SWAPS.len() + 4, node, &literals::altered(node, text)?.text)
        }
        (Kind::Return, [_, value]) if value.kind != Kind::Constant => {
            replaced(SWAPS.len() + 5, value, language.no_value()?)
        }
        _ => None,
    }
}

fn short(code: &str) -> String {
    const LONGEST: usize = 40;
    let line = code.lines().next().unwrap_or_default();
    match line.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None if line.len() < code.len() => format!("{line}…"),
        None => line.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use crate::change::roles::Layout;
    use crate::change::{Change, FileEdit, Version};

    #[test]
    fn each_changed_line_gets_at_most_one_mutant_and_a_line_that_logs_gets_none() {
        let sources = [
            (
                "a.py",
                "def fee(n, seen):\n    logger.info('n', n + 1)\n    if n >= 10 and seen:\n        return n - 1\n    seen.add(n)\n    if seen.full:\n        raise ValueError('no', 3)\n    return 7\n",
            ),
            (
                "a.ts",
                "function fee(n: number, seen: S) {\n  console.log('n', n + 1);\n  if (n >= 10 && seen)\n    return n - 1;\n  seen.add(n);\n  if (seen.full)\n    throw new Error('no');\n  return 7; }\n",
            ),
            (
                "a.rs",
                "fn fee(n: u32, seen: &mut S) -> u32 {\n  tracing::debug!(\"{}\", n + 1);\n  if n >= 10 && seen.any() {\n    return n - 1; }\n  seen.add(n);\n  if seen.full {\n    panic!(\"no\"); }\n  7 }\n",
            ),
            (
                "a.go",
                "func fee(n int, seen *S) int {\n  log.Print(n + 1)\n  if n >= 10 && seen != nil {\n    return n - 1 }\n  seen.add(n)\n  if seen.full {\n    panic(\"no\") }\n  return 7 }\n",
            ),
            (
                "a.rb",
                "def fee(n, seen)\n  logger.info(n + 1)\n  if n >= 10 && seen\n    return n - 1 end\n  seen.add(n)\n  if seen.full?\n    raise ArgumentError, 'no' end\n  7 end\n",
            ),
            (
                "A.java",
                "class A { int fee(int n, S seen) {\n  log.info(n + 1);\n  if (n >= 10 && seen != null)\n    return n - 1;\n  seen.add(n);\n  if (seen.full)\n    throw new Error(\"no\");\n  return 7; } }\n",
            ),
        ];
        for (path, text) in sources {
            let change = Change::read(
                vec![FileEdit { path: path.into(), old: None, new: Some(text.into()) }],
                &Layout::default(),
            );
            let mutants = super::of(&change);
            let said: Vec<_> =
                mutants.iter().map(|mutant| format!("{} {}", mutant.line, mutant.what)).collect();
            let expected = [
                "1 with `fee` doing nothing",
                "3 with `>` for `>=`",
                "4 with `+` for `-`",
                "6 with the condition turned round",
                "8 with `8` for `7`",
                "5 without `seen.add(n)`",
            ];
            assert_eq!(said, expected, "{path}");
            for mutant in mutants {
                assert!(
                    !Version::read(path, mutant.text().as_bytes()).source.unwrap().is_malformed,
                    "{}",
                    mutant.text()
                );
            }
        }
    }
}
