//! A rule sees only what an agent asks about. For a deny rule to hold, the agent must also show the calls
//! that it would make unasked, which is called screening.

use tokio::sync::{mpsc, oneshot};
use umpire_rules::Action;

use crate::event::{AgentEvent, PermissionRequest, Permit};

/// Whether an agent has to show the calls that it would make unasked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Screening {
    /// There is no deny rule.
    #[default]
    Off,
    /// An agent that turns out to ignore it plays all the same, with a notice.
    Wanted,
    /// Such an agent is stopped.
    Required,
}

/// Shows calls to the engine during one turn.
#[derive(Clone)]
pub(crate) struct Screener(pub mpsc::Sender<AgentEvent>);

impl Screener {
    /// `action` is the command or the edit, if the tool makes one.
    pub async fn screen(&self, tool: &str, action: Option<Action>) -> Permit {
        let action = action.unwrap_or_else(|| Action::Other { name: tool.to_owned() });
        let (reply, answer) = oneshot::channel();
        let request = PermissionRequest {
            action,
            title: tool.to_owned(),
            edits: Vec::new(),
            deletions: Vec::new(),
            details: Vec::new(),
            expires_in: None,
            unasked: true,
            reply,
        };
        let _ = self.0.send(AgentEvent::Permission(request)).await;
        answer.await.unwrap_or_else(|_| Permit::Deny { reason: "The turn is over.".to_owned() })
    }
}
