//! How a Python project's tools are started: through its manager, or in its own environment.

use std::path::MAIN_SEPARATOR_STR;

use umpire_lock_files::{self as lock_files, Packages};

use crate::Project;

const PYTHON: [&str; 2] = if cfg!(windows) { ["Scripts", "python.exe"] } else { ["bin", "python"] };

pub enum Launcher {
    /// The manager's program.
    Managed(&'static str),
    /// The environment's folder.
    Local(String),
    System,
}

impl Launcher {
    pub fn of(project: Project) -> Self {
        let has_python = |folder: &&str| project.has(&[folder, PYTHON[0], PYTHON[1]].join("/"));
        let local = [".venv", "venv", "env"].into_iter().find(has_python);
        match (lock_files::in_folder(project.0, Packages::Python).map(|lock| lock.manager), local) {
            // A Pipfile is often left over beside an environment that was made by hand.
            (Some("pipenv") | None, Some(folder)) => Self::Local(folder.to_owned()),
            (Some(manager), _) => Self::Managed(manager),
            (None, None) => Self::System,
        }
    }

    /// For a command that runs in a folder of the project's, which may have an environment of its own.
    pub(crate) fn below(project: Project, folder: &str) -> Self {
        match (Self::of(Project(&project.0.join(folder))), Self::of(project)) {
            (Self::System, Self::Local(above)) => Self::Local(["..", &above].join(MAIN_SEPARATOR_STR)),
            (Self::System, above) => above,
            (own, _) => own,
        }
    }

    pub(crate) fn python(&self) -> String {
        match self {
            Self::Managed(_) => self.running("python"),
            Self::Local(folder) => [folder, PYTHON[0], PYTHON[1]].join(MAIN_SEPARATOR_STR),
            Self::System => if cfg!(windows) { "python" } else { "python3" }.to_owned(),
        }
    }

    /// The command for a tool with its arguments, such as `mypy .`.
    pub fn running(&self, tool: &str) -> String {
        match self {
            Self::Managed(manager) => format!("{manager} run {tool}"),
            Self::Local(_) => format!("{} -m {tool}", self.python()),
            Self::System => tool.to_owned(),
        }
    }

    /// Whether the project's own environment has the program, or its manager would install that package.
    pub(crate) fn provides(&self, project: Project, program: &str, package: &str) -> bool {
        match self {
            Self::Managed(_) => lock_files::of(Packages::Python)
                .any(|lock| project.mentions(lock.name, &format!("\"{package}\""))),
            Self::Local(folder) => {
                project.has(&format!("{folder}/{}/{program}{}", PYTHON[0], std::env::consts::EXE_SUFFIX))
            }
            Self::System => false,
        }
    }
}
