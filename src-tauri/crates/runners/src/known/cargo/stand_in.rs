//! In place of cargo: runs `cargo test` and `cargo nextest run` to their end, and keeps what they print.

use std::{env::consts::EXE_SUFFIX, ffi::OsString, io, path::PathBuf, process::Command};

use super::{
    compilers::{DOCTESTS, RUSTC, RUSTDOC},
    uncounted::{self, Clock, Pace},
};
use crate::{
    input::{self, Pattern, pattern},
    selection,
    stand_ins::start::{Recording, Suite, Tool, answer, as_text, is_set},
};

pub fn run(words: Vec<OsString>) -> io::Result<i32> {
    let cargo = Tool::find("cargo")?;
    let (Some(suite), Some(mut line)) = (Suite::if_outermost(), as_text(&words).and_then(Line::parse)) else {
        return cargo.pass(&words);
    };
    let runner = if line.is_nextest { "nextest" } else { "cargo" };
    let recording = suite.record(runner)?;

    let mut flags = Vec::new();
    if !suite.stops_early() {
        flags.push("--no-fail-fast".to_owned());
    }
    let format = if line.is_nextest { "--cargo-message-format" } else { "--message-format" };
    let adds_messages = !line.options.iter().any(|option| option.starts_with(format))
        && (!line.is_nextest
            || answer(cargo.as_runner(runner).args(&line.command).arg("--help")).contains(format));
    if adds_messages {
        flags.push(format!("{format}=json-render-diagnostics"));
    }
    if line.is_nextest {
        flags.extend(asking_for_junit(&recording)?);
    }
    let names = suite.list("only-rust");
    if !names.is_empty() {
        line.harness.extend(names);
        recording.write("partial", "")?;
    }

    let mut pace = Pace::load(&cargo.stand_ins);
    if let Some(chosen) = pace.pays.then(|| choose_uncounted(&cargo, &suite, &line)).flatten() {
        pace.uncounted = chosen;
    }
    let uncounted = serde_json::to_string(&pace.uncounted)?;
    recording.write(uncounted::FILE, &uncounted)?;

    let mut clock = Clock::start();
    let mut start = |targets: &[String]| {
        let mut command = cargo.as_runner(runner);
        command.args(&line.command).args(targets).args(&flags).args(&line.options);
        if !line.harness.is_empty() {
            command.arg("--").args(&line.harness);
        }
        set_variables(command.env(uncounted::VARIABLE, &uncounted), &cargo, &suite, &recording);
        // Nextest passes cargo's messages on while cargo writes a status in pieces, so in one pipe their lines would mix.
        let apart = (line.is_nextest && adds_messages).then_some("messages");
        recording.run(command, apart, &mut |text, shown| {
            clock.take(text);
            if !(adds_messages && text.starts_with(br#"{"reason":"#)) {
                shown.extend(text);
            }
        })
    };
    // Only the wanted tests' targets are built. Choosing their packages too would change features, and rebuild more.
    let targets = if line.chooses_targets() { Vec::new() } else { suite.list("only-rust-targets") };
    let mut code = start(&targets)?;
    static NO_TARGET: Pattern =
        pattern!(r"^error: (no (test|library) target|target .* requires the features)");
    let lacks_target =
        || input::lines(&recording.folder.join("output")).any(|text| NO_TARGET.is_match(&text));
    if code != 0 && !targets.is_empty() && lacks_target() {
        code = start(&[])?;
    }
    pace.learn(&clock, targets.is_empty());
    pace.save(&cargo.stand_ins);
    Ok(code)
}

/// `None` if no Rust file is watched, so that any choice will do.
fn choose_uncounted(cargo: &Tool, suite: &Suite, line: &Line) -> Option<Vec<PathBuf>> {
    let Some(watched) = selection::watched(&suite.folder) else { return Some(Vec::new()) };
    let watched = watched.iter().filter(|file| file.ends_with(".rs")).map(|file| suite.workspace.join(file));
    let watched = Some(Vec::from_iter(watched)).filter(|files| !files.is_empty())?;
    let mut metadata = cargo.as_runner("cargo");
    metadata.args(line.command.iter().filter(|word| word.starts_with('+')));
    metadata.args(["metadata", "--no-deps", "--offline", "--format-version=1"]);
    Some(uncounted::choose(&answer(&mut metadata), &watched).unwrap_or_default())
}

fn asking_for_junit(recording: &Recording) -> io::Result<[String; 2]> {
    // A JSON string is a TOML string too.
    let path = serde_json::to_string(&recording.folder.join("junit.xml"))?;
    let settings = format!("[profile.default.junit]\npath = {path}\nstore-success-output = true\n");
    recording.write("nextest.toml", &settings)?;
    Ok([
        "--tool-config-file".to_owned(),
        format!("umpire:{}", recording.folder.join("nextest.toml").display()),
    ])
}

fn set_variables(command: &mut Command, cargo: &Tool, suite: &Suite, recording: &Recording) {
    let stand_in = |name: &str| cargo.stand_ins.join(format!("{name}{EXE_SUFFIX}"));
    command.env("CARGO_TERM_QUIET", "false").env("CARGO_TERM_COLOR", "never");
    // No build cache, such as sccache, answers for this build or stores it. The empty value also
    // overrides `build.rustc-wrapper`, and cargo rebuilds nothing for it.
    command.env("RUSTC_WRAPPER", "");
    if is_set("RUSTC_WORKSPACE_WRAPPER") || is_set("LLVM_PROFILE_FILE") {
        return;
    }
    // Also when no coverage is wanted, so that all of Umpire's runs share one build.
    command.env("RUSTC_WORKSPACE_WRAPPER", stand_in(RUSTC));
    command.env("LLVM_PROFILE_FILE", recording.folder.join("%m.profraw"));
    if suite.wants_coverage && !is_set("RUSTDOC") {
        command.env("RUSTDOC", stand_in(RUSTDOC)).env(DOCTESTS, &recording.folder);
    }
}

/// A command line that runs tests, without the flags that would cut the run short or hide its results.
#[derive(Debug, PartialEq)]
struct Line {
    is_nextest: bool,
    /// Up to `test` or `run`.
    command: Vec<String>,
    options: Vec<String>,
    /// After `--`.
    harness: Vec<String>,
}

impl Line {
    fn parse(mut words: Vec<String>) -> Option<Self> {
        if words.iter().any(|word| matches!(word.as_str(), "--no-run" | "--list" | "--help" | "-h")) {
            return None;
        }
        words.retain(|word| !matches!(word.as_str(), "-q" | "--quiet" | "--format=terse" | "--fail-fast"));
        let mut rest = words.into_iter();
        let mut line = Self { is_nextest: false, command: vec![], options: vec![], harness: vec![] };
        loop {
            line.command.push(rest.next()?);
            match (line.is_nextest, line.command.last()?.as_str()) {
                (false, "test" | "t") | (true, "run" | "r") => break,
                (false, "nextest") => line.is_nextest = true,
                (_, "--config" | "--color" | "-C" | "-Z") => line.command.push(rest.next()?),
                (_, word) if word.starts_with(['-', '+']) => {}
                _ => return None,
            }
        }
        while let Some(word) = rest.next().filter(|word| word != "--") {
            match word.as_str() {
                "--no-fail-fast" | "--ff" | "--nff" => {}
                "--max-fail" => drop(rest.next()),
                _ if word.starts_with("--max-fail=") => {}
                _ => line.options.push(word),
            }
        }
        line.harness.extend(rest);
        Some(line)
    }

    fn chooses_targets(&self) -> bool {
        static TARGET: Pattern =
            pattern!(r"^--(lib|doc|all-targets|(bin|example|test)s?|bench(es)?|archive-file)(=|$)");
        self.options.iter().any(|option| TARGET.is_match(option))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(line: &str) -> Option<String> {
        let line = Line::parse(line.split(' ').map(str::to_owned).collect())?;
        Some([line.command, line.options, line.harness].map(|part| part.join(" ")).join(" | "))
    }

    #[test]
    fn only_a_run_of_tests_is_taken_over_and_it_loses_what_would_cut_it_short() {
        for (line, expected) in [
            ("+beta -q --config test t -p run -- -q test", "+beta --config test t | -p run | test"),
            ("nextest r --max-fail 2 --ff --max-fail=1 -E all()", "nextest r | -E all() | "),
            ("test --no-fail-fast --lib -- --format=terse", "test | --lib | "),
        ] {
            assert_eq!(parsed(line).as_deref(), Some(expected));
        }
        for line in ["build --test a", "run test", "test --no-run", "nextest list", "-V", "--config"] {
            assert_eq!(parsed(line), None, "{line}");
        }
    }
}
