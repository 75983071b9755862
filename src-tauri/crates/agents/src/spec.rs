//! How a user names an agent.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::AgentError;
use crate::failure::Identity;
use crate::profile::Profile;
use crate::profiles::{KnownAgent, RegistryAgent, any_acp, any_command};

const LABEL_LIMIT: usize = 40;

/// An agent as `--agent` names it.
///
/// Serialized as the text that the user typed; give such a field `#[ts(type = "string")]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum AgentSpec {
    Known(KnownAgent),
    Registry(RegistryAgent),
    /// A command line that starts an ACP agent.
    Acp(String),
    /// A command line that takes one prompt on standard input.
    Cmd(String),
}

impl AgentSpec {
    /// A short name for people.
    pub fn label(&self) -> String {
        match self {
            Self::Known(_) | Self::Registry(_) => self.profile().label.to_owned(),
            Self::Acp(line) | Self::Cmd(line) => {
                let words: Vec<&str> = line.split_whitespace().take(2).map(file_name).collect();
                words.join(" ").chars().take(LABEL_LIMIT).collect()
            }
        }
    }

    /// Whether it has any way to ask Umpire for an approval.
    pub fn can_ask(&self) -> bool {
        self.profile().protocol.can_ask()
    }

    /// Whether it asks before it writes a file, be that with an edit or with a command.
    pub fn always_asks_to_write(&self) -> bool {
        self.profile().always_asks_to_write
    }

    /// Whether it can be asked about its login without a prompt.
    pub fn tells_its_login(&self) -> bool {
        self.profile().tells_its_login
    }

    /// Whether a prompt can rely on the earlier turns.
    pub fn has_memory(&self) -> bool {
        self.profile().protocol.has_memory()
    }

    /// Whether Umpire, and not the user, gives its command.
    pub(crate) fn is_built_in(&self) -> bool {
        matches!(self, Self::Known(_) | Self::Registry(_))
    }

    pub(crate) fn profile(&self) -> &'static Profile {
        match self {
            Self::Known(agent) => agent.profile(),
            Self::Registry(agent) => agent.profile(),
            Self::Acp(_) => &any_acp::PROFILE,
            Self::Cmd(_) => &any_command::PROFILE,
        }
    }

    pub(crate) fn identity(&self) -> Identity {
        Identity { label: self.label(), ..self.profile().identity() }
    }
}

/// The list of agents is added here, since `error` cannot use `profiles` without a circle.
pub(crate) fn invalid(given: &str, why: &str) -> AgentError {
    let known = KnownAgent::ALL.map(KnownAgent::name).join(", ");
    let why = format!("{why}. Use {known}, another name from `umpire agents`, acp:COMMAND or cmd:COMMAND");
    AgentError::InvalidSpec { given: given.to_owned(), why }
}

fn file_name(word: &str) -> &str {
    word.rsplit(['/', '\\']).next().unwrap_or(word).trim_matches(['"', '\''])
}

impl Default for AgentSpec {
    fn default() -> Self {
        Self::Known(KnownAgent::DEFAULT)
    }
}

impl FromStr for AgentSpec {
    type Err = AgentError;

    fn from_str(given: &str) -> Result<Self, AgentError> {
        let text = given.trim();
        let Some((prefix, line)) = text.split_once(':') else {
            let named = |agent: &KnownAgent| {
                agent.name().eq_ignore_ascii_case(text) || agent.label().eq_ignore_ascii_case(text)
            };
            let agent = KnownAgent::ALL.into_iter().find(named).map(Self::Known);
            return agent
                .or_else(|| RegistryAgent::named(text).map(Self::Registry))
                .ok_or_else(|| invalid(given, "no agent has that name"));
        };
        let line = line.trim().to_owned();
        match prefix.to_ascii_lowercase().as_str() {
            "acp" | "cmd" if line.is_empty() => Err(invalid(given, "the command is missing")),
            "acp" => Ok(Self::Acp(line)),
            "cmd" => Ok(Self::Cmd(line)),
            _ => Err(invalid(given, "no agent has that name")),
        }
    }
}

impl fmt::Display for AgentSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(_) | Self::Registry(_) => f.write_str(self.profile().name),
            Self::Acp(line) => write!(f, "acp:{line}"),
            Self::Cmd(line) => write!(f, "cmd:{line}"),
        }
    }
}

impl From<AgentSpec> for String {
    fn from(spec: AgentSpec) -> Self {
        spec.to_string()
    }
}

impl TryFrom<String> for AgentSpec {
    type Error = AgentError;

    fn try_from(text: String) -> Result<Self, AgentError> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_name_is_answered_with_the_right_ones() {
        assert_eq!(
            "gander".parse::<AgentSpec>().unwrap_err().to_string(),
            "\"gander\" is not an agent: no agent has that name. Use hermes, claude, codex, gemini, opencode, \
             amp, antigravity, another name from `umpire agents`, acp:COMMAND or cmd:COMMAND."
        );
    }
}
