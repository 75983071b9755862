//! Saves an edit against the version that it was made from, since the file may have changed meanwhile.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::error::{PlanError, Result};
use crate::merge::{has_markers, merge};
use crate::store::{self, Writing};
use crate::{FOLDER, Plan, text};

/// A whole file, as somebody has edited it.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, TS)]
pub struct Revision {
    /// The file when they opened it. Empty if there was none.
    pub opened: String,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Saved {
    Written,
    /// The file had changed in other lines, and has both edits now.
    Merged,
    /// The file is left as it is.
    Conflict {
        /// Both versions, with markers around each overlap.
        both: String,
        /// What the next try is saved against. `None` if the file is gone.
        current: Option<String>,
        /// Where the edit is kept, from the workspace.
        kept: String,
    },
}

impl Revision {
    /// For a file that is not there yet.
    pub fn first(text: impl Into<String>) -> Self {
        Self { opened: String::new(), text: text.into() }
    }
}

impl Plan {
    /// Calls `write` with the new text of the file at `path`, unless the two edits conflict.
    pub(crate) fn reconcile(
        &self,
        lock: &Writing,
        path: &str,
        Revision { opened, text: edited }: &Revision,
        write: impl FnOnce(String) -> Result<()>,
    ) -> Result<Saved> {
        if has_markers(edited) {
            let advice =
                "Keep the lines that you want, and delete the lines with <<<<<<<, ======= and >>>>>>>.";
            return Err(PlanError::Input(format!("The text still has a conflict. {advice}")));
        }
        let current = store::read(&self.folder, path)?;
        let old = current.as_deref().unwrap_or_default();
        if text::normalized(old) == text::normalized(opened) {
            return write(text::like(old, edited)).map(|()| Saved::Written);
        }
        let merged = current.as_ref().map_or_else(|| Err(edited.clone()), |old| merge(opened, edited, old));
        match merged {
            Ok(merged) => write(text::like(old, &merged)).map(|()| Saved::Merged),
            Err(both) => {
                let aside = self.unused_name("removed", &text::now_as_name());
                let kept = format!("{aside}/{}", text::file_name(path.as_ref()));
                lock.write(&kept, edited.clone())?;
                Ok(Saved::Conflict { both, current, kept: format!("{FOLDER}/{kept}") })
            }
        }
    }

    pub(crate) fn save_file(&self, path: &str, revision: &Revision) -> Result<Saved> {
        let lock = self.write_lock()?;
        self.reconcile(&lock, path, revision, |text| lock.write(path, text))
    }
}
