//! A player's part of a turn: the prompt, its work, and the checkpoint after it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use umpire_agents::{AgentError, Prompt, TurnEnd};
use umpire_referee::Verdict;

use super::watch::{Parted, Watch};
use super::{Run, streaming};
use crate::model::{Player, Question, Reply, RunEvent, RunState, Topic, Turn, TurnKind};
use crate::policy::{UMPIRE, goes_back_to_the_lead};
use crate::prompts::Feedback;
use crate::signals::read_signals;
use crate::{Error, Result};

impl Run {
    pub(super) async fn play(&mut self, turn: &Turn) -> Result<()> {
        if turn.assignment.player == UMPIRE {
            return self.play_merge(turn).await;
        }
        if turn.kind() == TurnKind::Strengthen && self.check_cost().is_err() {
            return self.give_up_turn(turn.number, &turn.before, "The cap on cost is reached.").await;
        }
        let state = self.state();
        let player = state
            .player(&turn.assignment.player)
            .cloned()
            .ok_or_else(|| Error::invalid_state("No such player."))?;
        let text = self.prompts.for_turn(&state, turn, self.feedback(&state, turn).await?)?;
        let images =
            state.images.iter().map(|(_, image)| image.clone()).filter(|_| turn.kind().takes_messages());
        let prompt = Prompt { text: text.clone(), images: images.collect() };
        let has_news = !state.messages.is_empty() || !state.images.is_empty();
        let delivered = (has_news && turn.kind().takes_messages()).then_some(state.messages.len());
        drop(state);

        let (ended, Parted { after, files, meanwhile }) = if player.agent.is_me() {
            self.record(RunEvent::Prompt { text: text.clone() }).await?;
            (Ok(self.wait_for_user(turn, &text).await?), self.end_users_turn(turn).await?)
        } else {
            let watch = Arc::new(self.begin_watch(turn, player.reports_its_edits()).await?);
            self.record(RunEvent::Prompt { text: text.clone() }).await?;
            // The checkpoint must be on record before the player overwrites what it holds.
            self.desk.umpire.home.flush_journal()?;
            let ended = self.converse(&player, turn, prompt, &watch).await?;
            let parted = self.part(turn, &watch).await?;
            if watch.switched.is_cancelled() && !ended.as_ref().is_ok_and(|end| !end.cancelled) {
                self.give_up_turn(turn.number, &parted.after, "You left the branch.").await?;
                return self.ask_about(turn, parted.meanwhile).await;
            }
            (ended, parted)
        };
        match ended {
            Ok(end) if end.cancelled && self.desk.step().is_cancelled() => {
                self.give_up_turn(turn.number, &after, "It was stopped.").await?;
                Err(Error::interrupted())
            }
            Ok(end) => {
                (self.mishaps, self.disturbances) = (0, 0);
                let signals = read_signals(turn.kind(), &text, &end.reply);
                self.spending.add(end.usage.and_then(|usage| usage.cost_usd).unwrap_or(0.0));
                self.record(RunEvent::Replied { after, files, signals, usage: end.usage }).await?;
                if let Some(count) = delivered {
                    self.record(RunEvent::MessagesDelivered { count }).await?;
                }
                // The work has passed before a last message, so nothing hangs on what the user does during it.
                if turn.kind() == TurnKind::Closing { Ok(()) } else { self.ask_about(turn, meanwhile).await }
            }
            Err(error) => {
                self.give_up_turn(turn.number, &after, &error.to_string()).await?;
                // The work has passed, and an extra turn that cannot be played changes nothing.
                if turn.kind().is_extra() {
                    return Ok(());
                }
                self.weather(&player, error).await?;
                self.ask_about(turn, meanwhile).await
            }
        }
    }

    /// All that changed is the turn's work, and the user's commits of it stay.
    async fn end_users_turn(&self, turn: &Turn) -> Result<Parted> {
        self.wait_for_branch(&turn.head).await?;
        let (head, after) = (self.repo().head().await?, self.referee.checkpoint().await?);
        self.take_in(turn, (&turn.base.tree, &turn.before, None), Vec::new(), &head).await?;
        self.has_waited.store(false, Ordering::Relaxed);
        Ok(Parted {
            files: self.repo().changes(&turn.before, &after).await?,
            after,
            meanwhile: Default::default(),
        })
    }

    /// What the referee said of the last try at this turn.
    async fn feedback(&self, state: &RunState, turn: &Turn) -> Result<Option<Feedback>> {
        let since = state.merging.as_ref().map_or(state.followed_up_at, |merging| merging.after_turn);
        let mut earlier =
            state.live_turns().rev().filter(|earlier| earlier.number > since && earlier.after.is_some());
        let last = match turn.kind() {
            // The Lead hears of its own round, or of a test of QA's that fails.
            TurnKind::Repair => {
                earlier.find(|earlier| !earlier.kind().is_workers() || goes_back_to_the_lead(state, earlier))
            }
            kind if kind.is_workers() && turn.assignment.attempt == 1 => None,
            kind => earlier
                .next()
                .filter(|earlier| earlier.kind() == kind && earlier.assignment.item == turn.assignment.item),
        };
        let refused = last.filter(|last| !last.is_accepted());
        let Some((last, call)) = refused.and_then(|last| Some((last, last.call.as_ref()?))) else {
            return Ok(None);
        };
        let (mut undone, mut kept) = (Vec::new(), Vec::new());
        if let (Verdict::Foul, Some(after), Some(left)) = (call.verdict(), &last.after, &last.left) {
            (undone, kept) = tokio::try_join!(
                self.repo().changed_paths(after, left),
                self.repo().changed_paths(&last.base.tree, left)
            )?;
        }
        let is_question = call.is_question();
        let output =
            self.files.load(&excerpt_file(last.number)).ok().filter(|_| !is_question).unwrap_or_default();
        Ok(Some(Feedback { call: call.feedback(), is_question, output, undone, kept }))
    }

    async fn converse(
        &self,
        player: &Player,
        turn: &Turn,
        prompt: Prompt,
        watch: &Arc<Watch>,
    ) -> Result<Result<TurnEnd, AgentError>> {
        let mut conversations = self.conversations.lock().await;
        let mut conversation = match conversations.remove(&player.name) {
            Some(conversation) => conversation,
            None => self.connect(player).await?,
        };
        let ended = streaming::stream_turn(&self.desk, conversation.as_mut(), turn, prompt, watch).await;
        let id = conversation.id();
        conversations.insert(player.name.clone(), conversation);
        if id != player.conversation {
            self.record(RunEvent::ConversationOpened { player: player.name.clone(), id }).await?;
        }
        ended
    }

    async fn wait_for_user(&self, turn: &Turn, prompt: &str) -> Result<TurnEnd> {
        let title = format!("Your {} turn, in your own editor", turn.kind().name());
        let question = Question::new(Topic::YourTurn, &title, prompt).field(
            "Your reply, if the prompt asks for one",
            "",
            true,
        );
        let answer = self.ask(question.choice(Reply::Yes, "I am done")).await?;
        let answer = answer.ok_or_else(|| self.needs_person(format!("{title}.")))?;
        Ok(TurnEnd { reply: answer.text.unwrap_or_default(), ..TurnEnd::default() })
    }
}

pub(super) fn excerpt_file(turn: u32) -> String {
    format!("excerpt-{turn}.json")
}
