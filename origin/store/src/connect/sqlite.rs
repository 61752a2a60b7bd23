use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::time::Duration;

use sqlx::ConnectOptions;
use sqlx::migrate::Migrator;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};

use super::{Migrate, must_migrate};
use crate::sql::{Pools, Target, Writer};
use crate::{Error, Result};

static MIGRATIONS: Migrator = sqlx::migrate!("migrations/sqlite");

const BUSY_TIMEOUT: Duration = Duration::from_secs(10);
const READERS: u32 = 8;

/// Also gives the lock that marks the store as in use.
pub async fn open(file: &Path, migrate: Migrate) -> Result<(Pools, File)> {
    // Keeps two processes from creating or migrating the store at once.
    let _first_in = lock(file, "lock", File::lock).await?;
    let in_use = lock(file, "use", File::lock_shared).await?;
    let options = options(file).create_if_missing(true).journal_mode(SqliteJournalMode::Wal);
    let writing = options.clone().pragma("cache_size", "-32768").pragma("wal_autocheckpoint", "8192");
    let mut connection = writing.connect().await?;
    if must_migrate(Target::Sqlite(&mut connection), &MIGRATIONS, migrate).await? {
        MIGRATIONS.run_direct(None, &mut connection, false).await.map_err(Error::new)?;
    }
    let readers = SqlitePoolOptions::new()
        .max_connections(READERS)
        .acquire_timeout(BUSY_TIMEOUT)
        .test_before_acquire(false)
        .connect_lazy_with(options.pragma("query_only", "ON"));
    Ok((Pools::Sqlite { readers, writer: Writer::spawn(connection) }, in_use))
}

pub fn options(file: &Path) -> SqliteConnectOptions {
    SqliteConnectOptions::new()
        .filename(file)
        .synchronous(SqliteSynchronous::Full)
        // A plain fsync on macOS leaves the data in the drive's cache.
        .pragma("fullfsync", "ON")
        // What is erased must not linger in free pages.
        .pragma("secure_delete", "ON")
        .pragma("temp_store", "MEMORY")
        .pragma("journal_size_limit", "67108864")
        .busy_timeout(BUSY_TIMEOUT)
        .row_buffer_size(1024)
        .disable_statement_logging()
}

/// Keeps every other process out until the lock is dropped. Refuses if one has the store open.
pub async fn take_alone(file: &Path) -> Result<File> {
    let first_in = lock(file, "lock", File::lock).await?;
    lock(file, "use", |lock| Ok(lock.try_lock()?)).await.map_err(|_| {
        Error::new(format!(
            "{} is in use; stop the server and any other Hopline process on it first",
            file.display()
        ))
    })?;
    Ok(first_in)
}

async fn lock(file: &Path, extension: &str, take: fn(&File) -> std::io::Result<()>) -> Result<File> {
    let locked = async {
        if let Some(folder) = file.parent() {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        }
        let lock = File::create(file.with_added_extension(extension))?;
        tokio::task::spawn_blocking(move || take(&lock).map(|()| lock)).await?
    };
    locked.await.map_err(Error::new)
}
