//! The review of a run or a plan, and what the user decides on it. What starts a turn is in `umpire::reviewing`.

mod approving;
mod audited;
mod checking;
mod committing;
mod concerns;
mod decisions;
mod digest;
mod jobs;
mod lines;
mod merging;
mod page;
mod place;
mod pull_request;
mod reverting;
mod sending_back;
mod work;
mod writing;

use std::path::{Path, PathBuf};

use umpire_git::{CommitId, FileDiff, Repo};
use umpire_plan::{Plan, PlanPhase, TaskGraph};

pub use audited::{AuditedEntry, Settlements};
pub use sending_back::Sending;
pub(crate) use sending_back::{Way, answered_by};
pub use writing::Form;

use self::checking::Planned;
use self::decisions::Decisions;
use self::digest::Digest;
use self::jobs::{Job, Sources};
use self::place::Place;
use crate::error::{Error, Result};
use crate::model::{Review, ReviewOf, RunState, Tally, TaskStanding, Work};
use crate::plan::Planner;
use crate::programs::printed;
use crate::store::Store;

/// One run or plan, as its review sees it. Every call reads it anew.
#[derive(Clone)]
pub struct Reviewer {
    store: Store,
    project: i64,
    /// The user's folder, and its repository.
    workspace: PathBuf,
    repo: Repo,
    planner: Planner,
    /// Without one, the review is of the workspace's plan.
    run: Option<String>,
    /// Of the race that the run stands for.
    ranking: Option<(String, String)>,
    /// Another review is asking, about a run that shares its branch.
    is_beside: bool,
}

/// All that a review is made from.
struct Gathered {
    title: String,
    /// Stands for the plan or the run.
    key: String,
    /// A plan's loops, or the one run.
    runs: Vec<RunState>,
    /// The tasks and the phase, if it is of today's plan.
    plan: Option<(TaskGraph, Option<PlanPhase>)>,
    jobs: Vec<Job>,
    place: Place,
    decisions: Decisions,
    commands: Vec<Planned>,
}

impl Gathered {
    /// Whether some run may still change the work.
    fn is_live(&self) -> bool {
        self.runs.iter().any(RunState::is_live)
            || self.jobs.iter().flat_map(Job::digests).any(|run| run.is_live)
    }
}

impl Reviewer {
    pub(crate) async fn open(store: &Store, of: &ReviewOf) -> Result<Self> {
        let mut state = match of {
            ReviewOf::Plan { folder } => return Self::at(store, folder, None).await,
            ReviewOf::Run { run } => store.state(run).await?,
        };
        let race = &state.race;
        let ranking = race.why.clone().map(|why| (why, crate::narrator::race_table(race)));
        let first =
            race.ranking.first().map(|first| &first.run).or(race.attempts.first().map(|first| &first.run));
        if let Some(attempt) = race.landed.as_ref().or(race.pick.as_ref()).or(first) {
            state = store.state(attempt).await?;
        }
        let folder =
            state.spec.options.task.as_ref().map_or(&state.spec.workspace, |task| &task.plan_workspace);
        let mut reviewer = Self { ranking, ..Self::at(store, folder, Some(state.id.clone())).await? };
        match state.spec.work {
            Work::Planning(_) => {
                return Err(Error::invalid_state("That run changed no code, so it has no review."));
            }
            Work::Plan(_) if reviewer.is_of_todays_plan(&state).await? => reviewer.run = None,
            _ => {}
        }
        Ok(reviewer)
    }

    async fn at(store: &Store, folder: &Path, run: Option<String>) -> Result<Self> {
        let planner = Planner::open(store, folder).await?;
        let (project, workspace) = (planner.project(), planner.workspace().to_owned());
        let repo = store.repo(project, &workspace).await?;
        Ok(Self {
            store: store.clone(),
            project,
            workspace,
            repo,
            planner,
            run,
            ranking: None,
            is_beside: false,
        })
    }

    async fn is_of_todays_plan(&self, run: &RunState) -> Result<bool> {
        Ok(self.planner.with(Plan::state).await?.is_some() && self.planner.began().await? <= run.started_at)
    }

    /// What is decided on a task's run is decided for its plan.
    async fn for_deciding(&self) -> Result<Self> {
        let Some(run) = &self.run else { return Ok(self.clone()) };
        let is_task = self.task_of(&self.store.state(run).await?).await?.is_some();
        Ok(Self { run: self.run.clone().filter(|_| !is_task), ..self.clone() })
    }

    /// The task of today's plan that a run worked on.
    async fn task_of(&self, run: &RunState) -> Result<Option<String>> {
        let Some(id) = run.spec.options.task.as_ref().map(|task| task.id.clone()) else { return Ok(None) };
        let is_todays = self.is_of_todays_plan(run).await?;
        self.planner.with(move |plan| Ok(plan.task(&id).ok().filter(|_| is_todays).map(|_| id))).await
    }

    pub fn planner(&self) -> &Planner {
        &self.planner
    }

    pub async fn review(&self) -> Result<Review> {
        self.page(&self.gather().await?).await
    }

    async fn gather(&self) -> Result<Gathered> {
        let graph = async {
            match self.run {
                Some(_) => Ok(None),
                None => {
                    self.planner.with(|plan| Ok(Some((plan.tasks()?, plan.state()?, plan.title())))).await
                }
            }
        };
        let decisions = Decisions::read(&self.store, self.project)?;
        let played = async {
            let known = self.store.runs(self.project).await?;
            let runs = match &self.run {
                Some(run) => vec![self.store.state(run).await?],
                None => self.planner.loops_among(&known).await?,
            };
            let place = async { Place::find(&self.repo, &runs, self.start(&runs).await?).await };
            let (digests, place) = tokio::try_join!(jobs::digests(self, &runs, &known, &decisions), place)?;
            Ok((known, runs, digests, place))
        };
        let (graph, (known, runs, digests, place)) = tokio::try_join!(graph, played)?;
        let sources = Sources::new(&self.repo, digests, &decisions, &place).await?;
        let mut jobs = Vec::new();
        let (title, key, plan) = match (graph, runs.last()) {
            (Some((graph, state, title)), last) => {
                let (began, is_looping) = (self.planner.began().await?, last.is_some_and(RunState::is_live));
                let attempts = self.planner.attempts(&runs, &known).await?;
                for task in &graph.tasks {
                    let key =
                        format!("{began} {} {}", task.id, task.completed_at.as_deref().unwrap_or_default());
                    let attempts = attempts.get(&task.id).map_or(&[][..], Vec::as_slice);
                    let job = sources.of_task(task, attempts, key.clone(), is_looping);
                    let is_signed = !job.concerns.is_empty() && self.planner.ledger().is_signed_off(&key);
                    jobs.push(Job { sign_off: is_signed.then_some(key), ..job });
                }
                let title = title.or(Some(graph.goal.clone()).filter(|goal| !goal.is_empty()));
                let plan = Some((graph, state.map(|state| state.phase)));
                (title.unwrap_or_else(|| "The plan's tasks".into()), format!("plan-{}", began / 1000), plan)
            }
            (None, Some(run)) if matches!(run.spec.work, Work::Plan(_)) => {
                let mut seen = std::collections::HashSet::new();
                for attempt in run
                    .plan
                    .tasks
                    .iter()
                    .rev()
                    .filter(|attempt| seen.insert(attempt.task.clone()))
                    .collect::<Vec<_>>()
                {
                    let Some(own) = attempt.run.as_ref().filter(|own| sources.digests.contains_key(*own))
                    else {
                        continue;
                    };
                    jobs.insert(0, sources.of_run(own.clone(), attempt.task.clone(), own));
                }
                (run.title.clone(), run.id.clone(), None)
            }
            (None, Some(run)) => {
                let id = self.task_of(run).await?.unwrap_or_else(|| run.id.clone());
                jobs.push(sources.of_run(id, run.title.clone(), &run.id));
                (run.title.clone(), run.id.clone(), None)
            }
            (None, None) => return Err(Error::not_found("There is nothing to review.")),
        };
        let mut all = Gathered { title, key, runs, plan, jobs, place, decisions, commands: Vec::new() };
        all.commands = self.final_commands(&all).await?;
        Ok(all)
    }

    /// The commit that the work began from.
    async fn start(&self, runs: &[RunState]) -> Result<Option<CommitId>> {
        let Some(first) = runs.first() else {
            let before = format!("--before=@{}", self.planner.began().await? / 1000);
            // This fails where there is no commit yet.
            let found = printed(&self.workspace, "git", &["rev-list", "-1", &before, "HEAD", "--"], "").await;
            return Ok(self.repo.commit_of(&found.unwrap_or_default()).await.ok());
        };
        let origin = first.place.origin.as_ref().map(|origin| origin.commit.clone());
        let of_task = || first.plan.tasks.first().map(|task| task.from.clone());
        Ok(origin.or_else(of_task).or_else(|| Some(first.turns.first()?.head.commit.clone())).flatten())
    }

    /// All that the branch has gained since the work began.
    pub async fn diff(&self) -> Result<Vec<FileDiff>> {
        let Gathered { place, runs, .. } = self.gather().await?;
        let start = match (&place.start, runs.first().and_then(|run| run.start_tree.clone())) {
            (Some(commit), _) => self.repo.tree_of(commit.as_str()).await?,
            (None, Some(tree)) if place.tip.is_none() => tree,
            _ => self.repo.empty_tree().await?,
        };
        Ok(self.repo.diff(&start, &place.tree, None).await?)
    }

    /// From deliver to complete. With `force`, in spite of the obstacles.
    pub async fn finish(&self, force: bool) -> Result<()> {
        self.store.ensure_not_a_player("finish a plan").await?;
        let all = self.gather().await?;
        let review = self.page(&all).await?;
        let unchecked =
            review.checks.iter().filter(|check| check.passed.is_none()).map(|check| &check.command);
        let unchecked = page::sentence("Not run on this tree", unchecked.collect());
        let obstacles: Vec<_> =
            page::left_of_the_plan(&all).chain(review.obstacles).chain(unchecked).collect();
        if !obstacles.is_empty() && !force {
            return Err(Error::invalid_state(format!("The plan is not ready. {}", obstacles.join(" "))));
        }
        let is_behind =
            all.plan.is_some_and(|(graph, phase)| graph.is_complete() && phase == Some(PlanPhase::Implement));
        if is_behind {
            self.planner.move_on().await?;
        }
        self.planner.with(|plan| plan.move_to(PlanPhase::Complete).map(drop)).await
    }
}

/// Counts the completed tasks of a workspace's plan as its review does.
pub(crate) async fn tally(store: &Store, workspace: &Path) -> Result<Tally> {
    let reviewer = Reviewer::at(store, workspace, None).await?;
    let all = reviewer.gather().await?;
    let review = reviewer.page(&all).await?;
    let completed = all.jobs.iter().zip(&review.tasks).filter(|(job, _)| job.is_completed);
    let count = |standing| completed.clone().filter(|(_, task)| task.standing == standing).count() as u32;
    Ok(Tally {
        proved: count(TaskStanding::Proved),
        for_review: count(TaskStanding::NeedsYou),
        signed_off: count(TaskStanding::Approved),
    })
}

/// Reads a task's run for its review while nobody waits for that. A failure here shows when the review is opened.
pub(crate) async fn prepare(store: &Store, repo: &Repo, run: &str) {
    if let Ok(run) = store.find_run(run).await {
        let _ = Digest::of(store, repo, &run).await;
    }
}

/// Whether a run is a loop or a task of a plan that is not archived yet.
pub(crate) async fn is_of_open_plan(store: &Store, run: &RunState) -> bool {
    let folder = match (&run.spec.options.task, &run.spec.work) {
        (Some(task), _) => &task.plan_workspace,
        (None, Work::Plan(_)) => &run.spec.workspace,
        _ => return false,
    };
    let is_todays = async { Reviewer::at(store, folder, None).await?.is_of_todays_plan(run).await };
    is_todays.await.unwrap_or(false)
}
