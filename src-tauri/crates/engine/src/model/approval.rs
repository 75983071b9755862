//! An agent's request for permission, and the answer to it.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use umpire_agents::RequestDetail;
use umpire_git::FileDiff;
use umpire_rules::{Action, Rule, RuleMatch};

use super::Millis;

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Approval {
    /// Unique within the run, so that a late answer can never reach another request.
    pub id: u32,
    pub player: String,
    pub title: String,
    pub action: Action,
    pub diffs: Vec<FileDiff>,
    /// All that the request holds beside its command and its diffs.
    #[serde(default)]
    pub details: Vec<RequestDetail>,
    pub judgement: RuleMatch,
    /// What "Always allow" saves. Empty where no safe rule exists.
    pub suggested: Vec<Rule>,
    pub expires_at: Option<Millis>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum ApprovalAnswer {
    /// Saves these rules: the suggested ones, or the user's edit of them.
    Always {
        rules: Vec<Rule>,
    },
    Once,
    Deny {
        reason: Option<String>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ApprovalOutcome {
    AllowedByRule,
    AllowedByAllowAll,
    AllowedAlways,
    AllowedOnce,
    DeniedByRule,
    DeniedByUser,
    /// No rule covers it and nobody could be asked.
    DeniedUnattended,
    /// The agent stopped waiting.
    Expired,
}

impl ApprovalOutcome {
    pub fn allows(self) -> bool {
        matches!(
            self,
            Self::AllowedByRule | Self::AllowedByAllowAll | Self::AllowedAlways | Self::AllowedOnce
        )
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::AllowedByRule => "allowed by your rule",
            Self::AllowedByAllowAll => "allowed by --allow-all",
            Self::AllowedAlways => "always allowed",
            Self::AllowedOnce => "allowed once",
            Self::DeniedByRule => "denied by your rule",
            Self::DeniedByUser => "denied",
            Self::DeniedUnattended => "denied: no rule covers it",
            Self::Expired => "expired: the agent stopped waiting",
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SavedRule {
    pub id: i64,
    #[serde(flatten)]
    pub rule: Rule,
    pub created_at: Millis,
}
