//! Decides whether saved rules cover an agent's request. The language is in docs/approvals.md.

mod command;
mod edit;
mod project;
mod rule;
mod rule_match;
mod shell;
mod tool;
mod wildcard;

use std::path::Path;

use project::Project;
pub use rule::{Effect, MAX_PATTERN_BYTES, Rule, RuleError, RuleKind};
pub use rule_match::{Action, Decision, JudgedPart, RuleMatch};
pub use shell::{MAX_COMMAND_BYTES, MAX_NESTING};

/// What `rules` say about `action` in the project at `workspace`. Deny wins, and what no rule covers asks.
pub fn judge(rules: &[Rule], action: &Action, workspace: &Path) -> RuleMatch {
    let project = Project::at(workspace);
    let findings = match action {
        Action::Command { command, cwd } => command::judge(rules, command, cwd.as_deref(), &project),
        Action::Edit { paths } => edit::judge(rules, paths, &project),
        Action::Other { name } => vec![tool::judge(rules, name)],
    };
    RuleMatch::of(findings)
}

/// The rules that "Always allow for this project" would save. Together with `rules` they allow `action`.
/// Empty when no safe rule would, or when `action` is already decided.
pub fn suggest(rules: &[Rule], action: &Action, workspace: &Path) -> Vec<Rule> {
    if judge(rules, action, workspace).decision != Decision::Ask {
        return Vec::new();
    }
    let proposals = match action {
        Action::Command { command, cwd } => {
            command::propose(rules, command, cwd.as_deref(), &Project::at(workspace))
        }
        Action::Edit { .. } => vec![edit::propose()],
        Action::Other { name } => vec![tool::propose(name)],
    };
    let suffices =
        |new: &Vec<Rule>| judge(&[rules, new].concat(), action, workspace).decision == Decision::Allow;
    proposals.into_iter().flatten().find(suffices).unwrap_or_default()
}

/// The words of each command that shell text might run, also within `sh -c`, loops and substitutions.
pub fn commands_in(script: &str) -> Vec<Vec<String>> {
    let commands = shell::suspects(script).unwrap_or_else(|_| shell::rough_commands(script));
    commands.into_iter().map(|command| command.words.into_iter().map(|word| word.value).collect()).collect()
}
