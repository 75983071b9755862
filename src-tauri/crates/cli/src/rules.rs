//! `umpire rules`.

use serde_json::json;
use umpire_engine::model::SavedRule;
use umpire_engine::rules::{Action, Effect, Rule, RuleKind};

use crate::output::{CommandResult, Context, Exit, Failure};
use crate::runs::open_umpire;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum RulesCommand {
    /// List the project's rules
    List,
    /// Allow what matches a pattern, such as "npm test *"
    Allow(Subject),
    /// Deny what matches a pattern. Deny wins over allow
    Deny(Subject),
    /// Remove a rule
    Remove { id: i64 },
    /// Say whether the rules would allow, ask about or deny a request
    Explain(Subject),
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Subject {
    /// A command, quoted as one argument
    #[arg(allow_hyphen_values = false)]
    command: Option<String>,
    /// Edits of files in the project
    #[arg(long, value_name = "GLOB")]
    edit: Option<String>,
    /// Another tool of the agent's
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
}

impl Subject {
    fn split(self) -> (RuleKind, String) {
        match (self.edit, self.tool) {
            (Some(glob), _) => (RuleKind::Edit, glob),
            (_, Some(name)) => (RuleKind::Tool, name),
            _ => (RuleKind::Command, self.command.unwrap_or_default()),
        }
    }
}

pub async fn run(command: Option<RulesCommand>, context: &Context) -> CommandResult {
    let umpire = open_umpire().await?;
    let project = umpire.open_project(&context.workspace).await?;
    let save = async |effect, subject: Subject| {
        let (kind, pattern) = subject.split();
        let rule =
            Rule::new(effect, kind, &pattern).map_err(|error| Failure::invalid_input(error.to_string()))?;
        let saved = umpire.save_rule(project.id, &rule).await?;
        context.report(&saved, || format!("Saved for {}: {}", project.name, line(&saved).trim_start()));
        Ok::<_, Failure>(())
    };
    match command.unwrap_or(RulesCommand::List) {
        RulesCommand::List => {
            let rules = umpire.rules(project.id).await?;
            context.report(&json!({ "rules": rules }), || match rules.as_slice() {
                [] => "This project has no rules yet. Add one with: umpire rules allow \"npm test *\"".into(),
                rules => rules.iter().map(line).collect::<Vec<_>>().join("\n"),
            });
        }
        RulesCommand::Allow(subject) => save(Effect::Allow, subject).await?,
        RulesCommand::Deny(subject) => save(Effect::Deny, subject).await?,
        RulesCommand::Remove { id } => {
            umpire.remove_rule(project.id, id).await?;
            context.report(&json!({ "removed": id }), || format!("Removed rule {id}."));
        }
        RulesCommand::Explain(subject) => {
            let action = match subject.split() {
                (RuleKind::Command, command) => Action::Command { command, cwd: None },
                (RuleKind::Edit, path) => Action::Edit { paths: vec![project.root.join(path)] },
                (RuleKind::Tool, name) => Action::Other { name },
            };
            let matched = umpire.explain(project.id, &action).await?;
            context.report(&matched, || {
                let parts = matched.parts.iter().map(|part| {
                    let rule = part
                        .rule
                        .as_ref()
                        .map_or(String::new(), |rule| format!("  (rule: {})", rule.pattern));
                    format!("\n  {:<5}  {}{rule}", word(part.decision), part.text)
                });
                format!("{}: {}{}", word(matched.decision), matched.reason, parts.collect::<String>())
            });
        }
    }
    Ok(Exit::Success)
}

fn line(saved: &SavedRule) -> String {
    format!(
        "{:>3}  {:<5}  {:<7}  {}",
        saved.id,
        word(saved.rule.effect),
        word(saved.rule.kind),
        saved.rule.pattern
    )
}

/// The same word as in the JSON.
fn word(value: impl serde::Serialize) -> String {
    json!(value).as_str().unwrap_or_default().into()
}
