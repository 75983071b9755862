//! Which files Go built, and what it means when a file has no counted line.

use std::{collections::BTreeSet, path::Path};

use super::{profile, results::Modules};
use crate::{
    coverage::{CoveredLanguage, Tally},
    stand_ins::Session,
};

/// For `go list`: a package's folder, the files that are built, and those that are left out.
pub const FORMAT: &str =
    "{{.Dir}}\t{{join .GoFiles \"/\"}}/{{join .CgoFiles \"/\"}}\t{{join .IgnoredGoFiles \"/\"}}";
/// A session has this file if the command chose the covered packages itself.
pub const THEIR_CHOICE: &str = "their-coverpkg";

const LEFT_OUT: &str = "It is for another system or behind a build tag, so these tests do not build it.";
const OTHER_MODULE: &str = "It is in a Go module whose tests the command does not run.";
const NOT_CHOSEN: &str = "The command's -coverpkg leaves it out.";
const UNREADABLE: &str = "Go wrote no cover profile that Umpire can read.";

pub fn is_code(file: &str) -> bool {
    file.ends_with(".go") && !file.ends_with("_test.go")
}

/// Gathers every start of `go test`, as one may build what another leaves out. Paths are relative to the workspace.
#[derive(Default)]
pub struct Packages {
    modules: Vec<Modules>,
    built: BTreeSet<String>,
    left_out: BTreeSet<String>,
    counted: BTreeSet<String>,
    not_chosen: BTreeSet<String>,
}

impl Packages {
    pub fn add(&mut self, session: &Session, modules: Modules, tally: &mut Tally) {
        if modules.is_empty() {
            return;
        }
        tally.measured(CoveredLanguage::Go);
        let workspace = tally.workspace;
        let mut built = BTreeSet::new();
        for line in session.lines("packages") {
            let mut parts = line.split('\t');
            let folder = Path::new(parts.next().unwrap_or_default());
            for (set, names) in [&mut built, &mut self.left_out].into_iter().zip(parts) {
                let code = names.split('/').filter(|name| is_code(name));
                set.extend(code.filter_map(|name| workspace.relative(folder.join(name))));
            }
        }
        match profile::read(session.lines("profile"), &modules, tally) {
            Some(counted) => self.counted.extend(counted),
            None => built.iter().for_each(|file| tally.distrust(file, UNREADABLE.to_owned())),
        }
        if session.folder.join(THEIR_CHOICE).exists() {
            self.not_chosen.extend(built.iter().cloned());
        }
        self.built.extend(built);
        self.modules.push(modules);
    }

    /// `watched` is `None` for all files.
    pub fn finish(self, watched: Option<&[String]>, tally: &mut Tally) {
        if self.modules.is_empty() {
            return;
        }
        // A watched file that no test links stays absent, so that its lines count as unrun.
        for file in &self.built {
            if !tally.is_watched(file) {
                tally.add(file, []);
            }
        }
        let asked = watched.into_iter().flatten().chain(&self.left_out).chain(&self.not_chosen);
        for file in asked.filter(|file| is_code(file) && !self.counted.contains(*file)) {
            let path = tally.workspace.root().join(file);
            let reason = if self.not_chosen.contains(file) {
                NOT_CHOSEN
            } else if self.built.contains(file) {
                continue;
            } else if self.left_out.contains(file) {
                LEFT_OUT
            } else if self.modules.iter().all(|modules| modules.package_of(&path).is_none()) {
                OTHER_MODULE
            } else {
                continue;
            };
            tally.distrust(file, reason.to_owned());
        }
    }
}
