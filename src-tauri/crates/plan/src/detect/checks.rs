//! The commands that Umpire itself runs: through the project's own package manager, and never
//! one that rewrites source files.

use std::path::Path;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Root, Stack};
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

/// The command that runs the project's tests, if its files name one.
pub fn test_command(workspace: &Path) -> Option<String> {
    project_checks(workspace).into_iter().find(|check| check.kind == Test).map(|check| check.command)
}

/// The project's type, lint, test and build commands.
pub fn project_checks(workspace: &Path) -> Vec<ProjectCheck> {
    let root = Root(workspace);
    let mut checks = Checks::default();
    match root.stack() {
        Some(Stack::Node) => checks.node(root),
        Some(Stack::Python) => checks.python(root),
        Some(Stack::Go) => {
            checks.all("go", &[(Lint, "vet ./..."), (Test, "test ./..."), (Build, "build ./...")])
        }
        Some(Stack::Rust) => checks.all(
            "cargo",
            &[(Lint, "fmt -- --check"), (Lint, "clippy -- -D warnings"), (Test, "test"), (Build, "build")],
        ),
        Some(Stack::Maven) => {
            checks.all(&wrapper(root, "mvnw", "mvn"), &[(Test, "test"), (Build, "package")])
        }
        Some(Stack::Gradle | Stack::Kotlin) => {
            checks.all(&wrapper(root, "gradlew", "gradle"), &[(Test, "test"), (Build, "build")]);
        }
        Some(Stack::Ruby) => {
            checks.add(Lint, "bundle exec", root.has(".rubocop.yml").then_some("rubocop"));
            checks.add(Test, "bundle exec", Some(if root.has("spec") { "rspec" } else { "rake test" }));
        }
        Some(Stack::Php) => {
            checks.add(Lint, "php", root.has("phpcs.xml*").then_some("vendor/bin/phpcs"));
            let phpunit = root.has_any(&["vendor/bin/phpunit", "phpunit.xml*"]);
            checks.add(Test, "php", phpunit.then_some("vendor/bin/phpunit"));
        }
        Some(Stack::DotNet) => {
            checks.all("dotnet", &[(Lint, "format --verify-no-changes"), (Test, "test"), (Build, "build")]);
        }
        Some(Stack::Swift) => checks.all("swift", &[(Test, "test"), (Build, "build")]),
        Some(Stack::Scala) => checks.all("sbt", &[(Test, "test"), (Build, "compile")]),
        Some(Stack::CMake) => {
            checks.all("cmake", &[(Test, "-B build && cmake --build build && ctest --test-dir build")]);
        }
        Some(Stack::Make) => checks.add(Test, "make", root.mentions("Makefile", "test:").then_some("test")),
        None if root.has_any(&["pytest.ini", "conftest.py", "test_*.py", "*_test.py"]) => checks.python(root),
        None if root.has_any(&["*.test.js", "*.test.mjs", "*.test.cjs"]) => {
            checks.all("node", &[(Test, "--test")])
        }
        None => {}
    }
    checks.0
}

fn wrapper(root: Root, script: &str, program: &str) -> String {
    if root.has(script) { format!(".{}{script}", std::path::MAIN_SEPARATOR) } else { program.into() }
}

#[derive(Default)]
struct Checks(Vec<ProjectCheck>);

impl Checks {
    fn add(&mut self, kind: ProjectCheckKind, program: &str, arguments: Option<&str>) {
        let command = |arguments| format!("{program} {arguments}").trim_start().to_owned();
        self.0.extend(arguments.map(|arguments| ProjectCheck { kind, command: command(arguments) }));
    }

    fn all(&mut self, program: &str, commands: &[(ProjectCheckKind, &str)]) {
        for (kind, arguments) in commands {
            self.add(*kind, program, Some(arguments));
        }
    }

    fn node(&mut self, root: Root) {
        // With a broken manifest there is nothing to suggest; `detect` names the line.
        let Ok(package) = root.manifest("package.json") else { return };
        let declared = package.0["packageManager"].as_str().and_then(|name| name.split('@').next());
        let locked =
            [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun"), ("bun.lockb", "bun")]
                .into_iter()
                .find_map(|(file, manager)| root.has(file).then_some(manager));
        let (manager, exec) = match declared.or(locked) {
            Some("pnpm") => ("pnpm", "pnpm exec"),
            Some("yarn") => ("yarn", "yarn"),
            Some("bun") => ("bun", "bunx"),
            _ => ("npm", "npx"),
        };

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
        let scripted = package.script("test").is_some_and(|script| !script.contains("no test specified"));
        let program =
            package.test_program().or(package.first_used(&[("mocha", "mocha"), ("jasmine", "jasmine")]));
        match (scripted, program, manager) {
            // `bun test` is Bun's own runner, not the script.
            (true, _, "bun") => self.add(Test, manager, Some("run test")),
            (true, _, _) | (false, None, "bun") => self.add(Test, manager, Some("test")),
            (false, ..) => self.add(Test, exec, program),
        }
        self.add(Build, manager, package.script("build").and(Some("run build")));
    }

    fn python(&mut self, root: Root) {
        let managed = [("uv.lock", "uv run"), ("poetry.lock", "poetry run"), ("pdm.lock", "pdm run")]
            .into_iter()
            .find_map(|(file, run)| root.has(file).then_some(run));
        let local =
            [".venv/bin/python", "venv/bin/python", r".venv\Scripts\python.exe", r"venv\Scripts\python.exe"]
                .into_iter()
                .find(|python| root.has(python));
        let (tool, module) = match (managed, local) {
            (Some(run), _) => (run.to_owned(), format!("{run} python -m")),
            (None, Some(python)) => (format!("{python} -m"), format!("{python} -m")),
            (None, None) => {
                (String::new(), if cfg!(windows) { "python -m" } else { "python3 -m" }.to_owned())
            }
        };
        let configured =
            |files: &[&str], section| root.has_any(files) || root.mentions("pyproject.toml", section);

        self.add(Types, &tool, configured(&["mypy.ini", ".mypy.ini"], "[tool.mypy").then_some("mypy ."));
        self.add(
            Lint,
            &tool,
            configured(&["ruff.toml", ".ruff.toml"], "[tool.ruff").then_some("ruff check ."),
        );
        let flake8 = root.has(".flake8") || root.mentions("setup.cfg", "[flake8]");
        self.add(Lint, &tool, flake8.then_some("flake8"));

        let manifests = ["requirements.txt", "requirements-dev.txt", "setup.py", "setup.cfg", "tox.ini"];
        let pytest = root.has_any(&["pytest.ini", "pyproject.toml", "conftest.py", "tests/conftest.py"])
            || manifests.iter().any(|file| root.mentions(file, "pytest"))
            || !root.has_any(&manifests);
        if pytest {
            self.add(Test, &tool, Some("pytest"));
        } else {
            self.add(Test, &module, Some("unittest discover"));
        }
    }
}
