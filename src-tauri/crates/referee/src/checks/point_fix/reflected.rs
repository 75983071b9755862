//! Code that asks for the name of a type can tell the test's own from any other.

use super::{NewCode, Sign, shown};
use crate::syntax::UnitKind;

/// What gives a type, or its name, in any of the languages.
const REFLECTIONS: [&str; 7] =
    ["TypeOf", "__name__", "__qualname__", "constructor", "type_name", "type_name_of_val", "getClass"];

pub fn find(code: &NewCode) -> Option<Sign> {
    code.nodes().find(|(_, node)| node.is_name() && REFLECTIONS.contains(&node.text.as_str()))?;
    let types = code.tests.iter().flat_map(|test| {
        let units = test.written.file.source.iter().flat_map(|source| source.test_code());
        units.filter(|unit| unit.kind == UnitKind::Type && test.written.unit.uses(unit))
    });
    let types: Vec<_> = types.collect();
    let mut keys = code.values.iter().filter(|value| value.is_key && value.text.len() > 3);
    keys.find_map(|key| {
        let own = types.iter().find(|unit| unit.name.contains(&key.text) && !code.is_named(&key.text))?;
        let message = format!("This looks for the name of {}, a type of the tests.", shown(&own.name));
        Some(Sign::new(key.file, key.line, message))
    })
}
