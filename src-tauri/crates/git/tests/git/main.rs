//! Against the real `git` program.
#![cfg(unix)]

mod checkpoints;
mod commits;
mod configurations;
mod door;
mod project;
mod trees;
