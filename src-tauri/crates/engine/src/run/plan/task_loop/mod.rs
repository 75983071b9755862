//! The loop: it hands ready tasks to runs of their own, and moves each task by that run's result alone.
//!
//! A task is claimed before its run is recorded, and moved before its end is recorded. So whatever
//! a kill interrupts, the journal still names the run to ask.

mod ending;
mod results;

use std::collections::HashSet;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use umpire_plan::{Move, Plan, PlanPhase, PlanProblemKind, Task, TaskGraph, TaskStatus};
use umpire_referee::Standing;

use crate::model::{
    Outcome, PlanWork, Question, Reply, RunEvent, RunResult, RunSpec, TaskEnd, TaskResult, Topic, Work,
};
use crate::narrator::listed;
use crate::plan::{Planner, Tally, check_phase};
use crate::policy::count;
use crate::run::{Origin, Run};
use crate::{Error, ErrorCode, Result};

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
    /// Where the workspace was when the loop went ahead.
    head: umpire_git::Head,
    /// Why no further task starts.
    closed: Option<Outcome>,
    /// What the tests say of the folder that the tasks' worktrees are made from.
    users_results: Option<Standing>,
    /// The user has been told so.
    is_one_at_a_time: bool,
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
            head: self.repo().head().await?,
            closed: None,
            users_results: None,
            is_one_at_a_time: false,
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
        Ok(task_loop.outcome(&graph, planner.tally().await?))
    }
}

impl TaskLoop<'_> {
    pub fn jobs(&self) -> usize {
        self.work.jobs.unwrap_or(1) as usize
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
            self.say_if_one_at_a_time().await?;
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
        if let Err(reached) = self.run.check_cost() {
            return Some(reached.into());
        }
        let message = "The loop has started as many tasks as it may, and more are ready.";
        (self.tasks_left == 0)
            .then(|| Error::new(ErrorCode::General, message).next("Run `umpire loop` again.").into())
    }

    async fn start(&mut self, task: &Task) -> Result<()> {
        self.run.wait_for_branch(&self.head).await?;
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
        let expected = self.expected_for(&spec).await?;
        let child = Run::create(&self.run.desk.umpire, spec, self.origin()).await?;
        child.expect(&expected)?;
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
        Origin::child(self.run, &self.halt)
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

    fn outcome(&self, graph: &TaskGraph, tally: Tally) -> Outcome {
        let counts = graph.counts();
        if graph.is_complete() {
            let Tally { proved, for_review, signed_off } = tally;
            let signed_off =
                if signed_off > 0 { format!(", {signed_off} signed off") } else { String::new() };
            let message = format!(
                "{} completed, and the plan is in deliver: {proved} proved, {for_review} for review{signed_off}.",
                count(counts.total as usize, "task")
            );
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
