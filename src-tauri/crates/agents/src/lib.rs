//! Talks to coding agents: ACP and one-shot clients, and a small profile for each agent.
