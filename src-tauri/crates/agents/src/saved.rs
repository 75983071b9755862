//! The ACP agents that the user has added, in `agents.toml` in the data folder.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use toml_edit::DocumentMut;

use crate::error::AgentError;
use crate::spec::AgentSpec;
use crate::status::{self, AgentStatus, examine_if_installed, look_for};

/// The user's own agents, by name. Each line of the file is `name = "command"`.
#[derive(Clone, Debug)]
pub struct SavedAgents {
    folder: PathBuf,
}

impl SavedAgents {
    pub fn in_folder(data_folder: impl AsRef<Path>) -> Self {
        Self { folder: data_folder.as_ref().to_owned() }
    }

    /// Reads what `--agent` takes, which includes the name of an added agent. That comes before the registry's.
    pub fn resolve(&self, text: &str) -> Result<AgentSpec, AgentError> {
        let parsed = text.parse();
        if !matches!(parsed, Err(_) | Ok(AgentSpec::Registry(_))) {
            return parsed;
        }
        self.list()?.shift_remove(&text.trim().to_lowercase()).map_or(parsed, |line| Ok(AgentSpec::Acp(line)))
    }

    /// Each added agent's command, by its name in lower case.
    pub fn list(&self) -> Result<IndexMap<String, String>, AgentError> {
        let text = self.text()?;
        let written: IndexMap<String, String> =
            toml::from_str(&text).map_err(|error| self.unusable(error))?;
        let mut agents = IndexMap::new();
        for (name, command) in written {
            let (name, command) = checked(&name, &command).map_err(|why| self.unusable(why))?;
            if agents.insert(name.clone(), command).is_some() {
                return Err(self.unusable(format!("it names \"{name}\" twice")));
            }
        }
        Ok(agents)
    }

    /// Refuses a name that has another command.
    pub fn add(&self, name: &str, command: &str) -> Result<(), AgentError> {
        self.save(name, command, false)
    }

    /// Adds an agent, or gives it a new command.
    pub fn replace(&self, name: &str, command: &str) -> Result<(), AgentError> {
        self.save(name, command, true)
    }

    fn save(&self, name: &str, command: &str, replaces: bool) -> Result<(), AgentError> {
        let (name, command) = checked(name, command).map_err(AgentError::InvalidName)?;
        self.change(|agents| {
            if let Some(old) = self.list()?.get(&name).filter(|old| !replaces && **old != command) {
                return Err(AgentError::InvalidName(format!(
                    "There is already an agent called \"{name}\", which runs `{old}`. Choose another name, or replace it."
                )));
            }
            let key = key_of(agents, &name).unwrap_or(name);
            let mut value = toml_edit::Value::from(command);
            if let Some(old) = agents.get(&key).and_then(|item| item.as_value()) {
                value.decor_mut().clone_from(old.decor());
            }
            agents[&key] = value.into();
            Ok(())
        })?
    }

    /// Says whether there was such an agent.
    pub fn remove(&self, name: &str) -> Result<bool, AgentError> {
        self.change(|agents| key_of(agents, name).and_then(|key| agents.remove(&key)).is_some())
    }

    /// [`crate::installed`], followed by the added agents.
    pub fn installed(&self) -> Result<Vec<AgentStatus>, AgentError> {
        let added = self.list()?.into_iter().map(|(name, line)| named(name, look_for(AgentSpec::Acp(line))));
        Ok(status::installed().into_iter().chain(added).collect())
    }

    /// [`crate::survey`], followed by the added agents.
    pub async fn survey(&self) -> Result<Vec<AgentStatus>, AgentError> {
        let added = self
            .list()?
            .into_iter()
            .map(|(name, line)| async { named(name, examine_if_installed(AgentSpec::Acp(line)).await) });
        let (known, added) = tokio::join!(status::survey(), futures::future::join_all(added));
        Ok([known, added].concat())
    }

    /// The agents of the ACP registry, but for those whose name an added agent has.
    pub fn registry(&self) -> Result<Vec<AgentStatus>, AgentError> {
        let added = self.list()?;
        Ok(status::registry().filter(|agent| !added.contains_key(&agent.name)).collect())
    }

    fn text(&self) -> Result<String, AgentError> {
        match std::fs::read_to_string(self.file()) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
            text => text.map_err(|error| self.unusable(error)),
        }
    }

    /// Keeps the user's comments, line endings and permissions, and a link to the file.
    fn change<T>(&self, edit: impl FnOnce(&mut DocumentMut) -> T) -> Result<T, AgentError> {
        let lock = || {
            std::fs::create_dir_all(&self.folder)?;
            let file = std::fs::File::create(self.folder.join("agents.lock"))?;
            file.lock().map(|()| file)
        };
        let _lock = lock().map_err(|error| self.unusable(error))?;
        self.list()?;
        let old = self.text()?;
        let bom = if old.starts_with('\u{feff}') { "\u{feff}" } else { "" };
        let mut agents: DocumentMut = old[bom.len()..].parse().map_err(|error| self.unusable(error))?;
        let result = edit(&mut agents);
        let ending = if old.contains("\r\n") { "\r\n" } else { "\n" };
        let text = format!("{bom}{agents}").replace("\r\n", "\n").replace('\n', ending);
        let path = dunce::canonicalize(self.file()).unwrap_or_else(|_| self.file());
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&self.folder))?;
            file.write_all(text.as_bytes())?;
            if let Ok(old) = path.metadata() {
                file.as_file().set_permissions(old.permissions())?;
            }
            file.as_file().sync_all()?;
            file.persist(&path).map_err(|failed| failed.error)
        };
        write().map_err(|error| self.unusable(error))?;
        Ok(result)
    }

    fn file(&self) -> PathBuf {
        self.folder.join("agents.toml")
    }

    fn unusable(&self, why: impl ToString) -> AgentError {
        AgentError::settings(self.file(), why)
    }
}

/// The name as the file spells it.
fn key_of(agents: &DocumentMut, name: &str) -> Option<String> {
    let mut keys = agents.iter().map(|(key, _)| key);
    keys.find(|key| key.trim().to_lowercase() == name.trim().to_lowercase()).map(str::to_owned)
}

fn checked(name: &str, command: &str) -> Result<(String, String), String> {
    let (name, command) = (name.trim().to_lowercase(), command.trim());
    let command = command.strip_prefix("acp:").unwrap_or(command).trim();
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
        return Err(format!(
            "\"{name}\" cannot name an agent. Use letters, digits, dots, hyphens and underscores."
        ));
    }
    if matches!(name.parse(), Ok(AgentSpec::Known(_))) {
        return Err(format!("\"{name}\" is the name of a known agent. Choose another."));
    }
    umpire_process::Spawn::words(command)
        .map_err(|error| format!("\"{name}\" cannot be started. {error}"))?;
    Ok((name, command.to_owned()))
}

fn named(name: String, status: AgentStatus) -> AgentStatus {
    AgentStatus { label: name.clone(), name, ..status }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn saved(text: &str) -> (tempfile::TempDir, SavedAgents) {
        let folder = tempfile::tempdir().unwrap();
        let saved = SavedAgents::in_folder(&folder);
        std::fs::write(saved.file(), text).unwrap();
        (folder, saved)
    }

    #[test]
    fn an_added_agent_goes_by_its_name_until_it_is_removed() {
        let folder = tempfile::tempdir().unwrap();
        let saved = SavedAgents::in_folder(folder.path().join("new"));
        saved.add(" Goose ", "acp:goose acp").unwrap();
        assert_eq!(saved.resolve("GOOSE"), Ok(AgentSpec::Acp("goose acp".to_owned())));
        assert_eq!(saved.installed().unwrap().last().unwrap().name, "goose");
        assert_eq!((saved.remove("goose"), saved.remove("goose")), (Ok(true), Ok(false)));
        assert!(matches!(saved.resolve("goose"), Ok(AgentSpec::Registry(_))));
        assert!(matches!(saved.resolve("gander"), Err(AgentError::InvalidSpec { .. })));
    }

    #[test]
    fn a_name_that_is_taken_keeps_its_command() {
        let (_folder, saved) = saved("Goose = 'goose acp'\n");
        assert!(saved.add(" GOOSE", "other").unwrap_err().to_string().contains("`goose acp`"));
        assert_eq!(saved.add("goose", "acp:goose acp"), Ok(()));
        assert_eq!(saved.resolve("goose"), Ok(AgentSpec::Acp("goose acp".to_owned())));
    }

    #[test]
    fn a_bad_name_or_command_is_refused() {
        let (_folder, saved) = saved("");
        for (name, command) in [("Claude", "x"), ("", "x"), ("cmd:x", "x"), ("a", " "), ("a", "x \"y")] {
            assert!(matches!(saved.add(name, command), Err(AgentError::InvalidName(_))), "{name} {command}");
        }
    }

    #[test]
    fn a_file_from_any_editor_reads_the_same() {
        let (_folder, saved) = saved("\u{feff}# mine\r\n\r\n  Goose = ' goose acp '  \r\n");
        assert_eq!(saved.resolve("goose"), Ok(AgentSpec::Acp("goose acp".to_owned())));
    }

    #[test]
    fn a_change_leaves_the_rest_of_the_file_as_the_user_wrote_it() {
        let (_folder, saved) = saved("\u{feff}# mine\r\nGoose = 'goose acp' # the old one\r\nb = 'x'\r\n");
        saved.replace("goose", "goose2 acp").unwrap();
        saved.add("c", "y").unwrap();
        saved.remove("B").unwrap();
        let expected = "\u{feff}# mine\r\nGoose = \"goose2 acp\" # the old one\r\nc = \"y\"\r\n";
        assert_eq!(saved.text().unwrap(), expected);
    }

    #[test]
    fn a_damaged_file_is_named_and_kept_and_known_agents_still_work() {
        for text in ["goose = goose acp", "a = 'x'\nA = 'y'"] {
            let (_folder, saved) = saved(text);
            assert!(saved.add("b", "x").unwrap_err().to_string().contains("agents.toml"));
            assert_eq!(std::fs::read_to_string(saved.file()).unwrap(), text);
            assert_eq!(saved.resolve("hermes"), Ok(AgentSpec::default()));
        }
    }
}
