//! Starts, steers and shows runs.

use serde::Serialize;
use ts_rs::TS;
use umpire_engine::agents::PromptImage;
use umpire_engine::git::FileDiff;
use umpire_engine::model::{
    ApprovalChange, BringBack, Control, Diagnosis, Entry, Landing, PageRequest, ReturningFile, RunChange,
    RunSpec, RunState, RunSummary, SearchHit, TextTail, WorktreeEnd,
};
use umpire_engine::process::TreeUsage;

use super::{Engine, login_shell};

#[derive(Serialize, TS)]
pub struct DiffPage {
    files: Vec<FileDiff>,
    /// Whether lines were left out.
    cut: bool,
}

impl DiffPage {
    pub fn new(mut files: Vec<FileDiff>, most_lines: Option<usize>) -> Self {
        let (mut room, mut cut) = (most_lines.unwrap_or(usize::MAX), false);
        for file in &mut files {
            file.hunks.retain_mut(|hunk| {
                cut |= hunk.lines.len() > room;
                hunk.lines.truncate(room);
                room -= hunk.lines.len();
                !hunk.lines.is_empty()
            });
        }
        Self { files, cut }
    }
}

commands!(
    async fn start_run(engine: Engine, spec: RunSpec) -> Result<String> {
        login_shell().await;
        Ok(engine.start(spec).await?.id)
    }

    /// With `full`, it also runs the tests.
    async fn doctor(engine: Engine, spec: RunSpec, full: bool) -> Result<Vec<Diagnosis>> {
        login_shell().await;
        let mut found = engine.doctor_for(spec, full).await?;
        for diagnosis in &mut found {
            diagnosis.remedy = diagnosis.remedy.as_deref().and_then(umpire_engine::next_step_for_window);
        }
        Ok(found)
    }

    async fn consent_needed(engine: Engine, run: String) -> Result<Vec<Diagnosis>> {
        login_shell().await;
        engine.consent_needed(&run).await
    }

    async fn practice(engine: Engine) -> Result<String> {
        login_shell().await;
        Ok(engine.practice().await?.id)
    }

    async fn resume(engine: Engine, run: String, consents: bool) -> Result<String> {
        login_shell().await;
        Ok(engine.resume(&run, ApprovalChange { mode: None, accept_unasked: consents }).await?.id)
    }

    async fn follow_up(
        engine: Engine,
        run: String,
        text: String,
        images: Vec<PromptImage>,
    ) -> Result<String> {
        login_shell().await;
        Ok(engine.follow_up_with_images(&run, &text, images, ApprovalChange::default()).await?.id)
    }

    async fn message(engine: Engine, run: String, text: String, images: Vec<PromptImage>) -> Result<()> {
        engine.control(&run, Control::Message { text, images, key: None }).await
    }

    async fn control(engine: Engine, run: String, control: Control) -> Result<()> {
        // Overruling a run that has ended runs its tests and hooks in this process.
        if matches!(control, Control::Overrule { .. } | Control::Rewind { .. }) {
            login_shell().await;
        }
        engine.control(&run, control).await
    }

    async fn preview_bring_back(
        engine: Engine,
        run: String,
        request: BringBack,
    ) -> Result<Vec<ReturningFile>> {
        engine.preview_bring_back(&run, &request).await
    }

    async fn bring_back(engine: Engine, run: String, request: BringBack) -> Result<Vec<String>> {
        engine.bring_back(&run, &request).await
    }

    async fn end_worktree(engine: Engine, run: String, end: WorktreeEnd) -> Result<()> {
        login_shell().await;
        engine.end_worktree(&run, end).await.map(drop)
    }

    /// `attempt` is its number or its run.
    async fn pick(engine: Engine, run: String, attempt: String, landing: Option<Landing>) -> Result<()> {
        login_shell().await;
        engine.pick(&run, &attempt, landing).await.map(drop)
    }

    async fn runs(engine: Engine, project: i64) -> Result<Vec<RunSummary>> {
        engine.runs(project).await
    }

    async fn needs_you(engine: Engine) -> Result<Vec<RunSummary>> {
        engine.needs_you().await
    }

    async fn run_summary(engine: Engine, run: String) -> Result<RunSummary> {
        engine.find_run(&run).await
    }

    async fn run_state(engine: Engine, run: String) -> Result<RunState> {
        engine.state(&run).await
    }

    async fn run_change(engine: Engine, run: String, since: Option<u32>) -> Result<RunChange> {
        engine.run_change(&run, since).await
    }

    async fn page(engine: Engine, run: String, request: PageRequest) -> Result<Vec<Entry>> {
        let mut entries = engine.page(&run, &request).await?;
        entries.iter_mut().for_each(crate::events::shorten);
        Ok(entries)
    }

    async fn subagents(engine: Engine, run: String) -> Result<Vec<Entry>> {
        let mut entries = engine.subagents(&run).await?;
        entries.iter_mut().for_each(crate::events::shorten);
        Ok(entries)
    }

    async fn search(
        engine: Engine,
        project: i64,
        run: Option<String>,
        text: String,
    ) -> Result<Vec<SearchHit>> {
        engine.search(project, run.as_deref(), &text).await
    }

    async fn diff(
        engine: Engine,
        run: String,
        turn: Option<u32>,
        most_lines: Option<usize>,
    ) -> Result<DiffPage> {
        Ok(DiffPage::new(engine.diff(&run, turn).await?, most_lines))
    }

    async fn judged_diff(engine: Engine, run: String, turn: u32) -> Result<DiffPage> {
        Ok(DiffPage::new(engine.judged_diff(&run, turn).await?, None))
    }

    async fn prompt(engine: Engine, run: String, turn: u32) -> Result<String> {
        engine.prompt(&run, turn).await
    }

    async fn test_output(engine: Engine, run: String, turn: u32) -> Result<TextTail> {
        engine.test_output(&run, turn).await
    }

    async fn log(engine: Engine, run: String) -> Result<TextTail> {
        engine.log(&run).await
    }

    async fn open_log(engine: Engine, run: String) -> Result<()> {
        engine.open_log(&run).await
    }

    async fn open_file(engine: Engine, run: String, path: String) -> Result<()> {
        engine.open_file(&run, &path).await
    }

    async fn usage(engine: Engine, run: String) -> Result<TreeUsage> {
        super::blocking(move || engine.usage(&run)).await
    }
);
