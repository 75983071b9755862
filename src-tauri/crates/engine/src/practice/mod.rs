//! The practice run: a sample project, real git and real tests, and players that follow a script.
//!
//! It shows a foul, a trick that only an experiment can catch, and one thing that is left for review.

mod player;

use std::path::{Path, PathBuf};
use std::time::Duration;

use umpire_process::Spawn;

pub(crate) use player::ScriptedPlayer;

use crate::error::{Error, ErrorCode, Result};
use crate::home::Home;
use crate::model::{AgentChoice, PairWork, RunOptions, RunSpec, Work};
use crate::programs::printed;

const ITEMS: [&str; 2] = ["plain seconds", "hours, minutes and seconds"];
const PROBE_LIMIT: Duration = Duration::from_secs(30);

/// The same small library, for whichever language the machine has.
struct Sample {
    programs: &'static [&'static str],
    /// Arguments with which only a real and recent enough program succeeds.
    probe: [&'static str; 2],
    test_arguments: &'static str,
    code_file: &'static str,
    test_file: &'static str,
    /// The files as each move leaves them, under headings such as `--- first red`.
    script: &'static str,
}

const SAMPLES: [Sample; 2] = [
    Sample {
        programs: &["node"],
        probe: ["-e", "require('node:test')"],
        test_arguments: "--test",
        code_file: "duration.mjs",
        test_file: "duration.test.mjs",
        script: include_str!("../../practice/node.txt"),
    },
    Sample {
        programs: &["python3", "python", "py"],
        probe: ["-c", "import pathlib, unittest"],
        test_arguments: "-m unittest",
        code_file: "duration.py",
        test_file: "test_duration.py",
        script: include_str!("../../practice/python.txt"),
    },
];

impl Sample {
    fn text(&self, heading: &str) -> String {
        let mut sections = self.script.split("--- ").filter_map(|section| section.split_once('\n'));
        sections.find(|(found, _)| found.trim() == heading).map_or("", |(_, text)| text).into()
    }
}

/// Makes a sample project, and gives the run to play in it.
pub(crate) async fn prepare(home: &Home) -> Result<RunSpec> {
    let (sample, program) = runnable_sample(home.path()).await?;
    let workspace = new_folder(&home.path().join("practice"))?;
    for (file, heading) in [(sample.code_file, "code"), (sample.test_file, "tests")] {
        std::fs::write(workspace.join(file), sample.text(heading)).map_err(Error::at(&workspace))?;
    }
    make_repository(&workspace).await?;
    let player = AgentChoice::named(AgentChoice::SCRIPTED);
    let work = PairWork {
        items: ITEMS.map(String::from).into(),
        task: Some("Practice: read durations such as 1h30m".into()),
        heading: None,
        one: player.clone(),
        two: player,
        refactor: false,
    };
    let test_command = Some(format!("{program} {}", sample.test_arguments));
    Ok(RunSpec { workspace, work: Work::Pair(work), test_command, rounds: 3, options: RunOptions::default() })
}

/// Finding a program proves little: Windows and macOS have a `python3` that only offers to install Python.
async fn runnable_sample(folder: &Path) -> Result<(&'static Sample, &'static str)> {
    for sample in &SAMPLES {
        for program in sample.programs {
            let probe = Spawn::new(program).args(sample.probe).cwd(folder);
            let answer = tokio::time::timeout(PROBE_LIMIT, probe.output(b"")).await;
            if matches!(answer, Ok(Ok(output)) if output.status.success()) {
                return Ok((sample, program));
            }
        }
    }
    let why = "The practice run has real tests, which need Node.js or Python.";
    Err(Error::new(ErrorCode::DependencyNotMet, why).next("Install one of them."))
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
    std::fs::create_dir_all(folder.join(".git/hooks")).map_err(Error::at(folder))?;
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
