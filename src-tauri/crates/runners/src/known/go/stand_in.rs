//! In place of go: runs `go test` afresh and to its end, and keeps its JSON events.
//!
//! GOFLAGS would reach `go list` too, and lose to the command line.

use std::{
    collections::BTreeSet,
    env,
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
};

use super::{
    packages,
    results::{Event, Modules},
};
use crate::{
    input, selection,
    stand_ins::start::{Recording, Suite, Tool, answer, as_text},
    workspace::with_slashes,
};

const NO_COVDATA: &str = r#"no such tool "covdata""#;

pub fn run(words: Vec<OsString>) -> io::Result<i32> {
    let go = Tool::find("go")?;
    let (Some(suite), Some(mut line)) = (Suite::if_outermost(), as_text(&words).and_then(Line::parse)) else {
        return go.pass(&words);
    };
    if let Some(folder) = &line.folder {
        env::set_current_dir(folder)?;
    }
    line.defaults = env::var("GOFLAGS").unwrap_or_default().split_whitespace().map(str::to_owned).collect();
    let recording = suite.record("go")?;
    let listed = answer(go.as_runner("go").args(["list", "-m", "-f", "{{.Path}} {{.Dir}}"]));
    recording.write("modules", &listed)?;
    let modules = Modules::parse(listed.lines().map(str::to_owned));

    let mut command = go.as_runner("go");
    command.args(["test", "-json", "-count=1"]).arg(format!("-failfast={}", suite.stops_early()));
    if suite.is_terse() {
        // What vet says of code that was made wrong is no test's doing.
        command.arg("-vet=off");
    }
    let names = suite.list("only-go");
    if !names.is_empty() && !line.has("run") {
        command.arg(format!("-run=^({})$", names.join("|")));
        recording.write("partial", "")?;
        // Go links a program for each package, even if no test of it is chosen.
        line.narrow_to(&wanted_packages(&suite, &recording.cwd).unwrap_or_default());
    }
    if suite.wants_coverage && !modules.is_empty() {
        command.args(cover_flags(&go, &suite, &line, &modules, &recording)?);
    }
    command.args(&line.words);

    let mut watcher = Watcher { shows_events: line.has("json"), ..Watcher::default() };
    let code = recording.run(command, None, &mut |text, shown| watcher.take(text, shown))?;
    if let Some(theirs) = line.value("coverprofile").map(Path::new) {
        let theirs = Path::new(line.value("outputdir").unwrap_or_default()).join(theirs);
        let written = |file: &Path| fs::metadata(file).and_then(|file| file.modified()).ok();
        if written(&theirs) >= written(&recording.folder.join("cwd")) {
            fs::copy(theirs, recording.folder.join("profile"))?;
        }
    }
    Ok(if watcher.lacks_only_covdata() && !line.covers() { 0 } else { code })
}

/// Lists the project's packages, and gives the flags that count lines in those with a watched file.
fn cover_flags(
    go: &Tool,
    suite: &Suite,
    line: &Line,
    modules: &Modules,
    recording: &Recording,
) -> io::Result<Vec<String>> {
    let all: BTreeSet<_> = modules.paths().map(|module| format!("{module}/...")).collect();
    let watched = selection::watched(&suite.folder).map(|files| {
        let code = files.iter().filter(|file| packages::is_code(file));
        code.filter_map(|file| modules.package_of(&suite.workspace.join(file))).collect::<BTreeSet<_>>()
    });
    let mut list = go.as_runner("go");
    list.args(["list", "-e", "-find", "-f", packages::FORMAT]).args(line.build_flags());
    // A pattern passes over a package that has no file for this system.
    let listed = answer(list.args(&all).args(watched.iter().flatten()));
    recording.write("packages", &listed)?;

    // The command's own figure for coverage must not hang on what a turn changed.
    let covered = watched.filter(|_| !line.covers()).unwrap_or(all);
    let mut flags = Vec::new();
    if covered.is_empty() {
        return Ok(flags);
    }
    if line.has("coverpkg") {
        recording.write(packages::THEIR_CHOICE, "")?;
    } else if listed.lines().count() != 1 {
        // A lone package is covered without this flag, which would have it compiled twice.
        flags.push(format!("-coverpkg={}", Vec::from_iter(covered).join(",")));
    }
    if !line.has("coverprofile") {
        flags.push(format!("-coverprofile={}", recording.folder.join("profile").display()));
    }
    Ok(flags)
}

/// The wanted packages that `./...` stands for. `None` if one of them is not plainly among those.
fn wanted_packages(suite: &Suite, cwd: &Path) -> Option<Vec<String>> {
    let mut wanted = Vec::new();
    for scope in suite.list("only-go-packages") {
        let folder: PathBuf = suite.workspace.join(scope).components().collect();
        let Ok(below) = folder.strip_prefix(cwd) else { continue };
        let has_tests =
            input::entries(&folder).iter().any(|file| file.to_string_lossy().ends_with("_test.go"));
        let mut between = folder.ancestors().take_while(|folder| *folder != cwd);
        if !has_tests || between.any(|folder| folder.join("go.mod").exists()) {
            return None;
        }
        wanted.push(format!("./{}", with_slashes(below)));
    }
    Some(wanted)
}

/// A command line that runs tests.
struct Line {
    /// The folder of `-C`.
    folder: Option<String>,
    /// After `test`, without `-failfast`.
    words: Vec<String>,
    /// From GOFLAGS.
    defaults: Vec<String>,
}

/// A flag's name, and its value if that follows an equals sign.
fn flag(word: &str) -> Option<(&str, Option<&str>)> {
    let flag = word.strip_prefix("--").or(word.strip_prefix('-'))?;
    Some(flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value))))
}

impl Line {
    fn parse(mut words: Vec<String>) -> Option<Self> {
        let mut folder = None;
        let at = usize::from(words.first()? == "test");
        if let Some(("C", value)) = words.get(at).and_then(|word| flag(word)) {
            let last = at + usize::from(value.is_none());
            folder = Some(value.or(words.get(last).map(String::as_str))?.to_owned());
            words.drain(at..=last);
        }
        words.retain(|word| !matches!(flag(word), Some(("failfast", _))));
        let (_, rest) = words.split_first().filter(|(command, _)| *command == "test")?;
        let line = Self { folder, words: rest.to_vec(), defaults: Vec::new() };
        (!["c", "list", "fuzz", "n", "h", "help"].iter().any(|name| line.has(name))).then_some(line)
    }

    /// What follows `-args` is the tests' own.
    fn own_words(&self) -> Vec<&str> {
        let words = self.defaults.iter().chain(&self.words).map(String::as_str);
        words.take_while(|word| !matches!(flag(word), Some(("args", _)))).collect()
    }

    fn has(&self, name: &str) -> bool {
        self.own_words().into_iter().filter_map(flag).any(|(found, _)| found == name)
    }

    fn value(&self, name: &str) -> Option<&str> {
        let words = self.own_words();
        let at = words.iter().rposition(|word| flag(word).is_some_and(|(found, _)| found == name))?;
        flag(words[at])?.1.or(words.get(at + 1).copied())
    }

    fn covers(&self) -> bool {
        ["cover", "covermode", "coverpkg", "coverprofile"].iter().any(|name| self.has(name))
    }

    /// Those that decide which files are built.
    fn build_flags(&self) -> Vec<String> {
        let valued = ["tags", "mod", "modfile", "overlay"];
        let valued = valued.into_iter().filter_map(|name| Some(format!("-{name}={}", self.value(name)?)));
        let switches = self
            .own_words()
            .into_iter()
            .filter(|word| matches!(flag(word), Some(("race" | "msan" | "asan", _))));
        valued.chain(switches.map(str::to_owned)).collect()
    }

    fn narrow_to(&mut self, packages: &[String]) {
        let mut is_value = false;
        for word in std::mem::take(&mut self.words) {
            let names_all = word == "./..." && !is_value && !packages.is_empty();
            is_value = flag(&word) == Some(("coverpkg", None));
            if names_all { self.words.extend_from_slice(packages) } else { self.words.push(word) }
        }
    }
}

/// Follows the events, and shows them as the text that `go test` prints without -v.
#[derive(Default)]
struct Watcher {
    shows_events: bool,
    any_failed: bool,
    failed_builds: usize,
    without_covdata: usize,
}

impl Watcher {
    fn take(&mut self, text: &[u8], shown: &mut Vec<u8>) {
        let event = serde_json::from_slice::<Event>(text).ok().filter(|event| !event.action.is_empty());
        let Some(Event { action, output, .. }) = event else {
            if !text.starts_with(b"warning: no packages being tested depend on") {
                shown.extend(text);
            }
            return;
        };
        let lacks_covdata = action == "build-output" && output.contains(NO_COVDATA);
        self.any_failed |= action == "fail";
        self.failed_builds += usize::from(action == "build-fail");
        self.without_covdata += usize::from(lacks_covdata);
        let is_noise = output.starts_with("=== ")
            || output.starts_with("coverage: ")
            || output.trim_start().starts_with("--- PASS");
        if self.shows_events {
            shown.extend(text);
        } else if let Some((result, _)) = output.split_once("\tcoverage: ") {
            shown.extend(result.bytes().chain(*b"\n"));
        } else if !is_noise && !lacks_covdata {
            shown.extend(output.bytes());
        }
    }

    /// Go needs covdata only to say that a package without tests ran no line, and a toolchain that Go 1.25
    /// downloads cannot find it. Every test has run by then, and has written its profile.
    fn lacks_only_covdata(&self) -> bool {
        !self.any_failed && self.failed_builds > 0 && self.failed_builds == self.without_covdata
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(line: &str) -> Option<Line> {
        Line::parse(line.split(' ').map(str::to_owned).collect())
    }

    #[test]
    fn flags_are_read_in_each_of_their_spellings() {
        for words in ["-C sub test -tags a -failfast ./...", "test --C=sub --failfast=true --tags=a ./..."] {
            let line = parsed(words).unwrap();
            assert_eq!((line.folder.as_deref(), line.has("failfast")), (Some("sub"), false));
            assert_eq!(line.build_flags(), ["-tags=a"]);
        }
        assert!(!parsed("test . -args -c -cover").unwrap().covers());
        for words in ["vet ./...", "test -c", "test -list .", "test -fuzz=A", "-C", "-C sub build"] {
            assert!(parsed(words).is_none(), "{words}");
        }
    }

    #[test]
    fn narrowing_leaves_the_covered_packages_alone() {
        let mut line = parsed("test -coverpkg ./... ./...").unwrap();
        line.narrow_to(&["./a".to_owned(), "./b".to_owned()]);
        assert_eq!(line.words, ["-coverpkg", "./...", "./a", "./b"]);
    }
}
