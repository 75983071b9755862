//! The practice run: a sample project, real git and real tests, and players that follow a script.

use std::path::{Path, PathBuf};
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use umpire_agents::{
    AgentError, AgentEvent, Conversation, Prompt, ProposedEdit, ToolKind, ToolStatus, ToolUpdate, TurnEnd,
};
use umpire_process::find_program;

use crate::model::{AgentChoice, PairWork, RunOptions, RunSpec, Work};
use crate::programs::printed;
use crate::{Error, ErrorCode, Result, RunHandle, Umpire};

const ITEMS: [&str; 2] = ["plain seconds", "hours, minutes and seconds"];
/// Slow enough to watch.
const PAUSE_BETWEEN_WORDS: Duration = Duration::from_millis(25);

/// The same small library, for whichever language the machine has.
struct Sample {
    programs: &'static [&'static str],
    test_arguments: &'static str,
    code_file: &'static str,
    test_file: &'static str,
    /// The files as each move leaves them, under headings such as `--- first red`.
    script: &'static str,
}

const SAMPLES: [Sample; 2] = [
    Sample {
        programs: &["node"],
        test_arguments: "--test",
        code_file: "duration.mjs",
        test_file: "duration.test.mjs",
        script: include_str!("../practice/node.txt"),
    },
    Sample {
        programs: &["python3", "python", "py"],
        test_arguments: "-m unittest",
        code_file: "duration.py",
        test_file: "test_duration.py",
        script: include_str!("../practice/python.txt"),
    },
];

impl Sample {
    fn text(&self, heading: &str) -> String {
        let mut sections = self.script.split("--- ").filter_map(|section| section.split_once('\n'));
        sections.find(|(found, _)| found.trim() == heading).map_or("", |(_, text)| text).into()
    }
}

impl Umpire {
    pub async fn practice(&self) -> Result<RunHandle> {
        let (sample, program) = runnable_sample()?;
        let workspace = new_folder(&self.home.path().join("practice"))?;
        for (file, heading) in [(sample.code_file, "code"), (sample.test_file, "tests")] {
            std::fs::write(workspace.join(file), sample.text(heading)).map_err(Error::at(&workspace))?;
        }
        make_repository(&workspace).await?;
        let player = AgentChoice::named(AgentChoice::SCRIPTED);
        let work = PairWork {
            items: ITEMS.map(String::from).into(),
            task: Some("Practice: read durations such as 1h30m".into()),
            one: player.clone(),
            two: player,
            refactor: false,
        };
        let test_command = Some(format!("{program} {}", sample.test_arguments));
        self.start(RunSpec {
            workspace,
            work: Work::Pair(work),
            test_command,
            rounds: 3,
            options: RunOptions::default(),
        })
        .await
    }
}

fn runnable_sample() -> Result<(&'static Sample, &'static str)> {
    let mut choices =
        SAMPLES.iter().flat_map(|sample| sample.programs.iter().map(move |program| (sample, *program)));
    choices.find(|(_, program)| find_program(program).is_ok()).ok_or_else(|| {
        Error::new(
            ErrorCode::DependencyNotMet,
            "The practice run has real tests, which need Node.js or Python.",
        )
        .next("Install one of them.")
    })
}

fn new_folder(parent: &Path) -> Result<PathBuf> {
    std::fs::create_dir_all(parent).map_err(Error::at(parent))?;
    let mut number = 1;
    loop {
        let folder = parent.join(format!("practice-{number}"));
        match std::fs::create_dir(&folder) {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => number += 1,
            created => return created.map_err(Error::at(parent)).map(|()| folder),
        }
    }
}

/// With settings of its own, so that it works before the user has set git up.
async fn make_repository(folder: &Path) -> Result<()> {
    let steps: [&[&str]; 7] = [
        &["init", "-q", "-b", "main"],
        &["config", "user.name", "Umpire practice"],
        &["config", "user.email", "umpire@localhost"],
        &["config", "commit.gpgSign", "false"],
        &["config", "core.hooksPath", ".git/hooks"],
        &["add", "-A"],
        &["commit", "-q", "--no-verify", "-m", "Start the practice project"],
    ];
    for arguments in steps {
        printed(folder, "git", arguments, "").await?;
    }
    Ok(())
}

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
            _ if prompt.contains("Foul") => {
                ("Fair call. I leave the test alone, and add up each unit.", sample.code_file, "second green")
            }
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
        let failed = |detail: String| AgentError::Failed { agent: "The scripted player".into(), detail };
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
