//! Production code statement by statement, for comparing with line coverage.

use super::idioms::{
    assigned_names, call_path, called_name, is_call, is_error_name, is_function, is_passed_error,
    makes_error, result_of,
};
use super::{Kind, Node, Source, UnitKind, hash_of};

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
            !token.is_symbol() || token.is_word(&["return", "raise", "break", "continue", "throw", "yield"])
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
            && source.language.describes_error(&unit.name);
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
        if node.kind == Kind::Block {
            let in_error = in_error || is_error_only(node);
            node.children.iter().for_each(|statement| self.statement(statement, in_error, true));
        } else if is_clause(node) || is_clause(parent) && node.language.is_statement(node) {
            self.statement(node, in_error, true);
        } else if node.children.is_empty() {
            self.found[index].tokens.push((node, in_error));
        } else {
            let builds_error = called_name(node).is_some_and(|name| node.language.handles_error(name));
            let in_error = in_error || is_function(node) && is_error_only(node) || makes_error(node);
            for child in &node.children {
                self.tokens(child, node, index, in_error || builds_error && child.field == "arguments");
            }
        }
    }
}

pub fn is_clause(node: &Node) -> bool {
    matches!(node.kind, Kind::Clause | Kind::Catch | Kind::Case) || node.language.is_clause(node)
}

/// Whether the code does nothing but raise, return or pass on an error, with its message and log line.
fn is_error_only(node: &Node) -> bool {
    match node.kind {
        Kind::Raise => true,
        Kind::Block => ends_in_error(node.children.iter().collect()),
        Kind::Wrapper | Kind::Await | Kind::Propagate => node.operands().next().is_some_and(is_error_only),
        Kind::Return => {
            let value = result_of(node);
            let last = if value.kind == Kind::Values { value.children.last() } else { Some(value) };
            last.is_some_and(is_passed_error)
        }
        Kind::Case if node.get("result").is_some() => node.get("result").is_some_and(is_error_only),
        Kind::Function => node.get("body").is_some_and(is_error_only),
        _ if is_clause(node) || node.kind == Kind::If => {
            let is_body = |part: &&Node| part.kind == Kind::Block || part.language.is_statement(part);
            ends_in_error(node.operands().filter(is_body).collect())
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
