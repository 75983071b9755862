//! The environment variables of a process in a checkout.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::{Deserialize, Serialize};

use crate::moves::Moves;

/// They are set on top of the inherited ones. Each name comes once.
pub type Variables = Vec<(String, String)>;

/// These decide where programs and code are found, or where an install goes.
const SEARCHED: [&str; 13] = [
    "PATH",
    "PYTHONPATH",
    "MYPYPATH",
    "VIRTUAL_ENV",
    "UV_PROJECT_ENVIRONMENT",
    "CONDA_PREFIX",
    "NODE_PATH",
    "RUBYLIB",
    "BUNDLE_GEMFILE",
    "PERL5LIB",
    "CLASSPATH",
    "GOWORK",
    "LD_LIBRARY_PATH",
];

/// What a process gets for `name`.
pub fn variable(given: &Variables, name: &str) -> Option<String> {
    let own = given.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.clone());
    own.or_else(|| umpire_process::variable(name)?.into_string().ok()).filter(|value| !value.is_empty())
}

/// How a checkout's variables differ from its origin's. The values are worked out when they are
/// needed, since a run may go on in another shell.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Adjustment {
    pub moves: Moves,
    /// Goes first on `PATH`, unless it is there.
    pub programs: Option<PathBuf>,
    pub fixed: Variables,
}

impl Adjustment {
    pub fn apply(&self, mut given: Variables) -> Variables {
        for name in SEARCHED {
            let old: Vec<_> = variable(&given, name).iter().flat_map(env::split_paths).collect();
            // What was left behind is still found where it is.
            let moved = |path: &PathBuf| self.moves.path(path).filter(|copy| copy.exists() || !path.exists());
            let mut new: Vec<_> =
                old.iter().map(|path| moved(path).unwrap_or_else(|| path.clone())).collect();
            if let Some(programs) = self.programs.as_ref().filter(|own| name == "PATH" && !new.contains(own))
            {
                new.insert(0, programs.clone());
            }
            if let Some(value) = env::join_paths(&new).ok().filter(|_| new != old) {
                set(&mut given, name, &value.to_string_lossy());
            }
        }
        self.fixed.iter().for_each(|(name, value)| set(&mut given, name, value));
        given
    }

    /// Keeps build output and installed files apart where tools would share them between checkouts.
    pub fn keep_apart(&mut self, given: &Variables, workspace: &Path, state: &Path) {
        let cargo_home = variable(given, "CARGO_HOME").map(PathBuf::from);
        let cargo_home = cargo_home.or_else(|| Some(env::home_dir()?.join(".cargo")));
        let folders = workspace.ancestors().map(|folder| folder.join(".cargo")).chain(cargo_home);
        let files = folders.flat_map(|folder| ["config.toml", "config"].map(|name| folder.join(name)));
        let settings: String = files.filter_map(|file| fs::read_to_string(file).ok()).collect();
        // Two checkouts that share cargo's output run each other's code.
        for (setting, names) in [
            ("target-dir", &["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"][..]),
            ("build-dir", &["CARGO_BUILD_BUILD_DIR"]),
        ] {
            if settings.contains(setting) || names.iter().any(|name| variable(given, name).is_some()) {
                set(&mut self.fixed, names[0], &state.join("target").to_string_lossy());
            }
        }
        // Through a hard link into their stores, an edit of an installed file would reach every project.
        if cfg!(not(target_os = "macos")) {
            set(&mut self.fixed, "UV_LINK_MODE", "copy");
        }
        if workspace.ancestors().any(|folder| folder.join("pnpm-lock.yaml").is_file()) {
            set(&mut self.fixed, "npm_config_package_import_method", "clone-or-copy");
        }
    }
}

fn set(variables: &mut Variables, name: &str, value: &str) {
    variables.retain(|(key, _)| key != name);
    variables.push((name.into(), value.into()));
}
