//! Moves changes from the outbox into each namespace's queue. The outbox names no namespace, so a
//! command needs no KV settings and a change stays on its link's shard.

use hopline_resolve::{LinkKey, Millis};
use sqlx::Row;

use crate::sql::{self, Query};
use crate::{Link, Result, Store};

/// Identifies an outbox row: when the link changed, which link, and to what version.
type RowId<'a> = (Millis, &'a LinkKey, i64);

impl Store {
    pub(super) async fn dispatch_outbox(&self, limit: usize) -> Result<usize> {
        let rows: Vec<(Millis, LinkKey, i64, bool)> =
            sqlx::query("SELECT * FROM outbox ORDER BY changed_at LIMIT ?")
                .bind(limit as i64)
                .try_map(|row: sql::Row| {
                    Ok((
                        row.try_get("changed_at")?,
                        sql::key_of(&row)?,
                        row.try_get("version")?,
                        row.try_get("urgent")?,
                    ))
                })
                .fetch_all(&self.readers)
                .await?;
        if rows.is_empty() {
            return Ok(0);
        }
        // Read after the changes, so a namespace gets every change made since it was registered.
        let namespaces = self.namespaces().await?;
        for chunk in rows.chunks(sql::CHUNK_ROWS) {
            let keys: Vec<_> = chunk.iter().map(|(_, key, ..)| key.clone()).collect();
            for namespace in &namespaces {
                self.update_key_states(&namespace.id, &keys, |index, state| {
                    let (changed_at, _, _, urgent) = chunk[index];
                    state.change(urgent, changed_at);
                })
                .await?;
            }
            // A crash before this only queues the changes twice.
            let mut query =
                matching("DELETE", chunk.iter().map(|(at, key, version, _)| (*at, key, *version)));
            let mut write = self.write().await?;
            query.build().execute(write.connection()).await?;
            write.commit().await?;
        }
        Ok(rows.len())
    }

    /// Those links whose latest change is still in the outbox.
    pub(super) async fn undispatched(&self, links: &[Link]) -> Result<Vec<LinkKey>> {
        let ids = links.iter().map(|link| (link.updated_at, &link.key, link.version));
        let mut query = matching("SELECT code, domain", ids);
        Ok(query.build().try_map(|row| sql::key_of(&row)).fetch_all(&self.readers).await?)
    }
}

fn matching<'a>(verb: &str, ids: impl Iterator<Item = RowId<'a>>) -> Query {
    let mut query = Query::new(format!("{verb} FROM outbox WHERE"));
    sql::push_in(
        &mut query,
        "changed_at, code, domain, version",
        ids,
        |mut row, (changed_at, key, version)| {
            row.push_bind(changed_at).push_bind(&key.code).push_bind(&key.domain).push_bind(version);
        },
    );
    query
}
