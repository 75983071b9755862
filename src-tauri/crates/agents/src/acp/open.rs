//! The handshake, and opening or loading a conversation.

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    self, EnvVariable, Implementation, InitializeRequest, InitializeResponse, LoadSessionRequest,
    McpServerStdio, NewSessionRequest, SessionConfigOption, SessionConfigOptionCategory, SessionId,
    SetSessionConfigOptionRequest, SetSessionModeRequest,
};
use agent_client_protocol::{Error, JsonRpcRequest, UntypedMessage};
use serde_json::json;

use super::{AcpLink, Quirks};
use crate::session::Memory;
use crate::{AgentError, LoggedIn, McpServer};

impl AcpLink {
    async fn initialize(&mut self) -> Result<InitializeResponse, AgentError> {
        let client = Implementation::new("umpire", env!("CARGO_PKG_VERSION"));
        let agent = self.call(InitializeRequest::new(ProtocolVersion::V1).client_info(client)).await?;
        if agent.protocol_version != ProtocolVersion::V1 {
            let detail = format!("it speaks version {} of ACP, and Umpire version 1", agent.protocol_version);
            return Err(AgentError::CannotStart { agent: self.launch.spec.label(), detail });
        }
        Ok(agent)
    }

    /// The agent's version and whether it is logged in, without a call to a model.
    pub async fn probe(&mut self) -> Result<(Option<String>, LoggedIn), AgentError> {
        let agent = self.initialize().await?;
        let logged_in = match self.quirks {
            // It offers its set-up, and its provider if it has one.
            Quirks::Hermes if agent.auth_methods.len() > 1 => LoggedIn::Yes,
            Quirks::Hermes => LoggedIn::No,
            // It finds out only when it is prompted.
            Quirks::OpenCode => LoggedIn::Unknown,
            _ => match self.call(NewSessionRequest::new(self.launch.workspace.clone())).await {
                Ok(_) if self.quirks != Quirks::None => LoggedIn::Yes,
                Err(AgentError::NotLoggedIn { .. }) => LoggedIn::No,
                _ => LoggedIn::Unknown,
            },
        };
        Ok((agent.agent_info.map(|info| info.version), logged_in))
    }

    pub(super) async fn open(&mut self, memory: &mut Memory) -> Result<SessionId, AgentError> {
        let agent = self.initialize().await?;
        self.takes_images = agent.agent_capabilities.prompt_capabilities.image;

        let workspace = self.launch.workspace.clone();
        let servers: Vec<_> = self.launch.mcp_servers.iter().map(stdio_server).collect();
        let (session, options) = match memory.id.clone() {
            None => {
                let new = self.call(NewSessionRequest::new(workspace).mcp_servers(servers)).await?;
                memory.id = Some(new.session_id.to_string());
                (new.session_id, new.config_options)
            }
            Some(_) if !agent.agent_capabilities.load_session => {
                return Err(memory.lost(self.launch.spec.label()));
            }
            Some(id) => {
                let load = LoadSessionRequest::new(id.clone(), workspace).mcp_servers(servers);
                match self.call(load).await {
                    // Hermes answers an unknown id with an empty success.
                    Ok(loaded) if self.quirks == Quirks::Hermes && loaded.modes.is_none() => {
                        return Err(memory.lost(self.launch.spec.label()));
                    }
                    Ok(loaded) => (SessionId::new(id), loaded.config_options),
                    Err(AgentError::Failed { .. }) => return Err(memory.lost(self.launch.spec.label())),
                    Err(error) => return Err(error),
                }
            }
        };
        if self.quirks == Quirks::Codex {
            self.call(SetSessionModeRequest::new(session.clone(), "read-only")).await?;
        }
        self.choose_model(&session, options.unwrap_or_default()).await?;
        Ok(session)
    }

    async fn choose_model(
        &mut self,
        session: &SessionId,
        options: Vec<SessionConfigOption>,
    ) -> Result<(), AgentError> {
        // Gemini CLI got its model on the command line.
        let Some(model) = self.launch.model.clone().filter(|_| self.quirks != Quirks::Gemini) else {
            return Ok(());
        };
        let is_model =
            |option: &SessionConfigOption| option.category == Some(SessionConfigOptionCategory::Model);
        match options.into_iter().find(is_model) {
            Some(option) => {
                self.call(SetSessionConfigOptionRequest::new(session.clone(), option.id, model.as_str()))
                    .await?;
            }
            None => {
                let params = json!({ "sessionId": session, "modelId": model });
                self.call(UntypedMessage { method: "session/set_model".to_owned(), params }).await?;
            }
        }
        Ok(())
    }

    async fn call<R: JsonRpcRequest + 'static>(&mut self, request: R) -> Result<R::Response, AgentError> {
        let mut answer = self.wire.request(request);
        let silence = self.wire.process.start_up_limit();
        tokio::pin!(silence);
        let answer: Option<Result<_, Error>> = loop {
            tokio::select! {
                answer = &mut answer => break answer,
                // Loading replays the whole conversation, which the journal already has.
                Some(_) = self.wire.incoming.recv() => {}
                error = &mut silence => return Err(error),
            }
        };
        self.wire.settle(answer).await
    }
}

fn stdio_server(server: &McpServer) -> schema::McpServer {
    let env = server.env.iter().map(|(name, value)| EnvVariable::new(name, value)).collect();
    schema::McpServer::Stdio(
        McpServerStdio::new(&server.name, &server.command).args(server.args.clone()).env(env),
    )
}
