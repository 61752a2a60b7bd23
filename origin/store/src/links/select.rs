//! Going through every link of an owner or to a site, a page at a time.

use hopline_resolve::LinkKey;

use super::Link;
use crate::sql::{self, Query};
use crate::{Result, Store};

pub(super) const SITE: &str = "site";

/// A host with its labels in reverse and a final dot, so that a domain is a prefix of its subdomains.
pub(super) fn site_of(host: &str) -> String {
    host.trim_end_matches('.').rsplit('.').flat_map(|label| [label, "."]).collect()
}

/// Gives keys until it has given all. A link may come twice.
pub struct Walk {
    store: Store,
    stages: Vec<Stage>,
}

/// One index, walked in its own order.
enum Stage {
    Owner { owner: String, after: (i64, uuid::Uuid) },
    Site { table: &'static str, column: &'static str, site: String, after: (String, LinkKey) },
}

impl Store {
    pub fn links_of(&self, owner: &str) -> Walk {
        let stages = vec![Stage::Owner { owner: owner.into(), after: (i64::MIN, uuid::Uuid::nil()) }];
        Walk { store: self.clone(), stages }
    }

    /// The links with any destination on this domain or below it.
    pub fn links_to(&self, domain: &str) -> Walk {
        let site = site_of(domain);
        let stage = |(table, column)| Stage::Site {
            table,
            column,
            site: site.clone(),
            after: (site.clone(), LinkKey::new("", "")),
        };
        Walk {
            store: self.clone(),
            stages: [("link_terms WHERE kind = 'site' AND", "term"), ("links WHERE", "site")]
                .map(stage)
                .into(),
        }
    }

    /// All links, in the order of their keys.
    pub async fn links_from(&self, after: Option<&LinkKey>) -> Result<Vec<Link>> {
        let keys = self.link_keys_after(after, false, sql::CHUNK_ROWS).await?;
        let mut links = self.links(&keys).await?;
        Ok(keys.iter().filter_map(|key| links.remove(key)).collect())
    }
}

impl Walk {
    pub async fn next_page(&mut self) -> Result<Option<Vec<LinkKey>>> {
        while let Some(stage) = self.stages.last_mut() {
            let keys = stage.next_page(&self.store).await?;
            if !keys.is_empty() {
                return Ok(Some(keys));
            }
            self.stages.pop();
        }
        Ok(None)
    }
}

impl Stage {
    async fn next_page(&mut self, store: &Store) -> Result<Vec<LinkKey>> {
        use sqlx::Row;
        let mut query = Query::new("");
        match &*self {
            Self::Owner { owner, after } => {
                query.push("SELECT code, domain, created_at, id FROM links WHERE owner = ").push_bind(owner);
                query
                    .push(" AND (created_at, id) > (")
                    .push_bind(after.0)
                    .push(", ")
                    .push_bind(after.1)
                    .push(") ORDER BY created_at, id LIMIT 500");
            }
            Self::Site { table, column, site, after } => {
                query
                    .push(format!("SELECT code, domain, {column} FROM {table} {column} < "))
                    .push_bind(format!("{site}{}", char::MAX));
                query
                    .push(format!(" AND ({column}, code, domain) > ("))
                    .push_bind(&after.0)
                    .push(", ")
                    .push_bind(&after.1.code)
                    .push(", ")
                    .push_bind(&after.1.domain);
                query.push(format!(") ORDER BY {column}, code, domain LIMIT 500"));
            }
        }
        let rows = query.build().fetch_all(&store.readers).await?;
        match (self, rows.last()) {
            (Self::Owner { after, .. }, Some(last)) => *after = (last.try_get(2)?, last.try_get(3)?),
            (Self::Site { after, .. }, Some(last)) => *after = (last.try_get(2)?, sql::key_of(last)?),
            (_, None) => {}
        }
        Ok(rows.iter().map(sql::key_of).collect::<Result<_, _>>()?)
    }
}
