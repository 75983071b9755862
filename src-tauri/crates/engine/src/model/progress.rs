//! What a run has been granted and has used up. Each turn keeps it as it was, so a rewind only puts that back.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use ts_rs::TS;
use umpire_agents::PromptImage;
use umpire_git::LeftOut;

use super::{Baseline, InterviewState, MatchState, MergeState, TeamState};

/// All of a run's state that a rewind takes back, apart from its turns and its files.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    pub baseline: Option<Arc<Baseline>>,
    /// What waits for the next turn.
    #[ts(as = "Vec<String>")]
    pub messages: Vec<Arc<Message>>,
    /// How many messages the user had sent by then.
    #[serde(skip)]
    #[ts(skip)]
    pub messages_sent: usize,
    pub follow_ups: Arc<Vec<String>>,
    /// The last of them is only a message that came too late for its round.
    #[serde(skip)]
    #[ts(skip)]
    pub follows_up_a_message: bool,
    /// Those of the follow-ups that no player has seen yet.
    #[serde(skip)]
    #[ts(skip)]
    pub images: Arc<Vec<PromptImage>>,
    /// Earlier tests that the user lets a player change.
    pub changes_tests: Vec<String>,
    /// Accepted work that no commit has.
    pub left_out: Arc<BTreeMap<String, LeftOut>>,
    /// The run has ended with work that stands. A follow-up does not take that away.
    #[serde(skip)]
    #[ts(skip)]
    pub has_passed: bool,
    /// The number of turns that had been played at the last follow-up, grant of tries, and answer about a turn.
    pub followed_up_at: u32,
    pub tries_granted_at: u32,
    pub answered_at: u32,
    #[serde(flatten)]
    pub pair: MatchState,
    #[serde(flatten)]
    pub team: TeamState,
    #[serde(flatten)]
    pub merge: MergeState,
    #[serde(skip)]
    #[ts(skip)]
    pub interview: InterviewState,
}

/// Words for the next player. A front end gets only the text.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Message {
    pub text: String,
    pub images: Vec<PromptImage>,
    /// The same for a message that arrives twice.
    pub key: Option<String>,
    /// It is about one turn, as an answer to a dispute is, and goes when that is rewound.
    pub is_note: bool,
}

impl Message {
    pub(crate) fn quoted(&self) -> String {
        format!("\"{}\"", crate::text::one_line(&umpire_process::excerpt(&self.text, 300)))
    }
}

impl Serialize for Message {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.text.serialize(serializer)
    }
}

impl Progress {
    pub(crate) fn message_texts(&self) -> Vec<String> {
        self.messages.iter().map(|message| message.text.clone()).collect()
    }
}
