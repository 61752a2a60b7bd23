//! Opening and closing the store.

use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::time::Duration;

use sqlx::ConnectOptions;
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};

use crate::writer::Writer;
use crate::{Error, Result, Store};

static MIGRATIONS: Migrator = sqlx::migrate!("migrations/sqlite");

const BUSY_TIMEOUT: Duration = Duration::from_secs(10);
const READERS: u32 = 8;

impl Store {
    /// Opens the SQLite file, creating and migrating it as needed.
    pub async fn open(file: &Path) -> Result<Self> {
        let cannot_open = |cause: &dyn std::fmt::Display| {
            Error::new(format!("cannot open the store {}: {cause}", file.display()))
        };
        let _first_in = lock(file).await.map_err(|error| cannot_open(&error))?;
        let options = SqliteConnectOptions::new()
            .filename(file)
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            // A plain fsync on macOS leaves the data in the drive's cache.
            .pragma("fullfsync", "ON")
            .pragma("temp_store", "MEMORY")
            .pragma("journal_size_limit", "67108864")
            .busy_timeout(BUSY_TIMEOUT)
            .row_buffer_size(1024)
            .disable_statement_logging();
        let writing = options.clone().pragma("cache_size", "-32768").pragma("wal_autocheckpoint", "8192");
        let mut connection = writing.connect().await.map_err(|error| cannot_open(&error))?;
        MIGRATIONS.run_direct(None, &mut connection, false).await.map_err(|error| match error {
            MigrateError::VersionMissing(_) => {
                cannot_open(&"a newer Hopline has migrated it; upgrade this one")
            }
            error => cannot_open(&error),
        })?;
        let readers = SqlitePoolOptions::new()
            .max_connections(READERS)
            .acquire_timeout(BUSY_TIMEOUT)
            .test_before_acquire(false)
            .connect_lazy_with(options.pragma("query_only", "ON"));
        Ok(Self { readers, writer: Writer::spawn(connection) })
    }

    /// Lets SQLite fold its log into the database file, so that the file alone is the whole store.
    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }
}

/// Keeps two processes from creating or migrating the store at once.
async fn lock(file: &Path) -> std::io::Result<File> {
    if let Some(folder) = file.parent() {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    }
    let lock = File::create(file.with_added_extension("lock"))?;
    tokio::task::spawn_blocking(|| lock.lock().map(|()| lock)).await?
}
