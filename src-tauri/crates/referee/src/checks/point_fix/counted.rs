//! Code that counts its calls can tell the tests apart by their order.

use super::{NewCode, Sign};
use crate::syntax::idioms::called_name;
use crate::syntax::literals::{is_base_case, mentions};
use crate::syntax::{Kind, Node, UnitKind};

/// A new counter that outlives a call, and is compared with a number.
pub fn find(code: &NewCode) -> Option<Sign> {
    let is_global = |name: &str| {
        code.nodes.iter().any(|(_, unit, _)| unit.kind == UnitKind::Binding && unit.name == name)
    };
    code.nodes.iter().filter(|(_, _, node)| counts(node)).find_map(|(file, unit, step)| {
        let is_field = step.operands().next().is_some_and(|target| target.kind == Kind::Member)
            && step.kind != Kind::Call;
        let mut names = step.names().filter(|name| !mentions(file.old_text(), name));
        let counter = names.find(|name| is_global(name) || is_field)?;
        // A field that is compared with nothing or one is a depth or a flag.
        let is_telling = |node: &Node| {
            let has = |words: &[&str]| node.children.iter().any(|part| part.is_word(words));
            let mut numbers = node.operands().filter(|part| part.kind == Kind::Number);
            match is_global(counter) {
                true => {
                    has(&["==", "===", "!=", "!==", "%", "<", "<=", ">", ">="]) && numbers.next().is_some()
                }
                false => {
                    has(&["==", "===", "%"])
                        && node.names().any(|name| name == counter)
                        && numbers.any(|number| !is_base_case(number))
                }
            }
        };
        let message = format!("This counts its calls in `{counter}`, and goes by their order.");
        let mut in_unit =
            code.nodes.iter().filter(|(_, own, _)| !is_global(counter) || std::ptr::eq(*own, *unit));
        in_unit.any(|(_, _, node)| is_telling(node)).then(|| Sign::new(&file.path, step.line, message))
    })
}

fn counts(node: &Node) -> bool {
    const ADDS: [&str; 6] = ["fetch_add", "add", "addint", "next", "incrementandget", "getandincrement"];
    let adds = |name: &str| ADDS.contains(&name.trim_end_matches(char::is_numeric).to_lowercase().as_str());
    let adds_one = node.has_word(&["+=", "+"]) && node.literals().any(|step| step.text == "1");
    node.children.iter().any(|part| part.is_word(&["++"]))
        || matches!(node.kind, Kind::Update | Kind::Assign) && adds_one
        || called_name(node).is_some_and(|name| adds(name) || matches!(name, "with" | "set") && adds_one)
}
