//! Small projects, run by the real test runners.

mod commands;
mod failures;
mod go;
mod installed;
mod javascript;
#[cfg(unix)]
mod kept;
mod narrowing;
mod project;
mod python;
mod reports;
mod rust;
mod variants;
