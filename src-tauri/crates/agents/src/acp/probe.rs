//! Starts an agent only to learn about it, and calls no model.

use agent_client_protocol::v1::schema::NewSessionRequest;

use super::AcpClient;
use super::quirks::AcpQuirks;
use crate::client::Client;
use crate::error::AgentError;
use crate::login::LoggedIn;
use crate::program::Program;
use crate::screening::Screening;
use crate::setup::Setup;

/// The agent's version, and whether it is logged in.
pub(crate) async fn probe(
    setup: &Setup,
    program: Program,
    quirks: &'static AcpQuirks,
) -> Result<(Option<String>, LoggedIn), AgentError> {
    let mut client = AcpClient::start(setup, program, quirks, Vec::new())?;
    let found = async {
        let agent = client.initialize().await?;
        let logged_in = match (quirks.login_from_handshake)(&agent) {
            Some(logged_in) => logged_in,
            None => {
                let opened = client.request(NewSessionRequest::new(setup.workspace.clone())).await;
                // Only trying would tell, and that may open a browser.
                match opened {
                    Err(_) if client.could_log_in() => LoggedIn::Unknown,
                    opened => (quirks.login_from_new_session)(opened.map(drop)),
                }
            }
        };
        Ok((agent.agent_info.map(|info| info.version), logged_in))
    }
    .await;
    client.process().stop().await;
    found
}

pub(crate) async fn loads_screening_plugin(
    setup: Setup,
    program: Program,
    quirks: &'static AcpQuirks,
) -> Result<bool, AgentError> {
    let setup = Setup { screening: Screening::Wanted, marker: "survey".to_owned(), ..setup };
    let mut client = AcpClient::start(&setup, program, quirks, Vec::new())?;
    let started = client.initialize().await;
    client.process().stop().await;
    started.map(|_| client.why_unscreened().is_none())
}
