//! ACP's `authenticate`, for an agent that has asked for it.

use std::collections::VecDeque;
use std::time::Duration;

use agent_client_protocol::v1::schema::{AuthMethod, AuthenticateRequest};

use super::AcpClient;
use crate::turn::Turn;

/// Long enough for a person to log in, should the agent open a browser.
const PATIENCE: Duration = Duration::from_secs(120);

/// The ways to try, in order: a stored login, a key, and the first of those that may need a person.
/// One that needs a terminal is for the user to run.
pub(super) fn worth_trying(offered: &[AuthMethod]) -> VecDeque<AuthMethod> {
    let kind = |method: &AuthMethod| {
        let words = format!("{} {}", method.id(), method.name()).to_lowercase();
        let has = |signs: &[&str]| signs.iter().any(|sign| words.contains(sign));
        [has(&["cached", "stored", "saved", "existing"]), has(&["key", "token"])].iter().position(|is| *is)
    };
    let (mut quiet, others): (Vec<_>, Vec<_>) = offered
        .iter()
        .filter(|method| matches!(method, AuthMethod::Agent(_)))
        .partition(|method| kind(method).is_some());
    quiet.sort_by_key(|method| kind(method));
    quiet.into_iter().chain(others.into_iter().take(1)).cloned().collect()
}

impl AcpClient {
    /// Whether the last error asked for a login that Umpire could try.
    pub(super) fn could_log_in(&self) -> bool {
        self.connection.wants_login && !self.logins.is_empty()
    }

    /// Says whether the agent took one of the ways that were left.
    pub(super) async fn log_in(&mut self, turn: &mut Turn) -> bool {
        while let Some(method) = self.logins.pop_front() {
            let agent = &self.setup.agent.label;
            turn.notice(format!("{agent} asks for a login, so Umpire tries \"{}\".", method.name())).await;
            let request = self.request(AuthenticateRequest::new(method.id().clone()));
            if matches!(tokio::time::timeout(PATIENCE, request).await, Ok(Ok(_))) {
                return true;
            }
        }
        false
    }
}
