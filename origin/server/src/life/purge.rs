//! Moves links on from stage to stage, in batches.

use hopline_resolve::Millis;
use hopline_store::{DAY, Result, Stage, Step, now};
use tokio::time::{Instant, sleep};

use super::Life;

const BATCH_LINKS: usize = 500;
/// Those that KV holds up stay at the front of this line, so it is longer than a batch.
const MOST_RETIRING: usize = 10_000;

impl Life {
    pub async fn has_expired_links(&self) -> Result<bool> {
        Ok(!self.links.store.links_in_stage(Stage::Expiring, now(), 1).await?.is_empty())
    }

    pub async fn expire(&self) -> Result<u64> {
        self.advance_all(Stage::Expiring, now(), Step::Expire).await
    }

    /// Gives how many links lost their destination.
    pub async fn purge(&self) -> Result<u64> {
        let ended_by = now() - Millis::from(self.settings.purge_after_days) * DAY;
        let purged = self.advance_all(Stage::Ended, ended_by, Step::Purge { ended_by }).await?;
        if self.links.reclaims_codes() {
            let purged_by = now() - Millis::from(self.settings.reclaim_after_days) * DAY;
            self.advance_all(Stage::Purged, purged_by, Step::Retire { purged_by }).await?;
            while self.free_retired_codes().await? > 0 {}
        }
        Ok(purged)
    }

    async fn free_retired_codes(&self) -> Result<u64> {
        let (store, mut freed) = (&self.links.store, 0);
        for keys in store.links_in_stage(Stage::Retiring, now(), MOST_RETIRING).await?.chunks(BATCH_LINKS) {
            let gone_from_kv = store.settled_at_the_edge(keys).await?;
            self.sink.erase(&store.barriers(&gone_from_kv).await?).await?;
            freed += self.advance(gone_from_kv, Step::Free).await?;
        }
        Ok(freed)
    }

    async fn advance_all(&self, stage: Stage, by: Millis, step: Step) -> Result<u64> {
        let mut count = 0;
        loop {
            let started = Instant::now();
            match self.advance(self.links.store.links_in_stage(stage, by, BATCH_LINKS).await?, step).await? {
                0 => return Ok(count),
                advanced => count += advanced,
            }
            // Leaves gaps in which another process can write.
            sleep(started.elapsed() / 2).await;
        }
    }
}
