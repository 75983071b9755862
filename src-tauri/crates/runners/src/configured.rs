//! Report files that the project names, of which only those that a run wrote count.

use std::{
    collections::BTreeMap,
    path::{Component, Path, PathBuf},
    time::SystemTime,
};

use globset::GlobBuilder;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use crate::workspace::with_slashes;

/// Files, folders or globs, relative to the workspace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReportPaths {
    /// JUnit XML or TRX, told apart by content. It takes the place of what Umpire's own hooks report.
    pub junit: Vec<String>,
    /// LCOV, Cobertura or JaCoCo, told apart by content.
    pub coverage: Vec<String>,
}

type Stamps = BTreeMap<PathBuf, (Option<SystemTime>, u64)>;

pub struct Watched {
    root: PathBuf,
    patterns: Vec<String>,
    before: Stamps,
}

impl Watched {
    pub fn start(root: &Path, patterns: &[String]) -> Self {
        let mut watched = Self { root: root.to_owned(), patterns: patterns.to_vec(), before: Stamps::new() };
        watched.before = watched.stamps().unwrap_or_default();
        watched
    }

    pub fn is_configured(&self) -> bool {
        !self.patterns.is_empty()
    }

    /// The files written since the start, or why there are none.
    pub fn fresh(&self) -> Result<Vec<PathBuf>, String> {
        let mut now = self.stamps()?;
        let found_any = !now.is_empty();
        now.retain(|file, stamp| self.before.get(file) != Some(stamp));
        let paths = self.patterns.join(", ");
        match (now.is_empty(), found_any) {
            (false, _) => Ok(now.into_keys().collect()),
            (true, true) => Err(format!("The test command did not rewrite {paths}: what is there is older.")),
            (true, false) => Err(format!("The test command wrote nothing at {paths}.")),
        }
    }

    fn stamps(&self) -> Result<Stamps, String> {
        let mut stamps = Stamps::new();
        for pattern in &self.patterns {
            self.find(pattern, &mut stamps)?;
        }
        Ok(stamps)
    }

    fn find(&self, given: &str, stamps: &mut Stamps) -> Result<(), String> {
        let given = given.trim().replace('\\', "/");
        let path = Path::new(&given).strip_prefix(&self.root).unwrap_or(Path::new(&given));
        let mut path: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
        if path.components().any(|part| !matches!(part, Component::Normal(_))) {
            return Err(format!("The report path {given} leads outside the project."));
        }
        if self.root.join(&path).is_dir() {
            path.push("**/*.{xml,trx,info,lcov}");
        }
        let glob = GlobBuilder::new(&with_slashes(&path)).literal_separator(true).build();
        let glob =
            glob.map_err(|error| format!("The report path {given} is no valid glob: {}.", error.kind()))?;
        let glob = glob.compile_matcher();
        let depth = if path.iter().any(|part| part == "**") { usize::MAX } else { path.iter().count() };
        let fixed: PathBuf =
            path.iter().take_while(|part| !part.to_string_lossy().contains(['*', '?', '[', '{'])).collect();
        if dunce::canonicalize(self.root.join(&fixed)).is_ok_and(|real| !real.starts_with(&self.root)) {
            return Err(format!("The report path {given} leads outside the project."));
        }

        let is_searched = |entry: &DirEntry| {
            entry.depth() == 0 || entry.file_name() != ".git" && entry.file_name() != "node_modules"
        };
        let walk = WalkDir::new(self.root.join(&fixed)).follow_root_links(false);
        let walk = walk.max_depth(depth - fixed.iter().count()).into_iter().filter_entry(is_searched);
        for entry in walk.flatten().filter(|entry| entry.file_type().is_file()) {
            let is_named =
                entry.path().strip_prefix(&self.root).is_ok_and(|path| glob.is_match(with_slashes(path)));
            if is_named && let Ok(metadata) = entry.metadata() {
                stamps.insert(entry.into_path(), (metadata.modified().ok(), metadata.len()));
            }
        }
        Ok(())
    }
}
