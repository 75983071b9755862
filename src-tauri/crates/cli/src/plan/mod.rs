//! The commands that `hermes-coding` has.

use crate::output::{CommandResult, Context};

#[derive(clap::Subcommand)]
pub enum PlanCommand {}

pub fn run(command: PlanCommand, _context: &Context) -> CommandResult {
    match command {}
}
