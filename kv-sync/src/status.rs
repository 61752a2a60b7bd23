//! How a namespace stands, from the database alone.

use hopline_resolve::Millis;

use crate::budget::Operation;
use crate::ledger::Result;
use crate::mirror::{budget_document, lease_document, name_in_kv};
use crate::verify::Pass;
use crate::{Budget, Failure, KeyFilter, Lease, Ledger, Policy, Priority, Progress, QueueLine, Standing};

const MOST_NAMED: usize = 20;

#[derive(Clone, Debug)]
pub struct Status {
    pub policy: Policy,
    pub has_publisher: bool,
    /// Keys that wait for any reason, but for those set aside.
    pub queued: u64,
    /// Of those, links that have changed.
    pub changes: u64,
    pub oldest_change_at: Option<Millis>,
    /// When the oldest work was queued, keys set aside left out. A rewrite after settling is in the future.
    oldest_work: Option<Millis>,
    pub set_aside: u64,
    /// The first few.
    pub set_aside_keys: Vec<String>,
    pub last_failure: Option<Failure>,
    pub calls_left: u64,
    pub throttled_until: Option<Millis>,
    /// Writes, then deletes: how many today, and how many are left if there is a limit.
    pub today: [(u64, Option<u64>); 2],
    pub backfill: Option<Progress>,
    pub last_check: Option<Pass>,
}

impl Status {
    pub async fn of(ledger: &impl Ledger, namespace: &str) -> Result<Self> {
        // The cursor before the queue: read the other way round, a page queued in between would be missed.
        let standing = Standing::of(ledger, namespace).await?;
        let (queue, now) = (ledger.queue(namespace).await?, ledger.now());
        let budget: Budget = ledger.document(&budget_document(&standing.account)).await?;
        let lease: Lease = ledger.document(&lease_document(namespace)).await?;
        let (set_aside, waiting): (Vec<QueueLine>, Vec<_>) = queue.iter().partition(|line| line.set_aside);
        let changes = || waiting.iter().filter(|line| line.priority <= Priority::Retry);
        let set_aside_keys = match set_aside.is_empty() {
            true => Vec::new(),
            false => ledger.find_keys(namespace, KeyFilter::SetAside, MOST_NAMED).await?,
        };
        let backfill = standing.backfill.and_then(|backfill| backfill.progress(&queue));
        Ok(Self {
            policy: standing.policy,
            has_publisher: lease.is_held(now),
            queued: waiting.iter().map(|line| line.keys).sum(),
            changes: changes().map(|line| line.keys).sum(),
            oldest_change_at: changes().map(|line| line.oldest).min(),
            oldest_work: waiting.iter().map(|line| line.oldest).min(),
            set_aside: set_aside.iter().map(|line| line.keys).sum(),
            set_aside_keys: set_aside_keys.iter().map(name_in_kv).collect(),
            last_failure: standing.last_failure,
            calls_left: budget.calls_left(now),
            throttled_until: budget.blocked_until(now),
            today: [Operation::Write, Operation::Delete].map(|operation| {
                (budget.used(operation, now), budget.left(operation, &standing.policy, now))
            }),
            backfill,
            last_check: standing.audit.last_pass,
        })
    }

    /// Whether the backfill, and all that was queued by `time`, is done. On a busy site the queue never empties.
    pub fn is_done_up_to(&self, time: Millis) -> bool {
        self.backfill.is_none() && self.oldest_work.is_none_or(|oldest| oldest > time)
    }

    /// Why publishing has stopped, if only an operator can start it again.
    pub fn paused(&self) -> Option<&Failure> {
        self.last_failure.as_ref().filter(|failure| failure.pauses && failure.lasts)
    }
}
