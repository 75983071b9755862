//! The database: the append-only record of every run, with the projects and their rules.

mod controls;
mod projects;
mod reader;
mod rules;
mod search;
mod writer;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{AssertSqlSafe, SqlSafeStr, SqlitePool};
use tokio::sync::watch;

pub use reader::Feed;
pub(crate) use writer::Record;

use crate::error::{Error, ErrorCode, Result};

/// Each ends by setting `user_version` to its number, by which every release tells the format.
/// Released ones never change.
const MIGRATIONS: &[&str] = &[include_str!("migrations/1.sql")];

/// The connections of one process to the database.
#[derive(Clone)]
pub(crate) struct Journal {
    reads: SqlitePool,
    /// One connection, so that this process never contends with itself.
    writes: SqlitePool,
    queue: writer::Queue,
    /// Ticks when this process wrote, so that its own followers need not wait for their next poll.
    wrote: Arc<watch::Sender<()>>,
}

impl Journal {
    pub async fn open(file: &Path) -> Result<Self> {
        // SQLite gives its side files the same mode.
        let mut private = std::fs::File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut private, 0o600);
        let _ = private.write(true).create_new(true).open(file);

        let options = SqliteConnectOptions::new()
            .filename(file)
            .synchronous(SqliteSynchronous::Normal)
            .busy_timeout(Duration::from_secs(30));
        let pool = |size| SqlitePoolOptions::new().max_connections(size).test_before_acquire(false);
        // Processes that start together would otherwise race to switch a new file to WAL.
        let setting_up = std::fs::File::create(file.with_extension("lock")).map_err(Error::at(file))?;
        setting_up.lock().map_err(Error::at(file))?;
        let writes = pool(1)
            .connect_with(options.clone().journal_mode(SqliteJournalMode::Wal))
            .await
            .map_err(|error| unreadable(file, error))?;
        migrate(&writes, file).await?;
        drop(setting_up);

        let wrote = Arc::new(watch::Sender::new(()));
        let queue = writer::start(writes.clone(), wrote.clone());
        Ok(Self { reads: pool(3).connect_lazy_with(options), writes, queue, wrote })
    }
}

async fn migrate(writes: &SqlitePool, file: &Path) -> Result<()> {
    let version = sqlx::query_scalar::<_, u32>("PRAGMA user_version").fetch_one(writes).await;
    let version = version.map_err(|error| unreadable(file, error))? as usize;
    if version > MIGRATIONS.len() {
        return Err(Error::invalid_state(format!(
            "{} was written by a newer Umpire (format {version}; this one reads up to {}).",
            file.display(),
            MIGRATIONS.len()
        ))
        .next("Update Umpire. The file was not changed."));
    }
    if version < MIGRATIONS.len() {
        // A migration's checksum must not depend on the line endings of the checkout that was built.
        let migration = |(number, sql): (i64, &&str)| {
            let sql = AssertSqlSafe(sql.replace('\r', "")).into_sql_str();
            Migration::new(number, "".into(), MigrationType::Simple, sql, false)
        };
        let migrator = Migrator::with_migrations((1..).zip(MIGRATIONS).map(migration).collect());
        migrator.run(writes).await.map_err(|error| unreadable(file, error.into()))?;
    }
    Ok(())
}

fn unreadable(file: &Path, error: sqlx::Error) -> Error {
    Error::new(ErrorCode::FileSystem, format!("Cannot open the database {}: {error}.", file.display())).next(
        "The file was kept. If it is damaged, restore it from a backup, or move it away to start an empty one.",
    )
}
