mod capturing;
#[cfg(unix)]
mod desktop;
mod env_files;
#[cfg(unix)]
mod environment;
mod starting;
#[cfg(unix)]
mod stopping;
mod text;

use std::{
    path::Path,
    time::{Duration, Instant},
};

use tempfile::TempDir;
use umpire_process::{Capture, Captured, Spawn};

/// Far longer than any step takes, and far shorter than the sleeps that a test expects to be cut off.
const PATIENCE: Duration = Duration::from_secs(120);

fn folder() -> TempDir {
    tempfile::Builder::new().prefix("my prójèct").tempdir().unwrap()
}

async fn capture(spawn: Spawn) -> Captured {
    let folder = folder();
    spawn.capture(Capture::new(folder.path().join("output.txt"), PATIENCE)).await.unwrap()
}

async fn until<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

/// The file's text, once it holds whole lines.
async fn written(file: &Path) -> String {
    let read = || std::fs::read_to_string(file).ok().filter(|text| text.ends_with('\n'));
    until(&file.to_string_lossy(), read).await.trim_end().to_owned()
}

#[cfg(unix)]
fn script(file: &Path, body: &str) {
    // Written by another process: a file that we hold open while a thread forks cannot be run.
    let write = r#"mkdir -p "${1%/*}"; printf '#!/bin/sh\n%s\n' "$2" > "$1"; chmod +x "$1""#;
    let status = std::process::Command::new("/bin/sh").args(["-c", write, "sh"]).arg(file).arg(body).status();
    assert!(status.unwrap().success());
}

/// Runs the calling test again in a process of its own, after the shell commands in `set_up`, which find a new
/// folder in `$FOLDER`. That process gets the folder. The first one gets `None` once the other has passed.
#[cfg(unix)]
fn in_own_process(set_up: &str, fill: impl FnOnce(&Path)) -> Option<std::path::PathBuf> {
    let test = std::thread::current().name().unwrap().to_owned();
    if std::env::var("OWN_PROCESS_OF").is_ok_and(|name| name == test) {
        return std::env::var_os("FOLDER").map(Into::into);
    }
    let folder = folder();
    fill(folder.path());
    let output = std::process::Command::new("/bin/sh")
        .args(["-ec", &format!("{set_up}\n\"$0\" --exact \"$OWN_PROCESS_OF\"; exit")])
        .arg(std::env::current_exe().unwrap())
        .env("OWN_PROCESS_OF", test)
        .env("FOLDER", folder.path().canonicalize().unwrap())
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && printed.contains(" 1 passed"), "{printed}");
    None
}
