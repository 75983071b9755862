//! Reads what a task's run has to know from the plan and the project.

use std::path::Path;

use minijinja::context;
use umpire_plan::{Task, TaskKind, quoted};

use super::TaskLoop;
use crate::error::Result;
use crate::model::{RunSpec, RunState, TaskTerms, Work};
use crate::policy::plan::task_spec;

/// Of each long text in a prompt, the start and the end are kept.
const MOST_BYTES: usize = 100_000;

/// The scripts that a verify command names. Other files that it names may be the very ones to change.
fn scripts_in(verify: &str, folder: &Path, prefix: &str) -> Vec<String> {
    let words = verify
        .split(|c: char| c.is_whitespace() || "\"';&|()".contains(c))
        .map(|word| word.trim_start_matches("./"));
    let is_script = |word: &&str| {
        let name = word.rsplit('/').next().unwrap_or(word).to_lowercase();
        (name.contains("check") || name.contains("verify"))
            && !name.contains("checkout")
            && folder.join(word).is_file()
    };
    words.filter(is_script).map(|word| format!("{prefix}{word}")).collect()
}

impl TaskLoop {
    /// `prefix` is the workspace's path in its repository. The run's prompt holds the messages that wait in `state`.
    pub(super) async fn spec_for(&self, state: &RunState, task: &Task, prefix: &str) -> Result<RunSpec> {
        let folder = &state.place.folder;
        let terms = TaskTerms {
            id: task.id.clone(),
            plan_workspace: state.spec.workspace.clone(),
            asks: [std::slice::from_ref(&task.description), &task.acceptance_criteria].concat().join("\n"),
            criteria: task.acceptance_criteria.clone(),
            verify: task.verify.clone(),
            scripts: task.verify.iter().flat_map(|verify| scripts_in(verify, folder, prefix)).collect(),
            checks: crate::plan::gates(folder),
            requires_new_test: task.requires_tests(),
            runner_upgrade: matches!(task.kind, Some(TaskKind::Upgrade | TaskKind::Scaffold)),
            stands_alone: task.kind.is_some() || task.verify.is_some(),
            is_untestable: task.kind.is_some(),
            is_sent_back: false,
            is_docs: task.kind == Some(TaskKind::Docs),
        };
        let brief = self.brief(task, &terms, &state.progress.message_texts()).await?;
        // An earlier task may have made the project's first manifest.
        let suite = state.spec.test_command.clone().or_else(|| umpire_runners::test_command(folder));
        Ok(task_spec(state, task, terms, brief, suite))
    }

    async fn brief(&self, task: &Task, terms: &TaskTerms, messages: &[String]) -> Result<String> {
        let owned = task.clone();
        let texts = self.planner.with(move |plan| {
            Ok([
                Some(plan.document(&owned.id)?),
                plan.prd()?,
                plan.project_notes()?,
                plan.task_notes(&owned)?,
            ])
        });
        let [document, requirements, project_notes, task_notes] =
            texts.await?.map(|text| text.map(|text| quoted(&umpire_process::excerpt(&text, MOST_BYTES))));
        let requirements_by_kind = task.test_requirements.iter().flatten();
        let patterns: Vec<_> =
            requirements_by_kind.filter_map(|(_, requirement)| requirement.pattern.clone()).collect();
        let has_pair = matches!(&self.run.state().spec.work, Work::Plan(work) if work.two.is_some());
        let is_match = has_pair && !terms.stands_alone;
        let values = context! {
            wants_claims => !is_match && !terms.criteria.is_empty(),
            id => task.id.clone(),
            description => task.description.clone(),
            criteria => task.acceptance_criteria.clone(),
            requires_new_test => terms.requires_new_test,
            runner_upgrade => terms.runner_upgrade,
            verify => terms.verify.clone(),
            checks => terms.checks.clone(),
            messages => messages.to_vec(),
            patterns, document, requirements, project_notes, task_notes,
        };
        self.run.prompts.render("task.md", values)
    }
}
