//! Agents retry a provider's error, some for minutes or hours, and ACP has no word for that.

use std::time::Duration;

use tokio::time::Instant;

use crate::turn::Turn;
use crate::{AgentError, AgentSpec, trouble};

/// A limit that outlasts either of these is Umpire's to wait for.
const MOST_TRIES: usize = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(90);

pub(super) struct Retries {
    spec: AgentSpec,
    tries: usize,
    limit: Option<(Instant, AgentError)>,
}

impl Retries {
    pub fn new(spec: AgentSpec) -> Self {
        Self { spec, tries: 0, limit: None }
    }

    pub async fn note(&mut self, error: &str, turn: &mut Turn) {
        turn.notice(format!(
            "{} got an error from its provider: {}",
            self.spec.label(),
            trouble::brief(error)
        ))
        .await;
        self.tries += 1;
        let error = trouble::explain(&self.spec, error);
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

/// `[Retry 1/10] the error. Retrying in 4s...`
pub(super) fn in_gemini_thought(thought: &str) -> Option<&str> {
    Some(thought.strip_prefix("[Retry ")?.split_once("] ")?.1)
}

/// `small=true` marks the request for a title.
pub(super) fn in_opencode_log(log: &str) -> impl Iterator<Item = &str> {
    let failures =
        log.lines().filter(|line| line.contains(r#"message="stream error""#) && line.contains("small=false"));
    failures.filter_map(|line| Some(line.split_once("error.error=")?.1.trim_matches('"')))
}
