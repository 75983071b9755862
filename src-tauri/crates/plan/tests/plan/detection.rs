use umpire_plan::detect;
use umpire_runners::test_command;

#[test]
fn each_language_is_found_by_its_files() {
    let cases: &[(&[&str], &str, &[&str])] = &[
        (&["requirements.txt"], "python", &["python -m unittest discover"]),
        (&["pyproject.toml", "mypy.ini", ".flake8", "go.mod"], "python", &["mypy .", "flake8", "pytest"]),
        (&["go.mod"], "go", &["go fmt ./...", "go vet ./...", "go test ./...", "go build ./..."]),
        (
            &["Cargo.toml"],
            "rust",
            &["cargo fmt -- --check", "cargo clippy -- -D warnings", "cargo test", "cargo build"],
        ),
        (&["pom.xml"], "java", &["mvn test", "mvn package"]),
        (&["build.gradle"], "java", &["./gradlew test", "./gradlew build"]),
        (&["Gemfile", "spec/a.rb", ".rubocop.yml"], "ruby", &["rubocop", "rspec"]),
        (&["composer.json", "phpunit.xml"], "php", &["./vendor/bin/phpunit"]),
        (&["Shop.sln"], "csharp", &["dotnet format --verify-no-changes", "dotnet test", "dotnet build"]),
        (&["Package.swift"], "swift", &["swift build", "swift test"]),
        (&["build.gradle.kts"], "kotlin", &["gradle test", "gradle build"]),
        (&["build.sbt"], "scala", &["sbt test", "sbt compile"]),
        (&["CMakeLists.txt"], "cpp", &["cmake -B build", "cmake --build build", "ctest --test-dir build"]),
        (&["Makefile"], "cpp", &["make", "make test"]),
        (&["package.json", "tsconfig.json"], "typescript", &["npx tsc --noEmit"]),
        (&["notes.txt"], "unknown", &[]),
    ];
    for (names, language, commands) in cases {
        let (workspace, _) = crate::workspace(&names.iter().map(|name| (*name, "{}")).collect::<Vec<_>>());
        let config = detect(workspace.path()).unwrap();
        assert_eq!(config.language, *language, "{names:?}");
        assert_eq!(config.verify_commands, *commands, "{names:?}");
    }
}

#[test]
fn umpire_runs_tests_through_the_projects_own_package_manager() {
    let scripted = ("package.json", "\u{feff}{\"scripts\": {\"test\": \"vitest\"}}");
    for (manifest, lock, command) in [
        (scripted, "package-lock.json", "npm test"),
        (scripted, "pnpm-lock.yaml", "pnpm test"),
        (scripted, "yarn.lock", "yarn test"),
        (scripted, "bun.lock", "bun run test"),
        (("pyproject.toml", ""), "uv.lock", "uv run pytest"),
    ] {
        let (workspace, _) = crate::workspace(&[manifest, (lock, "")]);
        assert_eq!(test_command(workspace.path()).as_deref(), Some(command));
    }
}
