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

use super::connection::Incoming;
use super::{AcpClient, login};
use crate::client::ResumePoint;
use crate::error::AgentError;
use crate::excerpt::short_line;
use crate::setup::McpServer;

impl AcpClient {
    pub(super) async fn initialize(&mut self) -> Result<InitializeResponse, AgentError> {
        if let Some(agent) = &self.handshake {
            return Ok(agent.clone());
        }
        let client = Implementation::new("umpire", env!("CARGO_PKG_VERSION"));
        let able = ClientCapabilities::new().subagents(SubagentCapabilities::new());
        let request =
            InitializeRequest::new(ProtocolVersion::V1).client_info(client).client_capabilities(able);
        let agent = self.request(request).await?;
        if agent.protocol_version != ProtocolVersion::V1 {
            let detail = format!("it speaks version {} of ACP, and Umpire version 1", agent.protocol_version);
            return Err(AgentError::CannotStart { agent: self.setup.agent.label.clone(), detail });
        }
        if let Some(method) = (self.quirks.auth_method)() {
            self.request(AuthenticateRequest::new(method)).await?;
        }
        // A profile says how its agent logs in. Some forget their login when they are given another.
        if self.setup.agent.log_in.is_empty() {
            self.logins = login::worth_trying(&agent.auth_methods);
        }
        Ok(self.handshake.insert(agent).clone())
    }

    pub(super) async fn open(&mut self, resume_point: &mut ResumePoint) -> Result<SessionId, AgentError> {
        let agent = self.initialize().await?;
        self.takes_images = agent.agent_capabilities.prompt_capabilities.image;

        let (session, options) = match resume_point.id.clone() {
            None => {
                let new = NewSessionRequest::new(self.setup.workspace.clone());
                let new =
                    self.request(new.mcp_servers(self.servers()).meta((self.quirks.session_meta)())).await?;
                (resume_point.id, self.totals.cost) = (Some(new.session_id.to_string()), Some(0.0));
                (new.session_id, new.config_options)
            }
            Some(id) => {
                let id = SessionId::new(id);
                let loaded = self.load(&id, &agent.agent_capabilities).await?;
                (id, Some(loaded.ok_or_else(|| resume_point.lost(self.setup.agent.label.clone()))?))
            }
        };
        if let Some(mode) = self.quirks.mode {
            self.request(SetSessionModeRequest::new(session.clone(), mode)).await?;
        }
        self.choose_model(&session, options.unwrap_or_default()).await?;
        if !self.setup.mcp_servers.is_empty() {
            if let Some(check) = self.quirks.check_mcp_log {
                self.connection.process.let_log_catch_up().await;
                check(&self.connection.process.log())?;
            }
            if self.quirks.model_change_drops_mcp_tools && self.setup.model.is_some() {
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
        let (workspace, servers, meta) =
            (self.setup.workspace.clone(), self.servers(), (self.quirks.session_meta)());
        let options = if able.load_session {
            match self
                .request(LoadSessionRequest::new(id.clone(), workspace).mcp_servers(servers).meta(meta))
                .await
            {
                Ok(loaded) if (self.quirks.loaded_nothing)(&loaded) => return Ok(None),
                loaded => loaded.map(|loaded| loaded.config_options),
            }
        } else if able.session_capabilities.resume.is_some() {
            let resume = ResumeSessionRequest::new(id.clone(), workspace).mcp_servers(servers).meta(meta);
            self.request(resume).await.map(|resumed| resumed.config_options)
        } else {
            return Ok(None);
        };
        match options {
            // Some say so with the error of the file that they did not find.
            Err(AgentError::Failed { .. } | AgentError::Local { .. }) => Ok(None),
            options => options.map(|options| Some(options.unwrap_or_default())),
        }
    }

    fn servers(&self) -> Vec<schema::McpServer> {
        self.setup.mcp_servers.iter().map(stdio_server).collect()
    }

    async fn choose_model(
        &mut self,
        session: &SessionId,
        options: Vec<SessionConfigOption>,
    ) -> Result<(), AgentError> {
        let Some(model) = self.setup.model.clone().filter(|_| self.quirks.model_flag.is_none()) else {
            return Ok(());
        };
        let is_model =
            |option: &SessionConfigOption| option.category == Some(SessionConfigOptionCategory::Model);
        let option = options.into_iter().find(is_model);
        let chosen = match &option {
            Some(option) => {
                let choose =
                    SetSessionConfigOptionRequest::new(session.clone(), option.id.clone(), model.as_str());
                self.request(choose).await.map(drop)
            }
            None => {
                let params = json!({ "sessionId": session, "modelId": model });
                self.request(UntypedMessage { method: "session/set_model".to_owned(), params })
                    .await
                    .map(drop)
            }
        };
        chosen.map_err(|error| match error {
            AgentError::Failed { agent, detail } => {
                let offered = option.iter().flat_map(values).collect::<Vec<_>>().join(", ");
                let why = if offered.is_empty() { detail } else { format!("it offers {offered}") };
                let detail = short_line(&format!("it did not take the model \"{model}\": {why}"));
                AgentError::Failed { agent, detail }
            }
            other => other,
        })
    }

    pub(super) async fn request<R: JsonRpcRequest + 'static>(
        &mut self,
        request: R,
    ) -> Result<R::Response, AgentError> {
        let mut answer = self.connection.request(request);
        let mut silence = self.connection.process.start_up_limit();
        let answer: Option<Result<_, Error>> = loop {
            tokio::select! {
                biased;
                // Loading replays the whole conversation, which the journal already has.
                Some(message) = self.connection.incoming.recv() => self.replayed(message),
                answer = &mut answer => break answer,
                error = &mut silence => return Err(error),
            }
        };
        self.connection.result_of(answer).await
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
