//! Small projects, run by the real test runners.

mod commands;
mod dotnet;
mod failures;
mod go;
mod installed;
mod javascript;
mod jvm;
#[cfg(unix)]
mod kept;
mod narrowing;
mod project;
mod python;
mod reports;
mod rust;
mod variants;
