//! The plugin that makes Hermes ask before every command. Install it only with the user's consent.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use yaml_rust2::{Yaml, YamlLoader};

use super::PROFILE;
use crate::error::AgentError;
use crate::excerpt::last_lines;
use crate::paths;
use crate::program::Program;

/// What to tell the user before asking.
pub const CONSENT: &str = "Hermes runs most commands without asking. Umpire can put a small plugin into Hermes's \
     own folder and enable it in Hermes's config.yaml, so that it asks before every command. It \
     does nothing when you start Hermes yourself, and you can remove it at any time.";

const NAME: &str = "umpire-approvals";
const FILES: [(&str, &str); 2] = [
    ("plugin.yaml", include_str!("plugins/approvals/plugin.yaml")),
    ("__init__.py", include_str!("plugins/approvals/__init__.py")),
];

/// Whether the user's Hermes has the approvals plugin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum PluginStatus {
    /// Not there, or not enabled.
    Missing,
    /// Enabled, but not as this version of Umpire writes it.
    Outdated,
    Installed,
}

pub fn status() -> PluginStatus {
    let read = |file: PathBuf| std::fs::read_to_string(file).unwrap_or_default();
    if !folder().is_dir() || !is_enabled(&read(hermes_home().join("config.yaml"))) {
        PluginStatus::Missing
    } else if FILES.iter().all(|(name, text)| read(folder().join(name)) == *text) {
        PluginStatus::Installed
    } else {
        PluginStatus::Outdated
    }
}

/// `hermes` replaces the program that would be looked up on the `PATH`.
pub async fn install(hermes: Option<&Path>) -> Result<(), AgentError> {
    let (hermes, folder) = (find(hermes)?, folder());
    std::fs::create_dir_all(&folder)
        .and_then(|()| FILES.iter().try_for_each(|(name, text)| std::fs::write(folder.join(name), text)))
        .map_err(|error| AgentError::settings(&folder, error))?;
    switch(hermes, "enable").await
}

pub async fn remove(hermes: Option<&Path>) -> Result<(), AgentError> {
    if status() != PluginStatus::Missing {
        switch(find(hermes)?, "disable").await?;
    }
    match std::fs::remove_dir_all(folder()) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(AgentError::settings(folder(), error)),
        _ => Ok(()),
    }
}

fn find(hermes: Option<&Path>) -> Result<Program, AgentError> {
    let command = PROFILE.command(hermes).cwd(".").envs(PROFILE.env.iter().copied());
    Program::find(&PROFILE.identity(), command, &[])
}

/// Hermes edits its own configuration.
async fn switch(hermes: Program, verb: &str) -> Result<(), AgentError> {
    let output = hermes.output(&["plugins", verb, NAME]).await?;
    if output.status.success() && (status() == PluginStatus::Missing) == (verb == "disable") {
        return Ok(());
    }
    let said = last_lines(&String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
    let detail = format!("`hermes plugins {verb} {NAME}` did not change it: {said}");
    Err(AgentError::settings(hermes_home().join("config.yaml"), detail))
}

fn is_enabled(config: &str) -> bool {
    let documents = YamlLoader::load_from_str(config.trim_start_matches('\u{feff}')).unwrap_or_default();
    let lists =
        |list: &Yaml| list.as_vec().is_some_and(|names| names.contains(&Yaml::String(NAME.to_owned())));
    documents
        .first()
        .is_some_and(|config| lists(&config["plugins"]["enabled"]) && !lists(&config["plugins"]["disabled"]))
}

fn folder() -> PathBuf {
    hermes_home().join("plugins").join(NAME)
}

/// The folder of the profile that `hermes` starts with.
fn hermes_home() -> PathBuf {
    let set = |name| umpire_process::variable(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let on_windows = set("LOCALAPPDATA").filter(|_| cfg!(windows)).map(|folder| folder.join("hermes"));
    let root = set("HERMES_HOME").or(on_windows).unwrap_or_else(|| paths::home().join(".hermes"));
    match std::fs::read_to_string(root.join("active_profile")).unwrap_or_default().trim() {
        "" | "default" => root,
        profile => root.join("profiles").join(profile),
    }
}
