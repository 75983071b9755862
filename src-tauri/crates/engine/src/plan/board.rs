//! The plan's files and its loops' journals, joined for showing.

use std::ops::Range;

use umpire_plan::{Plan, Task, TaskGraph, TaskStatus};

use super::Planner;
use super::attempts::Attempts;
use crate::error::Result;
use crate::model::{
    ArchivedPlan, BoardColumn, Millis, PlanActivity, PlanView, RunState, RunSummary, RunningTask, Stage,
    TaskAttempt, TaskCard, TaskDetails, TaskResult, TurnKind, Work,
};
use crate::text::listed;

fn millis(time: &str) -> Option<Millis> {
    time.parse::<jiff::Timestamp>().ok().map(|time| time.as_millisecond())
}

impl Planner {
    /// When this plan began. Earlier runs belong to earlier plans.
    pub(crate) async fn began(&self) -> Result<Millis> {
        Ok(self.with(Plan::state).await?.and_then(|state| millis(&state.started_at?)).unwrap_or(0))
    }

    /// This workspace's runs of one kind, oldest first.
    async fn runs(&self, kind: &str, when: Range<Millis>) -> Result<Vec<(RunSummary, RunState)>> {
        let mut found = Vec::new();
        for run in self.store.runs(self.project).await?.into_iter().rev() {
            if run.kind == kind && when.contains(&run.started_at) {
                let state = self.store.state(&run.id).await?;
                found.extend((state.spec.workspace == self.workspace).then_some((run, state)));
            }
        }
        Ok(found)
    }

    pub(crate) async fn loops(&self) -> Result<Vec<RunState>> {
        Ok(self
            .runs("plan", self.began().await?..Millis::MAX)
            .await?
            .into_iter()
            .map(|(_, state)| state)
            .collect())
    }

    pub async fn view(&self) -> Result<PlanView> {
        let stamp = Self::stamp(&self.store, self.project, &self.workspace).await?;
        let attempts = self.attempts(self.loops().await?).await?;
        self.with(move |plan| view(plan, stamp, &attempts)).await
    }

    pub async fn archived(&self, name: String) -> Result<ArchivedPlan> {
        let archive = self.archives().await?.into_iter().find(|archive| archive.name == name);
        let archived = Self { plan: self.with(move |plan| plan.open_archive(&name)).await?, ..self.clone() };
        // The name holds only whole seconds.
        let end = archive.and_then(|archive| millis(&archive.archived_at?)).map_or(0, |end| end + 1000);
        let loops = self.runs("plan", archived.began().await?..end).await?;
        let attempts = self.attempts(loops.into_iter().map(|(_, state)| state).collect()).await?;
        archived
            .with(move |plan| {
                Ok(ArchivedPlan {
                    view: view(plan, String::new(), &attempts)?,
                    prd: plan.prd()?,
                    notes: plan.project_notes()?,
                })
            })
            .await
    }

    pub async fn task(&self, id: String) -> Result<TaskDetails> {
        let attempts = self.attempts(self.loops().await?).await?.remove(&id).unwrap_or_default();
        self.with(move |plan| {
            let task = plan.task(&id)?;
            Ok(TaskDetails { text: plan.document(&id)?, notes: plan.task_notes(&task)?, task, attempts })
        })
        .await
    }

    pub async fn activity(&self) -> Result<PlanActivity> {
        let when = self.began().await?..Millis::MAX;
        let planning_run = self.runs("planning", when.clone()).await?.pop().map(|(run, _)| run);
        let mut activity = PlanActivity { loop_run: None, planning_run, jobs: 1, running: Vec::new() };
        let Some((run, state)) = self.runs("plan", when).await?.pop() else { return Ok(activity) };
        if let Work::Plan(work) = &state.spec.work {
            activity.jobs = work.jobs.unwrap_or(1);
        }
        for (task, run) in state.open_tasks() {
            let (run, state) = (self.store.find_run(run).await?, self.store.state(run).await?);
            activity.running.push(RunningTask { task: task.into(), run, line: progress(&state) });
        }
        Ok(PlanActivity { loop_run: Some(run), ..activity })
    }
}

fn view(plan: &Plan, stamp: String, attempts: &Attempts) -> umpire_plan::Result<PlanView> {
    let graph = plan.tasks()?;
    let mut tasks: Vec<_> = graph.tasks.iter().collect();
    tasks.sort_by_key(|task| task.priority);
    let to_do = tasks.iter().filter(|task| task.status != TaskStatus::Completed);
    Ok(PlanView {
        stamp,
        phase: plan.state()?.map(|state| state.phase),
        title: plan.title().or_else(|| Some(graph.goal.clone()).filter(|goal| !goal.is_empty())),
        has_prd: plan.prd()?.is_some(),
        overall: graph.counts(),
        modules: graph.by_module(),
        minutes_left: to_do.filter_map(|task| task.estimated_minutes).fold(0, u32::saturating_add),
        cards: tasks
            .iter()
            .map(|task| card(task, &graph, attempts.get(&task.id).and_then(|all| all.last())))
            .collect(),
        problems: graph.problems.clone(),
    })
}

fn card(task: &Task, graph: &TaskGraph, attempt: Option<&TaskAttempt>) -> TaskCard {
    let end = attempt.and_then(|attempt| attempt.end.as_ref());
    let unmet: Vec<_> = graph.unmet(task).collect();
    let (column, line) = match (task.status, end) {
        (TaskStatus::Completed, Some(end)) if end.commit.is_some() => {
            let took = attempt.and_then(|attempt| Some(attempt.ended_at? - attempt.started_at)).unwrap_or(0);
            (BoardColumn::Done, format!("{} · {} min", end.summary, (took / 60_000).max(1)))
        }
        (TaskStatus::Completed, _) => (BoardColumn::Done, super::delivery::BY_HAND.into()),
        (TaskStatus::Failed, Some(end)) => (BoardColumn::NeedsYou, end.summary.clone()),
        (TaskStatus::Failed, None) => (BoardColumn::NeedsYou, "marked as failed".into()),
        (TaskStatus::InProgress, Some(end)) if end.result == TaskResult::Parked => {
            (BoardColumn::NeedsYou, end.summary.clone())
        }
        (TaskStatus::InProgress, _) => (BoardColumn::Running, "in progress".into()),
        (TaskStatus::Pending, _) if unmet.is_empty() => (BoardColumn::Waiting, "ready".into()),
        (TaskStatus::Pending, _) => (BoardColumn::Waiting, format!("needs {}", listed(unmet.into_iter()))),
    };
    TaskCard {
        id: task.id.clone(),
        module: task.module.clone(),
        title: task.title().into(),
        status: task.status,
        column,
        dependencies: task.dependencies.clone(),
        line,
        run: attempt.and_then(|attempt| attempt.run.clone()),
    }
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
