//! A saved allow or deny.

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{command, edit, tool};

pub const MAX_PATTERN_BYTES: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Allow,
    Deny,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum RuleKind {
    Command,
    Edit,
    Tool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
pub struct Rule {
    pub effect: Effect,
    pub kind: RuleKind,
    pub pattern: String,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RuleError {
    #[error("The pattern is empty. Give one such as `npm test *`.")]
    Empty,
    #[error(
        "The pattern is longer than {MAX_PATTERN_BYTES} bytes. Put the command in a script and allow that."
    )]
    TooLong,
    #[error("The pattern holds a control character. Type it again without one.")]
    ControlCharacter,
    #[error(
        "This pattern would allow everything. Name a program or tool, or start the run with --allow-all."
    )]
    AllowsEverything,
    #[error(
        "`*` works only in one plain command. Save a rule for each part of a list or pipeline, \
         and leave out redirections and substitutions."
    )]
    WildcardInCompound,
    #[error(
        "An edit rule covers only files in the project. Give a relative glob without `..`, such as `src/**`."
    )]
    OutsideProject,
    #[error("No rule can allow edits in .git. Answer each such request yourself.")]
    GitFolder,
    #[error("The glob cannot be read: {0}. Give one such as `src/**/*.rs`.")]
    InvalidGlob(String),
}

impl Rule {
    pub fn new(effect: Effect, kind: RuleKind, pattern: impl AsRef<str>) -> Result<Self, RuleError> {
        let pattern = pattern.as_ref().trim_start_matches('\u{feff}').trim().replace("\r\n", "\n");
        if pattern.is_empty() {
            return Err(RuleError::Empty);
        }
        if pattern.len() > MAX_PATTERN_BYTES {
            return Err(RuleError::TooLong);
        }
        if pattern
            .contains(|c: char| c.is_control() && !(kind == RuleKind::Command && c.is_ascii_whitespace()))
        {
            return Err(RuleError::ControlCharacter);
        }
        let rule = Self { effect, kind, pattern };
        match kind {
            RuleKind::Command => command::validate(&rule)?,
            RuleKind::Edit => edit::validate(&rule)?,
            RuleKind::Tool => tool::validate(&rule)?,
        }
        Ok(rule)
    }

    /// The command that saves this rule, quoted for this system's shell.
    pub fn to_command_line(&self) -> String {
        let quoted = quote_argument(&self.pattern, cfg!(windows));
        let looks_like_flag = self.pattern.starts_with('-');
        let flag = match (self.kind, looks_like_flag) {
            (RuleKind::Command, false) => "",
            (RuleKind::Command, true) => "-- ",
            (RuleKind::Edit, false) => "--edit ",
            (RuleKind::Edit, true) => "--edit=",
            (RuleKind::Tool, false) => "--tool ",
            (RuleKind::Tool, true) => "--tool=",
        };
        format!("umpire rules {} {flag}{quoted}", self.effect)
    }
}

fn quote_argument(text: &str, windows: bool) -> String {
    if !windows {
        return shlex::Quoter::new().allow_nul(true).quote(text).unwrap_or_default().into_owned();
    }
    // Windows halves the backslashes that stand before a quote, and only those.
    let double_last_backslashes =
        |piece: &str| format!("{piece}{}", &piece[piece.trim_end_matches('\\').len()..]);
    format!("\"{}\"", text.split('"').map(double_last_backslashes).collect::<Vec<_>>().join("\"\""))
}

impl fmt::Display for Effect {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Allow => "allow",
            Self::Deny => "deny",
        })
    }
}

impl fmt::Display for RuleKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Command => "command",
            Self::Edit => "edit",
            Self::Tool => "tool",
        })
    }
}

pub(crate) fn select(rules: &[Rule], effect: Effect, kind: RuleKind) -> impl Iterator<Item = &Rule> {
    rules.iter().filter(move |rule| rule.effect == effect && rule.kind == kind)
}

#[cfg(test)]
mod tests {
    use super::quote_argument;

    #[test]
    fn windows_quoting_keeps_inner_quotes_and_a_closing_backslash() {
        assert_eq!(quote_argument("npm test *", true), r#""npm test *""#);
        assert_eq!(quote_argument(r#"echo "a & b""#, true), r#""echo ""a & b""""#);
        assert_eq!(quote_argument(r"dir src\lib\", true), r#""dir src\lib\\""#);
    }
}
