//! The report that the runners' readers fill.

pub mod events;
mod load_error;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use umpire_process::{Secrets, excerpt, plain_text};

use crate::{
    LoadError, LoadErrorKind, NoReport, Runner, TestCase, TestId, TestOutcome, TestReport, TestRow,
    input::{MESSAGE_LIMIT, ROW_LIMIT},
    known::node::titles,
    workspace::Workspace,
};

/// Past this many bytes of messages, further failures are kept without theirs.
const MESSAGES_LIMIT: usize = 16 << 20;
const LOAD_ERROR_LIMIT: usize = 1_000;
const NAME_LIMIT: usize = 1_000;

/// One result, as a reader found it.
pub struct Row {
    pub runner: Runner,
    pub scope: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub path: Vec<String>,
    pub doctest: bool,
    pub label: String,
    pub outcome: TestOutcome,
    pub message: Option<String>,
}

impl Row {
    pub fn new(runner: Runner, scope: String, path: Vec<String>, outcome: TestOutcome) -> Self {
        let label = String::new();
        Self { runner, scope, file: None, line: None, path, doctest: false, label, outcome, message: None }
    }
}

pub struct Findings<'a> {
    pub workspace: &'a Workspace,
    pub complete: bool,
    pub partial: bool,
    pub loaded: BTreeSet<PathBuf>,
    runners: BTreeSet<Runner>,
    tests: BTreeMap<TestId, TestCase>,
    load_errors: Vec<LoadError>,
    titles: titles::Titles,
    secrets: &'a Secrets,
    refusal: Option<String>,
    rows: usize,
    message_bytes: usize,
}

impl<'a> Findings<'a> {
    pub fn new(workspace: &'a Workspace, secrets: &'a Secrets) -> Self {
        Self {
            workspace,
            complete: true,
            partial: false,
            loaded: BTreeSet::new(),
            runners: BTreeSet::new(),
            tests: BTreeMap::new(),
            load_errors: Vec::new(),
            titles: titles::Titles::default(),
            secrets,
            refusal: None,
            rows: 0,
            message_bytes: 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.runners.is_empty() && self.refusal.is_none()
    }

    pub fn has_load_errors(&self) -> bool {
        !self.load_errors.is_empty()
    }

    /// How many results were added.
    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn started(&mut self, runner: Runner) {
        self.runners.insert(runner);
    }

    /// A limit was passed, so there is no report: a part of one would make tests look lost.
    pub fn refuse(&mut self, reason: String) {
        self.refusal = Some(reason);
    }

    pub fn add(&mut self, mut row: Row) {
        self.rows += 1;
        if self.rows > ROW_LIMIT {
            return;
        }
        if matches!(row.runner, Runner::Jest | Runner::Vitest | Runner::NodeTest | Runner::Mocha) {
            self.titles.group(&mut row, self.workspace);
        }
        for name in row.path.iter_mut().chain([&mut row.label]) {
            self.mask_name(name, row.file.as_deref().unwrap_or(&row.scope));
            name.truncate(name.floor_char_boundary(NAME_LIMIT));
        }
        let Row { runner, scope, file, line, path, doctest, label, outcome, message } = row;
        let message = message.filter(|text| !text.trim().is_empty() && self.message_bytes < MESSAGES_LIMIT);
        let message = message.map(|text| self.clean(&self.workspace.with_relative_paths(&text)));
        let id = TestId::new(&scope, &path);
        let rows = Vec::with_capacity(1);
        let test = TestCase { id: id.clone(), runner, scope, file, line, path, doctest, rows };
        self.tests.entry(id).or_insert(test).rows.push(TestRow { label, outcome, message });
    }

    /// A name that stands in the test's file gives nothing away, and the test is found by it.
    fn mask_name(&self, name: &mut String, file: &str) {
        let masked = self.secrets.mask(name);
        let source = || crate::input::read_text(&self.workspace.root().join(file)).unwrap_or_default();
        if masked != *name && !source().contains(name.as_str()) {
            *name = masked;
        }
    }

    /// `place` is the file and line of the error, if the reader knows them.
    pub fn add_load_error(&mut self, scope: Option<String>, place: Option<(String, u32)>, message: &str) {
        self.add_load_error_of_kind(None, scope, place, message);
    }

    /// Without a `kind`, the message tells it.
    fn add_load_error_of_kind(
        &mut self,
        kind: Option<LoadErrorKind>,
        scope: Option<String>,
        place: Option<(String, u32)>,
        message: &str,
    ) {
        if self.load_errors.len() >= LOAD_ERROR_LIMIT {
            return;
        }
        let plain = plain_text(message);
        let place = place.or_else(|| load_error::place(&plain, scope.as_deref(), self.workspace));
        let (file, line) = place.unzip();
        let kind = kind.unwrap_or_else(|| LoadErrorKind::of(&plain));
        let error = LoadError { scope, file, line, kind, message: self.clean(message) };
        if !self.load_errors.contains(&error) {
            self.load_errors.push(error);
        }
    }

    fn clean(&mut self, message: &str) -> String {
        let cleaned = excerpt(self.secrets.mask(&plain_text(message)).trim_end(), MESSAGE_LIMIT);
        self.message_bytes += cleaned.len();
        cleaned
    }

    pub fn into_report(mut self) -> Result<TestReport, NoReport> {
        if self.rows > ROW_LIMIT {
            self.refuse(format!("The tests gave more than the limit of {ROW_LIMIT} results."));
        }
        if let Some(reason) = self.refusal {
            let how_to_enable = Some("Use a test command that runs a part of the suite.".to_owned());
            return Err(NoReport { reason, how_to_enable });
        }
        self.load_errors.sort_by(|a, b| (&a.scope, &a.file, a.line).cmp(&(&b.scope, &b.file, b.line)));
        Ok(TestReport {
            runners: self.runners.into_iter().collect(),
            complete: self.complete,
            tests: self.tests.into_values().collect(),
            load_errors: self.load_errors,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_past_the_limit_is_refused_and_not_cut_short() {
        let (workspace, secrets) = (Workspace::open(".".as_ref()).unwrap(), Secrets::default());
        let report = |rows| {
            let mut findings = Findings::new(&workspace, &secrets);
            (0..rows)
                .for_each(|_| findings.add(Row::new(Runner::Go, String::new(), vec![], TestOutcome::Passed)));
            findings.into_report()
        };
        assert_eq!(report(ROW_LIMIT).unwrap().tests[0].rows.len(), ROW_LIMIT);
        assert!(report(ROW_LIMIT + 1).unwrap_err().reason.contains("limit of 250000"));
    }
}
