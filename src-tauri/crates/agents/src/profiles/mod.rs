//! One file or folder for each agent. No other code names an agent, and a test holds it to that.

mod amp;
mod antigravity;
pub(crate) mod any_acp;
pub(crate) mod any_command;
mod claude;
mod codex;
mod gemini;
pub(crate) mod hermes;
mod opencode;
mod registry;

pub use self::registry::RegistryAgent;
use crate::acp::Extension;
use crate::profile::Profile;

macro_rules! known_agents {
    ($($agent:ident => $profile:expr,)*) => {
        /// An agent that has a profile of its own.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum KnownAgent {
            $($agent,)*
        }

        impl KnownAgent {
            pub const ALL: [Self; [$(KnownAgent::$agent),*].len()] = [$(Self::$agent),*];

            pub(crate) fn profile(self) -> &'static Profile {
                match self {
                    $(Self::$agent => &$profile,)*
                }
            }
        }
    };
}

// In the order in which they are listed to the user.
known_agents! {
    Hermes => hermes::PROFILE,
    Claude => claude::PROFILE,
    Codex => codex::PROFILE,
    Gemini => gemini::PROFILE,
    OpenCode => opencode::PROFILE,
    Amp => amp::PROFILE,
    Antigravity => antigravity::PROFILE,
}

impl KnownAgent {
    pub(crate) const DEFAULT: Self = Self::Hermes;

    pub fn name(self) -> &'static str {
        self.profile().name
    }

    pub fn label(self) -> &'static str {
        self.profile().label
    }
}

pub(crate) fn acp_extensions() -> Vec<&'static Extension> {
    KnownAgent::ALL.into_iter().filter_map(|agent| agent.profile().acp_extension.as_ref()).collect()
}
