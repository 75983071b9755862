//! Checkpoints, diffs and commits, through the `git` program so that the user's configuration holds.
//!
//! Paths are relative to [`Repo::root`] and use `/`.

mod aside;
mod changes;
mod checkpoint;
mod command;
mod commit;
mod diff;
mod editing;
mod error;
mod history;
mod ids;
mod private_folder;
mod reading;
mod repo;
mod trees;
mod worktree;

pub use changes::{ChangeKind, FileChange};
pub use checkpoint::UNTRACKED_FILE_LIMIT;
pub use commit::{CommitRequest, Committed, Supervision};
pub use diff::{DIFF_FILE_LIMIT, DiffLine, FileDiff, Hunk, LineKind, diff_texts};
pub use error::{GitError, Result};
pub use history::{Commit, Head};
pub use ids::{CommitId, TreeId};
pub use repo::{Repo, project_root};
pub use trees::Merged;
