//! Rules for shell commands.

mod directory;
mod pattern;
mod propose;

use std::path::Path;

use directory::{Whereabouts, changes_directory};
use pattern::Pattern;

use crate::project::Project;
use crate::rule::select;
use crate::rule_match::Finding;
use crate::shell::syntax::{Command, Obstacle, Script};
use crate::shell::{self, MAX_COMMAND_BYTES, MAX_NESTING, TooComplex};
use crate::{Decision, Effect, Rule, RuleError, RuleKind};

pub fn validate(rule: &Rule) -> Result<(), RuleError> {
    match Pattern::parse(&rule.pattern) {
        Some(pattern) if rule.effect == Effect::Allow && pattern.covers_any_program() => {
            Err(RuleError::AllowsEverything)
        }
        None if rule.pattern.split_whitespace().any(|word| word == "*") => Err(RuleError::WildcardInCompound),
        _ => Ok(()),
    }
}

pub fn judge(rules: &[Rule], line: &str, cwd: Option<&Path>, project: &Project) -> Vec<Finding> {
    let line = line.trim_ascii();
    let (allows, denies) = (RuleSet::new(rules, Effect::Allow), RuleSet::new(rules, Effect::Deny));
    let findings = judge_within_limits(&allows, &denies, line, cwd, project);
    findings.unwrap_or_else(|TooComplex| {
        // To ask would let --allow-all pass a line that the deny rules never saw.
        let decision = if denies.0.is_empty() { Decision::Ask } else { Decision::Deny };
        let why = format!(
            "cannot be checked against the rules: it is longer than {MAX_COMMAND_BYTES} bytes \
             or nested more than {MAX_NESTING} deep. Split it into smaller commands"
        );
        vec![Finding::new(line, decision, &why)]
    })
}

fn judge_within_limits(
    allows: &RuleSet,
    denies: &RuleSet,
    line: &str,
    cwd: Option<&Path>,
    project: &Project,
) -> Result<Vec<Finding>, TooComplex> {
    let script = shell::read(line)?;
    let mut findings = Vec::new();
    let mut whereabouts = Whereabouts::new(project, cwd, script.branches);
    let mut denied = false;
    for command in &script.commands {
        let is_free = whereabouts.is_free_move(command);
        let denial = denies.find(|pattern| pattern.denies(command));
        denied |= denial.is_some();
        findings.push(match denial {
            None if is_free => Finding::new(&command.text, Decision::Allow, "stays inside the project"),
            _ => Finding::by_rule(&command.text, denial.or_else(|| allows.allowing(command))),
        });
    }
    if !denied && let Some(finding) = hidden_denial(denies, line)? {
        denied = true;
        findings.push(finding);
    }
    if script.has(Obstacle::Unparsed) && !denied {
        // The commands were only a guess.
        findings = vec![obstacle_finding(Obstacle::Unparsed, line)];
    } else {
        findings.extend(script.obstacles.iter().map(|(obstacle, text)| obstacle_finding(*obstacle, text)));
    }
    if !denied && let Some(rule) = allows.naming(line) {
        findings = vec![Finding::by_rule(line, Some(rule))];
    }
    if let Some(cwd) = cwd.filter(|cwd| !project.holds(cwd)) {
        let why = "is where the command would run, and no rule covers a folder outside the project";
        findings.push(Finding::new(&cwd.to_string_lossy(), Decision::Ask, why));
    }
    Ok(findings)
}

fn hidden_denial(denies: &RuleSet, line: &str) -> Result<Option<Finding>, TooComplex> {
    if denies.0.is_empty() {
        return Ok(None);
    }
    if let Some(rule) = denies.naming(line) {
        return Ok(Some(Finding::by_rule(line, Some(rule))));
    }
    Ok(shell::suspects(line)?.iter().find_map(|command| {
        let rule = denies.find(|pattern| pattern.denies(command))?;
        Some(Finding::by_rule(&command.text, Some(rule)))
    }))
}

fn obstacle_finding(obstacle: Obstacle, text: &str) -> Finding {
    let why = match obstacle {
        Obstacle::Substitution => "holds a substitution, whose value is not known beforehand",
        Obstacle::Redirection => "is a redirection, which a command's rule does not cover",
        Obstacle::ControlFlow => "is more than a list or pipeline of commands",
        Obstacle::Unparsed => "could not be parsed, so only a rule with exactly this text covers it",
    };
    Finding::new(text, Decision::Ask, why)
}

/// Sets of rules to offer, best first: one rule for each uncovered command, or one for this very line.
pub fn propose(rules: &[Rule], line: &str, cwd: Option<&Path>, project: &Project) -> Vec<Option<Vec<Rule>>> {
    let line = line.trim_ascii();
    let Ok(script) = shell::read(line) else { return Vec::new() };
    let uncovered = uncovered_commands(&RuleSet::new(rules, Effect::Allow), &script, cwd, project);
    // The same text would do something else each time.
    let varies =
        script.has(Obstacle::Substitution) || (script.has(Obstacle::Unparsed) && line.contains(['$', '`']));
    if varies || !uncovered.iter().all(|command| propose::is_safe_to_save(command, project)) {
        return Vec::new();
    }
    vec![rule_for_each(&uncovered), rule_for_line(line)]
}

fn uncovered_commands<'a>(
    allows: &RuleSet,
    script: &'a Script,
    cwd: Option<&Path>,
    project: &Project,
) -> Vec<&'a Command> {
    let mut whereabouts = Whereabouts::new(project, cwd, script.branches);
    let commands = script.commands.iter().filter(|command| !whereabouts.is_free_move(command));
    commands.filter(|command| allows.allowing(command).is_none()).collect()
}

fn rule_for_each(commands: &[&Command]) -> Option<Vec<Rule>> {
    let mut rules = Vec::new();
    for command in commands {
        // A rule for `cd /elsewhere` or `PATH=.` would change what every other rule means.
        let sets_variable = command.words.first().is_none_or(|program| program.value == "export");
        if changes_directory(command) || sets_variable {
            return None;
        }
        let rule = Rule::new(Effect::Allow, RuleKind::Command, propose::pattern_for(command)).ok()?;
        if !rules.contains(&rule) {
            rules.push(rule);
        }
    }
    Some(rules)
}

fn rule_for_line(line: &str) -> Option<Vec<Rule>> {
    if Pattern::parse(line).is_some_and(|pattern| pattern.has_wildcard()) {
        return None;
    }
    Some(vec![Rule::new(Effect::Allow, RuleKind::Command, line).ok()?])
}

/// The command rules of one effect, parsed.
struct RuleSet<'a>(Vec<(&'a Rule, Option<Pattern>)>);

impl<'a> RuleSet<'a> {
    fn new(rules: &'a [Rule], effect: Effect) -> Self {
        Self(
            select(rules, effect, RuleKind::Command)
                .map(|rule| (rule, Pattern::parse(&rule.pattern)))
                .collect(),
        )
    }

    fn find(&self, matches: impl Fn(&Pattern) -> bool) -> Option<&'a Rule> {
        self.0.iter().find(|(_, pattern)| pattern.as_ref().is_some_and(&matches)).map(|(rule, _)| *rule)
    }

    fn allowing(&self, command: &Command) -> Option<&'a Rule> {
        self.find(|pattern| pattern.allows(command))
    }

    /// The rule whose text is this very line.
    fn naming(&self, line: &str) -> Option<&'a Rule> {
        self.0.iter().map(|(rule, _)| *rule).find(|rule| rule.pattern == line)
    }
}
