//! One window for each data folder. A later start hands its project to the first and leaves.
//!
//! They meet through files, because Tauri's plugin for this needs D-Bus and knows nothing of `UMPIRE_HOME`.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tauri::AppHandle;
use umpire_engine::{Error, Home, Result};

use crate::{events, window};

const LOOK_AGAIN: Duration = Duration::from_millis(400);

pub struct Instance {
    _lock: File,
    request: PathBuf,
}

/// `None` when another window is open. That one has then been asked to show `folder`.
pub fn claim(home: &Home, folder: Option<&Path>) -> Result<Option<Instance>> {
    let (path, request) = (home.path().join("desktop.lock"), home.path().join("desktop.request"));
    let lock = File::create(&path).map_err(Error::at(&path))?;
    // A window that is restarting holds the lock for a moment longer.
    for _ in 0..5 {
        match lock.try_lock() {
            Ok(()) => {
                let _ = std::fs::remove_file(&request);
                return Ok(Some(Instance { _lock: lock, request }));
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(50)),
            Err(TryLockError::Error(error)) => return Err(Error::at(&path)(error)),
        }
    }
    std::fs::write(&request, serde_json::to_vec(&folder)?).map_err(Error::at(&request))?;
    Ok(None)
}

impl Instance {
    /// A request that is still being written does not parse, and is left for the next look.
    fn take_request(&self) -> Option<Option<PathBuf>> {
        let folder = serde_json::from_slice(&std::fs::read(&self.request).ok()?).ok()?;
        std::fs::remove_file(&self.request).ok()?;
        Some(folder)
    }

    pub async fn answer_later_starts(self, app: AppHandle) {
        loop {
            tokio::time::sleep(LOOK_AGAIN).await;
            let Some(folder) = self.take_request() else { continue };
            window::bring_to_front(&app);
            if let Some(folder) = folder {
                events::OPEN.emit(&app, folder);
            }
        }
    }
}
