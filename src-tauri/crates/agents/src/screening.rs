//! A rule sees only what an agent asks about. For a deny rule to hold, the agent must also show the calls
//! that it would make unasked, which is called screening.

use tokio::sync::{mpsc, oneshot};
use umpire_rules::{Action, Rule, RuleKind};

use crate::acp::AcpLink;
use crate::program::Program;
use crate::turn::Turn;
use crate::{AgentError, AgentEvent, AgentSpec, KnownAgent, Launch, PermissionRequest, Permit};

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

/// Deny rules that Umpire cannot hold an agent to.
#[derive(Debug, PartialEq, Eq)]
pub struct Gap {
    pub rules: Vec<Rule>,
    /// A clause that starts in lower case.
    pub why: String,
}

/// `None` if Umpire sees all that these deny rules name. Starts Hermes to find out, and calls no model.
pub async fn gap(launch: &Launch, denied: &[Rule]) -> Result<Option<Gap>, AgentError> {
    use RuleKind::{Command, Edit, Tool};
    let (kinds, why): (&[_], _) = match launch.spec {
        AgentSpec::Known(KnownAgent::Claude) => return Ok(None),
        AgentSpec::Known(KnownAgent::Hermes) => {
            match AcpLink::why_unscreened(launch, Program::find(launch)?).await? {
                Some(why) => (&[Command, Tool], why),
                None => return Ok(None),
            }
        }
        AgentSpec::Known(KnownAgent::OpenCode) => (&[Tool], "it asks only about commands and edits"),
        AgentSpec::Known(KnownAgent::Codex) => {
            (&[Command, Tool], "it does not ask about what only reads, or what its own rules allow")
        }
        _ if launch.spec.can_ask() => (&[Command, Edit, Tool], "its own settings decide what it asks about"),
        _ => (&[Command, Edit, Tool], "it cannot ask"),
    };
    let rules: Vec<_> = denied.iter().filter(|rule| kinds.contains(&rule.kind)).cloned().collect();
    Ok((!rules.is_empty()).then(|| Gap { rules, why: why.to_owned() }))
}

/// For an agent that has started and turns out not to screen.
pub(crate) async fn go_on_without(launch: &Launch, why: &str, turn: &mut Turn) -> Result<(), AgentError> {
    let agent = launch.spec.label();
    if launch.screening == Screening::Required {
        return Err(AgentError::Unscreened { agent, why: why.to_owned() });
    }
    turn.notice(format!("Umpire cannot hold {agent} to your deny rules: {why}.")).await;
    Ok(())
}

/// Shows calls to the engine during one turn.
#[derive(Clone)]
pub(crate) struct Screener(pub mpsc::Sender<AgentEvent>);

impl Screener {
    /// `action` is the command or the edit, if the tool makes one.
    pub async fn screen(&self, tool: &str, action: Option<Action>) -> Permit {
        let action = action.unwrap_or_else(|| Action::Other { name: tool.to_owned() });
        let ((reply, answer), title, edits) = (oneshot::channel(), tool.to_owned(), Vec::new());
        let request = PermissionRequest { action, title, edits, expires_in: None, unasked: true, reply };
        let _ = self.0.send(AgentEvent::Permission(request)).await;
        answer.await.unwrap_or_else(|_| Permit::Deny { reason: "The turn is over.".to_owned() })
    }
}
