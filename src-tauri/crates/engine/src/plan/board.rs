//! The plan's files and its loops' journals, joined for showing.

use std::ops::Range;

use umpire_plan::{Plan, PlanArchive, PlanError, PlanPhase, PlanProblem, PlanProblemKind, TaskStatus};

use super::Planner;
use super::standing::{Files, History, Standing, is_live, millis};
use crate::error::Result;
use crate::home::tree_root;
use crate::model::{
    ArchivedPlan, Millis, PlanAction, PlanActivity, PlanView, RunState, RunStatus, RunSummary, RunningTask,
    Stage, TaskDetails, TurnKind, Work,
};

/// An archive's name holds only whole seconds.
fn end_of(archive: &PlanArchive) -> Option<Millis> {
    Some(millis(archive.archived_at.as_ref()?)? + 1000)
}

/// Whether the plan has moved on since its loop or its conversation ended, so that how it ended is no news.
pub(crate) fn is_overtaken(run: &RunState) -> bool {
    let Ok(state) = Plan::open(&run.spec.workspace).state() else { return false };
    let is_after = |time: &Option<String>, at| time.as_deref().and_then(millis) > Some(at);
    !run.is_live()
        && state.is_none_or(|state| match run.spec.work {
            Work::Plan(_) => {
                state.phase != PlanPhase::Implement || is_after(&state.started_at, run.started_at)
            }
            _ => is_after(&state.updated_at, run.updated_at),
        })
}

impl Planner {
    /// When this plan began. Earlier runs belong to earlier plans.
    pub(crate) async fn began(&self) -> Result<Millis> {
        let began = self.with(|plan| {
            Ok(match plan.state()? {
                Some(state) => state.started_at.as_deref().and_then(millis),
                None => plan.archives().first().and_then(end_of),
            })
        });
        Ok(began.await?.unwrap_or(0))
    }

    /// This workspace's runs of one kind, oldest first.
    async fn runs(
        &self,
        known: &[RunSummary],
        kind: &str,
        when: Range<Millis>,
    ) -> Result<Vec<(RunSummary, RunState)>> {
        let mut found = Vec::new();
        for run in known.iter().rev() {
            if run.kind == kind && when.contains(&run.started_at) {
                let state = self.store.state(&run.id).await?;
                found.extend((state.spec.workspace == self.workspace).then(|| (run.clone(), state)));
            }
        }
        Ok(found)
    }

    pub(crate) async fn loops(&self) -> Result<Vec<RunState>> {
        self.loops_among(&self.store.runs(self.project).await?).await
    }

    pub(crate) async fn loops_among(&self, known: &[RunSummary]) -> Result<Vec<RunState>> {
        let loops = self.runs(known, "plan", self.began().await?..Millis::MAX).await?;
        Ok(loops.into_iter().map(|(_, state)| state).collect())
    }

    /// What the journal knows of the runs that began before `end`.
    async fn history(&self, end: Millis) -> Result<History> {
        let when = self.began().await?..end;
        let runs = self.store.runs(self.project).await?;
        let loops: Vec<_> =
            self.runs(&runs, "plan", when.clone()).await?.into_iter().map(|(_, state)| state).collect();
        let attempts = self.attempts(&loops, &runs).await?;
        let is_planning =
            runs.iter().any(|run| run.kind == "planning" && is_live(run) && when.contains(&run.started_at));
        Ok(History {
            loops,
            attempts,
            runs: runs.into_iter().map(|run| (run.id.clone(), run)).collect(),
            is_planning,
            is_folder_taken: self.store.home.tree_lock(self.project, tree_root(&self.workspace)).is_held(),
        })
    }

    pub async fn view(&self) -> Result<PlanView> {
        let stamp = Self::stamp(&self.store, self.project, &self.workspace).await?;
        let history = self.history(Millis::MAX).await?;
        self.with(move |plan| view(plan, stamp, &history)).await
    }

    pub async fn task(&self, id: String) -> Result<TaskDetails> {
        let history = self.history(Millis::MAX).await?;
        self.with(move |plan| details(plan, &id, &history)).await
    }

    async fn open_archive(&self, name: String) -> Result<(Self, History)> {
        let archive = self.archives().await?.into_iter().find(|archive| archive.name == name);
        let archived = Self { plan: self.with(move |plan| plan.open_archive(&name)).await?, ..self.clone() };
        let history = archived.history(archive.as_ref().and_then(end_of).unwrap_or(0)).await?;
        Ok((archived, history))
    }

    /// Nothing can be done to an archived plan, so it offers no action.
    pub async fn archived(&self, name: String) -> Result<ArchivedPlan> {
        let (archived, history) = self.open_archive(name).await?;
        archived
            .with(move |plan| {
                let mut view = PlanView { actions: Vec::new(), ..view(plan, String::new(), &history)? };
                view.cards.iter_mut().for_each(|card| card.actions.clear());
                Ok(ArchivedPlan {
                    view,
                    drafts: plan.drafts()?,
                    prd: plan.prd()?,
                    notes: plan.project_notes()?,
                })
            })
            .await
    }

    pub async fn archived_task(&self, name: String, id: String) -> Result<TaskDetails> {
        let (archived, history) = self.open_archive(name).await?;
        let mut details = archived.with(move |plan| details(plan, &id, &history)).await?;
        details.card.actions.clear();
        Ok(details)
    }

    pub async fn activity(&self) -> Result<PlanActivity> {
        let when = self.began().await?..Millis::MAX;
        let known = self.store.runs(self.project).await?;
        let planning_run = self.runs(&known, "planning", when.clone()).await?.pop();
        let planning_run = planning_run.filter(|(_, state)| !is_overtaken(state)).map(|(run, _)| run);
        let mut activity = PlanActivity { loop_run: None, planning_run, jobs: 1, running: Vec::new() };
        let Some((run, state)) = self.runs(&known, "plan", when).await?.pop() else { return Ok(activity) };
        activity.jobs = state.spec.jobs();
        for run in known {
            if run.parent.is_none() || run.status != RunStatus::Running {
                continue;
            }
            let state = self.store.state(&run.id).await?;
            let terms =
                state.spec.options.task.as_ref().filter(|terms| terms.plan_workspace == self.workspace);
            activity.running.extend(terms.map(|terms| RunningTask {
                task: terms.id.clone(),
                run,
                line: progress(&state),
            }));
        }
        Ok(PlanActivity { loop_run: Some(run), ..activity })
    }
}

/// For a workspace in which no run has worked on a plan, so that no journal is opened or made for it.
pub fn view_of_files(plan: &Plan) -> Result<PlanView> {
    Ok(view(plan, plan.stamp(), &History::default())?)
}

fn files(plan: &Plan) -> umpire_plan::Result<Files> {
    let drafts = plan.has_drafts().then(|| plan.drafts()).transpose()?;
    Ok(Files {
        graph: plan.tasks()?,
        phase: plan.state()?.map(|state| state.phase),
        has_prd: plan.prd()?.is_some_and(|prd| !prd.trim().is_empty()),
        drafts_are_valid: drafts.map(|drafts| drafts.iter().all(|draft| draft.problems.is_empty())),
    })
}

fn view(plan: &Plan, stamp: String, history: &History) -> umpire_plan::Result<PlanView> {
    let files = match files(plan) {
        Err(error @ PlanError::Index { .. }) => return without_index(plan, stamp, &error),
        files => files?,
    };
    let (standing, graph) = (Standing::new(&files, history), &files.graph);
    let to_do = graph.tasks.iter().filter(|task| task.status != TaskStatus::Completed);
    Ok(PlanView {
        stamp,
        phase: files.phase,
        title: plan.title().or_else(|| Some(graph.goal.clone()).filter(|goal| !goal.is_empty())),
        has_prd: files.has_prd,
        overall: graph.counts(),
        modules: graph.by_module(),
        minutes_left: to_do.filter_map(|task| task.estimated_minutes).fold(0, u32::saturating_add),
        cards: standing.cards(),
        problems: graph.problems.clone(),
        actions: standing.plan_actions(),
        loop_ending: standing.loop_ending(),
        loop_for_retry: standing.loop_for_retry(),
        taken_back: plan.taken_back()?,
        archive_warnings: standing.archive_warnings(),
    })
}

/// Nothing is known of the tasks, so there is only one thing to do.
fn without_index(plan: &Plan, stamp: String, error: &PlanError) -> umpire_plan::Result<PlanView> {
    let (kind, message) = (PlanProblemKind::BrokenFile, error.to_string());
    Ok(PlanView {
        stamp,
        phase: plan.state()?.map(|state| state.phase),
        title: plan.title(),
        problems: vec![PlanProblem { kind, tasks: Vec::new(), file: None, line: None, message }],
        actions: vec![PlanAction::RebuildIndex],
        ..PlanView::default()
    })
}

fn details(plan: &Plan, id: &str, history: &History) -> umpire_plan::Result<TaskDetails> {
    let files = files(plan)?;
    let card = Standing::new(&files, history).cards().into_iter().find(|card| card.id == id);
    let task = files.graph.get(id);
    Ok(TaskDetails {
        card: card.ok_or_else(|| PlanError::NoTask(id.into()))?,
        task: task.cloned(),
        // The card says why a file cannot be read.
        text: plan.raw_document(id).unwrap_or_default(),
        taken_back: plan.text_taken_back(id)?,
        notes: task.map(|task| plan.task_notes(task)).transpose()?.flatten(),
        attempts: history.attempts.get(id).cloned().unwrap_or_default(),
    })
}

fn progress(state: &RunState) -> String {
    let way = match &state.spec.work {
        Work::Pair(_) => "Ping-pong",
        _ if state.spec.has_team() => "Team",
        _ => "Repair",
    };
    let Some(turn) = state.turns.last() else { return format!("{way} · starting") };
    let testing = if turn.stage == Stage::Testing { " · testing" } else { "" };
    match turn.kind() {
        TurnKind::Repair => {
            format!("{way} · round {} of {}{testing}", turn.assignment.attempt, state.spec.rounds)
        }
        kind => format!("{way} · turn {} · {}{testing}", turn.number, kind.name()),
    }
}
