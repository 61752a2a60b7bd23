//! A read replica. How far it has come is known from a heartbeat that is written on the primary.

use hopline_resolve::{LinkKey, Millis};
use sqlx::MySqlPool;
use url::Url;

use super::mysql;
use crate::sql::Target;
use crate::{Link, Result, Store, links, sql};

const HEARTBEAT: &str = "heartbeat";

pub struct Replica(MySqlPool);

impl Replica {
    /// Connects on first use, so that a server starts while its replica is down.
    pub fn new(url: &Url) -> Result<Self> {
        Ok(Self(mysql::pool().connect_lazy_with(mysql::options(url)?)))
    }

    /// The link, and a time by which the replica had every change. One statement reads both, since the
    /// next might reach another replica.
    pub async fn link(&self, key: &LinkKey) -> Result<Option<(Link, Millis)>> {
        let query = sql!(
            "SELECT links.*, (SELECT body FROM documents WHERE name = ?) AS heartbeat FROM links WHERE ? AND ?",
            HEARTBEAT,
            links::is(key),
            links::exists(),
        );
        let read =
            |row: &sql::Row| Ok((Link::from_row(row)?, row.json::<Option<_>>("heartbeat")?.unwrap_or(0)));
        query.optional(Target::MySqlPool(&self.0), read).await
    }
}

impl Store {
    pub async fn beat(&self) -> Result<()> {
        self.update_document(HEARTBEAT, |beat: &mut Millis| *beat = crate::now()).await
    }
}
