//! What a Python project's files say about it.

use crate::Project;

const MANIFESTS: &[&str] = &["pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "tox.ini"];
/// Projects in these languages have Python files for their documentation, scripts or bindings.
const OTHER_MANIFESTS: &[&str] =
    &["Cargo.toml", "go.mod", "pom.xml", "build.gradle*", "Gemfile", "composer.json", "CMakeLists.txt"];
const TEST_FOLDERS: &[&str] = &["tests", "test", "python/tests", "tests/python"];

/// Whether the tests to run are Python's.
pub fn is_python(project: Project) -> bool {
    let has_tests = || {
        let holds_tests = |folder: Project| folder.has_any(&["test*.py", "*_test.py", "conftest.py"]);
        holds_tests(project)
            || configures_pytest(project)
            || TEST_FOLDERS.iter().any(|name| holds_tests(Project(&project.0.join(name))))
    };
    (project.has_any(MANIFESTS) || !requirement_lists(project).is_empty())
        && (!is_in_another_language(project) || has_tests())
}

pub fn is_in_another_language(project: Project) -> bool {
    project.has_any(OTHER_MANIFESTS)
}

pub fn configures_pytest(project: Project) -> bool {
    project.has_any(&["pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py"])
        || project.mentions("pyproject.toml", "[tool.pytest")
        || project.mentions("setup.cfg", "[tool:pytest]")
        || project.mentions("tox.ini", "[pytest]")
}

/// Whether a manifest or a list of requirements names the package.
pub fn names(project: Project, package: &str) -> bool {
    let lists = requirement_lists(project);
    let mut files = MANIFESTS.iter().copied().chain(lists.iter().map(String::as_str));
    files.any(|file| project.mentions(file, package))
}

fn requirement_lists(project: Project) -> Vec<String> {
    let at_top = file_names(project, ".").filter(|name| name.contains("requirements"));
    let in_folder = file_names(project, "requirements").map(|name| format!("requirements/{name}"));
    at_top.chain(in_folder).filter(|name| name.ends_with(".txt") || name.ends_with(".in")).collect()
}

/// Sorted.
pub fn file_names(project: Project, folder: &str) -> impl Iterator<Item = String> + use<> {
    let entries = crate::input::entries(&project.0.join(folder)).into_iter();
    entries.filter_map(|entry| Some(entry.file_name()?.to_str()?.to_owned()))
}
