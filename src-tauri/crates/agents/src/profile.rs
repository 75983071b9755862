//! What shared code may ask about an agent. The answers are in `profiles`.

use std::path::Path;

use umpire_process::Spawn;
use umpire_rules::RuleKind;

use crate::acp::{AcpQuirks, Extension};
use crate::error::AgentError;
use crate::failure::Identity;
use crate::program::Program;
use crate::setup::Setup;
use crate::stream::StreamQuirks;

/// All that is particular to one agent. What a profile does not name, it takes from [`Self::PLAIN`].
pub(crate) struct Profile {
    /// What `--agent` takes.
    pub name: &'static str,
    /// What people call it.
    pub label: &'static str,
    pub program: &'static str,
    pub args: &'static [&'static str],
    pub env: &'static [(&'static str, &'static str)],
    pub protocol: Protocol,
    /// Its keys in `_meta`, which are also read when it is started as `acp:COMMAND`.
    pub acp_extension: Option<Extension>,
    /// A command, or the address of a page.
    pub install: &'static str,
    pub log_in: &'static str,
    pub tells_its_login: bool,
    /// What it does without asking, as a sentence.
    pub without_asking: fn() -> &'static str,
    pub always_asks_to_write: bool,
    /// `None` if it shows Umpire every call. A screening plugin that loads also closes it.
    pub blind_spot: Option<BlindSpot>,
    /// Keeps an untrusted project's settings from the agent, and gives a notice if there were any.
    pub check_trust: CheckTrust,
    /// Whether the tests run the real program.
    pub tried: bool,
    pub note: Option<&'static str>,
}

type CheckTrust = fn(&Setup, &mut Program) -> Result<Option<String>, AgentError>;

impl Profile {
    /// An ACP agent of which nothing else is known.
    pub const PLAIN: Self = Self {
        name: "",
        label: "",
        program: "",
        args: &[],
        env: &[],
        protocol: Protocol::Acp(&AcpQuirks::NONE),
        acp_extension: None,
        install: "",
        log_in: "",
        tells_its_login: false,
        without_asking: || "Whatever its own settings allow.",
        always_asks_to_write: false,
        blind_spot: Some(BlindSpot::everything("its own settings decide what it asks about")),
        check_trust: |_, _| Ok(None),
        tried: false,
        note: None,
    };

    pub fn identity(&self) -> Identity {
        Identity { label: self.label.to_owned(), install: self.install, log_in: self.log_in }
    }

    /// `chosen` replaces the program that would be looked up on the `PATH`.
    pub fn command(&self, chosen: Option<&Path>) -> Spawn {
        chosen.map_or_else(|| Spawn::new(self.program), Spawn::new)
    }
}

/// How Umpire talks to an agent, and so which client it uses.
#[derive(Clone, Copy)]
pub(crate) enum Protocol {
    Acp(&'static AcpQuirks),
    Stream(&'static StreamQuirks),
    OneShot,
}

impl Protocol {
    pub fn can_ask(self) -> bool {
        match self {
            Self::Acp(_) => true,
            Self::Stream(quirks) => quirks.two_way,
            Self::OneShot => false,
        }
    }

    pub fn can_screen(self) -> bool {
        match self {
            Self::Acp(quirks) => quirks.attach_screening_plugin.is_some(),
            Self::Stream(quirks) => quirks.enable_hooks.is_some(),
            Self::OneShot => false,
        }
    }

    pub fn has_memory(self) -> bool {
        !matches!(self, Self::OneShot)
    }
}

/// The kinds of call that an agent may make without showing them to Umpire.
pub(crate) struct BlindSpot {
    pub kinds: &'static [RuleKind],
    /// A clause that starts in lower case.
    pub why: &'static str,
}

impl BlindSpot {
    pub const CANNOT_ASK: Self = Self::everything("it cannot ask");

    const fn everything(why: &'static str) -> Self {
        Self { kinds: &[RuleKind::Command, RuleKind::Edit, RuleKind::Tool], why }
    }
}
