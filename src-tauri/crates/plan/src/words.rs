//! The small vocabularies of a plan's files. Each is read in any letter case.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    Pending,
    InProgress,
    Completed,
    Failed,
}

/// Work that is not test-first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum TaskKind {
    Scaffold,
    Docs,
    Upgrade,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum PlanPhase {
    Clarify,
    Breakdown,
    Implement,
    Deliver,
    Complete,
}

macro_rules! spelled {
    ($kind:ident { $($variant:ident = $word:literal),+ }) => {
        impl $kind {
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word),+ }
            }
        }

        impl fmt::Display for $kind {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl FromStr for $kind {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                match text.trim().to_ascii_lowercase().replace(['-', ' '], "_").as_str() {
                    $($word => Ok(Self::$variant),)+
                    _ => Err(format!("must be one of {}, not \"{text}\"", [$($word),+].join(", "))),
                }
            }
        }
    };
}

spelled!(TaskStatus { Pending = "pending", InProgress = "in_progress", Completed = "completed", Failed = "failed" });
spelled!(TaskKind { Scaffold = "scaffold", Docs = "docs", Upgrade = "upgrade" });
spelled!(PlanPhase {
    Clarify = "clarify",
    Breakdown = "breakdown",
    Implement = "implement",
    Deliver = "deliver",
    Complete = "complete"
});

impl TaskStatus {
    pub(crate) fn next_step(self) -> &'static str {
        match self {
            Self::Pending => "Start it first.",
            Self::InProgress => "Complete, fail or retry it.",
            Self::Completed => "Create a new task for further work.",
            Self::Failed => "Retry it first.",
        }
    }
}
