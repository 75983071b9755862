//! What is installed, logged in and ready.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::acp;
use crate::error::AgentError;
use crate::excerpt::short_line;
use crate::launch::Launch;
use crate::login::LoggedIn;
use crate::profile::Protocol;
use crate::profiles::{KnownAgent, RegistryAgent};
use crate::spec::AgentSpec;

const PROBE_LIMIT: Duration = Duration::from_secs(90);
const NOT_TRIED: &str = "Not tried against the real program.";

/// What is known of one agent on this machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentStatus {
    /// What `--agent` takes.
    pub name: String,
    pub label: String,
    /// Where the program is; `None` if it is not installed.
    pub path: Option<PathBuf>,
    pub version: Option<String>,
    pub logged_in: LoggedIn,
    /// What the agent does without asking, as a sentence.
    pub without_asking: String,
    /// The command that installs it or logs in, when one of those is missing.
    pub fix: Option<String>,
    /// Whether Umpire's tests run the real program, and not only a stand-in.
    pub tried: bool,
    /// Umpire knows it only from the ACP registry, and never starts or chooses it unasked.
    pub from_registry: bool,
    pub note: Option<String>,
}

/// Every known agent, with its `path` if it is installed. Starts nothing, so versions and logins are unknown.
pub fn installed() -> Vec<AgentStatus> {
    KnownAgent::ALL.map(|agent| look_for(AgentSpec::Known(agent))).into()
}

/// [`installed`], with versions and logins. Starts each agent for some seconds, and calls no model.
pub async fn survey() -> Vec<AgentStatus> {
    futures::future::join_all(KnownAgent::ALL.map(|agent| examine_if_installed(AgentSpec::Known(agent))))
        .await
}

/// The agents of the ACP registry. Starts nothing: a program of that name may be something else.
pub(crate) fn registry() -> impl Iterator<Item = AgentStatus> {
    RegistryAgent::all().map(|agent| look_for(AgentSpec::Registry(agent)))
}

pub(crate) fn look_for(spec: AgentSpec) -> AgentStatus {
    let profile = spec.profile();
    let path = Launch::new(spec.clone(), ".", "").find_program().ok().map(|program| program.path);
    let known = spec.is_built_in();
    let notes: Vec<_> =
        (known && !profile.tried).then_some(NOT_TRIED).into_iter().chain(profile.note).collect();
    AgentStatus {
        name: spec.to_string(),
        label: spec.label(),
        fix: (known && path.is_none()).then(|| profile.install.to_owned()),
        path,
        version: None,
        logged_in: LoggedIn::Unknown,
        without_asking: (profile.without_asking)().to_owned(),
        tried: profile.tried,
        from_registry: matches!(spec, AgentSpec::Registry(_)),
        note: (!notes.is_empty()).then(|| notes.join(" ")),
    }
}

pub(crate) async fn examine_if_installed(spec: AgentSpec) -> AgentStatus {
    let status = look_for(spec.clone());
    if status.path.is_none() { status } else { examine(Launch::new(spec, ".", "")).await.0 }
}

/// Starts an installed agent to learn its version and its login. Also gives the error if it does not start.
pub async fn examine(launch: Launch) -> (AgentStatus, Option<AgentError>) {
    let (mut status, log_in) = (look_for(launch.spec.clone()), launch.spec.profile().log_in);
    let mut failure = None;
    match tokio::time::timeout(PROBE_LIMIT, probe(launch)).await {
        Ok(Ok((version, logged_in))) => {
            (status.version, status.logged_in) = (version.as_deref().map(short_line), logged_in);
        }
        Ok(Err(AgentError::NotLoggedIn { .. })) => status.logged_in = LoggedIn::No,
        Ok(Err(error)) => (status.note, failure) = (Some(error.to_string()), Some(error)),
        Err(_) => status.note = Some(format!("It gave no answer in {} s.", PROBE_LIMIT.as_secs())),
    }
    status.fix = (status.logged_in == LoggedIn::No && !log_in.is_empty()).then(|| log_in.to_owned());
    (status, failure)
}

async fn probe(launch: Launch) -> Result<(Option<String>, LoggedIn), AgentError> {
    // An empty folder, so that no project's settings start anything.
    let folder = tempfile::tempdir().map_err(|error| AgentError::settings(std::env::temp_dir(), error))?;
    // A command of the user's own may name files from the workspace.
    let is_known = launch.spec.is_built_in();
    let workspace =
        if is_known || launch.workspace.is_relative() { folder.path().into() } else { launch.workspace };
    let launch = Launch { workspace, marker: "survey".to_owned(), ..launch };
    let (protocol, program) = (launch.spec.profile().protocol, launch.find_program()?);
    let ask_login = match protocol {
        Protocol::Acp(quirks) => return acp::probe(&launch.setup(), program, quirks).await,
        Protocol::Stream(quirks) => quirks.ask_login,
        Protocol::OneShot => None,
    };
    let printed = program.output(&["--version"]).await?.stdout;
    let printed = String::from_utf8_lossy(&printed);
    let version = printed.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    let logged_in = match ask_login {
        Some(ask) => ask(&program).await?,
        None => LoggedIn::Unknown,
    };
    Ok((version.map(str::to_owned), logged_in))
}
