//! What kind of project a folder holds, and how it is checked.

mod checks;
mod language;

use serde_json::Value;
use umpire_runners::Project;

pub use checks::{ProjectCheck, ProjectCheckKind, project_checks};
pub use language::{LanguageConfig, detect};

use crate::error::{PlanError, Result};
use crate::text;

#[derive(Clone, Copy)]
enum Stack {
    Node,
    Python,
    Go,
    Rust,
    Maven,
    Gradle,
    Ruby,
    Php,
    DotNet,
    Swift,
    Kotlin,
    Scala,
    CMake,
    Make,
}

fn stack(root: Project) -> Option<Stack> {
    const MARKERS: &[(Stack, &[&str])] = &[
        (Stack::Node, &["package.json"]),
        (Stack::Python, &["pyproject.toml", "setup.py", "manage.py", "Pipfile"]),
        (Stack::Go, &["go.mod"]),
        (Stack::Rust, &["Cargo.toml"]),
        (Stack::Maven, &["pom.xml"]),
        (Stack::Gradle, &["build.gradle"]),
        (Stack::Ruby, &["Gemfile"]),
        (Stack::Php, &["composer.json"]),
        (Stack::DotNet, &["*.csproj", "*.sln", "*.slnx"]),
        (Stack::Swift, &["Package.swift"]),
        (Stack::Kotlin, &["build.gradle.kts", "settings.gradle.kts"]),
        (Stack::Scala, &["build.sbt"]),
        // Projects in other languages have these for their documentation or their scripts.
        (Stack::Python, &["requirements*.txt", "requirements", "setup.cfg"]),
        (Stack::CMake, &["CMakeLists.txt"]),
        (Stack::Make, &["Makefile"]),
    ];
    MARKERS.iter().find(|(_, names)| root.has_any(names)).map(|(stack, _)| *stack)
}

fn manifest(root: Project, name: &str) -> Result<Manifest> {
    let path = root.0.join(name);
    let text = std::fs::read_to_string(&path).map_err(PlanError::io(&path))?;
    text::parse_json(&path, &text).map(Manifest)
}

/// A `package.json` or `composer.json`.
struct Manifest(Value);

impl Manifest {
    fn uses(&self, package: &str) -> bool {
        let lists = ["dependencies", "devDependencies", "require", "require-dev"];
        lists.iter().any(|list| !self.0[list][package].is_null())
    }

    /// The name that goes with the first of these packages that the project uses.
    fn first_used(&self, packages: &[(&str, &'static str)]) -> Option<&'static str> {
        packages.iter().find(|(package, _)| self.uses(package)).map(|(_, name)| *name)
    }

    fn script(&self, name: &str) -> Option<&str> {
        self.0["scripts"][name].as_str().filter(|script| !script.is_empty())
    }

    fn test_program(&self) -> Option<&'static str> {
        self.first_used(&[
            ("vitest", "vitest run"),
            ("jest", "jest"),
            ("@playwright/test", "playwright test"),
        ])
    }
}
