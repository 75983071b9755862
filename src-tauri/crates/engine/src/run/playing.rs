//! A player's part of a turn: the prompt, its work, and the checkpoint after it.

use std::sync::atomic::Ordering;

use umpire_agents::{AgentError, Prompt, TurnEnd};
use umpire_git::ChangeKind;
use umpire_referee::Verdict;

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
        let state = self.state();
        let player = state
            .player(&turn.assignment.player)
            .cloned()
            .ok_or_else(|| Error::invalid_state("No such player."))?;
        let text = self.prompts.for_turn(&state, turn, self.feedback(&state, turn))?;
        let images =
            state.images.iter().map(|(_, image)| image.clone()).filter(|_| turn.kind().takes_messages());
        let prompt = Prompt { text: text.clone(), images: images.collect() };
        let has_news = !state.messages.is_empty() || !state.images.is_empty();
        let delivered = (has_news && turn.kind().takes_messages()).then_some(state.messages.len());
        drop(state);
        self.record(RunEvent::Prompt { text: text.clone() }).await?;

        let ended = if player.agent.is_me() {
            Ok(self.wait_for_user(turn, &text).await?)
        } else {
            self.converse(&player, turn, prompt).await?
        };
        self.put_branch_back(turn).await?;
        match ended {
            Ok(end) if end.cancelled && self.desk.step().is_cancelled() => {
                self.give_up_turn(turn, "It was stopped.").await?;
                Err(Error::interrupted())
            }
            Ok(end) => {
                self.mishaps = 0;
                let signals = read_signals(turn.kind(), &text, &end.reply);
                let after = self.referee.checkpoint().await?;
                let files = self.repo().changes(&turn.before, &after).await?;
                let deleted = files.iter().filter(|file| file.kind == ChangeKind::Deleted);
                let deleted: Vec<_> = deleted.map(|file| file.path.clone()).collect();
                self.spending.add(end.usage.and_then(|usage| usage.cost_usd).unwrap_or(0.0));
                self.record(RunEvent::Replied { after: after.clone(), files, signals, usage: end.usage })
                    .await?;
                self.keep_deleted_untracked_files(turn, &after, deleted).await?;
                match delivered {
                    Some(count) => self.record(RunEvent::MessagesDelivered { count }).await,
                    None => Ok(()),
                }
            }
            Err(error) => {
                self.give_up_turn(turn, &error.to_string()).await?;
                // The work has passed, and a last message that cannot be delivered changes nothing.
                if turn.kind() == TurnKind::Closing { Ok(()) } else { self.weather(&player, error).await }
            }
        }
    }

    /// What the referee said of the last try at this turn.
    fn feedback(&self, state: &RunState, turn: &Turn) -> Option<Feedback> {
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
        }?;
        let call = last.call.as_ref().filter(|_| !last.is_accepted())?;
        let output = self.files.load(&excerpt_file(last.number)).unwrap_or_default();
        Some(Feedback { call: call.feedback(), output, undone: call.verdict == Verdict::Foul })
    }

    async fn converse(
        &self,
        player: &Player,
        turn: &Turn,
        prompt: Prompt,
    ) -> Result<Result<TurnEnd, AgentError>> {
        let mut conversations = self.conversations.lock().await;
        let mut conversation = match conversations.remove(&player.name) {
            Some(conversation) => conversation,
            None => self.connect(player).await?,
        };
        let ended = streaming::stream_turn(&self.desk, conversation.as_mut(), turn, prompt).await;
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
        self.has_waited.store(false, Ordering::Relaxed);
        Ok(TurnEnd { reply: answer.text.unwrap_or_default(), ..TurnEnd::default() })
    }

    /// Commits made during a turn are the player's. They are kept aside, and the tree is judged.
    async fn put_branch_back(&self, turn: &Turn) -> Result<()> {
        let head = self.repo().head().await?;
        if head == turn.head {
            return Ok(());
        }
        // A player may have committed on the branch, and then left it.
        let left = match turn.head.branch.as_ref().filter(|_| head.branch != turn.head.branch) {
            Some(branch) => self.repo().commit_of(&format!("refs/heads/{branch}")).await.ok(),
            None => None,
        };
        let left = left.filter(|commit| Some(commit) != head.commit.as_ref());
        for (commit, ending) in [(head.commit, ""), (left, "-left")] {
            let Some(commit) = commit.filter(|commit| Some(commit) != turn.head.commit.as_ref()) else {
                continue;
            };
            let name = format!("{}/commits-{}{ending}", self.id(), turn.number);
            let kept = self.repo().keep_commit(&name, &commit).await?;
            self.notice(format!(
                "Commits made during the turn are kept under {kept}, and the branch was put back."
            ))
            .await?;
        }
        Ok(self.repo().move_head(&turn.head).await?)
    }

    /// Ends a turn that was not played to its end. It costs no round.
    pub(super) async fn give_up_turn(&self, turn: &Turn, reason: &str) -> Result<()> {
        self.set_aside(&turn.before, "The turn was interrupted.").await?;
        self.record(RunEvent::Uncharged { reason: reason.into() }).await?;
        self.leave(&turn.before).await
    }
}

pub(super) fn excerpt_file(turn: u32) -> String {
    format!("excerpt-{turn}.json")
}
