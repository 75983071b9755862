//! Before a loop starts: which commands it will run, and which of them the user has yet to see.

use std::path::Path;

use umpire_plan::{FOLDER, Plan, PlanError, PlanPhase, ProjectCheckKind, TaskStatus};
use umpire_referee::ProjectConfig;
use umpire_rules::{Action, Decision, Effect, Rule, RuleKind};

use super::Planner;
use crate::error::{Error, Result};
use crate::model::{ApprovalMode, LoopPreview, RunSpec, RunState};
use crate::programs::printed;

/// The lint and type checks that a task must make no worse.
pub(crate) fn gates(folder: &Path) -> Vec<String> {
    let checks = umpire_plan::project_checks(folder).into_iter();
    let gates = checks.filter(|check| matches!(check.kind, ProjectCheckKind::Lint | ProjectCheckKind::Types));
    gates.map(|check| check.command).collect()
}

pub(crate) fn check_phase(phase: Option<PlanPhase>) -> Result<()> {
    match phase.ok_or(PlanError::NoState)? {
        PlanPhase::Implement => Ok(()),
        phase => {
            Err(Error::invalid_state(format!("The loop works in implement, and the plan is in {phase}.")))
        }
    }
}

fn distinct(commands: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    commands.into_iter().filter(|command| seen.insert(command.clone())).collect()
}

fn command(text: &str) -> Action {
    Action::Command { command: text.into(), cwd: None }
}

impl Planner {
    pub async fn loop_preview(&self) -> Result<LoopPreview> {
        let config = ProjectConfig::load(&self.workspace)?;
        let test_command = config.test.or_else(|| umpire_runners::test_command(&self.workspace));
        let (gates, own) = (gates(&self.workspace), self.commands_of_open_tasks().await?);

        let mut rules = self.store.journal.rules(self.project).await?;
        let saved = rules.len();
        if !rules.iter().any(|rule| (rule.effect, rule.kind) == (Effect::Allow, RuleKind::Edit)) {
            rules.extend(Rule::new(Effect::Allow, RuleKind::Edit, "**").ok());
        }
        let wanted =
            test_command.iter().chain(&gates).map(String::as_str).chain(["git status", "git diff", "ls"]);
        for text in wanted {
            rules.extend(umpire_rules::suggest(&rules, &command(text), &self.workspace));
        }
        Ok(LoopPreview {
            test_command,
            unconfirmed: self.unconfirmed(own.clone(), ApprovalMode::Ask).await?,
            commands: distinct(config.worktree.setup.into_iter().chain(gates).chain(own)),
            starter_rules: rules.split_off(saved),
        })
    }

    pub(crate) async fn commands_of_open_tasks(&self) -> Result<Vec<String>> {
        let tasks = self.with(Plan::tasks).await?.tasks.into_iter();
        Ok(distinct(tasks.filter(|task| task.status != TaskStatus::Completed).filter_map(|task| task.verify)))
    }

    pub async fn confirm_commands(&self, commands: Vec<String>) -> Result<()> {
        self.store.ensure_not_a_player("confirm a command").await?;
        self.ledger.confirm(commands.iter().map(String::as_str))
    }

    /// Of these commands from the plan's files, those that may have come with a clone, and that the
    /// user has neither seen nor allowed.
    pub async fn unconfirmed(&self, commands: Vec<String>, mode: ApprovalMode) -> Result<Vec<String>> {
        self.unconfirmed_from(FOLDER, commands, mode).await
    }

    /// The same for commands from another file or folder of the workspace.
    pub(crate) async fn unconfirmed_from(
        &self,
        source: &str,
        mut commands: Vec<String>,
        mode: ApprovalMode,
    ) -> Result<Vec<String>> {
        commands.retain(|text| !self.ledger.is_confirmed(text));
        if commands.is_empty() || !self.may_be_cloned(source).await {
            return Ok(Vec::new());
        }
        let rules = self.store.journal.rules(self.project).await?;
        commands.retain(|text| match umpire_rules::judge(&rules, &command(text), &self.workspace).decision {
            Decision::Ask => mode != ApprovalMode::AllowAll,
            decision => decision == Decision::Deny,
        });
        Ok(commands)
    }

    async fn may_be_cloned(&self, source: &str) -> bool {
        let pathspec = format!(":(icase){source}");
        let remotes = printed(&self.workspace, "git", &["remote"], "").await;
        let files = printed(&self.workspace, "git", &["ls-files", "--", &pathspec], "").await;
        // Both fail in a folder that is no repository.
        [remotes, files].into_iter().all(|found| found.is_ok_and(|text| !text.is_empty()))
    }

    /// Refuses a loop that cannot start. Gives the last loop, and whether this one must continue it, so
    /// that no task is done twice and no worktree is left behind.
    pub(crate) async fn last_loop(&self, spec: &RunSpec) -> Result<Option<(RunState, bool)>> {
        self.store.ensure_not_a_player("start a loop").await?;
        let last = self.loops().await?.pop();
        if last.as_ref().is_some_and(RunState::is_live) || self.is_run_by_another_program() {
            return Err(PlanError::LoopRunning.into());
        }
        let Some(last) = last else { return check_phase(self.phase().await?).map(|()| None) };
        // A player may have moved the phase just before the kill.
        if last.open_tasks().next().is_some() {
            return Ok(Some((last, true)));
        }
        check_phase(self.phase().await?)?;
        let has_its_place = last.spec.options.worktree
            || spec.options.branch.is_some() && last.place.branch == spec.options.branch;
        let goes_on = last.worktree_end.is_none() && (has_its_place || !self.taken_up().await?.is_empty());
        Ok(Some((last, goes_on)))
    }

    /// hermes-coding 0.3.1 takes no lock, and only leaves its process id.
    fn is_run_by_another_program(&self) -> bool {
        let notice = self.plan.loop_notice();
        let found = notice.symlink_metadata().ok().filter(|found| found.is_file() && found.len() < 32);
        let pid = found.as_ref().and_then(|_| std::fs::read_to_string(&notice).ok()?.trim().parse().ok());
        pid.zip(found.and_then(|found| found.modified().ok()))
            .is_some_and(|(pid, written)| umpire_process::has_run_since(pid, written))
    }
}
