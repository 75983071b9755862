//! Shows runs, whichever process owns them.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use umpire_git::FileDiff;
use umpire_process::{Meter, TreeUsage};

use super::Umpire;
use crate::collaboration_log::log_path;
use crate::context::RunFiles;
use crate::error::{Error, ErrorCode, Result};
use crate::journal::Feed;
use crate::model::{
    Entry, Keeping, PageRequest, RunAction, RunEvent, RunState, RunStatus, RunSummary, TextTail, TurnKind,
};
use crate::narrator::{Detail, Narrator};
use crate::workspace::without_work_of;

const TAIL_BYTES: u64 = 512 * 1024;

impl Umpire {
    /// Newest first.
    pub async fn runs(&self, project: i64) -> Result<Vec<RunSummary>> {
        self.store.runs(project).await
    }

    /// Takes a run's id, or enough of its start.
    pub async fn find_run(&self, id: &str) -> Result<RunSummary> {
        self.store.find_run(id).await
    }

    /// The runs of all projects that wait for the user, were interrupted, or could not finish.
    pub async fn needs_you(&self) -> Result<Vec<RunSummary>> {
        let runs = self
            .store
            .journal
            .unfinished_runs()
            .await?
            .into_iter()
            .map(|run| self.store.with_true_status(run));
        let waiting = runs.filter(|run| matches!(run.status, RunStatus::NeedsYou | RunStatus::Interrupted));
        let mut undone = Vec::new();
        for run in self.store.journal.runs_left_undone().await? {
            undone.extend((!self.is_reviewed(&run).await).then_some(run));
        }
        let mut all: Vec<_> =
            waiting.chain(undone.into_iter().map(|run| self.store.with_true_status(run))).collect();
        // A race or a loop that goes on takes its interrupted children along, so it stands for them.
        let listed: Vec<_> = all.iter().map(|run| Some(run.id.clone())).collect();
        all.retain(|run| run.status != RunStatus::Interrupted || !listed.contains(&run.parent));
        let projects = self.store.journal.projects().await?;
        let is_off_the_list = |id| projects.iter().any(|project| project.id == id && !project.is_listed());
        all.retain(|run| run.status == RunStatus::NeedsYou || !is_off_the_list(run.project));
        Ok(self.without_overtaken(all).await)
    }

    pub async fn page(&self, run: &str, request: &PageRequest) -> Result<Vec<Entry>> {
        self.store.journal.page(run, request).await
    }

    pub async fn subagents(&self, run: &str) -> Result<Vec<Entry>> {
        self.store.journal.subagents(run).await
    }

    pub async fn answered_requests(&self, project: i64) -> Result<Vec<Entry>> {
        self.store.journal.answered_requests(project).await
    }

    pub async fn feed(&self) -> Result<Feed> {
        self.store.journal.feed().await
    }

    /// What one turn changed or, without a turn, the whole run so far.
    pub async fn diff(&self, run: &str, turn: Option<u32>) -> Result<Vec<FileDiff>> {
        let (project, mut state) = (self.find_run(run).await?.project, self.store.state(run).await?);
        // A race's change is that of its best attempt.
        let best = state.race.landed.as_ref().or(state.race.pick.as_ref()).or(state
            .race
            .ranking
            .first()
            .map(|first| &first.run));
        if let Some(attempt) = best.filter(|_| turn.is_none()) {
            state = self.store.state(attempt).await?;
        }
        let (before, after) = match turn {
            Some(number) => {
                let turn = state.existing_turn(number)?;
                (Some(&turn.before), turn.after.as_ref())
            }
            None => (
                state.start_tree.as_ref(),
                state.open_turn().and_then(|turn| turn.after.as_ref()).or(state.tree.as_ref()),
            ),
        };
        let Some(before) = before else { return Ok(Vec::new()) };
        let playing = state.open_turn().filter(|open| state.is_live() && !open.has_reply());
        if playing.is_some_and(|open| turn.is_none_or(|number| number == open.number)) {
            let repo = self.store.repo(project, &state.place.folder).await?;
            return Ok(repo.diff(before, &repo.snapshot().await?, None).await?);
        }
        let Some(after) = after else { return Ok(Vec::new()) };
        Ok(self.store.repo(project, lasting_folder(&state)).await?.diff(before, after, None).await?)
    }

    /// What a turn's call is about: its own changes, and those that earlier tries left.
    pub async fn judged_diff(&self, run: &str, number: u32) -> Result<Vec<FileDiff>> {
        let (project, state) = (self.find_run(run).await?.project, self.store.state(run).await?);
        let turn = state.existing_turn(number)?;
        let Some(after) = &turn.after else { return Ok(Vec::new()) };
        let repo = self.store.repo(project, lasting_folder(&state)).await?;
        let mut before = turn.base.tree.clone();
        if turn.kind() == TurnKind::Conclusion {
            let earlier = state.turns[..number as usize - 1]
                .iter()
                .rev()
                .filter(|earlier| turn.rewound || !earlier.rewound);
            let mut concluded: Vec<_> =
                earlier.take_while(|turn| turn.keeping != Some(Keeping::Final)).collect();
            concluded.retain(|turn| turn.keeping.is_some());
            concluded.reverse();
            before = without_work_of(&repo, &before, &concluded).await?;
        }
        Ok(repo.diff(&before, after, None).await?)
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
        tail(RunFiles::of(&self.store.home, &self.find_run(run).await?.id).test_output(turn))
    }

    /// The end of this run's part of the log, whose file holds all the runs of its workspace.
    pub async fn log(&self, run: &str) -> Result<TextTail> {
        let (id, path) = (self.find_run(run).await?.id, self.log_path(run).await?);
        let (mut pages, mut before, mut bytes) = (Vec::new(), None, 0);
        while bytes <= TAIL_BYTES as usize {
            let page = self.page(&id, &PageRequest { before, ..PageRequest::default() }).await?;
            let Some(first) = page.first() else { break };
            before = Some(first.seq);
            bytes += told(&page).len();
            pages.push(page);
        }
        let text = told(pages.iter().rev().flatten());
        let start = text.ceil_char_boundary(text.len().saturating_sub(TAIL_BYTES as usize));
        Ok(TextTail { path, text: text[start..].trim_start().into(), cut: start > 0 })
    }

    pub async fn log_path(&self, run: &str) -> Result<PathBuf> {
        Ok(log_path(lasting_folder(&self.store.state(run).await?)))
    }

    pub async fn open_log(&self, run: &str) -> Result<()> {
        open(&self.log_path(run).await?)
    }

    /// Opens a file of the run's diff in the user's own program: where the run works, or where it has landed.
    pub async fn open_file(&self, run: &str, path: &str) -> Result<()> {
        let repo = self.working_tree(&self.state_allowing(run, RunAction::OpenFile).await?).await?;
        let file = umpire_disk::real_path(repo.root().join(path))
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
        meters.retain(|other, _| other == run || self.store.is_owned(other));
        meters.entry(run.into()).or_insert_with(|| Meter::new(run)).sample()
    }
}

/// The workspace shares its objects with a worktree, and outlives it. A task's may have been its loop's worktree.
fn lasting_folder(state: &RunState) -> &Path {
    let plans = state.spec.options.task.as_ref().filter(|_| !state.spec.workspace.is_dir());
    plans.map_or(&state.spec.workspace, |task| &task.plan_workspace)
}

fn told<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> String {
    let mut narrator = Narrator::new(Detail::Everything);
    entries.into_iter().map(|entry| narrator.tell(entry.turn, &entry.event)).collect()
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
