//! What `detect` reports. Scripts depend on these exact commands; `checks` has the ones Umpire runs.

use std::path::Path;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Project, Stack, manifest, stack};
use crate::error::Result;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(optional_fields)]
pub struct LanguageConfig {
    pub language: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub framework: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_framework: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build_tool: Option<String>,
    pub verify_commands: Vec<String>,
}

fn config(language: &str, tests: Option<&str>, build: Option<&str>, commands: &[&str]) -> LanguageConfig {
    LanguageConfig {
        language: language.into(),
        framework: None,
        test_framework: tests.map(Into::into),
        build_tool: build.map(Into::into),
        verify_commands: commands.iter().map(|&command| command.into()).collect(),
    }
}

fn present<const N: usize>(commands: [Option<&str>; N]) -> Vec<&str> {
    commands.into_iter().flatten().collect()
}

pub fn detect(workspace: &Path) -> Result<LanguageConfig> {
    let root = Project(workspace);
    let Some(stack) = stack(root) else { return Ok(config("unknown", None, None, &[])) };
    Ok(match stack {
        Stack::Node => node(root)?,
        Stack::Python => python(root),
        Stack::Go => {
            let commands = ["go fmt ./...", "go vet ./...", "go test ./...", "go build ./..."];
            config("go", Some("go test"), Some("go"), &commands)
        }
        Stack::Rust => {
            let commands =
                ["cargo fmt -- --check", "cargo clippy -- -D warnings", "cargo test", "cargo build"];
            config("rust", Some("cargo test"), Some("cargo"), &commands)
        }
        Stack::Maven => config("java", None, Some("maven"), &["mvn test", "mvn package"]),
        Stack::Gradle => config("java", None, Some("gradle"), &["./gradlew test", "./gradlew build"]),
        Stack::Ruby => ruby(root),
        Stack::Php => php(root)?,
        Stack::DotNet => {
            let commands = ["dotnet format --verify-no-changes", "dotnet test", "dotnet build"];
            config("csharp", Some("xunit"), Some("dotnet"), &commands)
        }
        Stack::Swift => config("swift", Some("XCTest"), Some("swift"), &["swift build", "swift test"]),
        Stack::Kotlin => {
            let gradle = if root.has("gradlew") { "./gradlew" } else { "gradle" };
            config("kotlin", None, Some("gradle"), &[&format!("{gradle} test"), &format!("{gradle} build")])
        }
        Stack::Scala => config("scala", Some("scalatest"), Some("sbt"), &["sbt test", "sbt compile"]),
        Stack::CMake => {
            let commands = ["cmake -B build", "cmake --build build", "ctest --test-dir build"];
            config("cpp", None, Some("cmake"), &commands)
        }
        Stack::Make => config("cpp", None, Some("make"), &["make", "make test"]),
    })
}

fn node(root: Project) -> Result<LanguageConfig> {
    let package = manifest(root, "package.json")?;
    let typed = root.has("tsconfig.json");
    let framework = package.first_used(&[
        ("next", "next"),
        ("nuxt", "nuxt"),
        ("react", "react"),
        ("vue", "vue"),
        ("@angular/core", "angular"),
        ("svelte", "svelte"),
    ]);
    let tests = package.first_used(&[
        ("vitest", "vitest"),
        ("jest", "jest"),
        ("mocha", "mocha"),
        ("jasmine", "jasmine"),
        ("@playwright/test", "playwright"),
    ]);
    let build = ["vite.config.ts", "webpack.config.js", "rollup.config.js", "next.config.js"]
        .into_iter()
        .find(|name| root.has(name))
        .and_then(|name| name.split('.').next());
    let direct = package.test_program().map(|program| format!("npx {program}"));
    let commands = present([
        typed.then_some("npx tsc --noEmit"),
        package.uses("eslint").then_some("npm run lint"),
        package.script("test").and(Some("npm test")).or(direct.as_deref()),
        package.script("build").and(Some("npm run build")),
    ]);
    let language = if typed { "typescript" } else { "javascript" };
    Ok(LanguageConfig { framework: framework.map(Into::into), ..config(language, tests, build, &commands) })
}

fn python(root: Project) -> LanguageConfig {
    let pytest = root.has_any(&["pytest.ini", "pyproject.toml"]);
    let commands = present([
        root.has_any(&["mypy.ini", ".mypy.ini"]).then_some("mypy ."),
        root.has_any(&[".flake8", "setup.cfg"]).then_some("flake8"),
        Some(if pytest { "pytest" } else { "python -m unittest discover" }),
    ]);
    config("python", Some("pytest"), None, &commands)
}

fn ruby(root: Project) -> LanguageConfig {
    let (framework, test) = match (root.has("spec"), root.has("test")) {
        (true, _) => ("rspec", "rspec"),
        (false, true) => ("minitest", "rake test"),
        (false, false) => ("minitest", "bundle exec rake test"),
    };
    config(
        "ruby",
        Some(framework),
        None,
        &present([root.has(".rubocop.yml").then_some("rubocop"), Some(test)]),
    )
}

fn php(root: Project) -> Result<LanguageConfig> {
    let framework = manifest(root, "composer.json")?.first_used(&[
        ("laravel/framework", "laravel"),
        ("symfony/symfony", "symfony"),
        ("cakephp/cakephp", "cakephp"),
    ]);
    let commands = present([
        root.has_any(&["vendor/bin/phpcs", "phpcs.xml"]).then_some("./vendor/bin/phpcs"),
        root.has_any(&["vendor/bin/phpunit", "phpunit.xml"]).then_some("./vendor/bin/phpunit"),
    ]);
    Ok(LanguageConfig {
        framework: framework.map(Into::into),
        ..config("php", Some("phpunit"), None, &commands)
    })
}
