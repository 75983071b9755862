//! What follows an agent's error: another try, a wait for its usage limit, or its fallback.

use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use umpire_agents::AgentError;

use super::Run;
use super::desk::LOOK_AGAIN;
use super::players::player;
use crate::Result;
use crate::model::{Millis, Player, RunEvent, now};

/// How long to wait for a usage limit whose end the agent does not name, and how often.
const UNDATED_LIMIT: Duration = Duration::from_secs(15 * 60);
const MOST_LIMITS_IN_A_ROW: u32 = 32;

impl Run {
    /// Returns once the turn is worth playing again.
    pub(super) async fn weather(&mut self, player: &Player, error: AgentError) -> Result<()> {
        self.mishaps += 1;
        match &error {
            AgentError::UsageLimit { resets_at, .. } if self.mishaps <= MOST_LIMITS_IN_A_ROW => {
                self.sit_out_limit(player, *resets_at).await
            }
            AgentError::ConversationLost { .. } if self.mishaps <= 2 => {
                self.record(RunEvent::ConversationOpened { player: player.name.clone(), id: None }).await
            }
            // A `cmd:` program that fails would only fail again.
            AgentError::Crashed { .. } if self.mishaps == 1 && player.has_memory => Ok(()),
            _ => Err(error.into()),
        }
    }

    async fn sit_out_limit(&mut self, limited: &Player, resets_at: Option<SystemTime>) -> Result<()> {
        let fallback =
            self.state().spec.options.fallback.clone().filter(|fallback| *fallback != limited.agent);
        if let Some(agent) = fallback {
            let player = player(&limited.name, &agent)?;
            if let Some(mut conversation) = self.conversations.get_mut().remove(&limited.name) {
                conversation.close().await;
            }
            self.notice(format!("{} takes over from {}.", player.label, limited.label)).await?;
            return self.record(RunEvent::PlayerReplaced { player }).await;
        }
        let ahead = resets_at.and_then(|time| time.duration_since(SystemTime::now()).ok());
        // A reset that has just passed gets a short wait, which grows if the limit is still there.
        let passed = resets_at.map(|_| Duration::from_secs(1 << self.mishaps.min(10)));
        let until = now() + ahead.or(passed).unwrap_or(UNDATED_LIMIT).as_millis() as Millis;
        let reason =
            format!("{} is at its usage limit until {}.", limited.label, crate::text::local_time(until));
        self.record(RunEvent::Paused { reason, until: Some(until) }).await?;
        self.has_waited.store(true, Ordering::Relaxed);
        // By the wall clock, since a timer stands still while a laptop sleeps.
        let waited = self.desk.interruptible(async {
            while now() < until && self.state().paused_because.is_some() {
                tokio::time::sleep(LOOK_AGAIN).await;
            }
        });
        let waited = waited.await;
        let still_wanted = self.state().pause_requested;
        self.record(RunEvent::Resumed).await?;
        if still_wanted {
            self.record(RunEvent::PauseRequested).await?;
        }
        waited
    }
}
