//! Has one process of Hermes show each tool call to the deny rules. The plugin that does it lives in a
//! temporary folder, so nothing of the user's own Hermes changes.

use std::convert::Infallible;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use umpire_rules::Action;

use super::messages::patched_files;
use crate::acp::ScreeningPlugin;
use crate::event::Permit;
use crate::lines::LINE_LIMIT;
use crate::paths::absolute;
use crate::program::Program;
use crate::screening::Screener;

const BUNDLED: &str = "HERMES_BUNDLED_PLUGINS";
const NAME: &str = "umpire-denials";

pub(super) const NOT_LOADED: &str =
    "it did not load Umpire's plugin where its tools run, and runs most commands without asking";

/// The plugin's folder, and the port on which it asks.
pub(super) struct DenialsPlugin {
    folder: TempDir,
    listener: TcpListener,
    /// Other users of the machine can reach the port, and cannot read this.
    key: String,
    workspace: PathBuf,
}

/// A tool call as the plugin sends it.
#[derive(Deserialize)]
struct Call {
    key: String,
    tool: String,
    args: Value,
    cwd: Option<String>,
}

impl DenialsPlugin {
    pub fn attach(program: &mut Program, workspace: &Path) -> io::Result<Arc<dyn ScreeningPlugin>> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let key = format!("{:x}", RandomState::new().hash_one(NAME));
        let bundled = umpire_process::variable(BUNDLED).unwrap_or_default().to_string_lossy().into_owned();
        let settings = json!({ "port": listener.local_addr()?.port(), "key": key, "bundled": bundled });

        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("umpire-hermes-").tempdir()?;
        let plugin = folder.path().join(NAME);
        std::fs::create_dir(&plugin)?;
        std::fs::write(plugin.join("plugin.yaml"), include_str!("plugins/denials/plugin.yaml"))?;
        std::fs::write(plugin.join("__init__.py"), include_str!("plugins/denials/__init__.py"))?;
        std::fs::write(plugin.join("umpire.json"), settings.to_string())?;
        program.env(BUNDLED, folder.path());
        Ok(Arc::new(Self {
            folder,
            listener: TcpListener::from_std(listener)?,
            key,
            workspace: workspace.into(),
        }))
    }

    async fn answer(&self, mut stream: TcpStream, screener: &Screener) -> io::Result<()> {
        let mut line = Vec::new();
        BufReader::new((&mut stream).take(LINE_LIMIT as u64)).read_until(b'\n', &mut line).await?;
        let call: Call = serde_json::from_slice(&line)?;
        if call.key != self.key {
            return Ok(());
        }
        let denial = match screener.screen(&call.tool, call.action(&self.workspace)).await {
            Permit::Allow => None,
            Permit::Deny { reason } => Some(reason),
        };
        stream.write_all(json!(denial).to_string().as_bytes()).await
    }
}

#[async_trait]
impl ScreeningPlugin for DenialsPlugin {
    fn why_unscreened(&self) -> Option<&'static str> {
        (!self.folder.path().join(NAME).join("loaded").exists()).then_some(NOT_LOADED)
    }

    /// A call that gets no answer is blocked.
    async fn serve(&self, screener: Screener) -> Infallible {
        let mut open = FuturesUnordered::new();
        loop {
            tokio::select! {
                accepted = self.listener.accept() => {
                    open.extend(accepted.map(|(stream, _)| self.answer(stream, &screener)));
                }
                Some(_) = open.next() => {}
            }
        }
    }
}

impl Call {
    fn action(&self, workspace: &Path) -> Option<Action> {
        let text = |name: &str| self.args[name].as_str().filter(|text| !text.trim().is_empty());
        let folder = absolute(self.cwd.as_deref().unwrap_or_default(), workspace);
        let command = |command: &str| Action::Command {
            command: command.into(),
            cwd: Some(absolute(text("workdir").unwrap_or_default(), &folder)),
        };
        match self.tool.as_str() {
            "terminal" => text("command").map(command),
            // Input for a program in the background, which may be a shell.
            "process" | "process_manage" => text("data").map(command),
            "write_file" | "patch" => {
                let paths = text("path").into_iter().chain(patched_files(text("patch").unwrap_or_default()));
                Some(Action::Edit { paths: paths.map(|path| absolute(path, &folder)).collect() })
            }
            _ => None,
        }
    }
}
