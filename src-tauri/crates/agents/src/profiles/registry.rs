//! The coding agents of the ACP registry (github.com/agentclientprotocol/registry, October 2026) that have no
//! profile of their own. Umpire starts the program on the `PATH`, and downloads nothing.

use crate::profile::Profile;

/// An agent of which Umpire knows only how it is installed and started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegistryAgent(usize);

impl RegistryAgent {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        (0..AGENTS.len()).map(Self)
    }

    /// By its id in the registry, or by its program.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::all().find(|agent| {
            [agent.profile().name, agent.profile().program].iter().any(|own| own.eq_ignore_ascii_case(name))
        })
    }

    pub(crate) fn profile(self) -> &'static Profile {
        &AGENTS[self.0]
    }
}

const fn agent(
    name: &'static str,
    label: &'static str,
    command: &'static [&'static str],
    install: &'static str,
) -> Profile {
    let [program, args @ ..] = command else { panic!("a command starts with its program") };
    Profile { name, label, program, args, install, ..Profile::PLAIN }
}

#[rustfmt::skip]
static AGENTS: &[Profile] = &[
    Profile {
        env: &[("AUGMENT_DISABLE_AUTO_UPDATE", "1")],
        ..agent("auggie", "Auggie CLI", &["auggie", "--acp"], "npm install -g @augmentcode/auggie")
    },
    agent("autohand", "Autohand Code", &["autohand", "--acp"], "https://github.com/autohandai/code-cli"),
    agent("bob", "IBM Bob", &["bob", "acp"], "https://bob.ibm.com"),
    agent("cline", "Cline", &["cline", "--acp"], "npm install -g cline"),
    agent("codebuddy-code", "CodeBuddy Code", &["codebuddy", "--acp"], "npm install -g @tencent-ai/codebuddy-code"),
    agent("cortex-code", "Cortex Code", &["cortex", "acp", "serve"], "https://docs.snowflake.com/en/user-guide/cortex-code/cortex-code"),
    agent("corust-agent", "Corust Agent", &["corust-agent-acp"], "https://github.com/Corust-ai/corust-agent-release"),
    agent("crow-cli", "crow-cli", &["crow-cli", "acp"], "https://github.com/crow-cli/crow-cli"),
    agent("cursor", "Cursor", &["cursor-agent", "acp"], "https://cursor.com/docs/cli/acp"),
    agent("deepagents", "DeepAgents", &["deepagents-acp"], "npm install -g deepagents-acp"),
    agent("devin", "Devin", &["devin", "acp"], "https://docs.devin.ai/cli"),
    agent("dimcode", "DimCode", &["dim", "acp"], "npm install -g dimcode"),
    agent("dirac", "Dirac", &["dirac", "--acp"], "npm install -g dirac-cli"),
    Profile {
        env: &[("DROID_DISABLE_AUTO_UPDATE", "true"), ("FACTORY_DROID_AUTO_UPDATE_ENABLED", "false")],
        ..agent("factory-droid", "Factory Droid", &["droid", "exec", "--output-format", "acp-daemon"], "npm install -g droid")
    },
    agent("fast-agent", "fast-agent", &["fast-agent-acp", "-x"], "uv tool install fast-agent-acp"),
    agent("github-copilot-cli", "GitHub Copilot", &["copilot", "--acp"], "npm install -g @github/copilot"),
    agent("glm-acp-agent", "GLM Agent", &["glm-acp-agent"], "npm install -g glm-acp-agent"),
    agent("goose", "goose", &["goose", "acp"], "https://github.com/block/goose"),
    agent("grok-build", "Grok Build", &["grok", "agent", "stdio"], "npm install -g @xai-official/grok"),
    agent("harn", "Harn", &["harn", "serve", "acp"], "https://github.com/burin-labs/harn"),
    agent("junie", "Junie", &["junie", "--acp=true"], "https://junie.jetbrains.com"),
    agent("kilo", "Kilo", &["kilo", "acp"], "npm install -g @kilocode/cli"),
    agent("kimchi", "Kimchi", &["kimchi", "--mode", "acp"], "https://github.com/getkimchi/kimchi"),
    agent("kimi", "Kimi CLI", &["kimi", "acp"], "https://github.com/MoonshotAI/kimi-cli"),
    agent("minimax-code", "MiniMax Code", &["mcode", "acp"], "npm install -g @minimax-ai/code"),
    agent("minion-code", "Minion Code", &["minion-code", "acp"], "uv tool install minion-code"),
    agent("mistral-vibe", "Mistral Vibe", &["vibe-acp"], "https://github.com/mistralai/mistral-vibe"),
    agent("nova", "Nova", &["nova", "acp"], "npm install -g @compass-ai/nova"),
    agent("pi-acp", "pi", &["pi-acp"], "npm install -g pi-acp"),
    agent("poolside", "Poolside", &["pool", "acp"], "https://github.com/poolsideai/pool"),
    agent("qoder", "Qoder CLI", &["qodercli", "--acp"], "npm install -g @qoder-ai/qodercli"),
    agent("qwen-code", "Qwen Code", &["qwen", "--acp"], "npm install -g @qwen-code/qwen-code"),
    agent("sigit", "siGit Code", &["sigit"], "npm install -g @smbcloud/sigit"),
    agent("stakpak", "Stakpak", &["stakpak", "acp"], "https://github.com/stakpak/agent"),
    Profile {
        env: &[("VT_ACP_ENABLED", "1"), ("VT_ACP_ZED_ENABLED", "1")],
        ..agent("vtcode", "VT Code", &["vtcode", "acp"], "https://github.com/vinhnx/VTCode")
    },
];

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spec::AgentSpec;

    #[test]
    fn each_name_and_program_stands_for_its_own_agent() {
        for agent in RegistryAgent::all() {
            let spec = AgentSpec::Registry(agent);
            assert_eq!(spec.to_string().parse(), Ok(spec.clone()));
            assert_eq!(agent.profile().program.to_uppercase().parse(), Ok(spec));
        }
    }
}
