//! A link, and reading links by key.

mod search;
mod write;

use std::collections::HashMap;

use hopline_resolve::{LinkKey, Millis, Record};
pub use search::{LinkFilter, Position};
use sqlx::types::Json;
use sqlx::{Executor, FromRow, Row};
use uuid::Uuid;

use crate::sql::{self, Db, Query};
use crate::{Result, Store};

#[derive(Clone, Copy, Debug, PartialEq, Eq, sqlx::Type)]
#[sqlx(rename_all = "lowercase")]
pub enum State {
    Active,
    Deleted,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub key: LinkKey,
    pub id: Uuid,
    pub owner: String,
    pub state: State,
    pub content: Content,
    pub created_at: Millis,
    pub updated_at: Millis,
    pub version: i64,
}

/// The part of a link that its owner chooses.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Content {
    pub long_url: String,
    /// The destination's host in lower case; empty if it has none.
    pub host: String,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub expires_at: Option<Millis>,
}

/// A link has reached this version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub key: LinkKey,
    pub version: i64,
}

impl Link {
    pub fn new(key: LinkKey, id: Uuid, owner: String, content: Content, now: Millis) -> Self {
        Self { key, id, owner, state: State::Active, content, created_at: now, updated_at: now, version: 1 }
    }

    /// What visits are decided from, in KV and at the origin alike.
    pub fn record(&self) -> Record {
        match self.state {
            State::Deleted => Record::Gone,
            State::Active => Record::Link(hopline_resolve::Link {
                destination: self.content.long_url.clone(),
                expires_at: self.content.expires_at,
            }),
        }
    }
}

impl FromRow<'_, sql::Row> for Link {
    fn from_row(row: &sql::Row) -> sqlx::Result<Self> {
        Ok(Self {
            key: sql::key_of(row)?,
            id: row.try_get("id")?,
            owner: row.try_get("owner")?,
            state: row.try_get("state")?,
            content: Content {
                long_url: row.try_get("long_url")?,
                host: row.try_get("host")?,
                title: row.try_get("title")?,
                tags: row.try_get::<Json<_>, _>("tags")?.0,
                expires_at: row.try_get("expires_at")?,
            },
            created_at: row.try_get("created_at")?,
            updated_at: row.try_get("updated_at")?,
            version: row.try_get("version")?,
        })
    }
}

impl Store {
    pub async fn link(&self, key: &LinkKey) -> Result<Option<Link>> {
        read(&self.readers, key).await
    }

    /// Those of `keys` that exist.
    pub async fn links(&self, keys: &[LinkKey]) -> Result<HashMap<LinkKey, Link>> {
        let mut links = HashMap::with_capacity(keys.len());
        for chunk in keys.chunks(sql::CHUNK_ROWS) {
            let mut query = Query::new("SELECT * FROM links WHERE");
            sql::push_keys(&mut query, chunk);
            let found: Vec<Link> = query.build_query_as().fetch_all(&self.readers).await?;
            links.extend(found.into_iter().map(|link| (link.key.clone(), link)));
        }
        Ok(links)
    }

    /// Edits and deletes from `since` on. New links are left out: no cache holds a miss.
    pub async fn changes_since(&self, since: Millis) -> Result<Vec<Change>> {
        let query = sqlx::query("SELECT code, domain, version FROM link_changes WHERE changed_at >= ?");
        let change = |row: sql::Row| Ok(Change { key: sql::key_of(&row)?, version: row.try_get("version")? });
        Ok(query.bind(since).try_map(change).fetch_all(&self.readers).await?)
    }
}

async fn read(from: impl Executor<'_, Database = Db>, key: &LinkKey) -> Result<Option<Link>> {
    let query = sqlx::query_as("SELECT * FROM links WHERE code = ? AND domain = ?");
    Ok(query.bind(&key.code).bind(&key.domain).fetch_optional(from).await?)
}
