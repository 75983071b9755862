//! The lines of JSON that hooks write, one file for each runner that started.

use std::path::PathBuf;

use serde::Deserialize;

use super::{Findings, Row};
use crate::{LoadErrorKind, Runner, TestOutcome};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
enum Event {
    Start {
        runner: Runner,
    },
    Row {
        /// The file that brings the test in, if it is written in another.
        scope: Option<String>,
        file: String,
        line: Option<u32>,
        path: Vec<String>,
        #[serde(default)]
        doctest: bool,
        #[serde(default)]
        label: String,
        outcome: TestOutcome,
        message: Option<String>,
    },
    LoadError {
        scope: Option<String>,
        /// A hook that knows these need not leave them to be read from the message.
        place: Option<(String, u32)>,
        kind: Option<LoadErrorKind>,
        message: Option<String>,
    },
    Loaded {
        files: Vec<PathBuf>,
    },
    Partial,
    End,
}

pub fn read(lines: impl Iterator<Item = String>, findings: &mut Findings) {
    let workspace = findings.workspace;
    let (mut started, mut ended) = (None, false);
    for text in lines {
        match (serde_json::from_str(&text), started) {
            (Ok(Event::Start { runner }), _) => {
                findings.started(runner);
                started = Some(runner);
            }
            (Ok(Event::Row { scope, file, line, path, doctest, label, outcome, message }), Some(runner)) => {
                let (scope, file) =
                    (workspace.name(scope.as_ref().unwrap_or(&file)), workspace.relative(&file));
                findings.add(Row { runner, scope, file, line, path, doctest, label, outcome, message });
            }
            (Ok(Event::LoadError { scope, place, kind, message }), _) => {
                let scope = scope.map(|file| workspace.name(file));
                findings.add_load_error_of_kind(kind, scope, place, &message.unwrap_or_default());
            }
            (Ok(Event::Loaded { files }), _) => findings.loaded.extend(files),
            (Ok(Event::Partial), _) => findings.partial = true,
            (Ok(Event::End), _) => ended = true,
            _ => findings.complete = false,
        }
    }
    findings.complete &= ended;
}
