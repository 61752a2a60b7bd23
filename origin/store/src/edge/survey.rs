//! Questions about a whole namespace or all links, for backfill, verification and status.

use hopline_kv_sync::{KeyFilter, KeyState, Priority, QueueLine, Wish};
use hopline_resolve::LinkKey;

use super::keys::priority_of;
use crate::links::{exists, follows};
use crate::sql::{Row, Sql};
use crate::{Result, Store, sql};

impl Store {
    pub(super) async fn matching_keys(
        &self,
        namespace: &str,
        filter: KeyFilter,
        limit: usize,
    ) -> Result<Vec<LinkKey>> {
        let condition = match &filter {
            KeyFilter::Kept(after) => sql!("wish = ? AND ?", Wish::Keep as i64, follows(after.as_ref())),
            KeyFilter::Surplus => sql!(
                "COALESCE(published_version, open_attempt, settles_at) IS NOT NULL AND wish = ?",
                Wish::Usual as i64
            ),
            KeyFilter::SetAside => sql!("priority IS NOT NULL AND failures >= ?", KeyState::SET_ASIDE_AFTER),
        };
        self.first_keys(sql!("kv_keys WHERE namespace = ? AND ?", namespace, condition), limit).await
    }

    pub(super) async fn link_keys_after(
        &self,
        after: Option<&LinkKey>,
        only_gone: bool,
        limit: usize,
    ) -> Result<Vec<LinkKey>> {
        let kind = sql!(if only_gone { "state <> 'active'" } else { "TRUE" });
        self.first_keys(sql!("links WHERE ? AND ? AND ?", kind, exists(), follows(after)), limit).await
    }

    /// By subtraction, so that the smallest index serves.
    pub async fn link_count(&self) -> Result<u64> {
        let reclaimed =
            sql!("SELECT COUNT(*) FROM links WHERE stage > 0 AND stage >= ?", crate::Stage::Retiring as i64);
        Ok((sql!("SELECT COUNT(*) FROM links").number(self).await? - reclaimed.number(self).await?).max(0)
            as u64)
    }

    pub(super) async fn queue_lines(&self, namespace: &str) -> Result<Vec<QueueLine>> {
        let query = sql!(
            "SELECT priority, failures >= ?, COUNT(*), MIN(queued_at)
             FROM kv_keys WHERE namespace = ? AND priority >= 0 GROUP BY 1, 2
             UNION ALL SELECT priority, FALSE, COUNT(*), MIN(changed_at) FROM outbox GROUP BY priority",
            KeyState::SET_ASIDE_AFTER,
            namespace,
        );
        let line = |row: &Row| {
            let priority = priority_of(row)?.unwrap_or(Priority::Live);
            Ok(QueueLine { priority, set_aside: row.get(1)?, keys: row.get(2)?, oldest: row.get(3)? })
        };
        query.all(self, line).await
    }

    async fn first_keys(&self, rows: Sql, limit: usize) -> Result<Vec<LinkKey>> {
        sql!("SELECT code, domain FROM ? ORDER BY code, domain LIMIT ?", rows, limit)
            .all(self, Row::key)
            .await
    }
}
