//! The loop: it hands ready tasks to runs of their own, and moves each task by that run's result alone.
//!
//! A task is claimed before its run is recorded, and moved before its end is recorded. So whatever
//! a kill interrupts, the journal still names the run to ask.

use std::collections::HashSet;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use umpire_plan::{Move, Plan, PlanError, PlanPhase, PlanProblemKind, Task, TaskGraph, TaskStatus};

use super::evidence::task_end;
use crate::model::{
    Outcome, PlanWork, Question, Reply, RunEvent, RunResult, RunSpec, RunState, TaskEnd, TaskResult, Topic,
    Work, WorktreeEnd,
};
use crate::narrator::listed;
use crate::plan::{Planner, check_phase};
use crate::policy::count;
use crate::run::{Origin, Run, cap_reached};
use crate::{Error, ErrorCode, Result};

const BREAKER: u32 = 5;
/// How soon a task that the user adds or retries is noticed while others run.
const LOOK_AGAIN: Duration = Duration::from_millis(500);

pub(super) struct TaskLoop<'a> {
    pub run: &'a Run,
    pub work: PlanWork,
    pub planner: Planner,
    /// Stops the tasks' runs.
    halt: CancellationToken,
    running: JoinSet<Ended>,
    /// Parked tasks stay in progress, and wait for a retry or the next loop.
    parked: HashSet<String>,
    tasks_left: u32,
    failures_in_a_row: u32,
    cost: f64,
    /// Why no further task starts.
    closed: Option<Outcome>,
}

struct Ended {
    task: String,
    run: String,
    outcome: Outcome,
    was_stopped: bool,
}

impl Run {
    pub(in crate::run) async fn run_loop(&self, work: &PlanWork) -> Result<Outcome> {
        let planner = self.desk.umpire.plan(&self.state().spec.workspace).await?;
        let _only_loop = planner.with(Plan::lock_loop).await?;
        let mut task_loop = TaskLoop {
            run: self,
            work: work.clone(),
            planner: planner.clone(),
            halt: self.desk.stop.child_token(),
            running: JoinSet::new(),
            parked: HashSet::new(),
            tasks_left: 0,
            failures_in_a_row: 0,
            cost: 0.0,
            closed: None,
        };
        if planner.began().await? > self.state().started_at {
            return Err(Error::invalid_state("This loop belongs to an earlier plan.")
                .next("Start a new one with `umpire loop`."));
        }
        // The copy that a kill left counts only if a player was at work then.
        match self.state().open_tasks().next().is_some() {
            true => task_loop.enforce().await?,
            false => planner.with(Plan::thaw).await?,
        }
        let phase = planner.with(Plan::state).await?.map(|state| state.phase);
        if phase < Some(PlanPhase::Deliver) {
            check_phase(phase)?;
            planner.with(Plan::freeze).await?;
            let played = task_loop.play().await;
            task_loop.halt.cancel();
            while task_loop.running.join_next().await.is_some() {}
            task_loop.enforce().await?;
            planner.with(Plan::thaw).await?;
            played?;
        }
        let graph = planner.with(Plan::tasks).await?;
        if graph.is_complete() && phase < Some(PlanPhase::Deliver) {
            planner.with(|plan| plan.move_to(PlanPhase::Deliver)).await?;
        }
        Ok(task_loop.outcome(&graph))
    }

    /// Takes the work of a task that did not pass out of the tree. The run's result stays.
    async fn put_aside(mut self, outcome: Outcome) -> Result<()> {
        let state = self.state();
        let done = async {
            if state.spec.options.worktree {
                return self.remove_worktree(WorktreeEnd::Discard, None).await;
            }
            self.recover().await?;
            if let Some(first) = state.live_turns().next() {
                self.rewind(first.number, false).await?;
            }
            if changed_a_lock_file(&state) { self.run_setup().await } else { Ok(()) }
        };
        let done = done.await;
        self.finish(Outcome { next_step: None, ..outcome }).await;
        done
    }
}

fn changed_a_lock_file(state: &RunState) -> bool {
    let set_aside = state.set_aside.iter().flat_map(|aside| &aside.files);
    let changed = state.turns.iter().flat_map(|turn| &turn.files).map(|file| &file.path);
    changed.chain(set_aside).any(|path| umpire_plan::is_lock_file(path))
}

impl TaskLoop<'_> {
    pub fn jobs(&self) -> usize {
        self.work.jobs.unwrap_or(1) as usize
    }

    pub fn money_left(&self) -> Option<f64> {
        self.run.state().spec.options.max_cost_usd.map(|cap| cap - self.cost)
    }

    async fn play(&mut self) -> Result<()> {
        let total = self.planner.with(Plan::tasks).await?.counts().total;
        self.tasks_left = self.work.max_tasks.unwrap_or(total + 5);
        self.show_commands().await?;
        let state = self.run.state();
        for (task, run) in state.open_tasks() {
            self.take_up_again(task, run).await?;
        }
        let mut seen = String::new();
        loop {
            let may_start = !self.halt.is_cancelled() && !self.run.state().pause_requested;
            let stamp = self.planner.with(|plan| Ok(plan.stamp())).await?;
            if may_start && (stamp != seen || self.running.is_empty()) {
                seen = stamp;
                self.enforce().await?;
                self.start_ready_tasks().await?;
            }
            if self.running.is_empty() {
                match () {
                    () if self.halt.is_cancelled() => return Err(Error::interrupted()),
                    () if may_start => return Ok(()),
                    () => self.run.pause_if_asked().await?,
                }
            } else if let Ok(Some(ended)) = tokio::time::timeout(LOOK_AGAIN, self.running.join_next()).await {
                self.conclude(ended.map_err(|error| Error::new(ErrorCode::General, error.to_string()))?)
                    .await?;
                seen.clear();
            }
        }
    }

    async fn enforce(&self) -> Result<()> {
        let in_play: Vec<_> = self.run.state().open_tasks().map(|(task, _)| task.to_owned()).collect();
        let taken_back = self.planner.with(move |plan| plan.enforce(&in_play)).await?;
        if taken_back.is_empty() {
            return Ok(());
        }
        let tasks = listed(taken_back.iter());
        self.run.notice(format!(
            "Changes to the files of {tasks} were taken back, and saved in .hermes-coding/removed. While a loop runs, make \
             such changes with `umpire tasks` or in the window."
        )).await
    }

    async fn unconfirmed(&self, commands: Vec<String>) -> Result<Vec<String>> {
        self.planner.unconfirmed(commands, self.run.state().spec.options.approvals).await
    }

    async fn show_commands(&self) -> Result<()> {
        let commands = self.unconfirmed(self.planner.commands_of_open_tasks().await?).await?;
        if commands.is_empty() {
            return Ok(());
        }
        let question = Question::new(
            Topic::Commands,
            "This plan came with the repository, and runs these commands",
            commands.join("\n"),
        )
        .choice(Reply::No, "Park those tasks")
        .choice(Reply::Yes, "Run them");
        match self.run.ask(question).await? {
            Some(answer) if answer.reply == Reply::Yes => self.planner.confirm_commands(commands).await,
            _ => Ok(()),
        }
    }

    async fn start_ready_tasks(&mut self) -> Result<()> {
        while self.running.len() < self.jobs() && self.closed.is_none() && !self.halt.is_cancelled() {
            let (graph, state) = (self.planner.with(Plan::tasks).await?, self.run.state());
            let is_free = |task: &&Task| !state.open_tasks().any(|(id, _)| id == task.id);
            let is_unfinished = |task: &&Task| {
                task.status == TaskStatus::InProgress
                    && !self.parked.contains(&task.id)
                    && graph.unmet(task).next().is_none()
            };
            let Some(task) = graph.tasks.iter().filter(is_unfinished).chain(graph.ready()).find(is_free)
            else {
                break;
            };
            self.closed = self.limit_reached();
            if self.closed.is_none() {
                self.start(task).await?;
            }
        }
        Ok(())
    }

    fn limit_reached(&self) -> Option<Outcome> {
        if self.money_left().is_some_and(|left| left <= 0.0) {
            return Some(
                cap_reached(
                    self.run.id(),
                    format!("The agents have cost ${:.2}, which reaches the cap.", self.cost),
                )
                .into(),
            );
        }
        let message = "The loop has started as many tasks as it may, and more are ready.";
        (self.tasks_left == 0)
            .then(|| Error::new(ErrorCode::General, message).next("Run `umpire loop` again.").into())
    }

    async fn start(&mut self, task: &Task) -> Result<()> {
        let spec = self.spec_for(task).await?;
        let obstacle = self.obstacle(task, &spec).await?;
        let id = task.id.clone();
        if task.status == TaskStatus::Pending {
            self.planner.with(move |plan| plan.make_move(&id, Move::Claim)).await?;
        }
        let (id, from) = (task.id.clone(), self.run.repo().head().await?.commit);
        if let Some(why) = obstacle {
            self.run.record(RunEvent::TaskStarted { task: id.clone(), run: None, from }).await?;
            return self.end(&id, TaskEnd::without_work(TaskResult::Parked, &why)).await;
        }
        let child = Run::create(&self.run.desk.umpire, spec, self.origin()).await?;
        self.tasks_left -= 1;
        self.run
            .record(RunEvent::TaskStarted { task: id.clone(), run: Some(child.id().into()), from })
            .await?;
        self.launch(id, child);
        match self.run.state().messages.len() {
            0 => Ok(()),
            count => self.run.record(RunEvent::MessagesDelivered { count }).await,
        }
    }

    /// Why the task must wait for the user.
    async fn obstacle(&self, task: &Task, spec: &RunSpec) -> Result<Option<String>> {
        if let Some(command) = self.unconfirmed(task.verify.iter().cloned().collect()).await?.pop() {
            return Ok(Some(format!(
                "Its command came with the repository, and you have not confirmed it: {command}"
            )));
        }
        let cannot_test =
            task.requires_tests() && spec.test_command.is_none() && matches!(spec.work, Work::Repair(_));
        Ok(cannot_test
            .then(|| "It requires tests, and the project has no test command. Name one with --test.".into()))
    }

    fn origin(&self) -> Origin {
        Origin::child(self.run.id(), &self.halt)
    }

    async fn reopen(&self, run: &str) -> Result<Run> {
        let umpire = &self.run.desk.umpire;
        Run::reopen(umpire, &umpire.find_run(run).await?, self.origin()).await
    }

    fn launch(&mut self, task: String, child: Run) {
        self.parked.remove(&task);
        let handle = self.run.desk.umpire.launch(child);
        self.running.spawn(async move {
            let (run, stop) = (handle.id.clone(), handle.stop.clone());
            Ended { task, run, outcome: handle.outcome().await, was_stopped: stop.is_cancelled() }
        });
    }

    /// For a task whose run was under way when the loop was stopped or killed.
    async fn take_up_again(&mut self, task: &str, run: &str) -> Result<()> {
        let state = self.run.desk.umpire.state(run).await?;
        let ended = |outcome| Ended { task: task.into(), run: run.into(), outcome, was_stopped: true };
        match (state.outcome.clone(), state.worktree_end) {
            (Some(outcome), _) if outcome.result != RunResult::Stopped => {
                return self.conclude(ended(outcome)).await;
            }
            (_, Some(WorktreeEnd::Merge | WorktreeEnd::Squash)) => {
                return self.conclude(ended(Outcome::new(RunResult::Passed, ""))).await;
            }
            (_, Some(_)) => {
                return self
                    .start_afresh(ended(Outcome::new(RunResult::Stopped, "Its worktree is gone.")))
                    .await;
            }
            _ => {}
        }
        let id = task.to_owned();
        let status = self.planner.with(move |plan| Ok(plan.task(&id).ok().map(|task| task.status))).await?;
        if status == Some(TaskStatus::Completed) {
            self.reopen(run).await?.abandon().await?;
            return self.end(task, TaskEnd::without_work(TaskResult::NotVerified, "completed by hand")).await;
        }
        let has_same_agent = state.players.iter().any(|player| player.agent == self.work.agent);
        let is_as_it_was = has_same_agent && status == Some(TaskStatus::InProgress);
        if !is_as_it_was && !state.turns.iter().any(|turn| turn.is_accepted()) {
            return self
                .start_afresh(ended(Outcome::new(RunResult::Stopped, "The task or its agent has changed.")))
                .await;
        }
        let child = self.reopen(run).await?;
        child.set_approvals(Some(self.run.state().spec.options.approvals)).await?;
        self.launch(task.into(), child);
        Ok(())
    }

    async fn start_afresh(&mut self, ended: Ended) -> Result<()> {
        let task = ended.task.clone();
        self.conclude(ended).await?;
        self.parked.remove(&task);
        Ok(())
    }

    async fn conclude(&mut self, Ended { task, run, outcome, was_stopped }: Ended) -> Result<()> {
        if outcome.result == RunResult::Stopped && (self.halt.is_cancelled() || !was_stopped) {
            // The task stays open, to be resumed. An agent that was interrupted interrupts the loop.
            self.halt.cancel();
            return Ok(());
        }
        let state = self.run.desk.umpire.state(&run).await?;
        let mut end = task_end(&state, &outcome);
        if end.commit.is_none() && state.worktree_end.is_none() {
            self.reopen(&run).await?.put_aside(outcome.clone()).await?;
        } else if end.commit.is_some() && state.spec.options.worktree {
            // A squash replaces the run's own commits.
            let from = self
                .run
                .state()
                .tasks
                .iter()
                .rfind(|attempt| attempt.task == task)
                .and_then(|attempt| attempt.from.clone());
            let range = from.map_or("HEAD".into(), |from| format!("{from}..HEAD"));
            let landed = self
                .run
                .repo()
                .log(&range)
                .await?
                .into_iter()
                .rfind(|commit| crate::run::recovery::is_of_run(commit, &run));
            end.commit = landed.map(|commit| commit.id).or(end.commit);
            if changed_a_lock_file(&state) {
                self.run.run_setup().await?;
            }
        }
        // An agent that cannot even begin would park every task for the same reason.
        if outcome.result == RunResult::NeedsPerson && state.turns.iter().all(|turn| turn.after.is_none()) {
            self.closed = Some(Outcome { next_step: None, ..outcome });
        }
        self.enforce().await?;
        let (id, mut lessons) = (
            task.clone(),
            state.turns.iter().flat_map(|turn| turn.signals.learned.clone()).collect::<Vec<_>>(),
        );
        lessons.dedup();
        self.planner
            .with(move |plan| {
                lessons.iter().try_for_each(|lesson| plan.add_project_note(&format!("{id}: {lesson}")))
            })
            .await?;
        self.end(&task, end).await
    }

    async fn end(&mut self, task: &str, end: TaskEnd) -> Result<()> {
        let (id, result, summary) = (task.to_owned(), end.result, end.summary.clone());
        self.planner.with(move |plan| move_task(plan, &id, result, &summary)).await?;
        self.cost += end.cost_usd.unwrap_or(0.0);
        match result {
            TaskResult::Parked => drop(self.parked.insert(task.into())),
            TaskResult::Failed => self.failures_in_a_row += 1,
            _ => self.failures_in_a_row = 0,
        }
        if self.failures_in_a_row >= BREAKER {
            let message =
                format!("{BREAKER} tasks failed in a row, so the breaker is open. The last: {}", end.summary);
            self.closed = Some(
                Outcome::new(RunResult::NotAccepted, message)
                    .next("Mend the cause, then `umpire tasks retry ID` and `umpire loop`."),
            );
        }
        self.run.record(RunEvent::TaskEnded { task: task.into(), end }).await
    }

    fn outcome(&self, graph: &TaskGraph) -> Outcome {
        let counts = graph.counts();
        if graph.is_complete() {
            let message =
                format!("{} completed, and the plan is in deliver.", count(counts.total as usize, "task"));
            return Outcome::new(RunResult::Passed, message)
                .next("`umpire plan deliver` runs every check and shows the evidence.");
        }
        let why =
            format!("{} of {} completed. {}", counts.completed, counts.total, graph.why_nothing_is_ready());
        let is_unreadable = |kind| matches!(kind, PlanProblemKind::BrokenFile | PlanProblemKind::MissingFile);
        match (self.closed.clone(), graph.problems.first()) {
            (Some(outcome), _) => outcome,
            _ if counts.failed > 0 => Outcome::new(RunResult::NotAccepted, why)
                .next("Try again with `umpire tasks retry ID --hint \"...\"` and `umpire loop`."),
            _ if !self.parked.is_empty() => {
                Outcome::new(RunResult::NeedsPerson, format!("{why} {}", self.why_parked()))
                    .next("Settle that, then run `umpire loop` again.")
            }
            (_, Some(problem)) if is_unreadable(problem.kind) => Error::new(ErrorCode::Parse, why).into(),
            (_, Some(_)) => Error::new(ErrorCode::DependencyNotMet, why).into(),
            _ => Error::invalid_state(why).into(),
        }
    }

    fn why_parked(&self) -> String {
        let state = self.run.state();
        let last = state.tasks.iter().rev().find(|attempt| self.parked.contains(&attempt.task));
        last.and_then(|attempt| {
            Some(format!("{} is parked. {}", attempt.task, attempt.end.as_ref()?.summary))
        })
        .unwrap_or_default()
    }
}

/// Safe to repeat, and gives way to a move or a removal that the user made meanwhile.
fn move_task(plan: &Plan, id: &str, result: TaskResult, summary: &str) -> umpire_plan::Result<()> {
    let moved = match result {
        TaskResult::Parked => Ok(()),
        TaskResult::Failed => plan.make_move(id, Move::Fail { reason: summary }).and_then(|_| {
            plan.add_task_note(id, &format!("A try failed, and its work was set aside. {summary}")).map(drop)
        }),
        _ => {
            // Committed work must not be done again, even if the task was retried in the meantime.
            if plan.task(id).is_ok_and(|task| task.status == TaskStatus::Pending) {
                plan.make_move(id, Move::Claim)?;
            }
            plan.make_move(id, Move::Complete { duration: None }).map(drop)
        }
    };
    match moved {
        Err(PlanError::IllegalMove { .. } | PlanError::NoTask(_)) => Ok(()),
        moved => moved,
    }
}
