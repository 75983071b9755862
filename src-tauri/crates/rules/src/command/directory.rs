//! Follows `cd` through a line, to tell whether it stays inside the project.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::project::{Project, without_dots};
use crate::shell::syntax::Command;
use crate::shell::word::Certainty;

const MAX_POSSIBLE_FOLDERS: usize = 32;

pub struct Whereabouts<'a> {
    project: &'a Project,
    /// Every folder that the shell may be in. Empty once that is unknown.
    possible: BTreeSet<PathBuf>,
    /// Whether the line can go on after a `cd` that failed or was undone.
    branches: bool,
}

impl<'a> Whereabouts<'a> {
    pub fn new(project: &'a Project, cwd: Option<&Path>, branches: bool) -> Self {
        let start = cwd.map_or_else(|| project.root.clone(), |cwd| project.root.join(cwd));
        Self { project, possible: BTreeSet::from([start]), branches }
    }

    /// Takes note of `command`. True if it is a `cd` that surely stays inside the project.
    pub fn is_free_move(&mut self, command: &Command) -> bool {
        if !changes_directory(command) {
            return false;
        }
        let reached = self.destinations(command).unwrap_or_default();
        let is_free = !reached.is_empty();
        if !is_free || !self.branches {
            self.possible.clear();
        }
        self.possible.extend(reached);
        is_free
    }

    fn destinations(&self, command: &Command) -> Option<Vec<PathBuf>> {
        let [program, target] = &command.words[..] else { return None };
        let is_plain = program.value == "cd"
            && command.assignments.is_empty()
            && target.certainty == Certainty::Literal
            && !target.is_option()
            && !(cfg!(windows) && target.escaped);
        if !is_plain || self.possible.len() > MAX_POSSIBLE_FOLDERS {
            return None;
        }
        let reach = |from: &PathBuf| {
            let path = from.join(&target.value);
            self.project.holds(&path).then(|| without_dots(&path))
        };
        self.possible.iter().map(reach).collect()
    }
}

pub fn changes_directory(command: &Command) -> bool {
    let movers = ["cd", "chdir", "popd", "pushd", "set-location"];
    command.words.first().is_some_and(|program| movers.contains(&program.program_name().as_str()))
}
