//! The SQL store, on SQLite or MySQL: connections, migrations, and the queries on links.
//!
//! Every write goes through [`Store::write`], and is on disk when its [`Write::commit`] returns.

mod api_keys;
mod bans;
mod claims;
mod connect;
mod documents;
mod domains;
mod edge;
mod lease;
mod life;
mod links;
mod prune;
mod reports;
mod sessions;
pub mod sql;

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

pub use api_keys::{ApiKey, Scope};
pub use bans::{Ban, BanKind, Bans, domains_of};
pub use claims::{Claim, Slot};
pub use connect::{Location, Migrate, Replica, TableCopy};
pub use domains::{DomainSettings, Domains};
pub use edge::{EdgeState, Registered};
use hopline_resolve::Millis;
pub use life::{Backlog, Barrier, Erasure, LinkEvent, Stage, Step};
pub use links::{Change, Content, Link, LinkFilter, Position, Review, Revision, State, Status, Walk};
pub use reports::Report;
pub use sessions::Session;
pub use sql::Write;

pub const DAY: Millis = 86_400_000;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: Arc<str>,
    /// An insert met a key that is taken.
    is_conflict: bool,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(message: impl std::fmt::Display) -> Self {
        Self { message: message.to_string().into(), is_conflict: false }
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        let is_conflict = error.as_database_error().is_some_and(|error| error.is_unique_violation());
        Self { is_conflict, ..Self::new(error) }
    }
}

#[derive(Clone)]
pub struct Store {
    pools: sql::Pools,
    subscribers: Arc<life::Subscribers>,
    new_links: sql::Batches<Link, Link>,
    key_lookups: sql::Batches<[u8; 32], Option<ApiKey>>,
    /// On SQLite, a shared lock that tells a restore or a copy that the store is in use.
    _in_use: Option<Arc<std::fs::File>>,
}

impl Store {
    pub async fn ping(&self) -> Result<()> {
        sql!("SELECT 1 FROM documents LIMIT 1").number(self).await.map(drop)
    }
}

/// The first byte of the id that Vitess's `xxhash` gives. Shards that split at whole bytes, so up to 256
/// of them, never part two codes that agree in it.
pub fn shard_of(code: &str) -> u8 {
    xxhash_rust::xxh64::xxh64(code.as_bytes(), 0).to_le_bytes()[0]
}

pub fn now() -> Millis {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as Millis)
}
