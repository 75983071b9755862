//! The commands that bring installed dependencies in step with changed manifests.
//!
//! None of them writes a lock file, or empties a folder before it has the new packages.

use std::path::{Path, PathBuf};

use umpire_lock_files::{self as lock_files, NPM_INSTALL, Packages};

use crate::belongings::{is_in_dependencies, is_python_environment};
use crate::python::{python_in, virtual_environment};
use crate::requirements::{pip_arguments, read_text};
use crate::variables::{Variables, variable};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Install {
    /// The changed file that calls for it.
    pub because_of: String,
    pub folder: PathBuf,
    /// The program and its arguments. `None` where Umpire knows no safe command.
    pub command: Option<Vec<String>>,
}

/// One language's packages.
struct Ecosystem {
    manifests: &'static [&'static str],
    packages: Packages,
    /// What shows that a folder below the workspace is a project in use, and no fixture.
    installed: &'static [&'static str],
    unlocked: fn(&Changed) -> Option<Install>,
}

const ECOSYSTEMS: [Ecosystem; 4] = [
    Ecosystem {
        manifests: &["package.json", "pnpm-workspace.yaml"],
        packages: Packages::Node,
        installed: &["node_modules", ".pnp.cjs"],
        unlocked: unlocked_node,
    },
    Ecosystem {
        manifests: &["pyproject.toml", "setup.py", "setup.cfg", "Pipfile", REQUIREMENTS],
        packages: Packages::Python,
        installed: &ENVIRONMENTS,
        unlocked: unlocked_python,
    },
    Ecosystem {
        manifests: &["Gemfile"],
        packages: Packages::Ruby,
        installed: &["vendor", ".bundle"],
        unlocked: |_| None,
    },
    Ecosystem {
        manifests: &["composer.json"],
        packages: Packages::Php,
        installed: &["vendor"],
        unlocked: |_| None,
    },
];

const REQUIREMENTS: &str = "requirements.txt";
const ENVIRONMENTS: [&str; 3] = [".venv", "venv", "env"];

fn name_of(path: &str) -> &str {
    let mut parts = path.rsplit('/');
    let name = parts.next().unwrap_or(path);
    let is_list =
        name.ends_with(".txt") && (name.contains("requirements") || parts.next() == Some("requirements"));
    if is_list { REQUIREMENTS } else { name }
}

fn ecosystem_of(path: &str) -> Option<&'static Ecosystem> {
    let (name, locked) = (name_of(path), lock_files::named(path).map(|lock| lock.packages));
    ECOSYSTEMS.iter().find(|one| one.manifests.contains(&name) || locked == Some(one.packages))
}

/// Whether the file names or pins dependencies.
pub fn is_manifest(path: &str) -> bool {
    ecosystem_of(path).is_some() || path.ends_with(".lock") || lock_files::named(path).is_some()
}

struct Changed<'a> {
    root: &'a Path,
    workspace: &'a Path,
    path: &'a str,
    variables: &'a Variables,
}

impl Changed<'_> {
    /// From the file's own up to the root.
    fn folders(&self) -> impl Iterator<Item = PathBuf> {
        Path::new(self.path).ancestors().skip(1).map(|folder| self.root.join(folder).components().collect())
    }

    fn install(&self, folder: &Path, command: Option<Vec<String>>) -> Option<Install> {
        Some(Install { because_of: self.path.into(), folder: folder.into(), command })
    }

    fn follow(&self) -> Option<Install> {
        let Some(ecosystem) = ecosystem_of(self.path) else {
            let is_unknown = is_manifest(self.path) && lock_files::named(self.path).is_none();
            return self.install(self.workspace, None).filter(|_| is_unknown);
        };
        let locked = |folder: PathBuf| Some((lock_files::in_folder(&folder, ecosystem.packages)?, folder));
        let Some((lock, folder)) = self.folders().find_map(locked) else { return (ecosystem.unlocked)(self) };
        let is_in_use = self.workspace.starts_with(&folder)
            || ecosystem.installed.iter().any(|name| folder.join(name).exists());
        self.install(&folder, words(lock.manager, lock.install)).filter(|_| is_in_use)
    }
}

/// `changed` are paths from `root`, and `variables` those that the tests in `workspace` get.
pub fn installs_for(
    root: &Path,
    workspace: &Path,
    changed: &[String],
    variables: &Variables,
) -> Vec<Install> {
    let mut installs: Vec<Install> = Vec::new();
    let manifests =
        changed.iter().filter(|path| is_manifest(path) && !is_in_dependencies(root, path.as_ref()));
    for install in manifests.filter_map(|path| Changed { root, workspace, path, variables }.follow()) {
        if !installs
            .iter()
            .any(|known| (&known.folder, &known.command) == (&install.folder, &install.command))
        {
            installs.push(install);
        }
    }
    installs
}

fn words(program: &str, arguments: &str) -> Option<Vec<String>> {
    Some([program].into_iter().chain(arguments.split(' ')).map(str::to_owned).collect())
}

fn unlocked_node(changed: &Changed) -> Option<Install> {
    let is_project = |folder: &PathBuf| folder.join("node_modules").is_dir() || folder == changed.workspace;
    let folder = changed.folders().find(is_project)?;
    let (packages, manifest) = (folder.join("node_modules"), read_text(&folder.join("package.json"))?);
    let names_some = ["ependencies\"", "\"workspaces\""].iter().any(|key| manifest.contains(key));
    match () {
        () if packages.join(".modules.yaml").is_file() => {
            changed.install(&folder, words("pnpm", "install --no-lockfile"))
        }
        () if packages.join(".package-lock.json").is_file() => {
            changed.install(&folder, words("npm", NPM_INSTALL))
        }
        () if !names_some => None,
        // npm would remove what it did not put there.
        () if packages.exists() => changed.install(&folder, None),
        () => changed.install(&folder, words("npm", NPM_INSTALL)),
    }
}

fn unlocked_python(changed: &Changed) -> Option<Install> {
    let own = changed.folders().find_map(|folder| {
        let mut environments = ENVIRONMENTS.iter().map(|name| folder.join(name));
        environments.find(|environment| is_python_environment(environment)).map(|found| (folder, found))
    });
    let active = || {
        Some((changed.workspace.into(), virtual_environment(variable(changed.variables, "VIRTUAL_ENV")?)?))
    };
    // The system's Python serves other projects too.
    let Some((folder, environment)) = own.or_else(active) else {
        return changed.install(changed.workspace, None);
    };
    let file = changed.root.join(changed.path);
    if !file.exists() {
        return None;
    }
    let Some(wanted) = pip_arguments(&file, &environment) else { return changed.install(&folder, None) };
    let python = python_in(&environment).display().to_string();
    let is_uvs = read_text(&environment.join("pyvenv.cfg")).is_some_and(|text| text.contains("\nuv = "));
    let program = match is_uvs {
        true => ["uv", "pip", "install", "--python", &python],
        false => [&python, "-m", "pip", "install", "--disable-pip-version-check"],
    };
    let command = program.into_iter().map(str::to_owned).chain(wanted.iter().cloned()).collect();
    changed.install(&folder, Some(command)).filter(|_| !wanted.is_empty())
}
