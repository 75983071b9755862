//! The referee against real git and real test runners.
#![cfg(unix)]

mod config;
mod effort;
mod project;
mod roles;
mod table;
