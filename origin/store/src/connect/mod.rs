//! Opening, migrating, copying and closing the store.

mod backup;
mod copy;
mod mysql;
mod replica;
mod sqlite;

use std::fmt;
use std::path::PathBuf;

pub use copy::TableCopy;
pub use replica::Replica;
use sqlx::migrate::Migrator;
use url::Url;

use crate::sql::{Pools, Target};
use crate::{Error, Result, Store, sql};

#[derive(Clone, Debug)]
pub enum Location {
    Sqlite(PathBuf),
    MySql(Url),
}

/// What opening does about a schema that is behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Migrate {
    Never,
    /// Under a lock, since other instances may be starting too.
    AtStart,
    /// With no lock, which Vitess may not grant: the operator runs one at a time.
    ByCommand,
}

impl Store {
    /// Opens a SQLite file, creating and migrating it as needed.
    pub async fn open(file: &std::path::Path) -> Result<Self> {
        Self::connect(&Location::Sqlite(file.into()), Migrate::AtStart).await
    }

    pub async fn connect(location: &Location, migrate: Migrate) -> Result<Self> {
        let opened = match location {
            Location::Sqlite(file) => {
                sqlite::open(file, migrate).await.map(|(pools, lock)| (pools, Some(lock.into())))
            }
            Location::MySql(url) => mysql::open(url, migrate).await.map(|pools| (pools, None)),
        };
        let (pools, _in_use) =
            opened.map_err(|cause| Error::new(format!("cannot open the store {location}: {cause}")))?;
        let store = Self {
            pools,
            subscribers: Default::default(),
            new_links: Default::default(),
            key_lookups: Default::default(),
            _in_use,
        };
        if migrate != Migrate::ByCommand && store.document(copy::UNFINISHED).await? {
            return Err(Error::new(format!("{location} holds an unfinished copy; run `hopline copy` again")));
        }
        Ok(store)
    }

    /// Lets SQLite fold its log into the database file, so that the file alone is the whole store.
    pub async fn close(&self) {
        match &self.pools {
            Pools::Sqlite { readers, writer } => {
                readers.close().await;
                writer.close().await;
            }
            Pools::MySql { readers, writers } => {
                let both = async { tokio::join!(readers.close(), writers.close()) };
                let _ = tokio::time::timeout(std::time::Duration::from_secs(2), both).await;
            }
        }
    }
}

/// Never with a password.
impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Sqlite(file) => file.display().fmt(formatter),
            Self::MySql(url) => {
                write!(formatter, "mysql://{}", &url[url::Position::BeforeHost..url::Position::AfterPath])
            }
        }
    }
}

/// Whether to run the migrator. An error if the schema is one that this build must not use.
async fn must_migrate(target: Target<'_>, migrations: &Migrator, migrate: Migrate) -> Result<bool> {
    // A store that was never migrated has no such table.
    let applied =
        sql!("SELECT MAX(version) FROM _sqlx_migrations WHERE success").number(target).await.unwrap_or(0);
    match migrations.iter().map(|migration| migration.version).max().cmp(&Some(applied)) {
        std::cmp::Ordering::Equal => Ok(false),
        std::cmp::Ordering::Less => Err(Error::new("a newer Hopline has migrated it; upgrade this one")),
        std::cmp::Ordering::Greater if migrate == Migrate::Never => {
            Err(Error::new("its schema is behind, and `auto_migrate` is off; run `hopline migrate`"))
        }
        std::cmp::Ordering::Greater => Ok(true),
    }
}
