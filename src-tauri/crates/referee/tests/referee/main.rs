//! The referee against real git and real test runners.
#![cfg(unix)]

mod config;
mod effort;
#[path = "../../../runners/tests/runners/installed.rs"]
mod installed;
mod project;
mod roles;
mod table;
mod turn_table;
