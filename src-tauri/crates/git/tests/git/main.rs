//! Against the real `git` program.
#![cfg(unix)]

mod checkpoints;
mod commits;
mod project;
mod trees;
