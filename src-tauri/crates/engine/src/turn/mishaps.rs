//! What follows an agent's error: another try, a wait for its usage limit, or its fallback.

use std::time::{Duration, SystemTime};

use umpire_agents::AgentError;

use super::Executor;
use crate::context::LOOK_AGAIN;
use crate::error::Result;
use crate::model::{Millis, Player, RunEvent, now};

/// How long to wait for a usage limit whose end the agent does not name, and how often.
const UNDATED_LIMIT: Duration = Duration::from_secs(15 * 60);
const MOST_LIMITS_IN_A_ROW: u32 = 32;

impl Executor<'_> {
    /// Returns once the turn is worth playing again.
    pub(super) async fn recover_from_error(&mut self, player: &Player, error: AgentError) -> Result<()> {
        self.setbacks.mishaps += 1;
        let options = &self.run.state().spec.options;
        let has_fallback = options.fallback.as_ref().is_some_and(|fallback| *fallback != player.agent);
        let gives_up = options.gives_up_at_usage_limit && self.run.is_child && !has_fallback;
        match &error {
            AgentError::UsageLimit { resets_at, .. }
                if !gives_up && self.setbacks.mishaps <= MOST_LIMITS_IN_A_ROW =>
            {
                self.sit_out_limit(player, *resets_at).await
            }
            AgentError::ConversationLost { .. } if self.setbacks.mishaps <= 2 => {
                self.run.record(RunEvent::ConversationOpened { player: player.name.clone(), id: None }).await
            }
            AgentError::Unplayed { .. } if self.setbacks.mishaps <= 2 => Ok(()),
            // A `cmd:` program that fails would only fail again.
            AgentError::Crashed { .. } if self.setbacks.mishaps == 1 && player.has_memory => Ok(()),
            _ => Err(error.into()),
        }
    }

    async fn sit_out_limit(&mut self, limited: &Player, resets_at: Option<SystemTime>) -> Result<()> {
        let fallback =
            self.run.state().spec.options.fallback.clone().filter(|fallback| *fallback != limited.agent);
        if let Some(agent) = fallback {
            let player = Player::new(&limited.name, &agent)?;
            self.players.close(&limited.name).await;
            self.run.notice(format!("{} takes over from {}.", player.label, limited.label)).await?;
            return self.run.record(RunEvent::PlayerReplaced { player }).await;
        }
        let ahead = resets_at.and_then(|time| time.duration_since(SystemTime::now()).ok());
        // A reset that has just passed gets a short wait, which grows if the limit is still there.
        let passed = resets_at.map(|_| Duration::from_secs(1 << self.setbacks.mishaps.min(10)));
        let until = now() + ahead.or(passed).unwrap_or(UNDATED_LIMIT).as_millis() as Millis;
        let reason =
            format!("{} is at its usage limit until {}.", limited.label, crate::text::local_time(until));
        self.run.record(RunEvent::Paused { reason, until: Some(until) }).await?;
        self.run.set_waited(true);
        // By the wall clock, since a timer stands still while a laptop sleeps.
        let waited = self.run.interruptible(async {
            while now() < until && self.run.state().waiting.paused_because.is_some() {
                tokio::time::sleep(LOOK_AGAIN).await;
            }
        });
        let waited = waited.await;
        let still_wanted = self.run.state().waiting.pause_requested;
        self.run.record(RunEvent::Resumed).await?;
        if still_wanted {
            self.run.record(RunEvent::PauseRequested).await?;
        }
        waited
    }
}
