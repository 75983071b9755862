//! How a Python project's tools are started: through its manager, or in its own environment.

use umpire_lock_files::Packages;

use crate::Project;

pub struct Launcher {
    /// What goes before a tool's name.
    tools: Option<String>,
    pub python: String,
}

impl Launcher {
    pub fn of(project: Project) -> Self {
        let locked = umpire_lock_files::in_folder(project.0, Packages::Python);
        let managed = locked.map(|lock| format!("{} run", lock.manager));
        let local =
            [".venv/bin/python", "venv/bin/python", r".venv\Scripts\python.exe", r"venv\Scripts\python.exe"]
                .into_iter()
                .find(|python| project.has(python));
        match (managed, local) {
            (Some(run), _) => Self { python: format!("{run} python"), tools: Some(run) },
            (None, Some(python)) => Self { tools: Some(format!("{python} -m")), python: python.to_owned() },
            (None, None) => {
                Self { tools: None, python: if cfg!(windows) { "python" } else { "python3" }.to_owned() }
            }
        }
    }

    /// The command for a tool with its arguments, such as `mypy .`.
    pub fn running(&self, tool: &str) -> String {
        self.tools.as_ref().map_or_else(|| tool.to_owned(), |tools| format!("{tools} {tool}"))
    }
}
