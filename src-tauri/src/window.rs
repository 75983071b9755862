//! Opens and closes the one window.

use tauri::{AppHandle, Manager, Url, WebviewUrl, WebviewWindow, WebviewWindowBuilder, Window, WindowEvent};
use umpire_engine::Home;

use crate::commands::Opened;
use crate::events;

const LABEL: &str = "main";

/// `script` runs before the page's own.
pub fn open(app: &AppHandle, home: &Home, script: String) -> tauri::Result<WebviewWindow> {
    WebviewWindowBuilder::new(app, LABEL, WebviewUrl::default())
        .title("Umpire")
        .inner_size(1360.0, 840.0)
        .min_inner_size(900.0, 600.0)
        .prevent_overflow()
        .data_directory(home.path().join("webview"))
        .zoom_hotkeys_enabled(true)
        .initialization_script(script)
        .on_navigation(is_own_page)
        .build()
}

fn is_own_page(address: &Url) -> bool {
    address.scheme() == "tauri" || (cfg!(windows) && address.host_str() == Some("tauri.localhost"))
}

pub fn find(app: &AppHandle) -> Option<WebviewWindow> {
    app.get_webview_window(LABEL)
}

pub fn bring_to_front(app: &AppHandle) {
    if let Some(window) = find(app) {
        let _ = window.unminimize().and_then(|()| window.set_focus());
    }
}

/// With runs in progress, the page first asks what to do.
pub fn on_event(window: &Window, event: &WindowEvent) {
    let WindowEvent::CloseRequested { api, .. } = event else { return };
    let runs = window.state::<Opened>().engine.as_ref().map_or(0, |umpire| umpire.runs_in_progress());
    if runs > 0 {
        api.prevent_close();
        events::CLOSING.emit(window.app_handle(), runs);
    }
}

/// Ctrl-C in the terminal that started the app, or the end of the user's session.
pub async fn quit_on_signal(app: AppHandle) -> std::io::Result<()> {
    umpire_engine::process::request_to_end(true)?.await;
    app.exit(130);
    Ok(())
}

#[test]
fn the_window_never_goes_to_another_site() {
    let allowed = |address: &str| is_own_page(&address.parse().unwrap());
    assert!(allowed("tauri://localhost/#/rules"));
    assert!(!allowed("https://example.com/") && !allowed("file:///tmp/page.html"));
}
