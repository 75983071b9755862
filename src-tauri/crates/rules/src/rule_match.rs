//! A request, and the answer that the rules give it.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Effect, Rule};

/// What an agent asks to do. Relative paths start at the workspace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Action {
    Command { command: String, cwd: Option<PathBuf> },
    Edit { paths: Vec<PathBuf> },
    Other { name: String },
}

/// Ordered from lenient to strict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Allow,
    Ask,
    Deny,
}

impl fmt::Display for Decision {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
        })
    }
}

/// What the saved rules say of one request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct RuleMatch {
    pub decision: Decision,
    pub reason: String,
    pub parts: Vec<JudgedPart>,
}

/// One command of a line, one path of an edit, or one piece of syntax that no rule can cover.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct JudgedPart {
    pub text: String,
    pub decision: Decision,
    pub rule: Option<Rule>,
}

/// A judged part, with the sentence that explains it.
pub(crate) struct Finding {
    part: JudgedPart,
    reason: String,
}

impl Finding {
    pub fn new(text: &str, decision: Decision, why: &str) -> Self {
        let reason = format!("`{}` {why}.", excerpt(text));
        Self { part: JudgedPart { text: text.to_owned(), decision, rule: None }, reason }
    }

    pub fn by_rule(text: &str, rule: Option<&Rule>) -> Self {
        let Some(rule) = rule else { return Self::new(text, Decision::Ask, "is covered by no rule") };
        let (decision, verb) = match rule.effect {
            Effect::Allow => (Decision::Allow, "allowed"),
            Effect::Deny => (Decision::Deny, "denied"),
        };
        let mut finding =
            Self::new(text, decision, &format!("is {verb} by the rule `{}`", excerpt(&rule.pattern)));
        finding.part.rule = Some(rule.clone());
        finding
    }
}

impl RuleMatch {
    pub(crate) fn of(findings: Vec<Finding>) -> Self {
        const REASONS_SHOWN: usize = 3;
        let Some(decision) = findings.iter().map(|finding| finding.part.decision).max() else {
            return Self {
                decision: Decision::Ask,
                reason: "The request is empty.".into(),
                parts: Vec::new(),
            };
        };
        let decisive = findings.iter().filter(|finding| finding.part.decision == decision);
        let reasons: Vec<&str> =
            decisive.map(|finding| finding.reason.as_str()).take(REASONS_SHOWN).collect();
        let reason = reasons.join(" ");
        Self { decision, reason, parts: findings.into_iter().map(|finding| finding.part).collect() }
    }
}

/// The start of `text` on one line, for use inside a sentence.
fn excerpt(text: &str) -> String {
    const CHARACTERS: usize = 100;
    let start: String = text.chars().take(CHARACTERS).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if text.chars().nth(CHARACTERS).is_some() { start + "…" } else { start }
}
