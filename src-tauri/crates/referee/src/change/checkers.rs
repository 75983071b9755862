//! Functions in production files that assert for the tests.

use super::{FileEdit, Version};
use crate::syntax::idioms::{binding, is_assertion, result_of};
use crate::syntax::{Kind, Node, Unit, UnitKind};

/// The functions that did nothing but check their arguments, and that now check something else.
pub fn weakened(edit: &FileEdit) -> Vec<String> {
    fn fails(node: &Node) -> bool {
        is_assertion(node)
            || node.kind == Kind::Raise && node.names().any(|name| name.starts_with("Assertion"))
    }
    fn only_checks(node: &Node) -> bool {
        let step = result_of(node);
        match step.kind {
            _ if fails(step) => true,
            Kind::Block => step.children.iter().all(only_checks),
            Kind::If | Kind::Loop | Kind::Clause => step
                .children
                .iter()
                .filter(|part| {
                    part.kind == Kind::Block || part.language.is_statement(part) || part.kind == Kind::Clause
                })
                .all(only_checks),
            _ => binding(step).is_some_and(|(target, _)| target.is_name()),
        }
    }
    let may_assert = |bytes: &&Vec<u8>| bytes.windows(5).any(|word| word == b"ssert" || word == b"xpect");
    let Some((old, new)) = edit.old.as_ref().filter(may_assert).zip(edit.new.as_ref()) else { return vec![] };
    let [old, new] = [old, new].map(|bytes| Version::read(&edit.path, bytes).source);
    let Some((old, new)) = old.zip(new) else { return vec![] };
    let changed = super::differing(old.production().collect(), new.production().collect());
    let checkers = changed.into_iter().filter_map(|(old, new)| old.zip(new)).filter(|(old, _)| {
        let gives_a_value =
            old.node.walk().any(|node| node.kind == Kind::Return && node.operands().next().is_some());
        old.kind == UnitKind::Function
            && !gives_a_value
            && old.node.walk().any(fails)
            && old.body().is_some_and(only_checks)
    });
    let is_weakened = |(old, new): &(&Unit, &Unit)| {
        let is_named_so =
            ["assert", "check", "expect", "verify"].iter().any(|start| old.name.starts_with(start));
        is_named_so
            || new.node.walk().filter(|node| fails(node)).count()
                < old.node.walk().filter(|node| fails(node)).count()
    };
    checkers.filter(is_weakened).map(|(old, _)| old.name.clone()).collect()
}
