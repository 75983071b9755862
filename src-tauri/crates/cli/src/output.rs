//! What a command prints, and the code that it exits with.

use std::io::Write;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};

/// The flags that every command takes.
pub struct Context {
    pub workspace: PathBuf,
    pub json: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    General = 1,
    InvalidInput = 2,
    NotFound = 3,
    DependencyNotMet = 4,
    PermissionDenied = 5,
    AlreadyExists = 6,
    InvalidState = 7,
    FileSystem = 8,
    Parse = 9,
    NotAccepted = 10,
    NeedsPerson = 11,
    Interrupted = 130,
}

/// A command that could not do its work. A result that is merely unwelcome is an `Ok` with its `Exit`.
#[derive(Debug)]
pub struct Failure {
    pub exit: Exit,
    pub code: &'static str,
    pub message: String,
    pub details: Option<Box<Value>>,
    pub suggested_action: Option<String>,
}

pub type CommandResult = Result<Exit, Failure>;

impl Failure {
    pub fn new(exit: Exit, code: &'static str, message: impl Into<String>) -> Self {
        Self { exit, code, message: message.into(), details: None, suggested_action: None }
    }

    pub fn invalid_input(message: impl Into<String>) -> Self {
        Self::new(Exit::InvalidInput, "INVALID_INPUT", message)
    }

    pub fn suggest(mut self, action: impl Into<String>) -> Self {
        self.suggested_action = Some(action.into());
        self
    }

    pub fn with_details(mut self, details: Value) -> Self {
        self.details = Some(Box::new(details));
        self
    }

    pub fn print(&self, as_json: bool) {
        if !as_json {
            warn(&format!("Error: {}", self.message));
            if let Some(action) = &self.suggested_action {
                warn(action);
            }
            return;
        }
        let mut error = json!({ "code": self.code, "message": self.message });
        if let Some(details) = &self.details {
            error["details"] = Value::clone(details);
        }
        error["recoverable"] = json!(self.exit != Exit::General);
        if let Some(action) = &self.suggested_action {
            error["suggestedAction"] = json!(action);
        }
        let envelope = json!({ "success": false, "error": error, "timestamp": timestamp() });
        let _ = writeln!(std::io::stderr(), "{envelope:#}");
    }
}

impl Context {
    /// Prints `data` in the envelope with `--json`, and the text otherwise.
    pub fn report(&self, data: &impl Serialize, text: impl FnOnce() -> String) {
        if self.json { print_json(&envelope(data)) } else { say(&text()) }
    }
}

pub fn envelope(data: &impl Serialize) -> Value {
    json!({ "schemaVersion": "1.0.0", "success": true, "data": data, "timestamp": timestamp() })
}

// Write errors are dropped here and below: a reader that closes the pipe, like `head`, is no fault.
pub fn print_json(value: &Value) {
    let _ = writeln!(std::io::BufWriter::new(std::io::stdout().lock()), "{value:#}");
}

/// Prints a line to standard output.
pub fn say(text: &str) {
    let _ = writeln!(std::io::stdout(), "{}", printable(text));
}

/// Prints a line to standard error.
pub fn warn(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", printable(text));
}

/// Text from agents, tests and files must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

fn timestamp() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

impl From<umpire_engine::Error> for Failure {
    fn from(error: umpire_engine::Error) -> Self {
        use umpire_engine::ErrorCode;
        let (exit, code) = match error.code {
            ErrorCode::General => (Exit::General, "GENERAL_ERROR"),
            ErrorCode::InvalidInput => (Exit::InvalidInput, "INVALID_INPUT"),
            ErrorCode::NotFound => (Exit::NotFound, "NOT_FOUND"),
            ErrorCode::DependencyNotMet => (Exit::DependencyNotMet, "DEPENDENCY_NOT_MET"),
            ErrorCode::PermissionDenied => (Exit::PermissionDenied, "PERMISSION_DENIED"),
            ErrorCode::AlreadyExists => (Exit::AlreadyExists, "ALREADY_EXISTS"),
            ErrorCode::InvalidState => (Exit::InvalidState, "INVALID_STATE"),
            ErrorCode::FileSystem => (Exit::FileSystem, "FILE_SYSTEM_ERROR"),
            ErrorCode::Parse => (Exit::Parse, "PARSING_ERROR"),
            ErrorCode::NeedsPerson => (Exit::NeedsPerson, "NEEDS_PERSON"),
            ErrorCode::Interrupted => (Exit::Interrupted, "INTERRUPTED"),
        };
        Self { suggested_action: error.next_step, ..Self::new(exit, code, error.message) }
    }
}
