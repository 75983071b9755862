//! Checkpoints, diffs and commits, through the `git` program so that the user's configuration holds.
//!
//! Paths are relative to [`Repo::root`] and use `/`.

mod approvals;
mod aside;
mod changes;
mod checkpoint;
mod command;
mod commit;
mod commit_settings;
mod committable;
mod diff;
mod door;
mod editing;
mod error;
mod history;
mod hooks;
mod ids;
mod private_folder;
mod reading;
mod reflog;
mod repo;
mod restaging;
mod settings;
mod signing;
mod spelling;
mod squash;
mod store;
mod subjects;
mod trailers;
mod trees;
mod weave;
mod weaving;
mod worktree;

pub use approvals::APPROVALS;
pub use changes::{ChangeKind, FileChange};
pub use checkpoint::{UNTRACKED_FILE_LIMIT, is_rebuilt};
pub use commit::{CommitRequest, Committed, Supervision};
pub use commit_settings::CommitSettings;
pub use committable::{Committable, LeftOut, NEW_FILE_LIMIT};
pub use diff::{DIFF_FILE_LIMIT, DiffLine, FileDiff, Hunk, LineKind, diff_texts};
pub use door::{Door, Kept, Purpose, Shift, Shifted, copy_flushed, is_same, relink_worktree, write_flushed};
pub use error::{GitError, Result};
pub use history::{Commit, Head};
pub use hooks::{MESSAGE_HOOKS, MessageVerdict};
pub use ids::{CommitId, TreeId};
pub use reflog::{MARK_VARIABLE, Stash};
pub use repo::{PLAN_FOLDER, Repo, init, project_root};
pub use restaging::Restaging;
pub use settings::SettingsFiles;
pub use trailers::folded_trailer;
pub use trees::Merged;
pub use weave::Winner;
pub use weaving::Woven;
