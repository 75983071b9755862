//! Lists, saves and tries out a project's rules.

use umpire_rules::{Action, Rule, RuleMatch};

use super::Umpire;
use crate::error::{Error, Result};
use crate::model::SavedRule;

/// A rule that came over the wire has not been through the rules' own checks.
pub(super) fn checked(rule: &Rule) -> Result<Rule> {
    Rule::new(rule.effect, rule.kind, &rule.pattern).map_err(|error| Error::invalid_input(error.to_string()))
}

impl Umpire {
    pub async fn rules(&self, project: i64) -> Result<Vec<SavedRule>> {
        self.store.journal.saved_rules(project).await
    }

    pub async fn save_rule(&self, project: i64, rule: &Rule) -> Result<SavedRule> {
        self.ensure_not_a_player("save a rule").await?;
        self.store.journal.save_rule(project, checked(rule)?).await
    }

    pub async fn remove_rule(&self, project: i64, id: i64) -> Result<()> {
        self.ensure_not_a_player("remove a rule").await?;
        if self.store.journal.remove_rule(project, id).await? {
            return Ok(());
        }
        Err(Error::not_found(format!("This project has no rule {id}."))
            .next("`umpire rules list` shows the ids."))
    }

    /// How the project's rules would answer this request.
    pub async fn explain(&self, project: i64, action: &Action) -> Result<RuleMatch> {
        let root = self.store.journal.project(project).await?.root;
        Ok(umpire_rules::judge(&self.store.journal.rules(project).await?, action, &root))
    }
}
