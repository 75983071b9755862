//! The events of `go test -json`.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
};

use serde::Deserialize;

use crate::results::{Findings, Row};
use crate::{
    Runner, TestOutcome,
    input::{self, Pattern, ROW_LIMIT, append_line, pattern},
    workspace::{Workspace, with_slashes},
};

static PACKAGE_RESULT: Pattern = pattern!(r"^(ok  |FAIL)\t(\S+)(?:\t| \[(build|setup) failed\])");
/// Names the package whose build errors follow: `# m/a`, or `# m/a_test [m/a.test]`.
static BUILD_HEADING: Pattern = pattern!(r"^# (?:\S+ \[(\S+)\.test\]|(\S+))$");

/// Each module's import path and folder.
pub struct Modules(Vec<(String, PathBuf)>);

impl Modules {
    pub fn parse(lines: impl Iterator<Item = String>) -> Self {
        let split = |line: String| {
            // Outside any module, Go names one that has no folder.
            let (path, folder) = line.split_once(' ').filter(|(_, folder)| !folder.is_empty())?;
            Some((path.to_owned(), dunce::canonicalize(folder).unwrap_or_else(|_| folder.into())))
        };
        Self(lines.filter_map(split).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(path, _)| path.as_str())
    }

    /// The import path of a file's package, if the file exists in one of these modules.
    pub fn package_of(&self, file: &Path) -> Option<String> {
        let folder = file.parent().filter(|_| file.is_file())?;
        let top = folder.ancestors().find(|folder| folder.join("go.mod").is_file())?;
        let (module, _) = self.0.iter().find(|(_, folder)| folder == top)?;
        let below = with_slashes(folder.strip_prefix(top).ok()?);
        Some(if below.is_empty() { module.clone() } else { format!("{module}/{below}") })
    }

    /// Where a package, or a file that is named by its package, is.
    pub fn locate(&self, import_path: &str) -> Option<PathBuf> {
        let inside = self.0.iter().filter_map(|(module, folder)| {
            Some((module.len(), folder.join(Path::new(import_path).strip_prefix(module).ok()?)))
        });
        inside.max().map(|(_, place)| place)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Event {
    pub action: String,
    package: String,
    import_path: String,
    test: Option<String>,
    pub output: String,
    failed_build: Option<String>,
}

#[derive(Default)]
struct Package {
    /// Subtests too, by their full names. A test without an outcome started and never ended.
    tests: BTreeMap<String, (Option<TestOutcome>, String)>,
    output: String,
    /// The test binary printed its closing PASS or FAIL.
    signed_off: bool,
    outcome: Option<TestOutcome>,
    failed_build: Option<String>,
}

#[derive(Default)]
struct Run {
    packages: BTreeMap<String, Package>,
    /// By import path. What is no event at all is also under the empty one.
    build_output: HashMap<String, String>,
    /// The package that the last build heading named.
    building: Option<String>,
    tests: usize,
}

pub fn read(lines: impl Iterator<Item = String>, modules: &Modules, cwd: &Path, findings: &mut Findings) {
    let mut run = Run::default();
    for line in lines {
        if let Ok(event) = serde_json::from_str(&line) {
            run.take(event);
        } else if let Some(found) = PACKAGE_RESULT.captures(&line).filter(|found| found.get(3).is_some()) {
            // Older versions of Go print this line as it is, among the events.
            run.take(Event { package: found[2].to_owned(), output: line.clone(), ..Event::default() });
        } else {
            run.take_build_text(&line);
        }
    }
    run.report(modules, cwd, findings);
}

/// Reads the text of `go test -v` from a command's whole output.
pub fn read_unhooked(lines: impl Iterator<Item = String>, findings: &mut Findings) {
    static TEST: Pattern = pattern!(r"(?:=== (RUN|CONT|NAME) +|--- (PASS|FAIL|SKIP): )(\S+)");
    let workspace = findings.workspace;
    let manifest = workspace.source("go.mod").unwrap_or_default();
    let Some(module) = manifest.lines().find_map(|line| line.strip_prefix("module ")) else { return };
    let modules = Modules(vec![(module.trim().to_owned(), workspace.root().to_owned())]);

    // A package is named only after its tests, so they are gathered under no name.
    let mut run = Run::default();
    let mut test = None;
    for line in lines {
        if let Some(found) = PACKAGE_RESULT.captures(&line) {
            let mut package = run.packages.remove("").unwrap_or_default();
            package.outcome =
                Some(if &found[1] == "FAIL" { TestOutcome::Failed } else { TestOutcome::Passed });
            package.failed_build = found.get(3).map(|_| found[2].to_owned());
            run.packages.insert(found[2].to_owned(), package);
            test = None;
            continue;
        }
        let mut action = "output".to_owned();
        if let Some(found) = TEST.captures(&line) {
            let (_, [word, name]) = found.extract();
            (action, test) = (word.to_lowercase(), Some(name.to_owned()));
        } else if line == "PASS" || line == "FAIL" {
            test = None;
        } else if test.is_none() && (line.contains(".go:") || BUILD_HEADING.is_match(&line)) {
            run.take_build_text(&line);
            continue;
        }
        run.take(Event { action, test: test.clone(), output: line, ..Event::default() });
    }
    run.packages.retain(|name, package| !name.is_empty() || !package.tests.is_empty());
    if !run.packages.is_empty() {
        run.report(&modules, workspace.root(), findings);
    }
}

impl Run {
    fn take_build_text(&mut self, line: &str) {
        if let Some(found) = BUILD_HEADING.captures(line) {
            self.building = found.get(1).or(found.get(2)).map(|name| name.as_str().to_owned());
        }
        for import_path in self.building.iter().cloned().chain([String::new()]) {
            append_line(self.build_output.entry(import_path).or_default(), line.trim_end());
        }
    }

    fn take(&mut self, event: Event) {
        let text = event.output.trim_end();
        if event.action.starts_with("build-") {
            return append_line(self.build_output.entry(event.import_path).or_default(), text);
        }
        let outcome = match event.action.as_str() {
            "pass" => Some(TestOutcome::Passed),
            "fail" => Some(TestOutcome::Failed),
            "skip" => Some(TestOutcome::Skipped),
            _ => None,
        };
        let package = self.packages.entry(event.package).or_default();
        let Some(name) = event.test else {
            package.signed_off |= text == "PASS" || text == "FAIL";
            package.outcome = package.outcome.or(outcome);
            package.failed_build = package.failed_build.take().or(event.failed_build);
            return append_line(&mut package.output, text);
        };
        self.tests += usize::from(!package.tests.contains_key(&name));
        if self.tests > 2 * ROW_LIMIT || name.starts_with("Benchmark") {
            return;
        }
        let (known, output) = package.tests.entry(name).or_default();
        *known = outcome.max(*known);
        if *known == Some(TestOutcome::Passed) {
            *output = String::new();
        } else if !text.is_empty() && !text.starts_with("=== ") && !text.trim_start().starts_with("--- ") {
            append_line(output, text);
        }
    }

    fn report(self, modules: &Modules, cwd: &Path, findings: &mut Findings) {
        findings.started(Runner::Go);
        findings.complete &= self.tests <= 2 * ROW_LIMIT;
        let stray = self.build_output.get("").map_or("", String::as_str);
        if self.packages.is_empty() && !stray.contains("matched no packages") {
            findings.add_load_error(None, None, stray);
        }
        for (name, package) in self.packages {
            let scope = modules.locate(&name).and_then(|folder| findings.workspace.relative(folder));
            // Before Go 1.24, build errors are no events.
            let unbuilt = package.output.contains(" failed]").then(|| name.clone());
            match package.failed_build.clone().or(unbuilt) {
                Some(build) => {
                    let output = self.build_output.get(&build).map_or(stray, String::as_str);
                    report_build(output, scope, cwd, findings);
                }
                None => package.report(scope.unwrap_or(name), findings),
            }
        }
    }
}

fn report_build(output: &str, scope: Option<String>, cwd: &Path, findings: &mut Findings) {
    static ERROR: Pattern = pattern!(r"(?m)^(?:vet: )?((.+?\.go):(\d+):\d+: .*(?:\n\t.*)*)");
    if !ERROR.is_match(output) {
        findings.add_load_error(scope.clone(), None, output);
    }
    for (_, [message, file, line]) in ERROR.captures_iter(output).map(|found| found.extract()) {
        let place = findings.workspace.relative(cwd.join(file)).zip(line.parse().ok());
        if !message.ends_with("too many errors") {
            findings.add_load_error(scope.clone(), place, message);
        }
    }
}

impl Package {
    fn report(self, scope: String, findings: &mut Findings) {
        let any_failed = self.tests.values().any(|(outcome, _)| {
            *outcome != Some(TestOutcome::Passed) && *outcome != Some(TestOutcome::Skipped)
        });
        if self.outcome == Some(TestOutcome::Failed) && !any_failed {
            findings.add_load_error(Some(scope.clone()), None, &self.output);
        }
        let all_ended = self.tests.values().all(|(outcome, _)| outcome.is_some());
        findings.complete &=
            self.outcome.is_some() && all_ended && (self.signed_off || self.tests.is_empty());

        let places = declarations(&scope, findings.workspace);
        for (name, (outcome, output)) in &self.tests {
            let outcome = outcome.unwrap_or(TestOutcome::Failed);
            let prefix = format!("{name}/");
            let mut subtests =
                self.tests.range(prefix.clone()..).take_while(|(sub, _)| sub.starts_with(&prefix)).peekable();
            let is_leaf = subtests.peek().is_none();
            let is_explained =
                subtests.any(|(_, (outcome, _))| outcome.is_none_or(|o| o == TestOutcome::Failed));
            if !is_leaf && (outcome != TestOutcome::Failed || (is_explained && output.is_empty())) {
                continue;
            }
            let (function, label) = name.split_once('/').unwrap_or((name, ""));
            let (file, line) = places.get(function).cloned().unzip();
            findings.add(Row {
                file,
                line,
                label: label.to_owned(),
                message: Some(failure_first(output, &scope, findings.workspace)),
                ..Row::new(Runner::Go, scope.clone(), vec![function.to_owned()], outcome)
            });
        }
    }
}

/// Go prints what a test logs as it prints a failure, so only the source tells them apart.
fn failure_first(output: &str, folder: &str, workspace: &Workspace) -> String {
    static ENTRY: Pattern = pattern!(r"(?m)^ +(\S+\.go):(\d+):|^panic: ");
    let is_log = |entry: &regex::Captures| {
        let source = workspace.source(Path::new(folder).join(entry.get(1)?.as_str()))?;
        let line = source.lines().nth(entry[2].parse::<usize>().ok()?.checked_sub(1)?)?;
        (line.contains(".Log") && !line.contains(".Error") && !line.contains(".Fatal")).then_some(())
    };
    let failure = ENTRY.captures_iter(output).find(|entry| is_log(entry).is_none());
    let (logged, rest) = output.split_at(failure.map_or(0, |entry| entry.get_match().start()));
    format!("{rest}{logged}")
}

/// The file and line of each function in a package's test files.
fn declarations(folder: &str, workspace: &Workspace) -> HashMap<String, (String, u32)> {
    let mut places = HashMap::new();
    let files = workspace.relative(folder).map(|folder| input::entries(&workspace.root().join(folder)));
    for file in files.iter().flatten().filter(|file| file.to_string_lossy().ends_with("_test.go")) {
        for (text, line) in workspace.source(file).unwrap_or_default().lines().zip(1..) {
            if let Some((name, _)) = text.strip_prefix("func ").and_then(|rest| rest.split_once('(')) {
                places.insert(name.to_owned(), (workspace.name(file), line));
            }
        }
    }
    places
}

#[cfg(test)]
mod tests {
    use umpire_process::Secrets;

    use super::*;

    #[test]
    fn build_errors_that_are_no_events_go_to_their_own_package() {
        let errors = "# m/a_test [m/a.test]\na/a_test.go:3:28: undefined: Absent\n\
                      # m/b\nb/b_test.go:3:33: expected operand, found ';'\n";
        let as_text = "FAIL\tm/a [build failed]\nFAIL\tm/b [setup failed]";
        let as_events = r#"{"Action":"output","Package":"m/a","Output":"FAIL\tm/a [build failed]\n"}
{"Action":"output","Package":"m/b","Output":"FAIL\tm/b [setup failed]\n"}"#;
        let folder = tempfile::tempdir().unwrap();
        for package in ["a", "b"] {
            std::fs::create_dir(folder.path().join(package)).unwrap();
        }
        let (workspace, secrets) = (Workspace::open(folder.path()).unwrap(), Secrets::default());
        let modules = Modules(vec![("m".to_owned(), workspace.root().to_owned())]);
        for results in [as_text, as_events] {
            let mut findings = Findings::new(&workspace, &secrets);
            let output = format!("{errors}{results}");
            read(output.lines().map(str::to_owned), &modules, workspace.root(), &mut findings);
            let found = findings.into_report().unwrap().load_errors;
            let found: Vec<_> =
                found.iter().map(|error| (error.scope.as_deref(), &error.message[..11])).collect();
            assert_eq!(found, [(Some("a"), "a/a_test.go"), (Some("b"), "b/b_test.go")], "{output}");
        }
    }
}
