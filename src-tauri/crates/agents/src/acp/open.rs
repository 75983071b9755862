//! The handshake, and opening or loading a conversation.

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    self, AgentCapabilities, AuthenticateRequest, ClientCapabilities, EnvVariable, Implementation,
    InitializeRequest, InitializeResponse, LoadSessionRequest, McpServerStdio, NewSessionRequest,
    ResumeSessionRequest, SessionConfigKind, SessionConfigOption, SessionConfigOptionCategory,
    SessionConfigSelectOptions, SessionId, SessionNotification, SessionUpdate, SetSessionConfigOptionRequest,
    SetSessionModeRequest, SubagentCapabilities,
};
use agent_client_protocol::{Error, JsonRpcRequest, UntypedMessage};
use serde_json::json;

use super::wire::Incoming;
use super::{AcpLink, Quirks, hermes};
use crate::session::Memory;
use crate::{AgentError, LoggedIn, McpServer, trouble};

impl AcpLink {
    pub(super) async fn initialize(&mut self) -> Result<InitializeResponse, AgentError> {
        let client = Implementation::new("umpire", env!("CARGO_PKG_VERSION"));
        let able = ClientCapabilities::new().subagents(SubagentCapabilities::new());
        let request =
            InitializeRequest::new(ProtocolVersion::V1).client_info(client).client_capabilities(able);
        let agent = self.call(request).await?;
        if agent.protocol_version != ProtocolVersion::V1 {
            let detail = format!("it speaks version {} of ACP, and Umpire version 1", agent.protocol_version);
            return Err(AgentError::CannotStart { agent: self.launch.spec.label(), detail });
        }
        // Its server reads the key only when it is told to.
        if self.quirks == Quirks::Antigravity && std::env::var_os("GEMINI_API_KEY").is_some() {
            self.call(AuthenticateRequest::new("gemini-api-key")).await?;
        }
        Ok(agent)
    }

    /// The agent's version and whether it is logged in, without a call to a model.
    pub async fn probe(&mut self) -> Result<(Option<String>, LoggedIn), AgentError> {
        let agent = self.initialize().await?;
        let logged_in = match self.quirks {
            // It offers its set-up, and its provider if it has one.
            Quirks::Hermes if agent.auth_methods.len() > 1 => LoggedIn::Yes,
            // Another version may list them otherwise, so only a conversation that fails says no.
            Quirks::Hermes => match self.call(NewSessionRequest::new(self.launch.workspace.clone())).await {
                Ok(_) => LoggedIn::Unknown,
                Err(_) => LoggedIn::No,
            },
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

        let (session, options) = match memory.id.clone() {
            None => {
                let new = NewSessionRequest::new(self.launch.workspace.clone());
                let new = self.call(new.mcp_servers(self.servers()).meta(self.meta())).await?;
                (memory.id, self.totals.cost) = (Some(new.session_id.to_string()), Some(0.0));
                (new.session_id, new.config_options)
            }
            Some(id) => {
                let id = SessionId::new(id);
                let loaded = self.load(&id, &agent.agent_capabilities).await?;
                (id, Some(loaded.ok_or_else(|| memory.lost(self.launch.spec.label()))?))
            }
        };
        if let Some(mode) = self.quirks.mode() {
            self.call(SetSessionModeRequest::new(session.clone(), mode)).await?;
        }
        self.choose_model(&session, options.unwrap_or_default()).await?;
        if self.quirks == Quirks::Hermes && !self.launch.mcp_servers.is_empty() {
            self.wire.process.let_log_catch_up().await;
            hermes::check_mcp(&self.wire.process.log())?;
            // A change of model drops its MCP tools, and a load brings them back.
            if self.launch.model.is_some() {
                self.load(&session, &agent.agent_capabilities).await?;
            }
        }
        Ok(session)
    }

    /// Gives the conversation's options, or `None` if the agent no longer has it.
    async fn load(
        &mut self,
        id: &SessionId,
        able: &AgentCapabilities,
    ) -> Result<Option<Vec<SessionConfigOption>>, AgentError> {
        let (workspace, servers, meta) = (self.launch.workspace.clone(), self.servers(), self.meta());
        let options = if able.load_session {
            match self
                .call(LoadSessionRequest::new(id.clone(), workspace).mcp_servers(servers).meta(meta))
                .await
            {
                // Hermes answers an unknown id with an empty success.
                Ok(loaded) if self.quirks == Quirks::Hermes && loaded.modes.is_none() => return Ok(None),
                loaded => loaded.map(|loaded| loaded.config_options),
            }
        } else if able.session_capabilities.resume.is_some() {
            let resume = ResumeSessionRequest::new(id.clone(), workspace).mcp_servers(servers).meta(meta);
            self.call(resume).await.map(|resumed| resumed.config_options)
        } else {
            return Ok(None);
        };
        match options {
            Err(AgentError::Failed { .. }) => Ok(None),
            options => options.map(|options| Some(options.unwrap_or_default())),
        }
    }

    fn servers(&self) -> Vec<schema::McpServer> {
        self.launch.mcp_servers.iter().map(stdio_server).collect()
    }

    /// With this tool on, Antigravity writes a skill file into the project.
    fn meta(&self) -> Option<schema::Meta> {
        let off = ("antigravity".to_owned(), json!({ "disabledTools": ["run_workflow"] }));
        (self.quirks == Quirks::Antigravity).then(|| [off].into_iter().collect())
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
        let option = options.into_iter().find(is_model);
        let chosen = match &option {
            Some(option) => {
                let choose =
                    SetSessionConfigOptionRequest::new(session.clone(), option.id.clone(), model.as_str());
                self.call(choose).await.map(drop)
            }
            None => {
                let params = json!({ "sessionId": session, "modelId": model });
                self.call(UntypedMessage { method: "session/set_model".to_owned(), params }).await.map(drop)
            }
        };
        chosen.map_err(|error| match error {
            AgentError::Failed { agent, detail } => {
                let offered = option.iter().flat_map(values).collect::<Vec<_>>().join(", ");
                let why = if offered.is_empty() { detail } else { format!("it offers {offered}") };
                let detail = trouble::brief(&format!("it did not take the model \"{model}\": {why}"));
                AgentError::Failed { agent, detail }
            }
            other => other,
        })
    }

    async fn call<R: JsonRpcRequest + 'static>(&mut self, request: R) -> Result<R::Response, AgentError> {
        let mut answer = self.wire.request(request);
        let mut silence = self.wire.process.start_up_limit();
        let answer: Option<Result<_, Error>> = loop {
            tokio::select! {
                biased;
                // Loading replays the whole conversation, which the journal already has.
                Some(message) = self.wire.incoming.recv() => self.replayed(message),
                answer = &mut answer => break answer,
                error = &mut silence => return Err(error),
            }
        };
        self.wire.settle(answer).await
    }

    fn replayed(&mut self, message: Incoming) {
        if let Incoming::Update(notification) = message
            && let SessionNotification { update: SessionUpdate::UsageUpdate(usage), .. } = *notification
            && let Some(cost) = usage.cost.filter(|cost| cost.currency == "USD")
        {
            self.totals.cost = Some(cost.amount);
        }
    }
}

fn values(option: &SessionConfigOption) -> Vec<String> {
    let SessionConfigKind::Select(select) = &option.kind else { return Vec::new() };
    let choices: Vec<_> = match &select.options {
        SessionConfigSelectOptions::Ungrouped(choices) => choices.iter().collect(),
        SessionConfigSelectOptions::Grouped(groups) => {
            groups.iter().flat_map(|group| &group.options).collect()
        }
        _ => Vec::new(),
    };
    choices.iter().map(|choice| choice.value.to_string()).collect()
}

fn stdio_server(server: &McpServer) -> schema::McpServer {
    let env = server.env.iter().map(|(name, value)| EnvVariable::new(name, value)).collect();
    schema::McpServer::Stdio(
        McpServerStdio::new(&server.name, &server.command).args(server.args.clone()).env(env),
    )
}
