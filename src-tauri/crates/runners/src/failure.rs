//! Reads a failure's message: what went wrong, and where.

use std::path::Path;

use crate::{
    TestOutcome, TestRow,
    input::{Pattern, pattern},
};

const PYTHON_TRACE: &str = "Traceback (most recent call last):\n";

impl TestRow {
    /// The first failure's own words, with its values and without what differs from run to run or
    /// between copies of a test. `None` if the row did not fail, or said nothing.
    pub fn gist(&self) -> Option<String> {
        let message = self.failure()?;
        let readers = [pytest_words, python_words, rust_words, go_words];
        let words = readers.iter().find_map(|read| read(message)).unwrap_or_else(|| above_the_stack(message));
        Some(without_accidents(&words)).filter(|gist| !gist.is_empty())
    }

    /// The lines of `file`, relative to the workspace, that the failure names, innermost first.
    /// Rust names only the place of the panic, unless `RUST_BACKTRACE` is set.
    pub fn failed_at(&self, file: &str) -> Vec<u32> {
        static PLACE: Pattern = pattern!(
            r#"(?m)File "([^"\n]+)", line (\d+)|^\s*(?:at (?:async )?|.*panicked at |.*\bat .*?\()?([^\n():]+\.\w+):(\d+)"#
        );
        let mut named: Vec<u32> = PLACE
            .captures_iter(self.failure().unwrap_or_default())
            .map(|found| found.extract().1)
            .filter(|[path, _]| can_mean(path, file))
            .filter_map(|[_, line]| line.parse().ok())
            .collect();
        if file.ends_with(".py") {
            named.reverse();
        }
        let mut seen = std::collections::HashSet::new();
        named.retain(|line| seen.insert(*line));
        named
    }

    fn failure(&self) -> Option<&str> {
        self.message.as_deref().filter(|_| self.outcome == TestOutcome::Failed)
    }
}

/// A runner names a file from its own folder, and Go and Java give only its name.
fn can_mean(named: &str, file: &str) -> bool {
    let named = named.trim().replace('\\', "/");
    Path::new(file).ends_with(named.trim_start_matches("../").trim_start_matches("./"))
}

/// The last block of `E` lines: in a chain of exceptions, the one that was raised.
fn pytest_words(message: &str) -> Option<String> {
    static BLOCK: Pattern = pattern!(r"(?m)^E   .*(?:\nE(?: .*)?$)*");
    static VALUELESS: Pattern = pattern!(r"(?m)assert (not )?(True|False|None)$");
    static ORIGIN: Pattern = pattern!(r"^ +\+ +(where|and) ");
    let block = BLOCK.find_iter(message).last()?.as_str();
    // Where a value came from names the code. Only a bare truth value needs that to tell failures apart.
    let keeps_origins = VALUELESS.is_match(block);
    let lines = block.lines().map(|line| &line[1..]).filter(|line| keeps_origins || !ORIGIN.is_match(line));
    let words = lines.collect::<Vec<_>>().join("\n");
    // Pytest leaves the class out or not by the quotes in the text.
    Some(words.replacen("AssertionError: assert ", "assert ", 1))
}

fn python_words(message: &str) -> Option<String> {
    let (_, trace) = message.rsplit_once(PYTHON_TRACE)?;
    let is_trace = |line: &&str| line.starts_with([' ', '[']) || line.is_empty();
    Some(trace.lines().skip_while(is_trace).collect::<Vec<_>>().join("\n"))
}

fn rust_words(message: &str) -> Option<String> {
    static PANIC: Pattern = pattern!(
        r"(?ms)^thread '[^\n]* panicked at [^\n]*:\n(.*?)(?:^note: run with |^stack backtrace:|^thread '|\z)"
    );
    Some(PANIC.captures(message)?[1].to_owned())
}

fn go_words(message: &str) -> Option<String> {
    static FIRST: Pattern =
        pattern!(r"(?m)^ +\S+\.go:\d+:(.*(?:\n {8}.*)*)|^(panic: .*?)(?: \[recovered.*)?$");
    Some(FIRST.captures(message)?.extract::<1>().1[0].to_owned())
}

/// JavaScript, Java and .NET put the words first.
fn above_the_stack(message: &str) -> String {
    static FRAME: Pattern =
        pattern!(r"(?m)^\s+at .*(:\d+\)?|:line \d+|\(<anonymous>\)|\(Native Method\)|\(Unknown Source\))$");
    message[..FRAME.find(message).map_or(message.len(), |frame| frame.start())].to_owned()
}

fn without_accidents(words: &str) -> String {
    static ACCIDENT: Pattern = pattern!(
        r#"(?mx)
        # Addresses and identities
          \ at\ 0x[0-9a-fA-F]+ | \b0x(?:c0[0-9a-f]{8}|[0-9a-f]{11,12}|0000[0-9a-f]{12})\b | \b@[0-9a-f]{6,8}\b | \ id='\d+'
        # Temporary files, which are often named after the test, and places in the source
        | (?:/private)?/(?:tmp|var/folders)/[^\s'"`]+ | [A-Z]:\\[^\s'"`]*\\Temp\\[^\s'"`]+
        | (?:\ at\ )?[^\s'"`(]+\.(?:py|[cm]?[jt]sx?|rs|go|java|kt|rb):\d+(?::\d+)?
        # The test's name, as snapshots and testify give it
        | ^Snapshot\ name:.* | \bSnapshot\ `.*` | snapshot\ assertion\ for\ .* | ^\s+Test:\s+\t.*
        # The source that node:assert quotes
        | evaluated\ to\ a\ falsy\ value:(?s:.*)
        "#
    );
    let words = ACCIDENT.replace_all(words, "");
    words.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}
