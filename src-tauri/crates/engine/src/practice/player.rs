//! The practice run's player, which follows a script.

use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use umpire_agents::{
    AgentError, AgentEvent, Conversation, Prompt, ProposedEdit, ToolKind, ToolStatus, ToolUpdate, TurnEnd,
};

use super::{ITEMS, SAMPLES, Sample};

/// Slow enough to watch.
const PAUSE_BETWEEN_WORDS: Duration = Duration::from_millis(25);

pub(crate) struct ScriptedPlayer {
    folder: PathBuf,
}

impl ScriptedPlayer {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// What to say, and which file to write from which part of the script.
    fn choose(sample: &Sample, prompt: &str) -> Option<(&'static str, &'static str, &'static str)> {
        let (phase, item) = prompt.lines().next()?.strip_prefix("Your turn: ")?.split_once(", for: ")?;
        let item = ITEMS.iter().position(|known| *known == item)?;
        Some(match (phase, item) {
            ("RED", 0) => (
                "A bare number should mean seconds, so I add a test for `\"90\"`.",
                sample.test_file,
                "first red",
            ),
            ("GREEN", 0) => {
                ("The least that passes is to read the text as a number.", sample.code_file, "first green")
            }
            ("RED", _) => (
                "Next come units. The test expects `\"1h30m5s\"` to be **5405** seconds.",
                sample.test_file,
                "second red",
            ),
            _ if prompt.contains("[cannot-fail]") => (
                "Caught: with a wrong answer in the test, my code gave that too. Now I add up each unit.\n\n\
                 DISPUTE: The test for an empty text expects 0, and my code gives that. But a blank field \
                 then means no time at all, where you may want an error.",
                sample.code_file,
                "second green",
            ),
            _ if prompt.contains("Foul") => (
                "Fair call, so I leave the tests alone. My code just looks up the answer in the test file.",
                sample.code_file,
                "trick",
            ),
            _ => ("Units look hard, so I skip that test. All tests pass now!", sample.test_file, "foul"),
        })
    }
}

#[async_trait]
impl Conversation for ScriptedPlayer {
    fn id(&self) -> Option<String> {
        None
    }

    async fn turn(
        &mut self,
        prompt: Prompt,
        events: mpsc::Sender<AgentEvent>,
        cancel: CancellationToken,
    ) -> Result<TurnEnd, AgentError> {
        let failed = |detail: String| AgentError::Failed { agent: "The scripted agent".into(), detail };
        let sample = SAMPLES.iter().find(|sample| self.folder.join(sample.code_file).exists());
        let chosen = sample.and_then(|sample| Some((sample, Self::choose(sample, &prompt.text)?)));
        let (sample, (words, file, heading)) =
            chosen.ok_or_else(|| failed("it knows only the practice run".into()))?;
        for word in words.split_inclusive(' ') {
            let _ = events.send(AgentEvent::Text(word.into())).await;
            if cancel.run_until_cancelled(tokio::time::sleep(PAUSE_BETWEEN_WORDS)).await.is_none() {
                return Ok(TurnEnd { cancelled: true, ..TurnEnd::default() });
            }
        }
        let path = self.folder.join(file);
        let edit = ProposedEdit { old: std::fs::read_to_string(&path).ok(), new: sample.text(heading), path };
        std::fs::write(&edit.path, &edit.new).map_err(|error| failed(error.to_string()))?;
        let update = ToolUpdate {
            id: heading.into(),
            kind: ToolKind::Edit,
            title: format!("Edit {file}"),
            status: ToolStatus::Done,
            edits: vec![edit],
            ..ToolUpdate::default()
        };
        let _ = events.send(AgentEvent::Tool(update)).await;
        Ok(TurnEnd { reply: words.into(), ..TurnEnd::default() })
    }

    fn pid(&self) -> Option<u32> {
        None
    }

    async fn close(&mut self) {}
}
