//! Listing links, newest first, and the terms that they are found by.
//!
//! No index gives both a prefix match and age order. So a search first asks the term indexes for
//! candidates: a few are fetched and sorted; many mean that walking links by age soon fills a page.

use std::collections::BTreeSet;

use hopline_resolve::{LinkKey, Millis};
use uuid::Uuid;

use super::Link;
use super::select::{SITE, site_of};
use crate::sql::{self, Connection, Query};
use crate::{Result, Store};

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
    pub status: Option<super::Status>,
    pub before: Option<Position>,
}

/// A link's place in the list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub created_at: Millis,
    pub id: Uuid,
}

impl Store {
    /// Deleted links are left out.
    pub async fn list_links(&self, filter: &LinkFilter, limit: u32) -> Result<Vec<Link>> {
        let mut query = Query::new("SELECT * FROM links WHERE state <> 'deleted'");
        // A leading plus keeps the planner off that column's index.
        let mut by_owner = " AND owner = ";
        if let Some(candidates) = self.few_candidates(filter).await? {
            if candidates.is_empty() {
                return Ok(Vec::new());
            }
            sql::push_keys(query.push(" AND"), &candidates);
            by_owner = " AND +owner = ";
        }
        if let Some(owner) = &filter.owner {
            query.push(by_owner).push_bind(owner);
        }
        if let Some(Position { created_at, id }) = filter.before {
            query.push(" AND (created_at, id) < (").push_bind(created_at).push(", ").push_bind(id).push(")");
        }
        if filter.status == Some(super::Status::Held) {
            query.push(" AND state <> 'active' AND state = 'held'");
        }
        if let Some(tag) = &filter.tag {
            push_has_term(query.push(" AND "), TAG).push(" AND term = ").push_bind(tag).push(")");
        }
        if let Some(text) = &filter.text {
            push_matches_text(&mut query, text);
        }
        query.push(" ORDER BY created_at DESC, id DESC LIMIT ").push_bind(limit);
        Ok(query.build_query_as().fetch_all(&self.readers).await?)
    }

    /// A short list that holds every match, if the indexes can give one.
    async fn few_candidates(&self, filter: &LinkFilter) -> Result<Option<Vec<LinkKey>>> {
        let by_tag = filter.tag.iter().map(|tag| {
            let mut query = Query::new("SELECT code, domain FROM link_terms WHERE kind = ");
            query.push_bind(TAG).push(" AND term = ").push_bind(tag);
            query
        });
        let queries: Vec<_> = by_tag.chain(filter.text.as_deref().map(text_candidates)).collect();
        for mut query in queries {
            query.push(format_args!(" LIMIT {MOST_CANDIDATES}"));
            let keys = query.build().try_map(|row| sql::key_of(&row)).fetch_all(&self.readers).await?;
            if keys.len() < MOST_CANDIDATES {
                return Ok(Some(keys));
            }
        }
        Ok(None)
    }
}

fn text_candidates(text: &str) -> Query {
    let mut query = Query::new("SELECT code, domain FROM links WHERE ");
    push_prefix(&mut query, "code", text);
    for host in host_prefixes(text) {
        push_prefix(query.push(" UNION ALL SELECT code, domain FROM links WHERE "), "host", &host);
    }
    let longest = text.split_whitespace().max_by_key(|word| word.len()).unwrap_or_default();
    query.push(" UNION ALL SELECT code, domain FROM link_terms WHERE kind = ").push_bind(WORD).push(" AND ");
    push_prefix(&mut query, "term", &as_term(longest));
    query
}

fn push_matches_text(query: &mut Query, text: &str) {
    push_prefix(query.push(" AND ("), "+code", text);
    for host in host_prefixes(text) {
        push_prefix(query.push(" OR "), "+host", &host);
    }
    query.push(" OR TRUE");
    for word in text.split_whitespace() {
        push_prefix(push_has_term(query.push(" AND "), WORD).push(" AND "), "term", &as_term(word));
        query.push(")");
    }
    query.push(")");
}

/// Leaves the subquery open for a condition on `term`.
fn push_has_term<'q>(query: &'q mut Query, kind: &'static str) -> &'q mut Query {
    query.push("EXISTS (SELECT 1 FROM link_terms t WHERE t.code = links.code AND t.domain = links.domain");
    query.push(" AND kind = ").push_bind(kind)
}

/// A range rather than `LIKE`, so that `%` and `_` stay text and the index is used.
fn push_prefix(query: &mut Query, column: &'static str, prefix: &str) {
    query
        .push(column)
        .push(" BETWEEN ")
        .push_bind(prefix)
        .push(" AND ")
        .push_bind(format!("{prefix}{}", char::MAX));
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

pub(super) async fn insert_terms(connection: &mut Connection, link: &Link) -> Result<()> {
    let words = title_terms(link.content.title.as_deref().unwrap_or_default());
    let sites: BTreeSet<_> = link.content.hosts().skip(1).map(|host| site_of(&host)).collect();
    if words.is_empty() && sites.is_empty() && link.content.tags.is_empty() {
        return Ok(());
    }
    let terms = link.content.tags.iter().map(|tag| (TAG, tag)).chain(words.iter().map(|word| (WORD, word)));
    let terms = terms.chain(sites.iter().map(|site| (SITE, site)));
    let mut query = Query::new("INSERT INTO link_terms (code, domain, kind, term) ");
    query.push_values(terms, |mut row, (kind, term)| {
        row.push_bind(&link.key.code).push_bind(&link.key.domain).push_bind(kind).push_bind(term);
    });
    query.build().execute(connection).await?;
    Ok(())
}

pub(super) async fn delete_terms(connection: &mut Connection, key: &LinkKey) -> Result<()> {
    let query = sqlx::query("DELETE FROM link_terms WHERE code = ? AND domain = ?");
    query.bind(&key.code).bind(&key.domain).execute(connection).await?;
    Ok(())
}
