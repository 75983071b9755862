//! Carries out a loop's steps on the plan's files.
//!
//! A task is claimed before its run is recorded, and moved before its end is recorded. So whatever
//! a kill interrupts, the journal still names the run to ask.

mod briefing;
mod by_hand;

use std::sync::Arc;

pub(super) use by_hand::follow_with_task;
pub(crate) use by_hand::task_of;
use umpire_git::Head;
use umpire_plan::{LoopLock, Move, Plan, PlanPhase, Task, TaskStatus};

use super::children::Children;
use super::opening::new_id;
use crate::context::{RunContext, RunFiles};
use crate::error::{Error, Result};
use crate::home::Home;
use crate::model::{
    Question, Reply, RunEvent, RunSpec, RunState, RunStatus, Sequel, Tally, TaskEnd, TaskResult, Topic, Work,
    WorktreeEnd,
};
use crate::plan::{Planner, check_phase};
use crate::policy::{PlanFacts, PlanStep, TaskClosing};
use crate::review;
use crate::text::listed;
use crate::workspace::Workspace;

/// A plan while its loop works on it.
pub(super) struct TaskLoop {
    run: Arc<RunContext>,
    planner: Planner,
    /// Held while the loop guards the plan's files.
    lock: Option<LoopLock>,
    /// Where the workspace was when the loop went ahead.
    head: Head,
    taken_up: Vec<(String, String)>,
    tally: Option<Tally>,
    /// With the stamp that the files had. Absent when they have to be read again.
    seen: Option<(String, Arc<PlanFacts>)>,
}

impl TaskLoop {
    /// Fills `slot` as soon as there is something to let go of.
    pub async fn open(run: &Arc<RunContext>, workspace: &Workspace, slot: &mut Option<Self>) -> Result<()> {
        let (state, planner) = (run.state(), Planner::open(&run.store, &run.users_folder()).await?);
        let lock = planner.with(Plan::lock_loop).await?;
        if planner.began().await? > state.started_at {
            return Err(Error::invalid_state("This loop belongs to an earlier plan.")
                .next("Start a new one with `umpire loop`."));
        }
        let head = workspace.repo().head().await?;
        let mut opened = Self {
            run: run.clone(),
            planner,
            lock: None,
            head,
            taken_up: Vec::new(),
            tally: None,
            seen: None,
        };
        // The copy that a kill left counts only if a player was at work then.
        match state.open_tasks().next().is_some() {
            true => opened.enforce().await?,
            false => opened.planner.with(Plan::thaw).await?,
        }
        let phase = opened.planner.with(Plan::state).await?.map(|state| state.phase);
        if phase >= Some(PlanPhase::Deliver) {
            opened.tally = Some(review::tally(&run.store, &run.users_folder()).await?);
            *slot = Some(opened);
            return Ok(());
        }
        check_phase(phase)?;
        opened.taken_up = opened.planner.taken_up().await?;
        opened.planner.with(Plan::freeze).await?;
        let opened = slot.insert(Self { lock: Some(lock), ..opened });
        let total = opened.planner.with(Plan::tasks).await?.counts().total;
        let most_tasks = if let Work::Plan(work) = &state.spec.work { work.max_tasks } else { None };
        run.record(RunEvent::SittingBegan { most_tasks: most_tasks.unwrap_or(total + 5) }).await?;
        opened.show_commands().await
    }

    /// Takes back what a player may have changed, if anything has changed.
    pub async fn look(&mut self) -> Result<Arc<PlanFacts>> {
        let stamp = self.planner.with(|plan| Ok(plan.stamp())).await?;
        if let Some((_, facts)) = self.seen.as_ref().filter(|(seen, _)| *seen == stamp) {
            return Ok(facts.clone());
        }
        if self.lock.is_some() {
            self.enforce().await?;
        }
        let graph = self.planner.with(Plan::tasks).await?;
        let facts = Arc::new(PlanFacts { graph, taken_up: self.taken_up.clone(), tally: self.tally });
        self.seen = Some((stamp, facts.clone()));
        Ok(facts)
    }

    pub async fn carry_out(
        &mut self,
        step: PlanStep,
        children: &mut Children,
        workspace: &Workspace,
    ) -> Result<()> {
        self.seen = None;
        match step {
            PlanStep::StartTask { task, run } => self.start(&task, run, children, workspace).await,
            PlanStep::EndTask(closing) => {
                let run = closing.run.id.clone();
                self.end(*closing, children).await?;
                review::prepare(&self.run.store, workspace.repo(), &run).await;
                Ok(())
            }
            _ => self.close().await,
        }
    }

    async fn close(&mut self) -> Result<()> {
        let _only_loop = self.let_go().await?;
        if self.planner.with(Plan::tasks).await?.is_complete() {
            self.planner.with(|plan| plan.move_to(PlanPhase::Deliver)).await?;
        }
        self.tally = Some(review::tally(&self.run.store, &self.run.users_folder()).await?);
        Ok(())
    }

    /// Stops guarding the plan's files. No task may be running.
    pub async fn let_go(&mut self) -> Result<Option<LoopLock>> {
        let Some(lock) = self.lock.take() else { return Ok(None) };
        self.enforce().await?;
        self.planner.with(Plan::thaw).await.map(|()| Some(lock))
    }

    async fn start(
        &mut self,
        task: &Task,
        run: Option<String>,
        children: &mut Children,
        workspace: &Workspace,
    ) -> Result<()> {
        workspace.wait_for_branch(&self.head).await?;
        let state = self.run.state();
        let spec = self.spec_for(&state, task, workspace.repo().prefix()).await?;
        let (obstacle, id) = (self.obstacle(task, &spec).await?, task.id.clone());
        if task.status == TaskStatus::Pending {
            self.planner.with(move |plan| plan.make_move(&id, Move::Claim)).await?;
        }
        let from = workspace.repo().head().await?.commit;
        let started = |run, messages| RunEvent::TaskStarted { task: task.id.clone(), run, from, messages };
        if run.is_some() {
            self.taken_up.retain(|(id, _)| *id != task.id);
            return self.run.record(started(run, 0)).await;
        }
        if let Some(why) = obstacle {
            self.run.record(started(None, 0)).await?;
            let end = TaskEnd::without_work(TaskResult::Parked, &why);
            return self
                .run
                .record(RunEvent::TaskEnded { task: task.id.clone(), end, sequel: Sequel::default() })
                .await;
        }
        if self.run.is_reopened {
            self.close_unrecorded_runs(&state, children).await?;
        }
        let child = children.create(new_id(), spec, self.planner.seen_passing().await?, workspace).await?;
        self.run.record(started(Some(child.context.id().into()), state.progress.messages.len())).await?;
        children.launch(child);
        Ok(())
    }

    /// A kill can come after a task's run was made, and before the loop has recorded it. It has played no turn.
    async fn close_unrecorded_runs(&self, state: &RunState, children: &Children) -> Result<()> {
        for run in self.run.store.runs(self.run.project()).await? {
            let is_recorded = || state.plan.tasks.iter().any(|attempt| attempt.run.as_ref() == Some(&run.id));
            if run.parent.as_ref() == Some(&state.id)
                && run.status == RunStatus::Interrupted
                && !is_recorded()
            {
                let child = children.reopen(&run.id).await?;
                if child.context.state().spec.options.worktree {
                    child.give_up_worktree(WorktreeEnd::Discard).outcome().await;
                } else {
                    child.abandon().await?;
                }
            }
        }
        Ok(())
    }

    async fn end(&self, closing: TaskClosing, children: &mut Children) -> Result<()> {
        let TaskClosing { task, run, outcome, end, sequel, is_put_aside } = closing;
        let facts = note_results(&self.planner, &self.run.store.home, &run, &end).await?;
        if end.commit.is_some() && children.users_results.is_some() && facts.is_some() {
            children.users_results = facts;
        }
        if is_put_aside {
            children.reopen(&run.id).await?.put_aside(outcome).await?;
        } else if run.status == RunStatus::Interrupted {
            children.reopen(&run.id).await?.abandon().await?;
        }
        self.enforce().await?;
        self.planner.end_task(&task, &end, Some(&run)).await?;
        self.run.record(RunEvent::TaskEnded { task, end, sequel }).await
    }

    async fn enforce(&self) -> Result<()> {
        let in_play: Vec<_> = self.run.state().open_tasks().map(|(task, _)| task.to_owned()).collect();
        let taken_back = self.planner.with(move |plan| plan.enforce(&in_play)).await?;
        if taken_back.is_empty() {
            return Ok(());
        }
        let tasks = listed(taken_back.iter());
        self.run.notice(format!(
            "Changes to the files of {tasks} were taken back, and saved in .hermes-coding/removed. While a loop runs, \
             such changes count only if you make them through Umpire."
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

    /// Why the task must wait for the user.
    async fn obstacle(&self, task: &Task, spec: &RunSpec) -> Result<Option<String>> {
        if let Some(command) = self.unconfirmed(task.verify.iter().cloned().collect()).await?.pop() {
            return Ok(Some(format!(
                "Its command came with the repository, and you have not confirmed it: {command}"
            )));
        }
        let cannot_test =
            task.requires_tests() && spec.test_command.is_none() && matches!(spec.work, Work::Repair(_));
        Ok(cannot_test.then(|| {
            "It requires tests, and the project has no test command. Name one when you start the loop.".into()
        }))
    }
}

/// Tells the plan what a task's run saw of the tests: at its end if its work stays, or else at its start.
async fn note_results(
    planner: &Planner,
    home: &Home,
    run: &RunState,
    end: &TaskEnd,
) -> Result<Option<umpire_referee::TreeFacts>> {
    let has_landed = end.commit.is_some();
    let start = run.turns.first().map(|turn| &turn.base).filter(|_| !has_landed);
    let (Some(base), Some(command)) = (start.or(run.base.as_ref()), &run.spec.test_command) else {
        return Ok(None);
    };
    let facts = RunFiles::of(home, &run.id).facts(base)?;
    planner.note_results(command, &facts, has_landed).await.map(|()| Some(facts))
}
