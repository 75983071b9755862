//! Against the real `git` program.
#![cfg(unix)]

mod checkpoints;
mod commits;
mod configurations;
mod project;
mod trees;
