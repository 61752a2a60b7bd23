//! Removes bookkeeping rows that have done their job.

use hopline_resolve::Millis;

use crate::{Change, Claim, Result, Store, sql};

const BATCH_ROWS: u32 = 2_000;

impl Store {
    pub async fn prune(&self, now: Millis) -> Result<()> {
        self.delete_older("idempotency_claims", "created_at", now - Claim::LIFE).await?;
        self.delete_older("link_changes", "changed_at", now - Change::LIFE).await?;
        self.delete_older("sessions", "created_at", now - crate::Session::LIFE).await?;
        // With no namespace nobody is owed these changes, and a later one is filled by a backfill.
        if self.namespaces().await?.is_empty() {
            self.delete_older("outbox", "changed_at", now - Change::LIFE).await?;
        }
        Ok(())
    }

    /// In batches, so that minting never waits long. A batch spans shards, and may commit on only some.
    async fn delete_older(&self, table: &str, column: &str, cutoff: Millis) -> Result<()> {
        loop {
            let oldest = format!("SELECT {column} FROM {table} WHERE {column} < ? ORDER BY {column} LIMIT ?");
            let oldest = sql!(oldest, cutoff, BATCH_ROWS).all(self, |row| row.get::<Millis>(0)).await?;
            let Some(&batch_end) = oldest.last() else { return Ok(()) };
            self.run(sql!(format!("DELETE FROM {table} WHERE {column} <= ?"), batch_end)).await?;
        }
    }
}
