//! Small projects, run by the real test runners.

mod commands;
mod go;
mod javascript;
mod project;
mod python;
mod reports;
mod rust;
