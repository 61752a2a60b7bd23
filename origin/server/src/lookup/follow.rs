//! Keeps the cache current with changes that other processes make.

use std::time::Duration;

use hopline_resolve::Millis;
use hopline_store::{Change, Result, now};
use tokio::time::sleep;

use super::LinkCache;
use super::recent::{HORIZON, MOST_CHANGES, OVERLAP};
use super::sources::CHANGES_CHANNEL;

pub const POLL: Duration = Duration::from_millis(400);
const POLL_TIMEOUT: Duration = Duration::from_secs(5);
const HEARTBEAT: Duration = Duration::from_secs(5);

impl LinkCache {
    pub async fn follow_changes(&self) {
        tokio::join!(self.poll_primary(), self.listen(), self.beat());
    }

    async fn poll_primary(&self) {
        let (mut seen_until, mut failing) = (None, false);
        loop {
            let started = now();
            let outcome = tokio::time::timeout(POLL_TIMEOUT, self.poll(seen_until)).await;
            let outcome = outcome.map_err(hopline_store::Error::new).flatten();
            match &outcome {
                Ok(()) => seen_until = Some(started),
                Err(error) if !failing => {
                    tracing::error!("the store is down; only cached links redirect: {error}")
                }
                Err(_) => {}
            }
            failing = outcome.is_err();
            sleep(POLL).await;
        }
    }

    async fn poll(&self, seen_until: Option<Millis>) -> Result<()> {
        let earliest = now() - HORIZON;
        let continued = seen_until.map(|seen| seen - OVERLAP).filter(|since| *since >= earliest);
        let since = continued.unwrap_or(earliest);
        let changes = self.sources.store.changes_since(since, MOST_CHANGES).await?;
        changes.iter().for_each(|change| self.forget_older(change));
        // With a gap behind it, nothing from before the gap can be believed.
        match changes.get(MOST_CHANGES - 1) {
            Some(oldest) if continued.is_none() || seen_until.is_some_and(|seen| oldest.at >= seen) => {
                self.start_over(oldest.at + 1)
            }
            None if continued.is_none() => self.start_over(since),
            _ => {}
        }
        self.recent().trim(now());
        self.reload_rules().await
    }

    /// Only makes changes show sooner. Polling is what guarantees that they do.
    async fn listen(&self) {
        let hear = |message: &[u8]| {
            serde_json::from_slice::<Change>(message).iter().for_each(|change| self.forget_older(change))
        };
        if let Some(valkey) = &self.sources.valkey {
            valkey.maintain(CHANGES_CHANNEL, hear).await;
        }
    }

    async fn beat(&self) {
        while self.sources.replica.is_some() {
            // A store that is down is reported by the polls.
            let _ = self.sources.store.beat().await;
            sleep(HEARTBEAT).await;
        }
    }
}
