//! A link as a row.

use super::select::site_of;
use super::{Content, Link};
use crate::sql::{Columns, Row};
use crate::{Result, Stage, columns, sql};

pub(super) fn url_hash(content: &Content) -> i64 {
    xxhash_rust::xxh64::xxh64(content.long_url.as_bytes(), 0) as i64
}

impl Link {
    pub(crate) fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            key: row.key()?,
            id: row.id("id")?,
            owner: row.get("owner")?,
            state: row.named("state")?,
            review: row.json("review")?,
            stage: Stage::numbered(row.get("stage")?)?,
            stage_at: row.get("stage_at")?,
            content: Content {
                long_url: row.get("long_url")?,
                host: row.get("host")?,
                title: row.get("title")?,
                tags: row.json("tags")?,
                expires_at: row.get("expires_at")?,
                routing: row.json("routing")?,
                password_hash: row.get("password")?,
                max_clicks: row.get("max_clicks")?,
            },
            used_clicks: row.get("used_clicks")?,
            created_by: row.get("created_by")?,
            created_at: row.get("created_at")?,
            updated_at: row.get("updated_at")?,
            version: row.get("version")?,
        })
    }

    pub(super) fn all_columns(&self) -> Columns<'static> {
        let (code, domain) = (&self.key.code, &self.key.domain);
        let mut all = columns! { code: code, domain: domain, folded_code: code.to_ascii_lowercase() };
        all.extend(self.changing_columns());
        all
    }

    pub(super) fn changing_columns(&self) -> Columns<'static> {
        let content = &self.content;
        columns! {
            id: self.id, owner: &self.owner, state: sql::name(self.state), review: self.review.as_ref().map(sql::json),
            stage: self.stage as i64, stage_at: self.stage_at,
            long_url: &content.long_url, host: &content.host, site: site_of(&content.host), url_hash: url_hash(content),
            title: content.title.as_ref(), tags: sql::json(&content.tags), routing: sql::json(&content.routing),
            starts_at: content.routing.starts_at, expires_at: content.expires_at,
            password: content.password_hash.as_ref(), max_clicks: content.max_clicks, used_clicks: self.used_clicks,
            created_by: &self.created_by, created_at: self.created_at, updated_at: self.updated_at, version: self.version,
        }
    }

    /// What names this change in the tables that follow changes.
    pub(super) fn change_columns(&self) -> Columns<'static> {
        columns! { changed_at: self.updated_at, code: &self.key.code, domain: &self.key.domain, version: self.version }
    }
}
