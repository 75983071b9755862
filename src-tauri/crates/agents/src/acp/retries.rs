//! Agents retry a provider's error, some for minutes or hours, and ACP has no word for that.

use std::time::Duration;

use tokio::time::Instant;

use crate::error::AgentError;
use crate::excerpt::short_line;
use crate::failure::{self, Identity};
use crate::turn::Turn;

/// A limit that outlasts either of these is Umpire's to wait for.
const MOST_TRIES: usize = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(90);

/// The provider's errors since the model last answered.
pub(super) struct Retries {
    agent: Identity,
    tries: usize,
    limit: Option<(Instant, AgentError)>,
}

impl Retries {
    pub fn new(agent: Identity) -> Self {
        Self { agent, tries: 0, limit: None }
    }

    pub async fn note(&mut self, error: &str, turn: &mut Turn) {
        turn.notice(format!("{} got an error from its provider: {}", self.agent.label, short_line(error)))
            .await;
        self.tries += 1;
        let error = failure::reported(&self.agent, error);
        self.limit = matches!(error, AgentError::UsageLimit { .. }).then(|| (Instant::now(), error));
    }

    /// The model has answered.
    pub fn forget(&mut self) {
        (self.tries, self.limit) = (0, None);
    }

    pub fn lasting_limit(&mut self) -> Option<AgentError> {
        let lasts =
            |(since, _): &mut (Instant, _)| self.tries >= MOST_TRIES || since.elapsed() > LONGEST_WAIT;
        self.limit.take_if(lasts).map(|(_, error)| error)
    }
}
