//! Every way to change a link. Each writes the duty to publish in the same transaction.

use hopline_resolve::{LinkKey, Record};
use sqlx::types::Json;

use super::{Link, read, search};
use crate::sql::{self, Connection};
use crate::{Error, Result, Store};

impl Store {
    /// Says for each link whether it went in. One whose code is taken does not.
    pub async fn insert_links(&self, links: &[Link]) -> Result<Vec<bool>> {
        let mut write = self.write().await?;
        let mut inserted = Vec::with_capacity(links.len());
        for link in links {
            inserted.push(insert(write.connection(), link).await?);
        }
        write.commit().await?;
        Ok(inserted)
    }

    /// Applies `edit` to the link as it is now. Gives the result, or `None` if there is no such link.
    pub async fn change_link<E: From<Error>>(
        &self,
        key: &LinkKey,
        edit: impl FnOnce(&mut Link) -> Result<(), E>,
    ) -> Result<Option<Link>, E> {
        let mut write = self.write().await?;
        let Some(before) = read(write.connection(), key).await? else { return Ok(None) };
        let mut link = before.clone();
        edit(&mut link)?;
        if link != before {
            link.version += 1;
            link.updated_at = crate::now();
            update(write.connection(), &link).await?;
        }
        write.commit().await?;
        Ok(Some(link))
    }
}

async fn insert(connection: &mut Connection, link: &Link) -> Result<bool> {
    let query = bound(
        "INSERT INTO links (long_url, host, title, tags, expires_at, state, updated_at, version, code, domain,
                            id, owner, created_at)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        link,
    );
    let query = query.bind(link.id).bind(&link.owner).bind(link.created_at);
    if !sql::inserted(query.execute(&mut *connection).await)? {
        return Ok(false);
    }
    search::insert_terms(connection, link).await?;
    owe_publication(connection, link).await?;
    Ok(true)
}

async fn update(connection: &mut Connection, link: &Link) -> Result<()> {
    let query = bound(
        "UPDATE links
         SET long_url = ?, host = ?, title = ?, tags = ?, expires_at = ?, state = ?, updated_at = ?, version = ?
         WHERE code = ? AND domain = ?",
        link,
    );
    query.execute(&mut *connection).await?;
    search::delete_terms(connection, &link.key).await?;
    search::insert_terms(connection, link).await?;
    let change = "INSERT INTO link_changes (changed_at, code, domain, version) VALUES (?, ?, ?, ?)";
    bound_change(change, link).execute(&mut *connection).await?;
    owe_publication(connection, link).await
}

async fn owe_publication(connection: &mut Connection, link: &Link) -> Result<()> {
    let duty = "INSERT INTO outbox (changed_at, code, domain, version, urgent) VALUES (?, ?, ?, ?, ?)";
    bound_change(duty, link).bind(link.record() == Record::Gone).execute(connection).await?;
    Ok(())
}

fn bound<'a>(statement: &'static str, link: &'a Link) -> sql::Statement<'a> {
    sqlx::query(statement)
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

fn bound_change<'a>(statement: &'static str, link: &'a Link) -> sql::Statement<'a> {
    sqlx::query(statement)
        .bind(link.updated_at)
        .bind(&link.key.code)
        .bind(&link.key.domain)
        .bind(link.version)
}
