//! How a Python project's tools are started: through its manager, or in its own environment.

use std::path::MAIN_SEPARATOR_STR;

use crate::Project;

const MANAGERS: [(&str, &str); 4] = [
    ("uv.lock", "uv run"),
    ("poetry.lock", "poetry run"),
    ("pdm.lock", "pdm run"),
    ("Pipfile.lock", "pipenv run"),
];
const PYTHON: [&str; 2] = if cfg!(windows) { ["Scripts", "python.exe"] } else { ["bin", "python"] };

pub enum Launcher {
    /// What goes before a program's name.
    Managed(&'static str),
    /// The environment's folder.
    Local(String),
    System,
}

impl Launcher {
    pub fn of(project: Project) -> Self {
        let has_python = |folder: &&str| project.has(&[folder, PYTHON[0], PYTHON[1]].join("/"));
        let local = [".venv", "venv", "env"].into_iter().find(has_python);
        match (MANAGERS.into_iter().find(|(lock, _)| project.has(lock)), local) {
            // A Pipfile is often left over beside an environment that was made by hand.
            (Some(("Pipfile.lock", _)) | None, Some(folder)) => Self::Local(folder.to_owned()),
            (Some((_, run)), _) => Self::Managed(run),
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
            Self::Managed(run) => format!("{run} python"),
            Self::Local(folder) => [folder, PYTHON[0], PYTHON[1]].join(MAIN_SEPARATOR_STR),
            Self::System => if cfg!(windows) { "python" } else { "python3" }.to_owned(),
        }
    }

    /// The command for a tool with its arguments, such as `mypy .`.
    pub fn running(&self, tool: &str) -> String {
        match self {
            Self::Managed(run) => format!("{run} {tool}"),
            Self::Local(_) => format!("{} -m {tool}", self.python()),
            Self::System => tool.to_owned(),
        }
    }

    /// Whether the project's own environment has the program, or its manager would install that package.
    pub(crate) fn provides(&self, project: Project, program: &str, package: &str) -> bool {
        match self {
            Self::Managed(_) => {
                MANAGERS.iter().any(|(lock, _)| project.mentions(lock, &format!("\"{package}\"")))
            }
            Self::Local(folder) => {
                project.has(&format!("{folder}/{}/{program}{}", PYTHON[0], std::env::consts::EXE_SUFFIX))
            }
            Self::System => false,
        }
    }
}
