//! The commands that Umpire itself runs: through the project's own package manager, and never
//! one that rewrites source files.

use std::path::Path;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use umpire_runners::{Launcher, Package, Project};

use super::{Stack, stack};
use ProjectCheckKind::{Build, Lint, Test, Types};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ProjectCheckKind {
    Types,
    Lint,
    Test,
    Build,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ProjectCheck {
    pub kind: ProjectCheckKind,
    pub command: String,
}

/// The project's type, lint, test and build commands.
pub fn project_checks(workspace: &Path) -> Vec<ProjectCheck> {
    let root = Project(workspace);
    let mut checks = Checks::default();
    match stack(root) {
        Some(Stack::Node) => checks.node(root),
        Some(Stack::Python) | None => checks.python(root),
        Some(Stack::Go) => checks.all("go", &[(Lint, "vet ./..."), (Build, "build ./...")]),
        Some(Stack::Rust) => {
            checks
                .all("cargo", &[(Lint, "fmt -- --check"), (Lint, "clippy -- -D warnings"), (Build, "build")]);
        }
        Some(Stack::Maven) => checks.all(&root.wrapper("mvnw", "mvn"), &[(Build, "package")]),
        Some(Stack::Gradle | Stack::Kotlin) => {
            checks.all(&root.wrapper("gradlew", "gradle"), &[(Build, "build")])
        }
        Some(Stack::Ruby) => checks.add(Lint, "bundle exec", root.has(".rubocop.yml").then_some("rubocop")),
        Some(Stack::Php) => checks.add(Lint, "php", root.has("phpcs.xml*").then_some("vendor/bin/phpcs")),
        Some(Stack::DotNet) => {
            checks.all("dotnet", &[(Lint, "format --verify-no-changes"), (Build, "build")])
        }
        Some(Stack::Swift) => checks.all("swift", &[(Build, "build")]),
        Some(Stack::Scala) => checks.all("sbt", &[(Build, "compile")]),
        Some(Stack::CMake | Stack::Make) => {}
    }
    let before_build = checks.0.iter().take_while(|check| check.kind != Build).count();
    if let Some(command) = umpire_runners::test_command(workspace) {
        checks.0.insert(before_build, ProjectCheck { kind: Test, command });
    }
    checks.0
}

#[derive(Default)]
struct Checks(Vec<ProjectCheck>);

impl Checks {
    fn add(&mut self, kind: ProjectCheckKind, program: &str, arguments: Option<&str>) {
        self.0.extend(
            arguments.map(|arguments| ProjectCheck { kind, command: format!("{program} {arguments}") }),
        );
    }

    fn all(&mut self, program: &str, commands: &[(ProjectCheckKind, &str)]) {
        for (kind, arguments) in commands {
            self.add(*kind, program, Some(arguments));
        }
    }

    fn node(&mut self, root: Project) {
        // With a broken manifest there is nothing to suggest; `detect` names the line.
        let Some(package) = Package::of(root) else { return };
        let Package { manager, exec, .. } = package;
        match package.script("typecheck") {
            Some(_) => self.add(Types, manager, Some("run typecheck")),
            None => {
                let typed = root.has("tsconfig.json") && package.uses("typescript");
                self.add(Types, exec, typed.then_some("tsc --noEmit"));
            }
        }
        match package.script("lint").filter(|script| !script.contains("--fix") && !script.contains("--write"))
        {
            Some(_) => self.add(Lint, manager, Some("run lint")),
            None => self.add(Lint, exec, package.uses("eslint").then_some("eslint .")),
        }
        self.add(Build, manager, package.script("build").and(Some("run build")));
    }

    fn python(&mut self, root: Project) {
        let configured =
            |files: &[&str], section| root.has_any(files) || root.mentions("pyproject.toml", section);
        let tools = [
            (Types, "mypy .", configured(&["mypy.ini", ".mypy.ini"], "[tool.mypy")),
            (Lint, "ruff check .", configured(&["ruff.toml", ".ruff.toml"], "[tool.ruff")),
            (Lint, "flake8", root.has(".flake8") || root.mentions("setup.cfg", "[flake8]")),
        ];
        let launcher = Launcher::of(root);
        let used = tools.into_iter().filter(|(.., is_used)| *is_used);
        self.0.extend(used.map(|(kind, tool, _)| ProjectCheck { kind, command: launcher.running(tool) }));
    }
}
