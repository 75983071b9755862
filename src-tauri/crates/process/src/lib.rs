//! The only place that starts or stops a process, and the cleaning of what processes print.

mod awake;
mod capture;
mod child;
mod end_request;
mod environment;
mod errand;
mod error;
mod excerpt;
mod login_shell;
mod opening;
mod pipes;
mod plain_text;
mod secrets;
mod spawn;
mod system;
mod tree;
mod waiting;

pub use awake::KeepAwake;
pub use capture::{Capture, Captured, Ending, OUTPUT_FILE_LIMIT, OnText};
pub use child::{Child, exit_code};
pub use end_request::request_to_end;
pub use environment::{find_program, search_path, variable};
pub use errand::Errand;
pub use error::SpawnError;
pub use excerpt::{EXCERPT_LIMIT, excerpt};
pub use login_shell::adopt_login_shell;
pub use opening::{OpenError, open_file, open_link};
pub use plain_text::{PlainText, Utf8Decoder, plain_text};
pub use secrets::{Masker, Secrets};
pub use spawn::Spawn;
pub use std::process::Output;
pub use tokio_util::sync::CancellationToken;
pub use tree::{Meter, RUN_VARIABLE, TreeUsage, enclosing_run, has_run_since, stop_marked};
pub use waiting::wait_awake;
