//! Renames, deletes and links files in the way that each system needs.
//!
//! What differs by system is a plain function of `os`, a value of [`std::env::consts::OS`], so that it is
//! tested on all of them.

mod changing;
mod held;
mod links;
mod names;

pub use changing::{persist, remove, remove_file, remove_if_empty, rename, temporary_file};
pub use held::is_held;
pub use links::{is_junction, link_folder, link_like};
pub use names::{ignores_case, is_reserved, real_path};
