//! What a test does once its variables, fixtures and helpers are written out, so that a refactor may
//! rearrange them.

use std::collections::{HashMap, HashSet};

use super::idioms::{
    arguments, binding, call_path, is_assertion, is_call, is_function, is_mocking, is_way_out, result_of,
};
use super::{Kind, Node, Unit, UnitKind, hash_of, is_fixture};

const MAX_DEPTH: usize = 4;
/// A longer value is folded into one token, so that nested variables cannot multiply without end.
const MAX_TOKENS: usize = 2000;

type Tokens = Vec<u64>;
type Variables = HashMap<String, Tokens>;

/// The test code on one side of a change.
pub struct Side<'a> {
    pub units: Vec<&'a Unit>,
    /// Production names that only this side has. They all read the same.
    pub renamed: &'a HashSet<&'a str>,
}

#[derive(Debug, Default)]
pub struct Meaning {
    assertions: Tokens,
    /// Everything else that it does, in order.
    steps: Tokens,
}

impl Meaning {
    /// Whether this does what `old` did, and asserts at least as much.
    pub fn keeps(&self, old: &Meaning) -> bool {
        let mut remaining = self.assertions.iter();
        self.steps == old.steps
            && old.assertions.iter().all(|kept| remaining.any(|assertion| assertion == kept))
    }
}

impl<'a> Side<'a> {
    pub fn meaning(&self, unit: &Unit) -> Meaning {
        let mut reader = Reader { side: self, meaning: Meaning::default(), depth: 0 };
        let mut variables = Variables::new();
        for mark in unit.marks() {
            reader.step(mark, &variables);
        }
        let declared = unit.definition().walk().filter(|node| node.field == "parameters").take(1);
        reader.meaning.steps.extend(declared.flat_map(Node::literals).map(|default| default.hash));
        let is_set_up = |hook: &&&Unit| {
            let name = hook.name.to_lowercase();
            hook.is_hook()
                && unit.scope.starts_with(&hook.scope)
                && !name.contains("after")
                && !name.contains("teardown")
        };
        if unit.kind == UnitKind::Test {
            for body in self.units.iter().filter(is_set_up).filter_map(|hook| hook.body()) {
                reader.statement(body, &mut variables);
            }
        }
        for parameter in parameters(unit) {
            if let Some(fixture) = self.find(parameter).filter(|unit| is_fixture(unit)) {
                let value = reader.expand(fixture, vec![]);
                variables.insert(parameter.to_owned(), value);
            }
        }
        // The head of `test.each(rows)(...)` or `test.skip(...)` says as much as a decorator does.
        let head = unit.node.walk().find(|node| is_call(node)).and_then(|call| call.get("function"));
        if let Some(head) = head.filter(|head| unit.node.kind == Kind::Wrapper && !head.is_name()) {
            reader.step(head, &variables);
        }
        let is_plain = unit.kind == UnitKind::Function
            || unit.node.kind == Kind::Wrapper
            || is_function(unit.definition());
        let result = match unit.body().filter(|_| is_plain) {
            Some(body) => reader.statement(body, &mut variables),
            None => Some(reader.tokens(
                binding(unit.definition()).map_or(unit.definition(), |(_, value)| value),
                &variables,
            )),
        };
        reader.meaning.steps.extend(result.map(hash_of));
        reader.meaning
    }

    fn find(&self, name: &str) -> Option<&'a Unit> {
        let is_helper = |unit: &&Unit| matches!(unit.kind, UnitKind::Function | UnitKind::Binding);
        self.units.iter().copied().filter(is_helper).rfind(|unit| unit.name == name)
    }
}

pub fn parameters(unit: &Unit) -> Vec<&str> {
    let function = unit.definition().walk().find(|node| is_function(node));
    let declared =
        function.and_then(|function| function.get("parameters")).into_iter().flat_map(Node::operands);
    declared
        .flat_map(|parameter| {
            let named: Vec<_> = parameter.children.iter().filter(|part| part.field == "name").collect();
            if named.is_empty() {
                parameter.names().take(1).collect()
            } else {
                named.iter().map(|name| name.text.as_str()).collect::<Vec<_>>()
            }
        })
        .filter(|name| *name != "self")
        .collect()
}

struct Reader<'a, 'b> {
    side: &'a Side<'b>,
    meaning: Meaning,
    depth: usize,
}

impl Reader<'_, '_> {
    /// Gives the value that the statement returns, if it does.
    fn statement(&mut self, node: &Node, variables: &mut Variables) -> Option<Tokens> {
        let inner = result_of(node);
        if node.kind == Kind::Block {
            let mut result = None;
            for (index, statement) in node.children.iter().enumerate() {
                let is_last = index + 1 == node.children.len();
                match self.statement(statement, variables) {
                    value if is_last => result = value,
                    Some(value) => self.meaning.steps.push(hash_of(("early", value))),
                    None => {}
                }
            }
            return result;
        }
        if node.kind == Kind::Return || inner.kind == Kind::Yield {
            let value =
                if inner.kind == Kind::Yield { inner.operands().next().unwrap_or(inner) } else { inner };
            return Some(self.tokens(value, variables));
        }
        if let Some((target, value)) = binding(node).filter(|(_, value)| !value.walk().any(is_mocking))
            && let [name] | ["self" | "this", name] = call_path(target)[..]
        {
            let value = self.tokens(value, variables);
            variables
                .insert(name.to_owned(), if value.len() > MAX_TOKENS { vec![hash_of(value)] } else { value });
        } else if self.helper(inner).is_some() {
            self.tokens(inner, variables);
        } else if is_assertion(inner) && !is_way_out(inner) {
            let assertion = self.tokens(inner, variables);
            self.meaning.assertions.push(hash_of(assertion));
        } else if inner.walk().any(|part| part.kind == Kind::Block) {
            self.compound(inner, variables);
        } else if node.language.is_expression(node) || node.is_name() {
            return Some(self.tokens(node, variables));
        } else if !node.language.is_inert(node) {
            self.step(inner, variables);
        }
        None
    }

    fn compound(&mut self, node: &Node, variables: &mut Variables) {
        for part in &node.children {
            if part.kind == Kind::Block {
                let before = self.meaning.assertions.len();
                let result = self.statement(part, variables);
                self.meaning.steps.extend(result.map(hash_of));
                // An assertion means less once it has moved under a condition.
                self.meaning.assertions[before..]
                    .iter_mut()
                    .for_each(|hash| *hash = hash_of((node.form(), *hash)));
            } else if part.walk().any(|inner| inner.kind == Kind::Block) {
                self.compound(part, variables);
            } else {
                self.step(part, variables);
            }
        }
    }

    fn step(&mut self, node: &Node, variables: &Variables) {
        let tokens = self.tokens(node, variables);
        self.meaning.steps.push(hash_of(tokens));
    }

    fn helper(&self, node: &Node) -> Option<&Unit> {
        let path = if is_call(node) && self.depth < MAX_DEPTH { call_path(node) } else { vec![] };
        let ([name] | ["self" | "this", name]) = path[..] else { return None };
        self.side.find(name).filter(|unit| unit.kind == UnitKind::Function)
    }

    fn expand(&mut self, helper: &Unit, values: Vec<Tokens>) -> Tokens {
        let mut variables = parameters(helper).into_iter().map(str::to_owned).zip(values).collect();
        self.depth += 1;
        let result = helper.body().and_then(|body| self.statement(body, &mut variables));
        self.depth -= 1;
        result.unwrap_or_default()
    }

    fn tokens(&mut self, node: &Node, variables: &Variables) -> Tokens {
        let side = self.side;
        if let Some(helper) = self.helper(node).and_then(|helper| side.find(&helper.name)) {
            let values = arguments(node).map(|argument| self.tokens(argument, variables)).collect();
            return self.expand(helper, values);
        }
        if let ["self" | "this", name] = call_path(node)[..]
            && let Some(value) = variables.get(name).filter(|_| !is_call(node))
        {
            return value.clone();
        }
        if !node.children.is_empty() {
            return node.children.iter().flat_map(|child| self.tokens(child, variables)).collect();
        }
        if node.is_word(&["(", ")", ",", ";"]) || node.text.is_empty() && !node.is_literal() {
            return vec![];
        }
        if node.is_name() && !matches!(node.field, "attribute" | "property" | "field" | "name") {
            if let Some(value) = variables.get(&node.text) {
                return value.clone();
            }
            let constant = side.find(&node.text).filter(|unit| unit.kind == UnitKind::Binding);
            if let Some((_, value)) =
                constant.and_then(|unit| binding(unit.definition())).filter(|_| self.depth < MAX_DEPTH)
            {
                self.depth += 1;
                let tokens = self.tokens(value, &Variables::new());
                self.depth -= 1;
                return tokens;
            }
        }
        let is_renamed = node.is_name() && side.renamed.contains(node.text.as_str());
        vec![if is_renamed { 0 } else { hash_of((node.kind == Kind::Text, &node.text)) }]
    }
}
