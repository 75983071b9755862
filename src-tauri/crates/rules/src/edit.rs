//! Rules for file edits: globs over paths inside the project.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use crate::project::{Project, in_git_folder};
use crate::rule::select;
use crate::rule_match::Finding;
use crate::{Decision, Effect, Rule, RuleError, RuleKind};

pub fn validate(rule: &Rule) -> Result<(), RuleError> {
    compile(rule).map(drop)
}

pub fn judge(rules: &[Rule], paths: &[PathBuf], project: &Project) -> Vec<Finding> {
    let compiled = |effect| -> Vec<_> {
        select(rules, effect, RuleKind::Edit).filter_map(|rule| Some((rule, compile(rule).ok()?))).collect()
    };
    let (allows, denies) = (compiled(Effect::Allow), compiled(Effect::Deny));
    let judge_path = |path: &PathBuf| {
        let text = path.to_string_lossy();
        let real = project.locate(path);
        let readings = [real.clone(), project.spell(path)];
        if let Some(rule) = readings.iter().flatten().find_map(|reading| covering(&denies, reading)) {
            return Finding::by_rule(&text, Some(rule));
        }
        match real {
            Some(real) if project.holds(path) => Finding::by_rule(&text, covering(&allows, &real)),
            _ if readings.iter().flatten().any(|reading| in_git_folder(reading)) => {
                Finding::new(&text, Decision::Ask, "is in .git, which no rule covers")
            }
            _ => Finding::new(&text, Decision::Ask, "leads outside the project, which no rule covers"),
        }
    };
    paths.iter().map(judge_path).collect()
}

/// Every turn is checkpointed and judged on its diff, so the whole project is a fair scope.
pub fn propose() -> Option<Vec<Rule>> {
    Some(vec![Rule::new(Effect::Allow, RuleKind::Edit, "**").ok()?])
}

/// A glob that matches a folder covers all that is in it.
fn covering<'a>(rules: &[(&'a Rule, GlobMatcher)], relative: &Path) -> Option<&'a Rule> {
    let covers = |glob: &GlobMatcher| {
        relative.ancestors().any(|path| !path.as_os_str().is_empty() && glob.is_match(path))
    };
    rules.iter().find(|(_, glob)| covers(glob)).map(|(rule, _)| *rule)
}

fn compile(rule: &Rule) -> Result<GlobMatcher, RuleError> {
    let pattern = rule.pattern.replace('\\', "/");
    let has_drive = pattern.get(1..3) == Some(":/");
    if pattern.starts_with(['/', '~']) || has_drive || pattern.split('/').any(|name| name == "..") {
        return Err(RuleError::OutsideProject);
    }
    if rule.effect == Effect::Allow && in_git_folder(Path::new(&pattern)) {
        return Err(RuleError::GitFolder);
    }
    let names: Vec<&str> = pattern.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    let glob = match names[..] {
        [] => "**".to_owned(),
        // As in .gitignore, a bare name matches at any depth.
        [name] if name != "**" && !pattern.starts_with("./") => format!("**/{name}"),
        _ => names.join("/"),
    };
    // Many disks ignore case, so a change of case must not get round a deny rule.
    let built =
        GlobBuilder::new(&glob).literal_separator(true).case_insensitive(rule.effect == Effect::Deny).build();
    built.map(|glob| glob.compile_matcher()).map_err(|error| RuleError::InvalidGlob(error.kind().to_string()))
}
