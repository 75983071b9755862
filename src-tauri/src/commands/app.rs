//! The window itself, and the system's dialogs.

use std::path::PathBuf;

use tauri::{AppHandle, Manager, WebviewWindow};
use tauri_plugin_dialog::DialogExt;
use umpire_engine::text;

use super::{Engine, Opened, blocking, failure};
use crate::opening::Opening;

/// A checklist's open items, and what it says beside them.
#[derive(serde::Serialize, ts_rs::TS)]
pub struct Checklist {
    items: Vec<String>,
    heading: Option<String>,
}

impl Checklist {
    fn read(text: &str) -> Self {
        Self { items: text::typed_items(text), heading: text::heading(text) }
    }
}

commands!(
    /// For a page that was not handed it. After a reload the folder that the command line named no longer counts.
    async fn opening(app: AppHandle, reloaded: bool) -> Result<Opening> {
        let opened = app.state::<Opened>();
        Opening::read(&opened.engine.clone()?, opened.folder.as_deref().filter(|_| !reloaded)).await
    }

    /// Those that this window would stop if it closed.
    async fn runs_in_progress(engine: Engine) -> Result<usize> {
        Ok(engine.runs_in_progress())
    }

    async fn ready(_app: AppHandle) -> Result<()> {
        crate::graphics::page_has_drawn();
        Ok(())
    }

    async fn minimise(window: WebviewWindow) -> Result<()> {
        window.minimize().map_err(failure)
    }

    /// As the window's own close button does, so it asks about runs in progress.
    async fn close(window: WebviewWindow) -> Result<()> {
        window.close().map_err(failure)
    }

    async fn quit(app: AppHandle) -> Result<()> {
        app.exit(0);
        Ok(())
    }

    async fn pick_folder(app: AppHandle) -> Result<Option<PathBuf>> {
        let picked = blocking(move || app.dialog().file().set_title("Open a project").blocking_pick_folder());
        picked.await?.map(|folder| folder.into_path().map_err(failure)).transpose()
    }

    async fn pick_checklist(app: AppHandle) -> Result<Option<Checklist>> {
        let picked = blocking(move || app.dialog().file().set_title("Load a checklist").blocking_pick_file());
        let Some(file) = picked.await? else { return Ok(None) };
        Ok(Some(Checklist::read(&text::read_text(&file.into_path().map_err(failure)?)?)))
    }

    async fn typed_items(_app: AppHandle, text: String) -> Result<Checklist> {
        Ok(Checklist::read(&text))
    }

    async fn open_link(engine: Engine, address: String) -> Result<()> {
        engine.open_link(&address)
    }
);
