//! Umpire's window. It only connects the page in `ui` to the engine.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod commands;
mod events;
mod graphics;
mod instance;
#[cfg(debug_assertions)]
mod live_page;
mod opening;
#[cfg(test)]
mod typescript;
mod window;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use tauri::async_runtime::{block_on, spawn};
use tauri::{Manager, RunEvent};
use umpire_engine::{Error, ErrorCode, Home, Result, Umpire};

const OPENING_PATIENCE: Duration = Duration::from_millis(200);

/// Opens Umpire's window.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The project to open. Without it, the one that was open last.
    folder: Option<PathBuf>,
    /// Draw in a slower way that works with more graphics drivers. The choice is remembered.
    #[arg(long, value_name = "true|false", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    safe_graphics: Option<bool>,
}

fn main() -> ExitCode {
    umpire_engine::serve_if_asked();
    match start(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error} {}", error.next_step.as_deref().unwrap_or_default());
            ExitCode::FAILURE
        }
    }
}

fn start(arguments: Arguments) -> Result<()> {
    graphics::ensure_display()?;
    let home = Home::find()?;
    graphics::choose(&home, arguments.safe_graphics)?;
    let folder = arguments.folder.and_then(|folder| std::path::absolute(folder).ok());
    let Some(instance) = instance::claim(&home, folder.as_deref())? else {
        println!("Umpire is already open, so that window comes to the front.");
        return Ok(());
    };
    umpire_engine::start_diagnostic_log(&home);
    spawn(commands::login_shell());
    // The page shows a journal that cannot be opened, since a desktop launcher shows no message.
    let engine = block_on(Umpire::open(home.clone()));
    let _presence = engine.as_ref().ok().map(Umpire::announce_window).transpose()?;
    let opening = spawn({
        let (engine, folder) = (engine.clone(), folder.clone());
        async move { opening::Opening::read(&engine.ok()?, folder.as_deref()).await.ok()?.script() }
    });

    let context = tauri::generate_context!();
    #[cfg(debug_assertions)]
    let context = live_page::if_asked_for(context);
    let app = tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_notification::init())
        .plugin(tauri_plugin_window_state::Builder::new().build())
        .manage(commands::Opened { engine, folder })
        .invoke_handler(commands::handle)
        .on_window_event(window::on_event)
        .setup(move |app| {
            // A slow disk must not keep the window shut. The page then asks for it.
            let script =
                block_on(async { tokio::time::timeout(OPENING_PATIENCE, opening).await.ok()?.ok()? });
            window::open(app.handle(), &home, script.unwrap_or_default())?;
            graphics::watch_for_blank_window(app.handle(), home);
            spawn(instance.answer_later_starts(app.handle().clone()));
            if let Ok(umpire) = app.state::<commands::Opened>().engine.clone() {
                spawn(events::follow_journal(app.handle().clone(), umpire));
            }
            spawn(window::quit_on_signal(app.handle().clone()));
            Ok(())
        })
        .build(context)
        .map_err(|error| Error::new(ErrorCode::General, format!("The window cannot be opened: {error}.")))?;
    app.run(|app, event| {
        // However the app ends, its agents end with it.
        if let (RunEvent::Exit, Ok(umpire)) = (event, &app.state::<commands::Opened>().engine) {
            block_on(umpire.quit());
        }
    });
    Ok(())
}
