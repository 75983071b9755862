//! Says what to do when the window cannot be shown, or stays blank.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tauri::AppHandle;
use tauri_plugin_dialog::{DialogExt, MessageDialogButtons};
use umpire_engine::{Error, ErrorCode, Home, Result};

const PATIENCE: Duration = Duration::from_secs(20);
const BLANK: &str = "Umpire's window has not drawn anything. Some graphics drivers cause this. \
    `umpire-desktop --safe-graphics` avoids them, and the `umpire` command works without a window.";

const PAINT_ON_PROCESSOR: &str = "WEBKIT_SKIA_ENABLE_CPU_RENDERING";
/// Where Linux shows a graphics card: with most drivers, with NVIDIA's own, and under WSL.
const CARDS: [&str; 3] = ["/dev/dri", "/dev/nvidiactl", "/dev/dxg"];

static DRAWN: AtomicBool = AtomicBool::new(false);

/// GTK would panic.
pub fn ensure_display() -> Result<()> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(target_os = "linux") && !["DISPLAY", "WAYLAND_DISPLAY"].into_iter().any(is_set) {
        return Err(Error::new(ErrorCode::DependencyNotMet, "There is no display to open the window on.")
            .next("Use the `umpire` command instead: `umpire practice` shows a sample run."));
    }
    Ok(())
}

fn choice_file(home: &Home) -> PathBuf {
    home.path().join("safe-graphics")
}

fn remember(home: &Home, safe: bool) -> Result<()> {
    let file = choice_file(home);
    std::fs::write(&file, safe.to_string()).map_err(Error::at(&file))
}

/// Must be called before any thread is started.
pub fn choose(home: &Home, safe: Option<bool>) -> Result<()> {
    safe.map(|safe| remember(home, safe)).transpose()?;
    let is_safe = std::fs::read_to_string(choice_file(home)).is_ok_and(|choice| choice == "true");
    // Without a graphics card WebKitGTK paints on an emulated one, which costs about 25 MiB for nothing.
    let has_no_card = cfg!(target_os = "linux")
        && CARDS.iter().all(|device| !Path::new(device).exists())
        && std::env::var_os(PAINT_ON_PROCESSOR).is_none();
    for (switch, is_on) in [("WEBKIT_DISABLE_DMABUF_RENDERER", is_safe), (PAINT_ON_PROCESSOR, has_no_card)] {
        if is_on {
            // SAFETY: no other thread exists yet that could read the environment.
            #[expect(unsafe_code, reason = "WebKitGTK has no other switch for this")]
            unsafe {
                std::env::set_var(switch, "1");
            }
        }
    }
    Ok(())
}

pub fn page_has_drawn() {
    if !DRAWN.swap(true, Ordering::Relaxed) {
        tracing::info!("the window is ready");
    }
}

pub fn watch_for_blank_window(app: &AppHandle, home: Home) {
    let app = app.clone();
    tauri::async_runtime::spawn(async move {
        tokio::time::sleep(PATIENCE).await;
        if !cfg!(target_os = "linux") || DRAWN.load(Ordering::Relaxed) {
            return;
        }
        tracing::warn!("{BLANK}");
        eprintln!("{BLANK}");
        let buttons =
            MessageDialogButtons::OkCancelCustom("Restart with safe graphics".into(), "Wait".into());
        app.dialog().message(BLANK).title("The window is blank").buttons(buttons).show(move |restart| {
            if restart && remember(&home, true).is_ok() {
                app.request_restart();
            }
        });
    });
}
