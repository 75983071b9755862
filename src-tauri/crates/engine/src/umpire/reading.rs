//! Shows runs, whichever process owns them.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use umpire_git::FileDiff;
use umpire_process::{Meter, TreeUsage};

use super::Umpire;
use crate::model::{Entry, PageRequest, RunEvent, RunState, RunStatus, RunSummary, SearchHit, TextTail};
use crate::run::{RunFiles, log_path};
use crate::{Error, ErrorCode, Feed, Result};

const TAIL_BYTES: u64 = 512 * 1024;

impl Umpire {
    /// Newest first.
    pub async fn runs(&self, project: i64) -> Result<Vec<RunSummary>> {
        Ok(self.journal.runs(project).await?.into_iter().map(|run| self.with_true_status(run)).collect())
    }

    /// The runs of all projects that wait for the user, were interrupted, or could not finish.
    pub async fn needs_you(&self) -> Result<Vec<RunSummary>> {
        let runs = self.journal.unfinished_runs().await?.into_iter().map(|run| self.with_true_status(run));
        let waiting = runs.filter(|run| matches!(run.status, RunStatus::NeedsYou | RunStatus::Interrupted));
        let waiting: Vec<_> = waiting.collect();
        Ok([waiting, self.journal.runs_left_undone().await?].concat())
    }

    /// Takes a run's id, or enough of its start.
    pub async fn find_run(&self, id: &str) -> Result<RunSummary> {
        let id = id.trim().to_lowercase();
        let mut found = self.journal.runs_starting_with(&id).await?;
        match (found.pop(), found.is_empty()) {
            (Some(run), true) if !id.is_empty() => Ok(self.with_true_status(run)),
            (Some(_), false) => {
                Err(Error::invalid_input(format!("Several runs start with \"{id}\"; give more of the id.")))
            }
            _ => {
                Err(Error::not_found(format!("There is no run \"{id}\".")).next("`umpire runs` lists them."))
            }
        }
    }

    fn with_true_status(&self, mut run: RunSummary) -> RunSummary {
        if run.status != RunStatus::Finished && !self.is_owned(&run.id) {
            run.status = RunStatus::Interrupted;
        }
        run
    }

    pub(crate) fn is_owned(&self, run: &str) -> bool {
        self.home.run_lock(run).is_held()
    }

    pub async fn state(&self, run: &str) -> Result<RunState> {
        let id = self.find_run(run).await?.id;
        // Asked first: an owner that leaves in between has written its last event by then.
        let owned = self.is_owned(&id);
        let state = RunState::replay(self.journal.state_entries(&id).await?);
        let mut state = state.ok_or_else(|| {
            Error::new(ErrorCode::Parse, format!("The journal lacks the start of run {id}."))
        })?;
        if state.status != RunStatus::Finished && !owned {
            state.status = RunStatus::Interrupted;
            state.drop_requests();
        }
        Ok(state)
    }

    pub async fn page(&self, run: &str, request: &PageRequest) -> Result<Vec<Entry>> {
        self.journal.page(run, request).await
    }

    /// Finds words in the transcripts of a project's runs, or of only one.
    pub async fn search(&self, project: i64, only: Option<&str>, words: &str) -> Result<Vec<SearchHit>> {
        self.journal.search(project, only, words).await
    }

    pub async fn subagents(&self, run: &str) -> Result<Vec<Entry>> {
        self.journal.subagents(run).await
    }

    pub async fn answered_requests(&self, project: i64) -> Result<Vec<Entry>> {
        self.journal.answered_requests(project).await
    }

    pub async fn feed(&self) -> Result<Feed> {
        self.journal.feed().await
    }

    /// What one turn changed or, without a turn, the whole run so far.
    pub async fn diff(&self, run: &str, turn: Option<u32>) -> Result<Vec<FileDiff>> {
        let (project, state) = (self.find_run(run).await?.project, self.state(run).await?);
        let trees = match turn {
            Some(number) => {
                let turn = state.turn(number).ok_or_else(|| no_turn(&state, number))?;
                (Some(&turn.before), turn.after.as_ref())
            }
            None => (
                state.start_tree.as_ref(),
                state.open_turn().and_then(|turn| turn.after.as_ref()).or(state.tree.as_ref()),
            ),
        };
        let (Some(before), Some(after)) = trees else { return Ok(Vec::new()) };
        // The workspace shares its objects with a worktree, and outlives it.
        Ok(self.repo(project, &state.spec.workspace).await?.diff(before, after, None).await?)
    }

    /// What a turn's call is about: its own changes, and those that earlier tries left.
    pub async fn judged_diff(&self, run: &str, number: u32) -> Result<Vec<FileDiff>> {
        let (project, state) = (self.find_run(run).await?.project, self.state(run).await?);
        let turn = state.turn(number).ok_or_else(|| no_turn(&state, number))?;
        let Some(after) = &turn.after else { return Ok(Vec::new()) };
        Ok(self.repo(project, &state.spec.workspace).await?.diff(&turn.base.tree, after, None).await?)
    }

    pub async fn prompt(&self, run: &str, turn: u32) -> Result<String> {
        let request = PageRequest { turn: Some(turn), after: Some(0), limit: Some(20), before: None };
        let prompt = self.page(run, &request).await?.into_iter().find_map(|entry| match entry.event {
            RunEvent::Prompt { text } => Some(text),
            _ => None,
        });
        Ok(prompt.unwrap_or_default())
    }

    /// A turn's test output, also while the tests run. Turn 0 is the run before the start.
    pub async fn test_output(&self, run: &str, turn: u32) -> Result<TextTail> {
        tail(RunFiles::of(&self.home, &self.find_run(run).await?.id).test_output(turn))
    }

    pub async fn log(&self, run: &str) -> Result<TextTail> {
        tail(log_path(&self.state(run).await?.spec.workspace))
    }

    pub async fn open_log(&self, run: &str) -> Result<()> {
        open(&log_path(&self.state(run).await?.spec.workspace))
    }

    /// Opens a file of the run's diff in the user's own program.
    pub async fn open_file(&self, run: &str, path: &str) -> Result<()> {
        let (project, state) = (self.find_run(run).await?.project, self.state(run).await?);
        let repo = self.repo(project, &state.place.folder).await?;
        let file = dunce::canonicalize(repo.root().join(path))
            .map_err(|_| Error::not_found(format!("{path} is no longer in the project.")))?;
        if !file.starts_with(repo.root()) {
            return Err(Error::new(
                ErrorCode::PermissionDenied,
                format!("{path} leads outside the project."),
            ));
        }
        open(&file)
    }

    pub fn open_link(&self, url: &str) -> Result<()> {
        umpire_process::open_link(url).map_err(|error| Error::invalid_input(error.to_string()))
    }

    /// CPU and memory of the run's processes. CPU is measured from the previous call.
    pub fn usage(&self, run: &str) -> TreeUsage {
        let mut meters = self.meters.lock().unwrap_or_else(PoisonError::into_inner);
        meters.retain(|other, _| other == run || self.is_owned(other));
        meters.entry(run.into()).or_insert_with(|| Meter::new(run)).sample()
    }
}

pub(crate) fn no_turn(state: &RunState, number: u32) -> Error {
    Error::not_found(format!("Run {} has no turn {number}.", state.id))
        .next(format!("`umpire show {}` lists its turns.", state.id))
}

fn open(file: &Path) -> Result<()> {
    umpire_process::open_file(file).map_err(|error| Error::new(ErrorCode::General, error.to_string()))
}

fn tail(path: PathBuf) -> Result<TextTail> {
    let read = || {
        let mut file = std::fs::File::open(&path)?;
        let skipped = file.metadata()?.len().saturating_sub(TAIL_BYTES);
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(skipped))?;
        file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
        std::io::Result::Ok((String::from_utf8_lossy(&bytes).into_owned(), skipped > 0))
    };
    let (text, cut) = if path.exists() { read().map_err(Error::at(&path))? } else { (String::new(), false) };
    let text = text
        .split_once('\n')
        .filter(|_| cut)
        .map_or(text.as_str(), |(_, whole_lines)| whole_lines)
        .to_owned();
    Ok(TextTail { path, text, cut })
}
