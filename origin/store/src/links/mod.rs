//! A link, and reading links by key.

mod columns;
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
pub use state::{Review, State, Status};
use uuid::Uuid;
pub(crate) use write::update;

use crate::sql::{Row, Sql};
use crate::{Result, Stage, Store, sql};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub key: LinkKey,
    pub id: Uuid,
    pub owner: String,
    pub state: State,
    pub review: Option<Review>,
    pub stage: Stage,
    pub stage_at: Millis,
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
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Change {
    pub key: LinkKey,
    pub version: i64,
    pub at: Millis,
}

impl Change {
    /// How long the store keeps one.
    pub const LIFE: Millis = 3_600_000;
}

impl Link {
    pub fn new(key: LinkKey, id: Uuid, owner: String, content: Content, now: Millis) -> Self {
        let (stage, stage_at) = Stage::first_for(&content);
        Self {
            stage,
            stage_at,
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
            _ if self.stage >= Stage::Purged => Record::Gone,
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

impl Store {
    pub async fn link(&self, key: &LinkKey) -> Result<Option<Link>> {
        sql!("SELECT * FROM links WHERE ? AND ?", is(key), exists()).optional(self, Link::from_row).await
    }

    /// The row that keeps this code from being given to a new link, if one does.
    pub async fn holder_of(&self, key: &LinkKey) -> Result<Option<Link>> {
        sql!("SELECT * FROM links WHERE ? AND stage <> ?", is(key), Stage::Free as i64)
            .optional(self, Link::from_row)
            .await
    }

    /// Those of `keys` that exist.
    pub async fn links(&self, keys: &[LinkKey]) -> Result<HashMap<LinkKey, Link>> {
        self.rows_of(keys, exists()).await
    }

    pub(crate) async fn rows_of(&self, keys: &[LinkKey], condition: Sql) -> Result<HashMap<LinkKey, Link>> {
        let mut links = HashMap::with_capacity(keys.len());
        for chunk in keys.chunks(sql::CHUNK_ROWS) {
            let query = sql!("SELECT * FROM links WHERE ? AND ?", sql::keys(chunk), condition.clone());
            links.extend(
                query.all(self, Link::from_row).await?.into_iter().map(|link| (link.key.clone(), link)),
            );
        }
        Ok(links)
    }

    /// The one undeleted link whose code differs from this only in the case of ASCII letters, if there is just one.
    pub async fn link_in_any_case(&self, key: &LinkKey) -> Result<Option<LinkKey>> {
        let text = "SELECT code, domain FROM links WHERE folded_code = ? AND domain = ? AND +state <> 'deleted' LIMIT 2";
        let found = sql!(text, key.code.to_ascii_lowercase(), &key.domain).all(self, Row::key).await?;
        Ok(<[_; 1]>::try_from(found).ok().map(|[key]| key))
    }

    /// The owner's active links on this domain that may differ from this content only in their expiry.
    pub async fn twins(&self, owner: &str, domain: &str, content: &Content) -> Result<Vec<Link>> {
        let query = sql!(
            "SELECT * FROM links WHERE host = ? AND url_hash = ? AND +owner = ? AND domain = ? AND +state = 'active'
             AND routing = ? AND COALESCE(title, '') = ? AND tags = ? AND COALESCE(expires_at, ?) > ? LIMIT 1000",
            &content.host, columns::url_hash(content), owner, domain, sql::json(&content.routing),
            content.title.as_deref().unwrap_or_default(), sql::json(&content.tags), Millis::MAX, crate::now(),
        );
        query.all(self, Link::from_row).await
    }

    /// Edits and deletes from `since` on, newest first. New links are left out: no cache holds a miss.
    pub async fn changes_since(&self, since: Millis, limit: usize) -> Result<Vec<Change>> {
        let read = |row: &Row| {
            Ok(Change { key: row.key()?, version: row.get("version")?, at: row.get("changed_at")? })
        };
        sql!(
            "SELECT * FROM link_changes WHERE changed_at >= ? ORDER BY changed_at DESC LIMIT ?",
            since,
            limit
        )
        .all(self, read)
        .await
    }
}

/// A condition on any table that has a link's key.
pub(crate) fn is(key: &LinkKey) -> Sql {
    sql!("code = ? AND domain = ?", &key.code, &key.domain)
}

/// A condition that a row's key comes after this one, if there is one.
pub(crate) fn follows(key: Option<&LinkKey>) -> Sql {
    key.map_or(sql!("TRUE"), |key| sql::after(crate::columns! { code: &key.code, domain: &key.domain }))
}

/// Leaves out the rows of reclaimed codes, which stay only so that their versions go on.
pub(crate) fn exists() -> Sql {
    sql!(format!("stage + 0 < {}", Stage::Retiring as i64))
}

pub(crate) fn delete_from(table: &str, key: &LinkKey) -> Sql {
    sql!(format!("DELETE FROM {table} WHERE ?"), is(key))
}
