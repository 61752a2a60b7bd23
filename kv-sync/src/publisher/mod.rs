//! The only writer of KV. It reconciles: each round reads what is due and what the links are now.

mod batch;

use std::time::Duration;

use hopline_resolve::{LinkKey, Millis};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::client::{Client, KvError, MAX_BULK_KEYS, Transport};
use crate::ledger::Result;
use crate::{Budget, Lease, Ledger, Namespace, Priority};

const LEASE_DURATION: Millis = 6_000;
const LEASE_RENEWAL: Duration = Duration::from_secs(2);
const IDLE_POLL: Millis = 200;
const LONGEST_BACKOFF: Millis = 15_000;
const SHUTDOWN_GRACE: Duration = Duration::from_secs(3);

#[derive(Clone, Debug)]
pub struct Options {
    /// How long after it was begun an unanswered request may still land.
    pub settling_time: Millis,
}

impl Default for Options {
    fn default() -> Self {
        Self { settling_time: 600_000 }
    }
}

pub struct Publisher<L, T> {
    ledger: L,
    client: Client<T>,
    namespace: Namespace,
    options: Options,
    id: Uuid,
}

/// What a publisher learns while it holds the lease. Losing it costs only speed.
struct Pace {
    batch_keys: usize,
    failures: u32,
}

impl<L: Ledger, T: Transport> Publisher<L, T> {
    pub async fn register(ledger: L, transport: T, namespace: Namespace, options: Options) -> Result<Self> {
        ledger.register(&namespace.id).await?;
        Ok(Self { ledger, client: Client::new(transport), namespace, options, id: Uuid::new_v4() })
    }

    /// Publishes whenever it holds the lease, until `stop`.
    pub async fn run(self, stop: CancellationToken) {
        while !stop.is_cancelled() {
            if self.hold_lease().await {
                tokio::select! {
                    biased;
                    () = self.keep_lease() => {}
                    () = self.publish_until(&stop) => {}
                    () = async { stop.cancelled().await; sleep(SHUTDOWN_GRACE).await } => {}
                }
            } else {
                pause(1_000, &stop).await;
            }
        }
        let name = self.namespace.lease_document();
        let release = self.ledger.update_document(&name, |lease: &mut Lease| lease.release(self.id));
        // If this fails, the lease runs out by itself.
        let _ = timeout(SHUTDOWN_GRACE, release).await;
    }

    async fn hold_lease(&self) -> bool {
        let hold = |lease: &mut Lease| lease.hold(self.id, self.ledger.now(), LEASE_DURATION);
        self.ledger.update_document(&self.namespace.lease_document(), hold).await.unwrap_or_else(|error| {
            tracing::warn!(namespace = self.namespace.id, "cannot take the publisher's lease: {error}");
            false
        })
    }

    async fn keep_lease(&self) {
        loop {
            sleep(LEASE_RENEWAL).await;
            if !self.hold_lease().await {
                return;
            }
        }
    }

    async fn publish_until(&self, stop: &CancellationToken) {
        let mut pace = Pace { batch_keys: 500, failures: 0 };
        while !stop.is_cancelled() {
            let wait = self.round(&mut pace).await.unwrap_or_else(|error| {
                tracing::warn!(namespace = self.namespace.id, "publishing waits for the database: {error}");
                1_000
            });
            pause(wait, stop).await;
        }
    }

    /// Sends at most one batch, and gives the time to wait before the next round.
    async fn round(&self, pace: &mut Pace) -> Result<Millis> {
        let dispatched = self.ledger.dispatch(MAX_BULK_KEYS).await?;
        let keys = self.due(pace.batch_keys).await?;
        if keys.is_empty() {
            return Ok(if dispatched == 0 { IDLE_POLL } else { 0 });
        }
        let started = self.ledger.now();
        let outcome = self.publish(&keys).await?;
        pace.adapt(keys.len(), self.ledger.now() - started);
        let Err(error) = outcome else {
            pace.failures = 0;
            return Ok(0);
        };
        tracing::warn!(namespace = self.namespace.id, "publishing failed and will be retried: {error}");
        if let KvError::Throttled { seconds } = error {
            let until = self.ledger.now() + Millis::from(seconds) * 1_000;
            let block = |budget: &mut Budget| budget.block(until);
            self.ledger.update_document(&self.namespace.budget_document(), block).await?;
        }
        pace.failures += 1;
        Ok((250 << pace.failures.min(10)).min(LONGEST_BACKOFF))
    }

    async fn due(&self, limit: usize) -> Result<Vec<LinkKey>> {
        let mut keys = Vec::new();
        for priority in Priority::ALL {
            keys.extend(self.ledger.due(&self.namespace.id, priority, limit - keys.len()).await?);
        }
        Ok(keys)
    }
}

impl Pace {
    /// Aims at calls of about a second: a live change waits for the call before it.
    fn adapt(&mut self, keys: usize, took: Millis) {
        if took > 2_000 {
            self.batch_keys = (self.batch_keys / 2).max(100);
        } else if took < 1_000 && keys >= self.batch_keys {
            self.batch_keys = (self.batch_keys * 2).min(MAX_BULK_KEYS);
        }
    }
}

async fn pause(millis: Millis, stop: &CancellationToken) {
    stop.run_until_cancelled(sleep(Duration::from_millis(millis.unsigned_abs()))).await;
}
