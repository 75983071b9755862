//! Plays, judges and settles one turn. It knows no way of working: it does what the turn's [`Terms`] say.
//!
//! Each stage reads the run's state, does one thing and records it. So a run that is resumed goes on from its
//! last record, and no turn is paid for twice.

mod approvals;
mod committing;
mod fouls;
mod judging;
mod limits;
mod mishaps;
mod own_suite;
mod players;
mod playing;
mod recovery;
mod settling;
mod streaming;

use std::sync::Arc;

pub(crate) use players::Players;
use umpire_git::Winner;

use crate::context::RunContext;
use crate::error::Result;
use crate::model::{Assignment, RunEvent, Stage, Turn};
use crate::policy::{self, Terms, UMPIRE};
use crate::workspace::Workspace;

/// Takes a run's open turn through its stages.
pub(crate) struct Executor<'a> {
    pub run: &'a Arc<RunContext>,
    pub workspace: &'a mut Workspace,
    pub players: &'a mut Players,
    pub setbacks: &'a mut Setbacks,
}

/// How often a stage has had to be repeated. None may go on for ever.
#[derive(Default)]
pub(crate) struct Setbacks {
    /// Agent failures since the last turn that was played to its end.
    mishaps: u32,
    /// Commit hooks rewrote the open turn.
    rewrites: u32,
    /// The user's edits spoilt its run of the tests.
    disturbances: u32,
}

impl Executor<'_> {
    pub async fn begin(&mut self, assignment: Assignment) -> Result<()> {
        let repo = self.workspace.repo().clone();
        let (on_disk, head) = tokio::join!(self.workspace.take_in_edits(), repo.head());
        let (on_disk, head, state) = (on_disk?, head?, self.run.state());
        let last = state.turns.last().filter(|last| !last.rewound);
        if let Some(last) =
            last.filter(|last| last.head.branch != head.branch && last.number > state.progress.followed_up_at)
        {
            return self.workspace.wait_for_branch(&last.head).await;
        }
        if state.base.as_ref().is_some_and(|base| base.is_stale) {
            self.workspace.test_base_again(&on_disk).await?;
        }
        // The work of an interrupted try was never judged, so it counts as this turn's.
        let before = match last
            .filter(|last| last.was_interrupted())
            .and_then(|last| Some((last.left.as_ref()?, &last.before)))
        {
            Some((left, before)) => repo.weave(&on_disk, left, before, Winner::Current).await?.tree,
            None => on_disk,
        };
        let agent = state.player(&assignment.player).map_or(UMPIRE.into(), |player| player.label.clone());
        drop(state);
        let round = Some(self.run.state().round_of(&assignment));
        self.run.record(RunEvent::TurnStarted { assignment, round, agent, before, head }).await
    }

    /// Does the open turn's next stage.
    pub async fn advance(&mut self, turn: &Turn) -> Result<()> {
        if let Some(after) = turn.after.as_ref().filter(|_| self.run.has_waited()) {
            let meanwhile = self.workspace.take_in_later_changes(turn, after).await?;
            self.run.set_waited(false);
            // What the user changed while the run waited for them needs no second question.
            if meanwhile.is_some() {
                return self.workspace.wait_for_branch(&turn.head).await;
            }
        }
        let terms = self.terms(turn);
        match turn.stage {
            Stage::Playing => self.play(turn, &terms).await,
            Stage::Testing => self.judge(turn, terms).await,
            Stage::Called | Stage::Settled => self.settle(turn, &terms).await,
        }
    }

    fn terms(&self, turn: &Turn) -> Terms {
        policy::terms(&self.run.state(), turn)
    }
}
