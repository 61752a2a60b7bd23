//! The SQL store: connections, migrations, and the queries on links.
//!
//! Reads go through a pool. Every write goes through [`Store::write`], and is on disk when its
//! [`Write::commit`] returns.

mod api_keys;
mod bans;
mod claims;
mod connect;
mod documents;
mod domains;
mod edge;
mod links;
mod prune;
mod reports;
pub mod sql;
mod writer;

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

pub use api_keys::{ApiKey, Scope};
pub use bans::{Ban, BanKind, Bans, domains_of};
pub use claims::{Claim, Slot};
pub use domains::{DomainSettings, Domains};
pub use edge::{EdgeState, Registered};
use hopline_resolve::Millis;
pub use links::{
    Change, Content, Insertion, Link, LinkFilter, Position, Review, Revision, State, Status, Walk,
};
pub use reports::Report;
pub use writer::Write;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(Arc<str>);

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(message: impl std::fmt::Display) -> Self {
        Self(message.to_string().into())
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::new(error)
    }
}

#[derive(Clone)]
pub struct Store {
    readers: sqlx::Pool<sql::Db>,
    writer: writer::Writer,
}

impl Store {
    pub fn readers(&self) -> &sqlx::Pool<sql::Db> {
        &self.readers
    }

    /// Begins a transaction. Other writers wait while it is open, so do nothing slow with it.
    pub async fn write(&self) -> Result<Write> {
        self.writer.begin().await
    }

    pub async fn ping(&self) -> Result<()> {
        sqlx::query("SELECT 1 FROM links LIMIT 1").fetch_optional(&self.readers).await?;
        Ok(())
    }
}

pub fn now() -> Millis {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as Millis)
}
