//! Listing links, newest first, and the terms that they are found by.
//!
//! No index gives both a prefix match and age order. So a search first asks the term indexes for
//! candidates: a few are fetched and sorted; many mean that walking links by age soon fills a page.

use std::collections::BTreeSet;

use hopline_resolve::{LinkKey, Millis};
use uuid::Uuid;

use super::select::{SITE, site_of};
use super::{Link, Status};
use crate::sql::{Columns, Row, Sql};
use crate::{Result, Store, columns, sql};

const TAG: &str = "tag";
const WORD: &str = "word";
const LONGEST_WORD: usize = 64;
const MOST_CANDIDATES: usize = 2_000;

#[derive(Clone, Debug, Default)]
pub struct LinkFilter {
    pub owner: Option<String>,
    pub tag: Option<String>,
    /// The start of a code or a host, or the starts of words in the title.
    pub text: Option<String>,
    /// By default, any but deleted.
    pub status: Option<Status>,
    pub domain: Option<String>,
    pub before: Option<Position>,
}

/// A link's place in the list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub created_at: Millis,
    pub id: Uuid,
}

impl Store {
    pub async fn list_links(&self, filter: &LinkFilter, limit: u32) -> Result<Vec<Link>> {
        let mut conditions = vec![filter.status.map_or(sql!("+state <> 'deleted'"), has_status)];
        // An expression keeps the planner off that column's index.
        let (mut by_owner, mut order) = ("owner = ?", "created_at");
        if let Some(candidates) = self.few_candidates(filter).await? {
            if candidates.is_empty() {
                return Ok(Vec::new());
            }
            conditions.push(sql::keys(&candidates));
            (by_owner, order) = ("+owner = ?", "created_at + 0");
        }
        conditions.extend(filter.owner.iter().map(|owner| sql!(by_owner, owner)));
        conditions.extend(filter.domain.iter().map(|domain| sql!("domain = ?", domain)));
        conditions.extend(
            filter
                .before
                .map(|Position { created_at, id }| sql::before(columns! { created_at: created_at, id: id })),
        );
        conditions.extend(filter.tag.iter().map(|tag| has_term(TAG, sql!("term = ?", tag))));
        conditions.extend(filter.text.as_deref().map(matches_text));
        let text = format!("SELECT * FROM links WHERE ? ORDER BY {order} DESC, id DESC LIMIT ?");
        sql!(text, Sql::joined(" AND ", conditions), limit).all(self, Link::from_row).await
    }

    /// A short list that holds every match, if the indexes can give one.
    async fn few_candidates(&self, filter: &LinkFilter) -> Result<Option<Vec<LinkKey>>> {
        let by_tag =
            filter.tag.iter().map(|tag| vec![sql!("link_terms WHERE kind = ? AND term = ?", TAG, tag)]);
        for sources in by_tag.chain(filter.text.as_deref().map(text_candidates)).collect::<Vec<_>>() {
            let mut keys = Vec::new();
            for rows in sources {
                let query = sql!("SELECT code, domain FROM ? LIMIT ?", rows, MOST_CANDIDATES - keys.len());
                keys.extend(query.all(self, Row::key).await?);
            }
            if keys.len() < MOST_CANDIDATES {
                return Ok(Some(keys));
            }
        }
        Ok(None)
    }
}

/// As `Link::status` decides it.
fn has_status(status: Status) -> Sql {
    let now = crate::now();
    let has_clicks = sql!("+state = 'active' AND (max_clicks IS NULL OR used_clicks < max_clicks)");
    let lasts = sql!("? AND (expires_at IS NULL OR expires_at > ?)", has_clicks.clone(), now);
    match status {
        Status::Active => sql!("? AND (starts_at IS NULL OR starts_at <= ?)", lasts, now),
        Status::Scheduled => sql!("? AND starts_at > ?", lasts, now),
        Status::Expired => sql!("? AND expires_at <= ?", has_clicks, now),
        Status::Exhausted => sql!("+state = 'active' AND used_clicks >= max_clicks"),
        Status::Paused | Status::Held | Status::Blocked | Status::Deleted => {
            sql!("state <> 'active' AND state = ? AND ?", sql::name(status), super::exists())
        }
    }
}

fn text_candidates(text: &str) -> Vec<Sql> {
    let longest = text.split_whitespace().max_by_key(|word| word.len()).unwrap_or_default();
    let mut sources = vec![
        sql!("links WHERE ?", starts_with("code", text)),
        sql!("link_terms WHERE kind = ? AND ?", WORD, starts_with("term", &as_term(longest))),
    ];
    sources.extend(host_prefixes(text).map(|host| sql!("links WHERE ?", starts_with("host", &host))));
    sources
}

fn matches_text(text: &str) -> Sql {
    let [with_www, host] = host_prefixes(text).map(|host| starts_with("+host", &host));
    let words = text.split_whitespace().map(|word| has_term(WORD, starts_with("term", &as_term(word))));
    sql!("(? OR ? OR ? OR ?)", starts_with("+code", text), with_www, host, Sql::joined(" AND ", words))
}

fn has_term(kind: &str, condition: Sql) -> Sql {
    sql!(
        "EXISTS (SELECT 1 FROM link_terms t WHERE t.code = links.code AND t.domain = links.domain AND kind = ? AND ?)",
        kind,
        condition
    )
}

/// A range rather than `LIKE`, so that `%` and `_` stay text and the index is used.
pub(super) fn starts_with(column: &str, prefix: &str) -> Sql {
    sql!(format!("{column} BETWEEN ? AND ?"), prefix, format!("{prefix}{}", char::MAX))
}

/// People leave `www.` out when they search, and do not type punycode.
fn host_prefixes(text: &str) -> [String; 2] {
    let host = idna::domain_to_ascii(text).unwrap_or_else(|_| text.to_lowercase());
    [format!("www.{host}"), host]
}

fn as_term(word: &str) -> String {
    word.to_lowercase().chars().take(LONGEST_WORD).collect()
}

/// Words as they stand and split at punctuation, so that `e-mail` is found by `e-m` and by `mail`.
fn title_terms(title: &str) -> BTreeSet<String> {
    let parts = title.split(|c: char| !c.is_alphanumeric());
    title.split_whitespace().chain(parts).filter(|word| !word.is_empty()).map(as_term).collect()
}

pub(super) fn terms(link: &Link) -> Vec<Columns<'static>> {
    let words = title_terms(link.content.title.as_deref().unwrap_or_default());
    let sites: BTreeSet<_> = link.content.hosts().skip(1).map(|host| site_of(&host)).collect();
    let row = |kind: &str, term: &String| columns! { code: &link.key.code, domain: &link.key.domain, kind: kind, term: term };
    let tags = link.content.tags.iter().map(|tag| row(TAG, tag));
    tags.chain(words.iter().map(|word| row(WORD, word)))
        .chain(sites.iter().map(|site| row(SITE, site)))
        .collect()
}
