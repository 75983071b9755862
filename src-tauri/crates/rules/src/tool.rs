//! Rules for requests that are neither a command nor an edit, known by the tool's name alone.

use crate::rule::select;
use crate::rule_match::Finding;
use crate::{Effect, Rule, RuleError, RuleKind, wildcard};

/// Names that say too little about a request: a rule for one would cover any command or any edit.
const CATCH_ALLS: &[&str] = &[
    "bash",
    "delete",
    "edit",
    "execute",
    "execute_code",
    "move",
    "other",
    "powershell",
    "shell",
    "terminal",
    "tool",
    "unknown",
    "write",
];

pub fn validate(rule: &Rule) -> Result<(), RuleError> {
    if rule.effect == Effect::Allow && rule.pattern.chars().all(|c| c == '*') {
        return Err(RuleError::AllowsEverything);
    }
    Ok(())
}

pub fn judge(rules: &[Rule], name: &str) -> Finding {
    let matching = |effect| select(rules, effect, RuleKind::Tool).find(|rule| covers(rule, name.trim()));
    Finding::by_rule(name, matching(Effect::Deny).or_else(|| matching(Effect::Allow)))
}

pub fn propose(name: &str) -> Option<Vec<Rule>> {
    if name.contains('*') || CATCH_ALLS.contains(&name.trim().to_lowercase().as_str()) {
        return None;
    }
    Some(vec![Rule::new(Effect::Allow, RuleKind::Tool, name).ok()?])
}

fn covers(rule: &Rule, name: &str) -> bool {
    let pattern: Vec<_> = rule.pattern.bytes().map(|byte| (byte != b'*').then_some(byte)).collect();
    wildcard::fits(&pattern, name.as_bytes(), u8::eq_ignore_ascii_case)
}
