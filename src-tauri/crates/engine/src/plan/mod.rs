//! A project's plan through its five phases, as front ends use it. The runs that work on it are in `run::tasks`.

mod attempts;
mod board;
mod by_hand;
mod ledger;
mod looping;
mod passed;
mod standing;

use std::path::{Path, PathBuf};

use umpire_plan::{Plan, PlanArchive, PlanPhase, Revision, Saved, StateUpdate, Task, TaskDraft, quoted};

pub(crate) use board::is_overtaken;
pub use board::view_of_files;
pub use ledger::Ledger;
pub(crate) use looping::{check_phase, gates};

use crate::error::{Error, ErrorCode, Result};
use crate::home::{digest, existing_folder};
use crate::model::{AgentChoice, PlanningWork, RunOptions, RunSpec, Work};
use crate::store::Store;
use crate::text::ensure_text;

/// How many tries an agent gets at drafts that are valid.
const DRAFTING_ROUNDS: u32 = 3;

/// One workspace's plan: its files, and the runs that have worked on it.
#[derive(Clone)]
pub struct Planner {
    store: Store,
    project: i64,
    workspace: PathBuf,
    ledger: Ledger,
    plan: Plan,
}

impl Planner {
    pub(crate) async fn open(store: &Store, workspace: &Path) -> Result<Self> {
        let workspace = existing_folder(workspace)?;
        let project = store.open_project(&workspace).await?.id;
        let ledger = Ledger::open(&store.home, &workspace)?;
        // A player's changes count for no more through Umpire than through an editor.
        let is_player = store.ensure_not_a_player("change the plan").await.is_err();
        let plan = if is_player { Plan::open(&workspace) } else { ledger.vouch_for(Plan::open(&workspace)) };
        Ok(Self { store: store.clone(), project, workspace, ledger, plan })
    }

    pub(crate) fn project(&self) -> i64 {
        self.project
    }

    pub(crate) fn workspace(&self) -> &Path {
        &self.workspace
    }

    pub(crate) fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    /// Differs whenever the plan's view would. It is asked for often, so it reads no file and starts no git.
    pub(crate) async fn stamp(store: &Store, project: i64, workspace: &Path) -> Result<String> {
        let plan = Plan::open(workspace);
        let files = tokio::task::spawn_blocking(move || plan.stamp()).await;
        let files = files.map_err(|error| Error::new(ErrorCode::General, error.to_string()))?;
        // A run whose process dies leaves no word in the journal.
        let unfinished =
            store.journal.unfinished_runs().await?.into_iter().filter(|run| run.project == project);
        let runs: String = unfinished
            .map(|run| store.with_true_status(run))
            .map(|run| format!("{}{:?}", run.id, run.status))
            .collect();
        let (loops, runs) = (store.journal.loops_changed_at(project).await?, digest(runs.as_bytes()));
        Ok(format!("{files}-{loops}-{}", &runs[..16]))
    }

    /// The plan's lock can make a thread wait, and a large plan takes a while to read.
    pub(crate) async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Plan) -> umpire_plan::Result<T> + Send + 'static,
    ) -> Result<T> {
        let plan = self.plan.clone();
        let done = tokio::task::spawn_blocking(move || work(&plan)).await;
        Ok(done.map_err(|error| {
            Error::new(ErrorCode::General, format!("The plan cannot be used: {error}."))
        })??)
    }

    async fn phase(&self) -> Result<Option<PlanPhase>> {
        Ok(self.with(Plan::state).await?.map(|state| state.phase))
    }

    pub async fn prd(&self) -> Result<Option<String>> {
        self.with(Plan::prd).await
    }

    pub async fn save_prd(&self, revision: Revision) -> Result<Saved> {
        ensure_text("text of the requirements", &revision.text)?;
        self.begin().await?;
        self.with(move |plan| plan.save_prd(&revision)).await
    }

    pub async fn notes(&self) -> Result<Option<String>> {
        self.with(Plan::project_notes).await
    }

    pub async fn add_note(&self, task: Option<String>, text: String) -> Result<()> {
        self.with(move |plan| match task {
            Some(id) => plan.add_task_note(&id, &text).map(drop),
            None => plan.add_project_note(&text),
        })
        .await
    }

    async fn begin(&self) -> Result<()> {
        let phase = self.phase().await?.is_none().then_some(PlanPhase::Clarify);
        self.with(move |plan| plan.set_state(StateUpdate { phase, ..StateUpdate::default() }).map(drop)).await
    }

    /// Gives the run to start for the interview that writes the requirements, or revises them if there are some.
    pub async fn clarify(&self, idea: String, agent: AgentChoice) -> Result<RunSpec> {
        ensure_text("idea", &idea)?;
        if let Some(phase) = self.phase().await?.filter(|phase| *phase > PlanPhase::Breakdown) {
            return Err(Error::invalid_state(format!("A plan is under way, in {phase}."))
                .next("Finish or archive it first."));
        }
        self.begin().await?;
        let opened = Vec::from_iter(self.prd().await?);
        let earlier = opened.first().map(|prd| format!("\n\nThe requirements so far:\n\n{}", quoted(prd)));
        let wishes = idea + &earlier.unwrap_or_default();
        Ok(self.conversation(PlanningWork { phase: PlanPhase::Clarify, wishes, agent, opened }))
    }

    pub async fn approve_prd(&self) -> Result<()> {
        self.requirements().await?;
        self.begin().await?;
        self.with(|plan| plan.move_to(PlanPhase::Breakdown).map(drop)).await
    }

    async fn requirements(&self) -> Result<String> {
        let prd = self.prd().await?.filter(|prd| !prd.trim().is_empty());
        prd.ok_or_else(|| {
            Error::invalid_state("The plan has no requirements yet.")
                .next("Clarify the idea, or write .hermes-coding/prd.md.")
        })
    }

    /// Gives the run in which an agent drafts the tasks, or revises the drafts. Asking for that approves the requirements.
    pub async fn break_down(&self, wishes: String, agent: AgentChoice) -> Result<RunSpec> {
        let mut parts = vec![format!("The requirements:\n\n{}", quoted(&self.requirements().await?))];
        if self.phase().await?.is_none_or(|phase| phase == PlanPhase::Clarify) {
            self.approve_prd().await?;
        }
        let tasks = self.with(Plan::tasks).await?.tasks;
        let tasks: String = tasks.iter().map(|task| format!("\n- {}: {}", task.id, task.title())).collect();
        parts.extend((!tasks.is_empty()).then(|| format!("The plan has these tasks already:{tasks}")));
        let opened: Vec<_> = self.drafts().await?.into_iter().map(|draft| draft.text).collect();
        parts.extend(opened.iter().map(|draft| format!("An earlier draft:\n\n{}", quoted(draft))));
        parts.extend((!wishes.trim().is_empty()).then(|| format!("From the user: {wishes}")));
        Ok(self.conversation(PlanningWork {
            phase: PlanPhase::Breakdown,
            wishes: parts.join("\n\n"),
            agent,
            opened,
        }))
    }

    fn conversation(&self, work: PlanningWork) -> RunSpec {
        let (workspace, options) = (self.workspace.clone(), RunOptions::default());
        RunSpec {
            workspace,
            work: Work::Planning(work),
            test_command: None,
            rounds: DRAFTING_ROUNDS,
            options,
        }
    }

    pub async fn drafts(&self) -> Result<Vec<TaskDraft>> {
        self.with(Plan::drafts).await
    }

    pub async fn save_draft(&self, name: String, revision: Revision) -> Result<Saved> {
        self.with(move |plan| plan.save_draft(&name, &revision)).await
    }

    pub async fn remove_draft(&self, name: String) -> Result<()> {
        self.with(move |plan| plan.remove_draft(&name)).await
    }

    pub async fn restore_draft(&self, name: String) -> Result<()> {
        self.with(move |plan| plan.restore_draft(&name)).await
    }

    /// Creates every task or none. With `seen`, only if those are the texts of all the drafts.
    pub async fn approve_drafts(&self, seen: Option<Vec<String>>) -> Result<Vec<Task>> {
        self.store.ensure_not_a_player("approve tasks").await?;
        let tasks = self.with(move |plan| plan.approve_drafts(seen.as_deref())).await?;
        self.ledger.confirm(tasks.iter().filter_map(|task| task.verify.as_deref()))?;
        Ok(tasks)
    }

    pub async fn archives(&self) -> Result<Vec<PlanArchive>> {
        self.with(|plan| Ok(plan.archives())).await
    }
}
