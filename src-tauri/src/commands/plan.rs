//! A project's plan, through its five phases.

use std::path::PathBuf;

use umpire_engine::model::{AgentChoice, ArchivedPlan, LoopPreview, PlanActivity, PlanView, TaskDetails};
use umpire_engine::planning::{NewTask, PlanArchive, Revision, Saved, TaskDraft};
use umpire_engine::text_for_window;

use super::{Engine, login_shell};

commands!(
    /// Differs whenever a file of the plan has changed.
    async fn plan_stamp(engine: Engine, project: i64, folder: PathBuf) -> Result<String> {
        engine.plan_stamp(project, &folder).await
    }

    async fn plan_view(engine: Engine, folder: PathBuf) -> Result<PlanView> {
        let mut view = engine.plan(&folder).await?.view().await?;
        let reasons = view.cards.iter_mut().map(|card| &mut card.line).chain(&mut view.loop_ending);
        reasons.for_each(|reason| *reason = text_for_window(reason));
        Ok(view)
    }

    async fn plan_activity(engine: Engine, folder: PathBuf) -> Result<PlanActivity> {
        engine.plan(&folder).await?.activity().await
    }

    async fn clarify(engine: Engine, folder: PathBuf, text: String, agent: AgentChoice) -> Result<String> {
        login_shell().await;
        Ok(engine.start(engine.plan(&folder).await?.clarify(text, agent).await?).await?.id)
    }

    async fn prd(engine: Engine, folder: PathBuf) -> Result<Option<String>> {
        engine.plan(&folder).await?.prd().await
    }

    async fn save_prd(engine: Engine, folder: PathBuf, revision: Revision) -> Result<Saved> {
        engine.plan(&folder).await?.save_prd(revision).await
    }

    async fn approve_prd(engine: Engine, folder: PathBuf) -> Result<()> {
        engine.plan(&folder).await?.approve_prd().await
    }

    async fn break_down(engine: Engine, folder: PathBuf, text: String, agent: AgentChoice) -> Result<String> {
        login_shell().await;
        Ok(engine.start(engine.plan(&folder).await?.break_down(text, agent).await?).await?.id)
    }

    async fn drafts(engine: Engine, folder: PathBuf) -> Result<Vec<TaskDraft>> {
        engine.plan(&folder).await?.drafts().await
    }

    async fn save_draft(engine: Engine, folder: PathBuf, name: String, revision: Revision) -> Result<Saved> {
        engine.plan(&folder).await?.save_draft(name, revision).await
    }

    async fn remove_draft(engine: Engine, folder: PathBuf, name: String) -> Result<()> {
        engine.plan(&folder).await?.remove_draft(name).await
    }

    async fn restore_draft(engine: Engine, folder: PathBuf, name: String) -> Result<()> {
        engine.plan(&folder).await?.restore_draft(name).await
    }

    /// `seen` holds the texts on the page.
    async fn approve_drafts(engine: Engine, folder: PathBuf, seen: Vec<String>) -> Result<()> {
        engine.plan(&folder).await?.approve_drafts(Some(seen)).await.map(drop)
    }

    async fn rebuild_index(engine: Engine, folder: PathBuf) -> Result<()> {
        engine.plan(&folder).await?.rebuild_index().await
    }

    async fn implement_plan(engine: Engine, folder: PathBuf) -> Result<()> {
        engine.plan(&folder).await?.implement().await
    }

    async fn task(engine: Engine, folder: PathBuf, id: String) -> Result<TaskDetails> {
        let mut details = engine.plan(&folder).await?.task(id).await?;
        let ends = details.attempts.iter_mut().flat_map(|attempt| &mut attempt.end);
        let reasons = ends.map(|end| &mut end.summary).chain([&mut details.card.line]);
        reasons.for_each(|reason| *reason = text_for_window(reason));
        Ok(details)
    }

    async fn create_task(engine: Engine, folder: PathBuf, task: NewTask) -> Result<()> {
        engine.plan(&folder).await?.create_task(task).await.map(drop)
    }

    async fn save_task(engine: Engine, folder: PathBuf, id: String, revision: Revision) -> Result<Saved> {
        engine.plan(&folder).await?.save_task(id, revision).await
    }

    async fn remove_task(engine: Engine, folder: PathBuf, id: String) -> Result<()> {
        engine.plan(&folder).await?.remove_task(id).await
    }

    async fn restore_task(engine: Engine, folder: PathBuf, id: String) -> Result<()> {
        engine.plan(&folder).await?.restore_task(id).await
    }

    async fn mark_task_done(engine: Engine, folder: PathBuf, id: String) -> Result<()> {
        engine.mark_task_done(&folder, id).await
    }

    async fn reopen_task(engine: Engine, folder: PathBuf, id: String) -> Result<()> {
        engine.plan(&folder).await?.reopen_task(id).await
    }

    async fn dismiss_taken_back(engine: Engine, folder: PathBuf, id: String) -> Result<()> {
        engine.plan(&folder).await?.dismiss_taken_back(id).await
    }

    async fn retry_task(engine: Engine, folder: PathBuf, id: String, hint: Option<String>) -> Result<()> {
        login_shell().await;
        engine.retry_task(&folder, id, hint).await
    }

    async fn plan_notes(engine: Engine, folder: PathBuf) -> Result<Option<String>> {
        engine.plan(&folder).await?.notes().await
    }

    async fn add_note(engine: Engine, folder: PathBuf, id: Option<String>, text: String) -> Result<()> {
        engine.plan(&folder).await?.add_note(id, text).await
    }

    async fn loop_preview(engine: Engine, folder: PathBuf) -> Result<LoopPreview> {
        engine.plan(&folder).await?.loop_preview().await
    }

    async fn confirm_commands(engine: Engine, folder: PathBuf, commands: Vec<String>) -> Result<()> {
        engine.plan(&folder).await?.confirm_commands(commands).await
    }

    async fn move_on(engine: Engine, folder: PathBuf) -> Result<()> {
        engine.plan(&folder).await?.move_on().await
    }

    async fn archive_plan(engine: Engine, folder: PathBuf, accepted: Vec<String>) -> Result<()> {
        engine.plan(&folder).await?.archive(&accepted).await.map(drop)
    }

    async fn archives(engine: Engine, folder: PathBuf) -> Result<Vec<PlanArchive>> {
        engine.plan(&folder).await?.archives().await
    }

    async fn archived_plan(engine: Engine, folder: PathBuf, name: String) -> Result<ArchivedPlan> {
        engine.plan(&folder).await?.archived(name).await
    }

    async fn archived_task(engine: Engine, folder: PathBuf, name: String, id: String) -> Result<TaskDetails> {
        engine.plan(&folder).await?.archived_task(name, id).await
    }
);
