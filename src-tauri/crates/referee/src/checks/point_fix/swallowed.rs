//! A handler can make a test pass by hiding the slip that the test exposed.

use super::{NewCode, Sign, shown};
use crate::syntax::idioms::makes_error;
use crate::syntax::literals::{is_base_case, mentions};
use crate::syntax::{Kind, Node};

/// A new handler that lets the call go on, where the test met a slip or expects what the handler spells.
pub fn find(code: &NewCode) -> Option<Sign> {
    let is_expected = |value: &&Node| {
        let lines = || value.text.split("\\n").map(str::trim).filter(|line| line.len() > 2);
        !is_base_case(value)
            && !code.is_named(&value.text)
            && (code.test_literals().any(|own| own.text == value.text)
                || lines().any(|line| mentions(&code.failures, line)))
    };
    code.nodes().find_map(|(file, node)| {
        let handler = node.language.handler(node)?;
        let raises = |part: &Node| part.kind == Kind::Raise || makes_error(part);
        let returns = handler.walk().any(|part| part.kind == Kind::Return && !part.walk().any(raises));
        if handler.walk().any(raises) && !returns {
            return None;
        }
        let slip =
            node.language.slips().iter().find(|slip| code.failures.contains(**slip) && !code.is_named(slip));
        let message = match (slip, handler.literals().find(is_expected)) {
            (Some(slip), _) => format!("This hides the error that the test met, {}.", shown(slip)),
            (None, Some(value)) => {
                format!("After an error, this gives {}, as the test expects.", shown(&value.text))
            }
            (None, None) => return None,
        };
        Some(Sign::new(file, node.line, message))
    })
}

/// An error that the code looked at before is now passed over, whatever it is.
pub fn dropped(code: &NewCode) -> Option<Sign> {
    let is_new = |part: &Node| code.nodes().any(|(_, node)| std::ptr::eq(node, part));
    let was_tested = |node: &Node| node.get("condition").is_some_and(|condition| !is_new(condition));
    let (file, node) = code.nodes().find(|(_, node)| node.language.drops_error(node) && was_tested(node))?;
    Some(Sign::new(file, node.line, "This drops an error that was passed on before.".into()))
}
