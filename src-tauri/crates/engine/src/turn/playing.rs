//! A player's part of a turn: the prompt, its work, and the checkpoint after it.

use std::sync::Arc;

use umpire_agents::{AgentError, Prompt, TurnEnd};
use umpire_git::{Purpose, Shift, TreeId, Winner};
use umpire_referee::Verdict;

use super::Executor;
use crate::error::{Error, Result};
use crate::model::{Mishap, Player, Question, Reply, RunEvent, RunState, Signals, Topic, Turn};
use crate::policy::{self, Judged, Move, Terms};
use crate::prompts::{Feedback, Shown};
use crate::replies::read_signals;
use crate::text::{listed, unified};
use crate::workspace::{Parted, without_work_of};

impl Executor<'_> {
    pub(super) async fn play(&mut self, turn: &Turn, terms: &Terms) -> Result<()> {
        if let Some(umpires_move) = &terms.playing.umpires_move {
            return self.make_move(turn, umpires_move).await;
        }
        if terms.playing.needs_room_under_cap && self.run.check_cost().is_err() {
            return self
                .give_up(turn, &turn.before, "The cap on cost is reached.", Some(Mishap::CapReached))
                .await;
        }
        let player = self.run.state().player(&turn.assignment.player).cloned();
        let player = player.ok_or_else(|| Error::invalid_state("No such agent."))?;
        let prompt = self.write_prompt(turn, terms).await?;
        let text = prompt.text.clone();

        let (ended, Parted { after, files, meanwhile }) = if player.agent.is_me() {
            self.run.record(RunEvent::Prompt { text: text.clone() }).await?;
            (Ok(self.wait_for_user(turn, &text).await?), self.end_users_turn(turn).await?)
        } else {
            let watch =
                Arc::new(self.workspace.watcher().begin_watch(turn, player.reports_its_edits()).await?);
            self.run.record(RunEvent::Prompt { text: text.clone() }).await?;
            // The checkpoint must be on record before the player overwrites what it holds.
            self.run.store.home.flush_journal()?;
            let ended =
                self.players.converse(&player, (prompt, &terms.playing), self.workspace, &watch).await?;
            if let Ok(TurnEnd { usage: Some(usage), cancelled, .. }) = ended {
                self.run.spending.add(usage.cost_usd.unwrap_or(0.0));
                if cancelled {
                    self.run.record(RunEvent::Used { usage }).await?;
                }
            }
            if ended.as_ref().is_ok_and(|end| end.cancelled && !end.is_unsent) {
                self.note_messages_heard(turn.number).await?;
            }
            let parted = self.workspace.watcher().part(turn, &watch).await?;
            if watch.switched.is_cancelled() && !ended.as_ref().is_ok_and(|end| !end.cancelled) {
                self.give_up(turn, &parted.after, "You left the branch.", None).await?;
                return self.workspace.ask_about(turn, parted.meanwhile).await;
            }
            (ended, parted)
        };
        let is_stopped = self.run.step().is_cancelled();
        match ended {
            Ok(TurnEnd { cancelled: true, .. }) | Err(AgentError::Interrupted { .. }) if is_stopped => {
                self.give_up(turn, &after, "It was stopped.", None).await?;
                return Err(Error::interrupted());
            }
            Ok(TurnEnd { cancelled: true, .. }) if terms.playing.time_limit.is_some() => {
                self.give_up(turn, &after, "It ran out of time.", Some(Mishap::OutOfTime)).await?
            }
            Ok(end) => {
                (self.setbacks.mishaps, self.setbacks.disturbances) = (0, 0);
                let signals = read_signals(terms.playing.reply, &text, &end.reply);
                self.run.record(RunEvent::Replied { after, files, signals, usage: end.usage }).await?;
            }
            Err(error) => self.fail(turn, terms, (&player, error), &after).await?,
        }
        if terms.playing.minds_users_changes {
            self.workspace.ask_about(turn, meanwhile).await
        } else {
            Ok(())
        }
    }

    async fn fail(
        &mut self,
        turn: &Turn,
        terms: &Terms,
        (player, error): (&Player, AgentError),
        now: &TreeId,
    ) -> Result<()> {
        self.give_up(turn, now, &error.to_string(), Some(Mishap::AgentFailed)).await?;
        if terms.is_optional { Ok(()) } else { self.recover_from_error(player, error).await }
    }

    /// Ends a turn that was not played to its end. It costs no round, and its work stays for the next try, if any.
    pub(super) async fn give_up(
        &self,
        turn: &Turn,
        now: &TreeId,
        reason: &str,
        mishap: Option<Mishap>,
    ) -> Result<()> {
        // The user's changes have joined it meanwhile.
        let turn = self.run.turn(turn.number)?;
        let terms = self.terms(&turn);
        self.run.record(RunEvent::Uncharged { reason: reason.into(), mishap }).await?;
        if terms.judging.by == Judged::Never {
            return self
                .workspace
                .undo_and_end_turn(now, &turn.before, "This turn may change no file.")
                .await;
        }
        if terms.is_optional {
            return self
                .workspace
                .undo_and_end_turn(now, &turn.before, "The added tests were not finished.")
                .await;
        }
        let files = self.workspace.repo().changed_paths(&turn.before, now).await?;
        if !files.is_empty() {
            self.run
                .notice(format!("The turn's unfinished work stays in the folder: {}", listed(files.iter())))
                .await?;
        }
        self.run.record(RunEvent::turn_ends_at(now)).await
    }

    /// For a turn that was cut short after its prompt arrived. A player that will remember that must not get it twice.
    pub(super) async fn note_messages_heard(&self, number: u32) -> Result<()> {
        let (state, turn) = (self.run.state(), self.run.turn(number)?);
        let remembers =
            state.player(&turn.assignment.player).is_some_and(|player| player.conversation.is_some());
        match turn.offered.filter(|_| remembers) {
            Some((count, _)) => self.run.record(RunEvent::MessagesDelivered { count }).await,
            None => Ok(()),
        }
    }

    async fn make_move(&self, turn: &Turn, umpires_move: &Move) -> Result<()> {
        let (repo, before) = (self.workspace.repo(), &turn.before);
        let (made, after) = match umpires_move {
            Move::Nothing => (before.clone(), before.clone()),
            Move::Lay(tree) => {
                self.workspace
                    .pass(Shift { from: before, to: tree, branch: None, purpose: Purpose::Add })
                    .await?;
                (tree.clone(), self.workspace.referee.checkpoint().await?)
            }
            Move::Withdraw { turn, reason } => {
                let earlier = self.run.turn(*turn)?;
                let left = earlier.left.as_ref().unwrap_or(&earlier.before);
                let without = repo.weave(before, left, &earlier.before, Winner::Incoming).await?.tree;
                self.workspace.undo(before, &without, reason).await?;
                (without.clone(), without)
            }
        };
        let files = repo.changes(before, &made).await?;
        self.run.record(RunEvent::Replied { after, files, signals: Signals::default(), usage: None }).await
    }

    /// Also records which of the waiting messages it holds.
    async fn write_prompt(&self, turn: &Turn, terms: &Terms) -> Result<Prompt> {
        let (state, repo) = (self.run.state(), self.workspace.repo());
        let briefing = policy::briefing(&state, turn);
        let shown: Vec<_> = briefing.work_of.iter().filter_map(|number| state.turn(*number)).collect();
        let mut diff = String::new();
        if !shown.is_empty() {
            let before = without_work_of(repo, &turn.base.tree, &shown).await?;
            diff = unified(&repo.diff(&before, &turn.base.tree, None).await?);
        }
        let (messages, images) = match terms.playing.takes_messages {
            true => (&state.progress.messages[..], &state.progress.images[..]),
            false => (&[][..], &[][..]),
        };
        let shown = Shown {
            feedback: self.feedback(&state, briefing.refused).await?,
            failure: briefing.failure_of.map(|turn| self.run.files.excerpt(turn)).unwrap_or_default(),
            diff,
            messages: messages.iter().map(|message| message.text.clone()).collect(),
        };
        let text = self.run.prompts.for_turn(&state, turn, briefing, shown)?;
        if !messages.is_empty() || !images.is_empty() {
            self.run.record(RunEvent::MessagesOffered { count: messages.len() }).await?;
        }
        let images =
            images.iter().chain(messages.iter().flat_map(|message| &message.images)).cloned().collect();
        Ok(Prompt { text, images })
    }

    /// What the referee said of that turn.
    async fn feedback(&self, state: &RunState, refused: Option<u32>) -> Result<Option<Feedback>> {
        let last = refused.and_then(|number| state.turn(number));
        let Some((last, call)) = last.and_then(|last| Some((last, last.call.as_ref()?))) else {
            return Ok(None);
        };
        let (repo, mut undone, mut kept) = (self.workspace.repo(), Vec::new(), Vec::new());
        if let (Verdict::Foul, Some(after), Some(left)) = (call.verdict(), &last.after, &last.left) {
            (undone, kept) =
                tokio::try_join!(repo.changed_paths(after, left), repo.changed_paths(&last.base.tree, left))?;
        }
        let is_question = call.is_question();
        // What the tests said of files that have been undone since would mislead.
        let output = if is_question || !undone.is_empty() {
            String::new()
        } else {
            self.run.files.excerpt(last.number)
        };
        Ok(Some(Feedback { call: call.feedback(), is_question, output, undone, kept }))
    }

    async fn wait_for_user(&self, turn: &Turn, prompt: &str) -> Result<TurnEnd> {
        let title = format!("Your {} turn, in your own editor", turn.kind().name());
        let question = Question::new(Topic::YourTurn, &title, prompt).field(
            "Your reply, if the prompt asks for one",
            "",
            true,
        );
        let answer = self.run.ask(question.choice(Reply::Yes, "I am done")).await?;
        let answer = answer.ok_or_else(|| self.run.needs_person(format!("{title}.")))?;
        Ok(TurnEnd { reply: answer.text.unwrap_or_default(), ..TurnEnd::default() })
    }

    /// All that changed is the turn's work, and the user's commits of it stay.
    async fn end_users_turn(&self, turn: &Turn) -> Result<Parted> {
        let workspace = &*self.workspace;
        workspace.wait_for_branch(&turn.head).await?;
        let (head, after) = (workspace.repo().head().await?, workspace.referee.checkpoint().await?);
        workspace.take_in(turn, (&turn.base.tree, &turn.before, None), Vec::new(), &head).await?;
        self.run.set_waited(false);
        Ok(Parted {
            files: workspace.repo().changes(&turn.before, &after).await?,
            after,
            meanwhile: Default::default(),
        })
    }
}
