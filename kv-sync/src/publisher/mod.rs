//! The only writer of KV. It reconciles: each round reads what is due and what the links are now.

mod batch;
mod pace;
mod round;

use std::time::Duration;

use hopline_resolve::Millis;
pub(crate) use pace::FIRST_BATCH_KEYS;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use self::pace::Pace;
use crate::client::Transport;
use crate::ledger::Result;
use crate::mirror::{lease_document, sleep};
use crate::{Lease, Ledger, Mirror, Traffic};

const LEASE_DURATION: Millis = 6_000;
const LEASE_RENEWAL: Millis = 2_000;
const DATABASE_RETRY: Millis = 1_000;
const SHUTDOWN_GRACE: Millis = 3_000;

pub struct Publisher<L, T, R> {
    mirror: Mirror<L, T>,
    traffic: R,
    id: Uuid,
}

impl<L: Ledger, T: Transport, R: Traffic> Publisher<L, T, R> {
    pub fn new(mirror: Mirror<L, T>, traffic: R) -> Self {
        Self { mirror, traffic, id: Uuid::new_v4() }
    }

    /// Works whenever it holds the namespace's lease, until `stop`.
    pub async fn run(self, stop: CancellationToken) {
        while !stop.is_cancelled() {
            if self.update_lease(|lease, now| lease.hold(self.id, now, LEASE_DURATION)).await {
                tokio::select! {
                    biased;
                    () = self.keep_lease() => {}
                    () = self.publish_until(&stop) => {}
                    never = self.tend() => never,
                    () = async { stop.cancelled().await; sleep(SHUTDOWN_GRACE).await } => {}
                }
            } else {
                stop.run_until_cancelled(sleep(LEASE_RENEWAL / 2)).await;
            }
        }
        // If this fails, the lease runs out by itself.
        let release = self.update_lease(|lease, _| lease.release(self.id));
        let _ = tokio::time::timeout(Duration::from_millis(SHUTDOWN_GRACE.unsigned_abs()), release).await;
    }

    async fn update_lease<O: Default + Send>(
        &self,
        change: impl FnOnce(&mut Lease, Millis) -> O + Send,
    ) -> O {
        let (ledger, name) = (&self.mirror.ledger, lease_document(self.mirror.id()));
        self.or_warn(ledger.update_document(&name, |lease| change(lease, ledger.now())).await)
            .unwrap_or_default()
    }

    async fn keep_lease(&self) {
        loop {
            sleep(LEASE_RENEWAL).await;
            if !self.update_lease(|lease, now| lease.hold(self.id, now, LEASE_DURATION)).await {
                return;
            }
        }
    }

    async fn publish_until(&self, stop: &CancellationToken) {
        let mut pace = Pace::default();
        while !stop.is_cancelled() {
            let wait = self.or_warn(self.mirror.round(&mut pace).await).unwrap_or(DATABASE_RETRY);
            stop.run_until_cancelled(sleep(wait)).await;
        }
    }

    /// The jobs that only queue keys. They run beside publishing, so that a slow query delays no change.
    async fn tend(&self) -> ! {
        let Self { mirror, traffic, .. } = self;
        let choose = self.repeat(|| mirror.choose_hot_links(traffic));
        let feed = self.repeat(|| mirror.feed_backfill(traffic));
        let check = self.repeat(|| mirror.check_in_background());
        tokio::join!(biased; choose, feed, check).0
    }

    /// Each step gives the time to wait before the next.
    async fn repeat<F: Future<Output = Result<Millis>>>(&self, step: impl Fn() -> F) -> ! {
        loop {
            sleep(self.or_warn(step().await).unwrap_or(5 * DATABASE_RETRY)).await;
        }
    }

    fn or_warn<O>(&self, outcome: Result<O>) -> Option<O> {
        outcome
            .inspect_err(|error| {
                tracing::warn!(namespace = self.mirror.id(), "publishing waits for the database: {error}")
            })
            .ok()
    }
}
