//! Going through every link of an owner or to a site, a page at a time.

use std::collections::HashMap;

use hopline_resolve::LinkKey;

use super::Link;
use super::search::starts_with;
use crate::sql::{Row, Sql};
use crate::{Result, Store, columns, sql};

pub(super) const SITE: &str = "site";

/// A host with its labels in reverse and a final dot, so that a domain is a prefix of its subdomains.
pub(super) fn site_of(host: &str) -> String {
    host.trim_end_matches('.').rsplit('.').flat_map(|label| [label, "."]).collect()
}

/// Gives keys until it has given all. A link may come twice.
pub struct Walk {
    store: Store,
    indexes: Vec<IndexWalk>,
}

struct IndexWalk {
    /// What follows `FROM`, ending in a condition.
    rows: Sql,
    order: &'static str,
    /// The condition for the rows after this one.
    after: fn(&Row) -> Result<Sql>,
    position: Sql,
}

impl Store {
    pub fn links_of(&self, owner: &str) -> Walk {
        let after = |row: &Row| {
            Ok(sql::after(columns! { created_at: row.get::<i64>("created_at")?, id: row.id("id")? }))
        };
        let rows = sql!("links WHERE owner = ?", owner);
        Walk {
            store: self.clone(),
            indexes: vec![IndexWalk { rows, order: "created_at, id", after, position: sql!("TRUE") }],
        }
    }

    /// The links with any destination on this domain or below it.
    pub fn links_to(&self, domain: &str) -> Walk {
        fn after(row: &Row, column: &'static str) -> Result<Sql> {
            let LinkKey { code, domain } = row.key()?;
            Ok(sql::after(vec![
                (column, row.get::<String>(column)?.into()),
                ("code", code.into()),
                ("domain", domain.into()),
            ]))
        }
        let site = site_of(domain);
        let end = format!("{site}{}", char::MAX);
        let others = IndexWalk {
            rows: sql!("link_terms WHERE kind = ? AND term < ?", SITE, &end),
            order: "term, code, domain",
            after: |row| after(row, "term"),
            position: starts_with("term", &site),
        };
        let own = IndexWalk {
            rows: sql!("links WHERE site < ?", end),
            order: "site, code, domain",
            after: |row| after(row, "site"),
            position: starts_with("site", &site),
        };
        Walk { store: self.clone(), indexes: vec![others, own] }
    }

    /// Whatever has had these codes, be it a link, a tombstone or what is left of a reclaimed one.
    pub async fn past_and_present(&self, keys: &[LinkKey]) -> Result<HashMap<LinkKey, Link>> {
        self.rows_of(keys, sql!("TRUE")).await
    }

    /// A page of all links, in the order of their keys.
    pub async fn links_from(&self, after: Option<&LinkKey>) -> Result<Vec<Link>> {
        let query = sql!(
            "SELECT * FROM links WHERE ? AND ? ORDER BY code, domain LIMIT ?",
            super::exists(),
            super::follows(after),
            sql::CHUNK_ROWS
        );
        query.all(self, Link::from_row).await
    }
}

impl Walk {
    pub async fn next_page(&mut self) -> Result<Option<Vec<LinkKey>>> {
        while let Some(IndexWalk { rows, order, after, position }) = self.indexes.last_mut() {
            let text = format!("SELECT * FROM ? AND ? ORDER BY {order} LIMIT ?");
            let query = sql!(text, rows.clone(), position.clone(), sql::CHUNK_ROWS);
            let keys = query
                .all(&self.store, |row| after(row).map(|next| *position = next).and_then(|()| row.key()))
                .await?;
            if !keys.is_empty() {
                return Ok(Some(keys));
            }
            self.indexes.pop();
        }
        Ok(None)
    }
}
