//! Questions about a whole namespace or all links, for backfill, verification and status.

use hopline_kv_sync::{KeyFilter, KeyState, Priority, QueueLine, Wish};
use hopline_resolve::LinkKey;
use sqlx::Row;

use super::keys::priority_of;
use crate::sql::{self, Query};
use crate::{Result, Store};

impl Store {
    pub(super) async fn matching_keys(
        &self,
        namespace: &str,
        filter: KeyFilter,
        limit: usize,
    ) -> Result<Vec<LinkKey>> {
        let mut query = Query::new("SELECT code, domain FROM kv_keys WHERE namespace = ");
        query.push_bind(namespace);
        match &filter {
            KeyFilter::Kept(after) => {
                push_after(query.push(" AND wish = ").push_bind(Wish::Keep as i64), after.as_ref())
            }
            KeyFilter::Surplus => query
                .push(" AND COALESCE(published_version, open_attempt, settles_at) IS NOT NULL AND wish = ")
                .push_bind(Wish::Usual as i64),
            KeyFilter::SetAside => {
                query.push(" AND priority IS NOT NULL AND failures >= ").push_bind(KeyState::SET_ASIDE_AFTER)
            }
        };
        self.first_keys(query, limit).await
    }

    pub(crate) async fn link_keys_after(
        &self,
        after: Option<&LinkKey>,
        only_gone: bool,
        limit: usize,
    ) -> Result<Vec<LinkKey>> {
        let mut query = Query::new("SELECT code, domain FROM links WHERE ");
        push_after(query.push(if only_gone { "state <> 'active'" } else { "TRUE" }), after);
        self.first_keys(query, limit).await
    }

    pub(super) async fn link_count(&self) -> Result<u64> {
        Ok(sqlx::query_scalar("SELECT COUNT(*) FROM links").fetch_one(&self.readers).await?)
    }

    pub(super) async fn queue_lines(&self, namespace: &str) -> Result<Vec<QueueLine>> {
        let query = sqlx::query(
            "SELECT priority, failures >= ?, COUNT(*), MIN(queued_at)
             FROM kv_keys WHERE namespace = ? AND priority >= 0 GROUP BY 1, 2
             UNION ALL SELECT ?, FALSE, COUNT(*), MIN(changed_at) FROM outbox HAVING COUNT(*) > 0",
        );
        let line = |row: sql::Row| {
            let priority = priority_of(&row)?.unwrap_or(Priority::Live);
            Ok(QueueLine {
                priority,
                set_aside: row.try_get(1)?,
                keys: row.try_get(2)?,
                oldest: row.try_get(3)?,
            })
        };
        let query = query.bind(KeyState::SET_ASIDE_AFTER).bind(namespace).bind(Priority::Live as i64);
        Ok(query.try_map(line).fetch_all(&self.readers).await?)
    }

    async fn first_keys(&self, mut query: Query, limit: usize) -> Result<Vec<LinkKey>> {
        query.push(" ORDER BY code, domain LIMIT ").push_bind(i64::try_from(limit).unwrap_or(i64::MAX));
        Ok(query.build().try_map(|row| sql::key_of(&row)).fetch_all(&self.readers).await?)
    }
}

fn push_after<'q>(query: &'q mut Query, after: Option<&LinkKey>) -> &'q mut Query {
    let Some(key) = after else { return query };
    query.push(" AND (code, domain) > (").push_bind(&key.code).push(", ").push_bind(&key.domain).push(")")
}
