//! Every way to change a link. Each writes the duty to publish in the same transaction.

use hopline_resolve::{LinkKey, Record};
use serde_json::Value;
use sqlx::types::Json;

use super::{Link, history, read, search};
use crate::sql::{self, Connection};
use crate::{Error, Result, Store};

pub enum Insertion {
    Inserted,
    CodeTaken,
    Reused(Box<Link>),
}

impl Store {
    /// Inserts each link, unless `reuses` accepts one of the owner's with the same content in its place.
    /// It is asked only about the links whose flag is set.
    pub async fn insert_links(
        &self,
        links: &[(Link, bool)],
        reuses: impl Fn(usize, &Link) -> bool,
    ) -> Result<Vec<Insertion>> {
        let mut write = self.write().await?;
        let mut insertions = Vec::with_capacity(links.len());
        for (index, (link, may_reuse)) in links.iter().enumerate() {
            let twins = if *may_reuse { twins(write.connection(), link).await? } else { Vec::new() };
            insertions.push(match twins.into_iter().find(|twin| reuses(index, twin)) {
                Some(twin) => Insertion::Reused(twin.into()),
                None if insert(write.connection(), link).await? => Insertion::Inserted,
                None => Insertion::CodeTaken,
            });
        }
        write.commit().await?;
        Ok(insertions)
    }

    /// Applies `edit` to the link as it is now; `edit` says what it changed, for the history.
    /// Gives the result, or `None` if there is no such link.
    pub async fn change_link<E: From<Error>>(
        &self,
        key: &LinkKey,
        actor: &str,
        edit: impl FnOnce(&mut Link) -> Result<Value, E>,
    ) -> Result<Option<Link>, E> {
        let mut write = self.write().await?;
        let Some(before) = read(write.connection(), key).await? else { return Ok(None) };
        let mut link = before.clone();
        let changes = edit(&mut link)?;
        if link != before {
            update(write.connection(), &mut link).await?;
            history::record(write.connection(), &link, actor, &changes).await?;
        }
        write.commit().await?;
        Ok(Some(link))
    }

    /// Takes one click from the link's limit, if one is left. The last one ends the link at the edge too.
    pub async fn use_click(&self, key: &LinkKey) -> Result<bool> {
        let mut write = self.write().await?;
        let Some(mut link) = read(write.connection(), key).await? else { return Ok(false) };
        let left = link.clicks_left();
        link.used_clicks += 1;
        match left {
            None | Some(0) => {}
            Some(1) => update(write.connection(), &mut link).await?,
            Some(_) => {
                let query = sqlx::query("UPDATE links SET used_clicks = ? WHERE code = ? AND domain = ?");
                query
                    .bind(link.used_clicks)
                    .bind(&key.code)
                    .bind(&key.domain)
                    .execute(write.connection())
                    .await?;
            }
        }
        write.commit().await?;
        Ok(left != Some(0))
    }
}

/// The owner's active links on this domain that differ from this one only in their code.
async fn twins(connection: &mut Connection, link: &Link) -> Result<Vec<Link>> {
    let query = sqlx::query_as(
        "SELECT * FROM links
         WHERE host = ? AND url_hash = ? AND +owner = ? AND domain = ? AND state = 'active'
             AND routing = ? AND title IS ? AND tags = ? AND expires_at IS ? LIMIT 1000",
    );
    let content = &link.content;
    let query = query.bind(&content.host).bind(url_hash(link)).bind(&link.owner).bind(&link.key.domain);
    let query = query
        .bind(Json(&content.routing))
        .bind(&content.title)
        .bind(Json(&content.tags))
        .bind(content.expires_at);
    let mut twins: Vec<Link> = query.fetch_all(connection).await?;
    twins.retain(|twin| twin.content == *content);
    Ok(twins)
}

fn url_hash(link: &Link) -> i64 {
    xxhash_rust::xxh64::xxh64(link.content.long_url.as_bytes(), 0) as i64
}

async fn insert(connection: &mut Connection, link: &Link) -> Result<bool> {
    let query = bound(
        "INSERT INTO links (site, review, url_hash, routing, password, max_clicks, used_clicks, long_url, host, title, tags,
             expires_at, state, updated_at, version, code, domain, id, owner, created_at, created_by)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        link,
    );
    let query = query.bind(link.id).bind(&link.owner).bind(link.created_at).bind(&link.created_by);
    if !sql::inserted(query.execute(&mut *connection).await)? {
        return Ok(false);
    }
    search::insert_terms(connection, link).await?;
    owe_publication(connection, link).await?;
    Ok(true)
}

async fn update(connection: &mut Connection, link: &mut Link) -> Result<()> {
    link.version += 1;
    link.updated_at = crate::now();
    let query = bound(
        "UPDATE links
         SET site = ?, review = ?, url_hash = ?, routing = ?, password = ?, max_clicks = ?, used_clicks = ?,
             long_url = ?, host = ?, title = ?, tags = ?, expires_at = ?, state = ?, updated_at = ?, version = ?
         WHERE code = ? AND domain = ?",
        link,
    );
    query.execute(&mut *connection).await?;
    search::delete_terms(connection, &link.key).await?;
    search::insert_terms(connection, link).await?;
    if matches!(link.state, super::State::Blocked | super::State::Deleted) {
        crate::reports::close(connection, &link.key).await?;
    }
    let change = "INSERT INTO link_changes (changed_at, code, domain, version) VALUES (?, ?, ?, ?)";
    bound_change(change, link).execute(&mut *connection).await?;
    owe_publication(connection, link).await
}

async fn owe_publication(connection: &mut Connection, link: &Link) -> Result<()> {
    let duty = "INSERT INTO outbox (changed_at, code, domain, version, urgent) VALUES (?, ?, ?, ?, ?)";
    bound_change(duty, link)
        .bind(matches!(link.record(), Record::Gone | Record::Paused))
        .execute(connection)
        .await?;
    Ok(())
}

fn bound<'a>(statement: &'static str, link: &'a Link) -> sql::Statement<'a> {
    sqlx::query(statement)
        .bind(super::select::site_of(&link.content.host))
        .bind(link.review.as_ref().map(Json))
        .bind(url_hash(link))
        .bind(Json(&link.content.routing))
        .bind(&link.content.password_hash)
        .bind(link.content.max_clicks)
        .bind(link.used_clicks)
        .bind(&link.content.long_url)
        .bind(&link.content.host)
        .bind(&link.content.title)
        .bind(Json(&link.content.tags))
        .bind(link.content.expires_at)
        .bind(link.state)
        .bind(link.updated_at)
        .bind(link.version)
        .bind(&link.key.code)
        .bind(&link.key.domain)
}

pub(super) fn bound_change<'a>(statement: &'static str, link: &'a Link) -> sql::Statement<'a> {
    sqlx::query(statement)
        .bind(link.updated_at)
        .bind(&link.key.code)
        .bind(&link.key.domain)
        .bind(link.version)
}
