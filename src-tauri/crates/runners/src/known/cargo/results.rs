//! What `cargo test` prints: build messages, compile errors and each test binary's results.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use crate::results::{Findings, Row};
use crate::{
    Runner, TestOutcome,
    input::{Pattern, ROW_LIMIT, append_line, pattern},
    workspace::Workspace,
};

static BINARY: Pattern = pattern!(r"^\s+Running (?:unittests )?(.+\.rs) \((.+)\)$");
static DOCTESTS: Pattern = pattern!(r"^\s+Doc-tests (\S+)$");

/// One of cargo's `compiler-artifact` messages.
#[derive(Deserialize)]
pub struct Artifact {
    pub package_id: String,
    pub target: Target,
    pub executable: Option<PathBuf>,
    #[serde(default)]
    pub filenames: Vec<PathBuf>,
    #[serde(default)]
    pub manifest_path: PathBuf,
}

#[derive(Deserialize)]
pub struct Target {
    pub name: String,
    pub kind: Vec<String>,
    pub src_path: PathBuf,
}

impl Target {
    pub fn is_library(&self) -> bool {
        self.kind.iter().any(|kind| kind.ends_with("lib") || kind == "proc-macro")
    }
}

/// Returns what was built from the workspace's own sources.
pub fn read(
    lines: impl Iterator<Item = String>,
    cwd: &Path,
    runner: Runner,
    findings: &mut Findings,
) -> Vec<Artifact> {
    findings.started(runner);
    let mut artifacts: Vec<Artifact> = Vec::new();
    let mut building = true;
    let mut errors = CompileErrors::default();
    let mut binary: Option<Binary> = None;
    for line in lines {
        let quoting = binary.as_ref().is_some_and(|binary| binary.quoting.is_some());
        let next =
            if quoting { None } else { Binary::announced_by(&line, &artifacts, cwd, findings.workspace) };
        if next.is_some() {
            if let Some(done) = std::mem::replace(&mut binary, next) {
                done.report(findings);
            }
        } else if let Some(binary) = &mut binary {
            binary.take(&line);
        } else if line.starts_with(r#"{"reason":"#) {
            let artifact = serde_json::from_str::<Artifact>(&line).ok();
            artifacts.extend(
                artifact.filter(|built| findings.workspace.relative(&built.target.src_path).is_some()),
            );
        } else if line.trim_start().starts_with("Nextest run ID")
            || line.trim_start().starts_with("Starting ")
        {
            building = false;
        } else if building {
            errors.take(&line);
        }
    }
    if let Some(done) = binary {
        done.report(findings);
    }
    errors.report(cwd, findings);
    artifacts
}

/// Reads a command's whole output, from where it shows that `cargo test` is at work.
pub fn read_unhooked(lines: impl Iterator<Item = String>, cwd: &Path, findings: &mut Findings) {
    let mut errors = CompileErrors::default();
    let mut lines = lines.peekable();
    while let Some(line) = lines.next_if(|line| !BINARY.is_match(line) && !DOCTESTS.is_match(line)) {
        errors.take(&line);
    }
    if lines.peek().is_some() {
        // Without --no-fail-fast, cargo starts no binary after one that failed.
        let mut last = String::new();
        let lines = lines.inspect(|line| {
            if line.starts_with("error: ") {
                last.clone_from(line);
            }
        });
        read(lines, cwd, Runner::Cargo, findings);
        findings.complete &= !last.starts_with("error: test failed");
    } else if errors.messages.iter().any(|message| message.starts_with("error: could not compile")) {
        findings.started(Runner::Cargo);
        errors.report(cwd, findings);
    }
}

#[derive(Default)]
struct CompileErrors {
    messages: Vec<String>,
    open: bool,
}

impl CompileErrors {
    fn take(&mut self, line: &str) {
        if (line.starts_with("error:") || line.starts_with("error[")) && self.messages.len() < 1_000 {
            self.messages.push(String::new());
            self.open = true;
        } else if line.is_empty() || line.starts_with("warning") {
            self.open = false;
        }
        if let Some(message) = self.messages.last_mut().filter(|_| self.open) {
            append_line(message, line);
        }
    }

    fn report(self, cwd: &Path, findings: &mut Findings) {
        static PLACE: Pattern = pattern!(r"(?m)^\s*--> (.+):(\d+):\d+$");
        static SUMMARY: Pattern = pattern!(r"\Aerror: (could not compile|aborting|command `.*` exited)");
        let only_summaries = self.messages.iter().all(|message| SUMMARY.is_match(message));
        for message in self.messages.iter().filter(|message| only_summaries || !SUMMARY.is_match(message)) {
            let place = PLACE.captures(message).and_then(|found| {
                Some((findings.workspace.relative_above(cwd, &found[1])?, found[2].parse().ok()?))
            });
            findings.add_load_error(None, place, message);
        }
    }
}

/// One test binary, or one crate's doctests.
#[derive(Default)]
struct Binary {
    scope: String,
    doctests: bool,
    /// A test has no outcome while its own output stands between its name and its result.
    tests: BTreeMap<String, (Option<TestOutcome>, String)>,
    /// The test whose captured output is being read. Nothing in that is a result.
    quoting: Option<String>,
    listing_failures: bool,
    announced: usize,
    batches: usize,
    summaries: usize,
    failed: bool,
}

impl Binary {
    fn announced_by(line: &str, artifacts: &[Artifact], cwd: &Path, workspace: &Workspace) -> Option<Self> {
        if let Some(found) = DOCTESTS.captures(line) {
            let is_it = |target: &&Target| target.is_library() && target.name.replace('-', "_") == found[1];
            let target = artifacts.iter().map(|artifact| &artifact.target).find(is_it);
            let scope = target.map_or_else(|| found[1].to_owned(), |target| workspace.name(&target.src_path));
            return Some(Self { scope, doctests: true, ..Self::default() });
        }
        let (_, [source, program]) = BINARY.captures(line)?.extract();
        let name = Path::new(program).file_name();
        let artifact =
            artifacts.iter().find(|built| built.executable.as_deref().and_then(Path::file_name) == name);
        let scope = match artifact {
            Some(artifact) => workspace.name(&artifact.target.src_path),
            None => workspace.relative(cwd.join(source)).unwrap_or_else(|| {
                // Every package of a Cargo workspace has a src/lib.rs.
                let name = name.unwrap_or_default().to_string_lossy();
                format!(
                    "{}/{}",
                    name.rsplit_once('-').map_or(&*name, |(name, _)| name),
                    source.replace('\\', "/")
                )
            }),
        };
        Some(Self { scope, ..Self::default() })
    }

    fn take(&mut self, line: &str) {
        static BATCH: Pattern = pattern!(r"^running (\d+) tests?$");
        static RESULT: Pattern =
            pattern!(r"test ([\w:#]+)(?: - should panic)? \.\.\. (ok$|FAILED$|ignored)?");
        static DOC_RESULT: Pattern =
            pattern!(r"^test (.+ \(line \d+\))(?: - [a-z ]+)? \.\.\. (ok$|FAILED$|ignored)?");
        static OUTPUT: Pattern = pattern!(r"^---- (.+) stdout ----$");

        if let Some(found) = OUTPUT.captures(line) {
            self.quoting = Some(found[1].to_owned());
            self.listing_failures = false;
        } else if line == "failures:" || line == "successes:" {
            self.listing_failures = line == "failures:";
            self.quoting = None;
        } else if let Some(name) = &self.quoting {
            if let Some((_, message)) = self.tests.get_mut(name) {
                append_line(message, line);
            }
        } else if line.starts_with("test result: ") {
            self.summaries += 1;
            self.listing_failures = false;
        } else if self.listing_failures {
            if let Some((outcome, _)) = self.tests.get_mut(line.trim()) {
                *outcome = Some(TestOutcome::Failed);
            }
        } else if let Some(found) = BATCH.captures(line) {
            self.batches += 1;
            self.announced = self.announced.saturating_add(found[1].parse().unwrap_or(usize::MAX));
        } else if let Some(found) = if self.doctests { &DOC_RESULT } else { &RESULT }.captures(line) {
            let outcome = found.get(2).map(|word| match word.as_str() {
                "ok" => TestOutcome::Passed,
                "FAILED" => TestOutcome::Failed,
                _ => TestOutcome::Skipped,
            });
            if self.tests.len() <= ROW_LIMIT {
                let (known, _) = self.tests.entry(found[1].to_owned()).or_default();
                *known = outcome.max(*known);
            }
        } else if line.starts_with("error: test failed") || line.starts_with("error: doctest failed") {
            self.failed = true;
        }
    }

    fn report(self, findings: &mut Findings) {
        let Self { scope, tests, .. } = self;
        if self.batches == 0 && !self.doctests {
            // A target with `harness = false` is one test.
            let outcome = if self.failed { TestOutcome::Failed } else { TestOutcome::Passed };
            return findings.add(row(Runner::Cargo, scope, "main", outcome, findings.workspace));
        }
        let ended = self.summaries >= self.batches;
        findings.complete &= ended && tests.len() >= self.announced;
        for (name, (outcome, mut message)) in tests {
            if outcome.is_none() && !ended {
                message = "The test binary ended during this test.".to_owned();
            }
            let outcome = outcome.unwrap_or(if ended { TestOutcome::Passed } else { TestOutcome::Failed });
            let found = match self.doctests {
                true => doctest_row(scope.clone(), &name, outcome, findings.workspace),
                false => row(Runner::Cargo, scope.clone(), &name, outcome, findings.workspace),
            };
            findings.add(Row { message: Some(message), ..found });
        }
    }
}

pub fn row(runner: Runner, scope: String, name: &str, outcome: TestOutcome, workspace: &Workspace) -> Row {
    let path: Vec<String> = name.split("::").map(str::to_owned).collect();
    let mut file = workspace.relative(&scope);
    let mut folder = Path::new(&scope).parent().unwrap_or(Path::new("")).to_owned();
    for module in path[..path.len() - 1].iter().take(32) {
        folder.push(module.trim_start_matches("r#"));
        let own = workspace.relative(folder.with_extension("rs"));
        file = own.or_else(|| workspace.relative(folder.join("mod.rs"))).or(file);
    }
    Row { file, ..Row::new(runner, scope, path, outcome) }
}

/// All the examples of one item are the rows of one test, whose name holds no line.
fn doctest_row(scope: String, name: &str, outcome: TestOutcome, workspace: &Workspace) -> Row {
    let (place, line) = name.trim_end_matches(')').rsplit_once(" (line ").unwrap_or((name, ""));
    let (source, item) = place.split_once(" -").unwrap_or((place, ""));
    let item = Some(item.trim()).filter(|item| !item.is_empty()).unwrap_or("crate");
    let file = workspace.relative_above(&workspace.root().join(&scope), source);
    let path = vec![format!("{item} (doc)")];
    Row { file, line: line.parse().ok(), doctest: true, ..Row::new(Runner::Cargo, scope, path, outcome) }
}
