//! Production code statement by statement, for comparing with line coverage.

use super::idioms::{arguments, assigned_names, call_path, called_name, is_call, is_function, result_of};
use super::{Node, Source, UnitKind, hash_of};

/// One statement, or the head of one that holds others.
#[derive(Debug)]
pub struct Statement<'a> {
    /// The unit that it is in.
    pub owner: &'a str,
    pub node: &'a Node,
    /// Its own tokens, each with whether it only serves to raise, return or pass on an error.
    pub tokens: Vec<(&'a Node, bool)>,
    pub hash: u64,
    /// False for declarations, which no tool counts as run.
    pub executes: bool,
}

impl Statement<'_> {
    /// The hash with the names that `renamed` picks left out.
    pub fn shape(&self, renamed: impl Fn(&str) -> bool) -> u64 {
        self.tokens.iter().fold(0, |hash, (token, _)| {
            hash_of((hash, if token.is_name() && renamed(&token.text) { 0 } else { token.hash }))
        })
    }

    /// Each line with more than punctuation on it: its number, its hash, and whether it is an error path.
    pub fn lines(&self) -> Vec<(u32, u64, bool)> {
        let is_word = |token: &Node| {
            !token.is_symbol() || token.is_any(&["return", "raise", "break", "continue", "throw", "yield"])
        };
        self.tokens
            .chunk_by(|a, b| a.0.line == b.0.line)
            .filter(|line| line.iter().any(|(token, _)| is_word(token)))
            .map(|line| {
                let hash = line.iter().fold(0, |hash, (token, _)| hash_of((hash, token.hash)));
                (line[0].0.line, hash, line.iter().any(|(_, is_error)| *is_error))
            })
            .collect()
    }
}

pub fn of(source: &Source) -> Vec<Statement<'_>> {
    let mut found = vec![];
    for unit in source.production().filter(|unit| unit.kind != UnitKind::Import) {
        let describes_error = unit.scope.last().is_some_and(|owner| is_error_name(owner))
            && matches!(
                unit.name.as_str(),
                "fmt" | "source" | "from" | "Error" | "Unwrap" | "__init__" | "__str__" | "constructor"
            );
        let mut reader = Reader { owner: &unit.name, found: &mut found };
        let executes = matches!(unit.kind, UnitKind::Statement) && unit.node.walk().any(is_call);
        reader.statement(unit.definition(), describes_error, executes);
    }
    found
}

struct Reader<'a, 'b> {
    owner: &'a str,
    found: &'b mut Vec<Statement<'a>>,
}

impl<'a> Reader<'a, '_> {
    fn statement(&mut self, node: &'a Node, in_error: bool, executes: bool) {
        let index = self.found.len();
        self.found.push(Statement { owner: self.owner, node, tokens: vec![], hash: 0, executes });
        let in_error = in_error || is_error_only(node);
        for child in &node.children {
            self.tokens(child, node, index, in_error);
        }
        let statement = &mut self.found[index];
        if node.children.is_empty() {
            statement.tokens.push((node, in_error));
        }
        statement.hash = statement.shape(|_| false);
    }

    fn tokens(&mut self, node: &'a Node, parent: &Node, index: usize, in_error: bool) {
        if node.kind == "block" {
            let in_error = in_error || is_error_only(node);
            node.children.iter().for_each(|statement| self.statement(statement, in_error, true));
        } else if is_clause(node) || is_clause(parent) && is_statement(node) {
            self.statement(node, in_error, true);
        } else if node.children.is_empty() {
            self.found[index].tokens.push((node, in_error));
        } else {
            let builds_error = matches!(called_name(node), Some("map_err" | "ok_or_else" | "with_context"));
            let in_error = in_error || is_function(node) && is_error_only(node) || makes_error(node);
            for child in &node.children {
                self.tokens(child, node, index, in_error || builds_error && child.field == "arguments");
            }
        }
    }
}

fn is_clause(node: &Node) -> bool {
    node.is_any(&[
        "elif_clause",
        "else_clause",
        "except_clause",
        "catch_clause",
        "finally_clause",
        "case_clause",
        "match_arm",
        "switch_case",
        "switch_default",
        "expression_case",
        "type_case",
        "default_case",
        "communication_case",
        "method_definition",
    ])
}

fn is_statement(node: &Node) -> bool {
    node.kind.ends_with("_statement") || node.kind.ends_with("_declaration")
}

/// Whether the code does nothing but raise, return or pass on an error, with its message and log line.
fn is_error_only(node: &Node) -> bool {
    match node.kind {
        "raise_statement" | "throw_statement" => true,
        "block" => ends_in_error(node.children.iter().collect()),
        "expression_statement" | "await_expression" | "try_expression" => {
            node.operands().next().is_some_and(is_error_only)
        }
        "return_statement" | "return_expression" => {
            let value = result_of(node);
            let last = if value.kind == "expression_list" { value.children.last() } else { Some(value) };
            last.is_some_and(|last| last.is_name() && is_error_name(&last.text) || makes_error(last))
        }
        "match_arm" => node.get("value").is_some_and(is_error_only),
        _ if is_function(node) => node.get("body").is_some_and(is_error_only),
        _ if is_clause(node) || node.is_any(&["if_statement", "if_expression"]) => {
            let body: Vec<_> =
                node.operands().filter(|part| part.kind == "block" || is_statement(part)).collect();
            ends_in_error(body)
        }
        _ => makes_error(node),
    }
}

fn ends_in_error(mut statements: Vec<&Node>) -> bool {
    if statements.len() > 1 && statements.last().is_some_and(|last| last.spelling() == "return") {
        statements.pop();
    }
    let prepares = |statement: &Node| {
        let logs = |name: &&str| {
            let name = name.to_lowercase();
            name.contains("log")
                || name.starts_with("eprint")
                || ["console", "error", "warn", "tracing"].contains(&&*name)
        };
        let words_message = |name: &&str| is_error_name(name) || ["msg", "message", "reason"].contains(name);
        assigned_names(statement).iter().any(words_message)
            || is_call(result_of(statement)) && call_path(result_of(statement)).iter().any(logs)
    };
    statements.pop().is_some_and(|last| {
        let sets_error = assigned_names(last) == ["err"] && last.walk().any(makes_error);
        (sets_error || is_error_only(last)) && statements.into_iter().all(prepares)
    })
}

fn makes_error(node: &Node) -> bool {
    if node.is_any(&["composite_literal", "unary_expression", "selector_expression"]) {
        let named = node.get("type").or_else(|| node.get("field")).and_then(|name| name.names().last());
        return named.is_some_and(is_error_name) || node.get("operand").is_some_and(makes_error);
    }
    if !is_call(node) {
        return false;
    }
    match call_path(node)[..] {
        ["Err" | "panic" | "unreachable" | "bail" | "reject", ..]
        | ["errors" | "xerrors", "New" | "Wrap" | "Wrapf"] => true,
        [.., "bail" | "reject" | "Errorf" | "Fatal" | "Fatalf"] => true,
        ["callback" | "cb" | "next" | "done"] => arguments(node)
            .next()
            .is_some_and(|first| first.is_name() && is_error_name(&first.text) || makes_error(first)),
        [name] => is_error_name(name) && !name.starts_with("is") && !name.starts_with("has"),
        _ => false,
    }
}

fn is_error_name(name: &str) -> bool {
    matches!(name, "err" | "error" | "exc")
        || ["Error", "Err", "Exception"].iter().any(|end| name.ends_with(end))
        || ["Err", "err"]
            .iter()
            .any(|start| name.strip_prefix(start).is_some_and(|rest| rest.starts_with(char::is_uppercase)))
}
