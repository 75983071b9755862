//! The Lead's tool: an MCP server that its agent starts, and that passes each job to the run.
//!
//! The tool returns at once, and the job is played after the Lead's turn. Agents give up on a tool
//! call within minutes, and a job that is in the journal outlives a crash.

use std::path::Path;
use std::time::Duration;

use rmcp::handler::server::ServerHandler;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServiceExt};
use serde_json::json;
use umpire_agents::McpServer;

use crate::error::{Error, ErrorCode, Result};
use crate::home::Home;
use crate::model::{Control, Role};
use crate::policy::refusal_of_job;
use crate::store::Store;
use crate::text::ensure_text;

const FLAG: &str = "--serve-delegation";
const SERVER: &str = "umpire";
const TOOL: &str = "delegate";

pub(crate) fn server(home: &Home, run: &str) -> Result<McpServer> {
    let program = std::env::current_exe().map_err(Error::at(Path::new("Umpire's own program")))?;
    let args = vec![FLAG.into(), home.path().display().to_string(), run.into()];
    // Agents start their servers with a reduced environment.
    let env = vec![(umpire_process::RUN_VARIABLE.into(), run.into())];
    Ok(McpServer { name: SERVER.into(), command: program, args, env })
}

/// Every program that starts runs calls this first. It returns unless the program was started as the server,
/// or in place of a test runner.
pub fn serve_if_asked() {
    umpire_runners::stand_in_if_asked();
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [flag, home, run] = arguments.as_slice() else { return };
    if flag != FLAG {
        return;
    }
    let serve = async {
        let store = Store::open(Home::at(Path::new(home))?).await?;
        let tool = DelegationTool {
            store,
            run: run.to_string_lossy().into_owned(),
            one_at_a_time: Default::default(),
        };
        tool.serve(rmcp::transport::stdio()).await?.waiting().await?;
        Ok::<_, Box<dyn std::error::Error>>(())
    };
    let served =
        tokio::runtime::Runtime::new().map_err(Into::into).and_then(|runtime| runtime.block_on(serve));
    std::process::exit(served.inspect_err(|error| eprintln!("{error}")).map_or(1, |()| 0));
}

struct DelegationTool {
    store: Store,
    run: String,
    one_at_a_time: tokio::sync::Mutex<()>,
}

#[derive(serde::Deserialize)]
struct Job {
    role: String,
    task: String,
}

impl DelegationTool {
    async fn delegate(&self, arguments: serde_json::Value) -> Result<String> {
        let expected = |_| Error::invalid_input("Give `role` (research, coder or qa) and `task`.");
        let job: Job = serde_json::from_value(arguments).map_err(expected)?;
        let role: Role = serde_json::from_value(json!(job.role.trim().to_lowercase())).map_err(expected)?;
        ensure_text("task", &job.task)?;
        let _alone = self.one_at_a_time.lock().await;
        let mut sent_after = None;
        // Waits until the run has recorded the job, so that the Lead's turn cannot end ahead of it.
        loop {
            let state = self.store.state(&self.run).await?;
            if sent_after.is_some_and(|count| state.progress.team.delegations.len() > count) {
                return Ok(format!(
                    "{} starts when you end your turn. Its summary comes in your next prompt.",
                    role.player()
                ));
            }
            if let Some(why) = refusal_of_job(&state).or((!state.is_live()).then_some("The run has ended.")) {
                return Err(Error::new(ErrorCode::InvalidState, why));
            }
            if sent_after.is_none() {
                sent_after = Some(state.progress.team.delegations.len());
                self.store
                    .journal
                    .send_control(&self.run, &Control::Delegate { role, task: job.task.clone() })
                    .await?;
            }
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
    }
}

impl ServerHandler for DelegationTool {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let schema = json!({
            "type": "object",
            "properties": {
                "role": { "type": "string", "enum": ["research", "coder", "qa"] },
                "task": { "type": "string", "description": "All that the worker needs to know." },
            },
            "required": ["role", "task"],
        });
        let description = "Give a job to a worker of your team. Jobs start in order when you end your turn.";
        Ok(ListToolsResult::with_all_items(vec![Tool::new(TOOL, description, rmcp::model::object(schema))]))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if request.name != TOOL {
            return Err(ErrorData::invalid_params(format!("There is no tool {}.", request.name), None));
        }
        Ok(match self.delegate(json!(request.arguments)).await {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.message)]),
        }
        .into())
    }
}
