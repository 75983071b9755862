//! The diagnostic log: one file a day, for a week.

use std::io::{self, Write};
use std::sync::Mutex;

use tracing::level_filters::LevelFilter;
use tracing_appender::rolling::{RollingFileAppender, Rotation};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use umpire_process::Secrets;

use crate::home::Home;

/// Umpire works without the log, so a failure to open it is not reported.
pub fn start_diagnostic_log(home: &Home) {
    let folder = home.path().join("logs");
    let _ = crate::home::create_private(&folder);
    let files = RollingFileAppender::builder()
        .rotation(Rotation::DAILY)
        .filename_prefix("umpire")
        .filename_suffix("log")
        .max_log_files(7)
        .build(folder);
    let Ok(files) = files else { return };
    let usual = Targets::new().with_default(LevelFilter::WARN).with_target("umpire", LevelFilter::INFO);
    let targets = std::env::var("UMPIRE_LOG").ok().and_then(|text| text.parse().ok()).unwrap_or(usual);
    let layer = tracing_subscriber::fmt::layer().with_ansi(false).with_writer(Mutex::new(Masked(files)));
    let _ = tracing_subscriber::registry().with(layer).with(targets).try_init();
}

/// Each write is one whole record.
struct Masked(RollingFileAppender);

impl Write for Masked {
    fn write(&mut self, record: &[u8]) -> io::Result<usize> {
        let masked = Secrets::from_env().mask(&String::from_utf8_lossy(record));
        self.0.write_all(masked.as_bytes()).map(|()| record.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
