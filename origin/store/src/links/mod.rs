//! A link, and reading links by key.

mod history;
mod search;
mod select;
mod state;
mod write;

use std::collections::HashMap;

pub use history::Revision;
use hopline_resolve::{LinkKey, Millis, Record, Routing};
pub use search::{LinkFilter, Position};
pub use select::Walk;
use sqlx::types::Json;
use sqlx::{Executor, FromRow, Row};
pub use state::{Review, State, Status};
use uuid::Uuid;
pub use write::Insertion;

use crate::sql::{self, Db, Query};
use crate::{Result, Store};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub key: LinkKey,
    pub id: Uuid,
    pub owner: String,
    pub state: State,
    pub review: Option<Review>,
    pub content: Content,
    /// Counted only while the link has a limit.
    pub used_clicks: u32,
    pub created_by: String,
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
    pub routing: Routing,
    pub password_hash: Option<String>,
    pub max_clicks: Option<u32>,
}

impl Content {
    /// Every destination that a visit can end at.
    pub fn urls(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.long_url).chain(self.routing.urls())
    }

    pub(crate) fn hosts(&self) -> impl Iterator<Item = String> {
        let host = |url: &String| Some(url::Url::parse(url).ok()?.host_str()?.to_ascii_lowercase());
        std::iter::once(self.host.clone()).chain(self.routing.urls().filter_map(host))
    }
}

/// A link has reached this version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub key: LinkKey,
    pub version: i64,
}

impl Link {
    pub fn new(key: LinkKey, id: Uuid, owner: String, content: Content, now: Millis) -> Self {
        Self {
            key,
            id,
            owner,
            state: State::Active,
            review: None,
            content,
            used_clicks: 0,
            created_by: String::new(),
            created_at: now,
            updated_at: now,
            version: 1,
        }
    }

    pub fn is_guarded(&self) -> bool {
        self.content.password_hash.is_some() || self.content.max_clicks.is_some()
    }

    pub fn clicks_left(&self) -> Option<u32> {
        self.content.max_clicks.map(|most| most.saturating_sub(self.used_clicks))
    }

    /// What KV holds. It never has the destination of a link with a password or a limit.
    pub fn record(&self) -> Record {
        match self.unguarded_record() {
            Record::Link(_) if self.is_guarded() => Record::AskOrigin,
            record => record,
        }
    }

    /// What a visit is decided from, before any password or limit.
    pub fn unguarded_record(&self) -> Record {
        match self.state {
            State::Deleted | State::Blocked => Record::Gone,
            State::Paused | State::Held => Record::Paused,
            State::Active if self.clicks_left() == Some(0) => Record::Gone,
            State::Active => Record::Link(hopline_resolve::Link {
                destination: self.content.long_url.clone(),
                expires_at: self.content.expires_at,
                routing: self.content.routing.clone(),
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
            review: row.try_get::<Option<Json<_>>, _>("review")?.map(|review| review.0),
            content: Content {
                long_url: row.try_get("long_url")?,
                host: row.try_get("host")?,
                title: row.try_get("title")?,
                tags: row.try_get::<Json<_>, _>("tags")?.0,
                expires_at: row.try_get("expires_at")?,
                routing: row.try_get::<Json<_>, _>("routing")?.0,
                password_hash: row.try_get("password")?,
                max_clicks: row.try_get("max_clicks")?,
            },
            used_clicks: row.try_get("used_clicks")?,
            created_by: row.try_get("created_by")?,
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

    /// The one undeleted link whose code differs from this only in the case of ASCII letters, if there is just one.
    pub async fn link_in_any_case(&self, key: &LinkKey) -> Result<Option<LinkKey>> {
        let query = sqlx::query(
            "SELECT code, domain FROM links
             WHERE lower(code) = lower(?) AND domain = ? AND state <> 'deleted' LIMIT 2",
        );
        let query = query.bind(&key.code).bind(&key.domain).try_map(|row| sql::key_of(&row));
        Ok(<[_; 1]>::try_from(query.fetch_all(&self.readers).await?).ok().map(|[key]| key))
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
