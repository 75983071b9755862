//! Turns a task into the run that does it.

use std::path::Path;

use minijinja::context;
use umpire_plan::{Task, TaskKind, quoted};

use super::task_loop::TaskLoop;
use crate::Result;
use crate::model::{Landing, PairWork, PlanWork, RepairWork, RunOptions, RunSpec, TaskTerms, Work};

/// Of each long text in a prompt, the start and the end are kept.
const MOST_BYTES: usize = 100_000;

/// A run with every agent that the loop may use.
pub(in crate::run) fn sample_spec(spec: &RunSpec, work: &PlanWork) -> RunSpec {
    RunSpec { work: child_work(work, String::new(), Some(Vec::new())), ..spec.clone() }
}

/// `items` is the checklist of a task that can be done test first.
fn child_work(work: &PlanWork, task: String, items: Option<Vec<String>>) -> Work {
    match work.two.clone().zip(items) {
        Some((two, items)) => {
            Work::Pair(PairWork { items, task: Some(task), one: work.agent.clone(), two, refactor: true })
        }
        None => Work::Repair(RepairWork {
            task,
            agent: work.agent.clone(),
            team: work.team.clone(),
            commit: true,
            ..RepairWork::default()
        }),
    }
}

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

impl TaskLoop<'_> {
    pub(super) async fn spec_for(&self, task: &Task) -> Result<RunSpec> {
        let state = self.run.state();
        let folder = &state.place.folder;
        // An earlier task may have made the project's first manifest.
        let suite = state.spec.test_command.clone().or_else(|| umpire_plan::test_command(folder));
        let terms = TaskTerms {
            id: task.id.clone(),
            plan_workspace: state.spec.workspace.clone(),
            asks: [std::slice::from_ref(&task.description), &task.acceptance_criteria].concat().join("\n"),
            verify: task.verify.clone(),
            scripts: task
                .verify
                .iter()
                .flat_map(|verify| scripts_in(verify, folder, self.run.repo().prefix()))
                .collect(),
            checks: crate::plan::gates(folder),
            requires_new_test: task.requires_tests(),
            runner_upgrade: matches!(task.kind, Some(TaskKind::Upgrade | TaskKind::Scaffold)),
            stands_alone: task.kind.is_some() || task.verify.is_some(),
            is_untestable: task.kind.is_some(),
        };
        let brief = self.brief(task, &terms, &state.messages).await?;
        let criteria = Some(task.acceptance_criteria.clone()).filter(|criteria| !criteria.is_empty());
        let items = (!terms.stands_alone).then(|| criteria.unwrap_or_else(|| vec![task.title().into()]));
        let own_worktree = self.jobs() > 1;
        let options = RunOptions {
            branch: None,
            worktree: own_worktree,
            land: own_worktree.then_some(Landing::Squash),
            accept_known: true,
            changes_tests: state
                .spec
                .options
                .changes_tests
                .iter()
                .chain(&task.changes_tests)
                .cloned()
                .collect(),
            max_minutes: None,
            task: Some(terms),
            ..state.spec.options.clone()
        };
        Ok(RunSpec {
            workspace: folder.clone(),
            work: child_work(&self.work, brief, items),
            test_command: suite.or(task.verify.clone()),
            rounds: state.spec.rounds,
            options,
        })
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
        let values = context! {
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
