//! Removes bookkeeping rows that have done their job.

use hopline_resolve::Millis;
use sqlx::AssertSqlSafe;

use crate::{Claim, Result, Store};

const HOUR: Millis = 3_600_000;
const BATCH_ROWS: u32 = 2_000;

impl Store {
    pub async fn prune(&self, now: Millis) -> Result<()> {
        self.delete_older("idempotency_claims", "created_at", now - Claim::LIFE).await?;
        self.delete_older("link_changes", "changed_at", now - HOUR).await?;
        // With no namespace nobody is owed these changes, and a later one is filled by a backfill.
        if self.namespaces().await?.is_empty() {
            self.delete_older("outbox", "changed_at", now - HOUR).await?;
        }
        Ok(())
    }

    /// In batches, so that minting never waits long.
    async fn delete_older(&self, table: &'static str, column: &'static str, cutoff: Millis) -> Result<()> {
        loop {
            let batch_end = format!(
                "SELECT MAX(at) FROM
                 (SELECT {column} AS at FROM {table} WHERE {column} < ? ORDER BY {column} LIMIT ?) AS oldest"
            );
            let batch_end: Option<Millis> = sqlx::query_scalar(AssertSqlSafe(batch_end))
                .bind(cutoff)
                .bind(BATCH_ROWS)
                .fetch_one(&self.readers)
                .await?;
            let Some(batch_end) = batch_end else { return Ok(()) };
            let mut write = self.write().await?;
            let delete = AssertSqlSafe(format!("DELETE FROM {table} WHERE {column} <= ?"));
            sqlx::query(delete).bind(batch_end).execute(write.connection()).await?;
            write.commit().await?;
        }
    }
}
