//! Moves changes from the outbox into each namespace's queue. The outbox names no namespace, so a
//! command needs no KV settings and a change stays on its link's shard.

use hopline_kv_sync::Priority;
use hopline_resolve::{LinkKey, Millis};

use super::keys::priority_of;
use crate::sql::{Row, Sql};
use crate::{Link, Result, Store, sql};

struct Duty {
    changed_at: Millis,
    key: LinkKey,
    version: i64,
    priority: Priority,
}

impl Store {
    pub(super) async fn dispatch_outbox(&self, limit: usize) -> Result<usize> {
        let read = |row: &Row| {
            Ok(Duty {
                changed_at: row.get("changed_at")?,
                key: row.key()?,
                version: row.get("version")?,
                priority: priority_of(row)?.unwrap_or(Priority::Live),
            })
        };
        let duties =
            sql!("SELECT * FROM outbox ORDER BY priority, changed_at LIMIT ?", limit).all(self, read).await?;
        if duties.is_empty() {
            return Ok(0);
        }
        let keys: Vec<_> = duties.iter().map(|duty| duty.key.clone()).collect();
        // Read after the changes, so a namespace gets every change made since it was registered.
        for namespace in self.namespaces().await? {
            self.update_key_states(&namespace.id, &keys, |index, state| {
                let Duty { priority, changed_at, .. } = duties[index];
                match priority {
                    Priority::Import => state.import(changed_at),
                    _ => state.change(priority == Priority::Urgent, changed_at),
                }
            })
            .await?;
        }
        // A crash before this, or a commit on only some shards, only queues changes twice.
        for chunk in duties.chunks(sql::CHUNK_ROWS) {
            let done = matching(chunk.iter().map(|duty| (duty.changed_at, &duty.key, duty.version)));
            self.run(sql!("DELETE FROM outbox WHERE ?", done)).await?;
        }
        Ok(duties.len())
    }

    /// Those links whose latest change is still in the outbox.
    pub(super) async fn undispatched(&self, links: &[Link]) -> Result<Vec<LinkKey>> {
        let latest = matching(links.iter().map(|link| (link.updated_at, &link.key, link.version)));
        sql!("SELECT code, domain FROM outbox WHERE ?", latest).all(self, Row::key).await
    }
}

fn matching<'a>(changes: impl Iterator<Item = (Millis, &'a LinkKey, i64)>) -> Sql {
    let rows = changes
        .map(|(at, key, version)| [at.into(), (&key.code).into(), (&key.domain).into(), version.into()]);
    sql::among("changed_at, code, domain, version", rows)
}
