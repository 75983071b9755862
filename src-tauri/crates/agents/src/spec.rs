//! How a user names an agent.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::AgentError;

const LABEL_LIMIT: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum KnownAgent {
    Hermes,
    Claude,
    Codex,
    Gemini,
    OpenCode,
    Amp,
    Antigravity,
}

impl KnownAgent {
    pub const ALL: [Self; 7] =
        [Self::Hermes, Self::Claude, Self::Codex, Self::Gemini, Self::OpenCode, Self::Amp, Self::Antigravity];

    pub fn name(self) -> &'static str {
        match self {
            Self::Hermes => "hermes",
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
            Self::Amp => "amp",
            Self::Antigravity => "antigravity",
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Hermes => "Hermes",
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::OpenCode => "OpenCode",
            Self::Amp => "Amp",
            Self::Antigravity => "Antigravity",
        }
    }
}

/// Serialized as the text that the user typed; give such a field `#[ts(type = "string")]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum AgentSpec {
    Known(KnownAgent),
    /// A command line that starts an ACP agent.
    Acp(String),
    /// A command line that takes one prompt on standard input.
    Cmd(String),
}

impl AgentSpec {
    /// A short name for people.
    pub fn label(&self) -> String {
        match self {
            Self::Known(agent) => agent.label().to_owned(),
            Self::Acp(line) | Self::Cmd(line) => {
                let words: Vec<&str> = line.split_whitespace().take(2).map(file_name).collect();
                words.join(" ").chars().take(LABEL_LIMIT).collect()
            }
        }
    }

    /// Whether it has any way to ask Umpire for an approval.
    pub fn can_ask(&self) -> bool {
        !matches!(self, Self::Cmd(_) | Self::Known(KnownAgent::Amp))
    }

    /// Whether it asks before it writes a file, be that with an edit or with a command.
    pub fn always_asks_to_write(&self) -> bool {
        matches!(self, Self::Known(KnownAgent::Codex | KnownAgent::OpenCode))
    }

    /// Whether it can be asked about its login without a prompt.
    pub fn tells_its_login(&self) -> bool {
        matches!(self, Self::Known(agent) if !matches!(agent, KnownAgent::OpenCode | KnownAgent::Amp))
    }

    /// Whether a prompt can rely on the earlier turns.
    pub fn has_memory(&self) -> bool {
        !matches!(self, Self::Cmd(_))
    }
}

fn file_name(word: &str) -> &str {
    word.rsplit(['/', '\\']).next().unwrap_or(word).trim_matches(['"', '\''])
}

impl Default for AgentSpec {
    fn default() -> Self {
        Self::Known(KnownAgent::Hermes)
    }
}

impl FromStr for AgentSpec {
    type Err = AgentError;

    fn from_str(given: &str) -> Result<Self, AgentError> {
        let invalid = |why: &str| AgentError::InvalidSpec { given: given.to_owned(), why: why.to_owned() };
        let text = given.trim();
        let Some((prefix, line)) = text.split_once(':') else {
            let named = |agent: &KnownAgent| {
                agent.name().eq_ignore_ascii_case(text) || agent.label().eq_ignore_ascii_case(text)
            };
            let agent = KnownAgent::ALL.into_iter().find(named);
            return agent.map(Self::Known).ok_or_else(|| invalid("no agent has that name"));
        };
        let line = line.trim().to_owned();
        match prefix.to_ascii_lowercase().as_str() {
            "acp" | "cmd" if line.is_empty() => Err(invalid("the command is missing")),
            "acp" => Ok(Self::Acp(line)),
            "cmd" => Ok(Self::Cmd(line)),
            _ => Err(invalid("no agent has that name")),
        }
    }
}

impl fmt::Display for AgentSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(agent) => f.write_str(agent.name()),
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
