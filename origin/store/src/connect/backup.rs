//! Backups of the SQLite store. A file gets its name only once it is whole and on disk.

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use sqlx::{ConnectOptions, Connection};

use super::sqlite;
use crate::sql::Target;
use crate::{Error, Result, Store, sql};

impl Store {
    /// Copies one state of the store, however much is written meanwhile.
    pub async fn back_up(store: &Path, backup: &Path) -> Result<()> {
        if backup.exists() {
            return Err(Error::new("that file exists; choose a new name"));
        }
        let partial = copy_whole(store, backup).await?;
        put_in_place(&partial, backup).map_err(Error::new)
    }

    /// Makes a backup the store, after `prepare` has had it. Gives where a former store has been moved.
    pub async fn restore(
        backup: &Path,
        store: &Path,
        prepare: impl AsyncFnOnce(&Self) -> Result<()>,
    ) -> Result<Option<PathBuf>> {
        let _alone = sqlite::take_alone(store).await?;
        let partial = copy_whole(backup, store).await?;
        let restored = Self::open(&partial).await?;
        prepare(&restored).await?;
        restored.close().await;
        let former = store.exists().then(|| store.with_added_extension(format!("replaced-{}", crate::now())));
        let swap = || {
            for suffix in ["-wal", "-shm", ""] {
                match &former {
                    _ if !beside(store, suffix).exists() => {}
                    Some(former) => fs::rename(beside(store, suffix), beside(former, suffix))?,
                    // SQLite would take the log of a store that is lost for this one's.
                    None => fs::remove_file(beside(store, suffix))?,
                }
            }
            [".lock", ".use"].into_iter().try_for_each(|suffix| fs::remove_file(beside(&partial, suffix)))?;
            put_in_place(&partial, store)
        };
        swap().map_err(Error::new)?;
        Ok(former)
    }
}

/// Reads every row, so a damaged file fails here. Gives the copy, which lies beside `to`.
async fn copy_whole(from: &Path, to: &Path) -> Result<PathBuf> {
    let unusable = |cause| Error::new(format!("{} is not a whole Hopline store: {cause}", from.display()));
    let mut source =
        sqlite::options(from).read_only(true).connect().await.map_err(|error| unusable(error.into()))?;
    sql!("SELECT 1 FROM links, _sqlx_migrations LIMIT 1")
        .number(Target::Sqlite(&mut source))
        .await
        .map_err(unusable)?;
    let partial = beside(to, &format!(".partial-{}", std::process::id()));
    File::options().write(true).create(true).truncate(true).mode(0o600).open(&partial).map_err(Error::new)?;
    let name = partial.to_str().ok_or_else(|| Error::new("a backup's path must be UTF-8"))?;
    if let Err(error) = sql!("VACUUM INTO ?", name).number(Target::Sqlite(&mut source)).await {
        let _ = fs::remove_file(&partial);
        return Err(error);
    }
    source.close().await?;
    Ok(partial)
}

fn put_in_place(partial: &Path, path: &Path) -> std::io::Result<()> {
    File::open(partial)?.sync_all()?;
    fs::rename(partial, path)?;
    File::open(std::path::absolute(path)?.with_file_name(""))?.sync_all()
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
