//! What the page is told without asking.

use std::marker::PhantomData;
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;
use tauri::{AppHandle, Emitter};
use tauri_plugin_notification::NotificationExt;
use umpire_engine::model::{Entry, FeedBatch, RunEvent};
use umpire_engine::{Result, Umpire};

use crate::window;

const FRAME: Duration = Duration::from_millis(16);
const LONGEST_PIECE: usize = 64 * 1024;

pub struct Event<Payload> {
    pub name: &'static str,
    payload: PhantomData<Payload>,
}

pub const FEED: Event<FeedBatch> = Event::named("feed");
/// The user wants to close the window while this many runs are in progress.
pub const CLOSING: Event<usize> = Event::named("closing");
/// Umpire was started again, for this folder.
pub const OPEN: Event<PathBuf> = Event::named("open");

impl<Payload: Serialize + Clone> Event<Payload> {
    const fn named(name: &'static str) -> Self {
        Self { name, payload: PhantomData }
    }

    pub fn emit(&self, app: &AppHandle, payload: Payload) {
        if let Err(error) = app.emit(self.name, payload) {
            tracing::warn!("the page was not told of {}: {error}", self.name);
        }
    }
}

/// Passes on what any process writes to the journal, at most once a frame.
pub async fn follow_journal(app: AppHandle, umpire: Umpire) -> Result<()> {
    let mut feed = umpire.changes().await?;
    loop {
        match feed.next().await {
            Ok(mut batch) => {
                for entry in &mut batch.entries {
                    shorten(entry);
                    notify(&app, entry);
                }
                FEED.emit(&app, batch);
                tokio::time::sleep(FRAME).await;
            }
            Err(error) => {
                tracing::warn!("the journal cannot be followed: {error}");
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
    }
}

/// Nobody reads a line of megabytes, and laying one out would freeze the page.
pub fn shorten(entry: &mut Entry) {
    let text = match &mut entry.event {
        RunEvent::Text { text } | RunEvent::Thought { text } => Some(text),
        RunEvent::Notice { text } | RunEvent::Paused { reason: text, .. } => {
            *text = umpire_engine::text_for_window(text);
            Some(text)
        }
        // The page asks for these when they are wanted.
        RunEvent::Prompt { text } | RunEvent::TestOutput { text } => return text.clear(),
        RunEvent::UserMessage { images, .. } => {
            return images.iter_mut().for_each(|image| image.base64.clear());
        }
        RunEvent::Tool { update } => update.output.as_mut(),
        _ => None,
    };
    if let Some(text) = text.filter(|text| text.len() > LONGEST_PIECE) {
        let left_out = text.split_off(text.floor_char_boundary(LONGEST_PIECE)).len();
        text.push_str(&format!("\n\n[{left_out} more bytes are not shown]\n\n"));
    }
}

/// The body holds only Umpire's own words, because some desktops read it as markup.
fn notify(app: &AppHandle, entry: &Entry) {
    let RunEvent::Announced { news } = &entry.event else { return };
    if !news.is_worth_a_bell() {
        return;
    }
    let Some(window) = window::find(app).filter(|window| !window.is_focused().unwrap_or(false)) else {
        return;
    };
    tracing::info!("notifying of run {}: {}", news.run, news.headline);
    let _ = window.request_user_attention(Some(tauri::UserAttentionType::Informational));
    let _ = app.notification().builder().title(&news.title).body(&news.headline).show();
}
