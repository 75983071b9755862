//! Keeps the machine from going to sleep by itself.

use std::{process::Stdio, sync::mpsc, thread};

use crate::{Spawn, system::Os};

/// The machine stays awake, where it lets us ask, until this is dropped or Umpire dies. The screen may still sleep.
#[derive(Debug)]
#[must_use = "the machine may sleep again once this is dropped"]
pub struct KeepAwake {
    _release_on_drop: mpsc::Sender<()>,
}

impl KeepAwake {
    #[expect(clippy::new_without_default, reason = "a default value should have no effect on the machine")]
    pub fn new() -> Self {
        let (sender, released) = mpsc::channel();
        thread::spawn(move || {
            let wait = || _ = released.recv();
            if let Err(error) = hold_during(wait) {
                tracing::info!(%error, "the machine cannot be kept awake");
            }
        });
        Self { _release_on_drop: sender }
    }
}

fn hold_during(wait: impl FnOnce()) -> Result<(), Box<dyn std::error::Error>> {
    let Some((program, args)) = Os::CURRENT.sleep_inhibitor() else {
        #[cfg(windows)]
        hold_until_this_thread_ends();
        wait();
        return Ok(());
    };
    let mut command = Spawn::new(program).args(args).command()?;
    let mut inhibitor = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
    wait();
    drop(inhibitor.stdin.take());
    let output = inhibitor.wait_with_output()?;
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).trim().into()) }
}

#[cfg(windows)]
#[expect(unsafe_code, reason = "the call takes only flags, and touches no memory")]
fn hold_until_this_thread_ends() {
    use windows_sys::Win32::System::Power::{ES_CONTINUOUS, ES_SYSTEM_REQUIRED, SetThreadExecutionState};
    unsafe { SetThreadExecutionState(ES_CONTINUOUS | ES_SYSTEM_REQUIRED) };
}
