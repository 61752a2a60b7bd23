//! Fills a namespace. A backfill is only a cursor in the database: whoever holds the publisher's lease
//! moves it on and queues the next links behind live changes, so it outlives any process.

use std::collections::HashMap;
use std::num::NonZeroU32;

use hopline_resolve::{LinkKey, Millis, Record};
use serde::{Deserialize, Serialize};

use crate::client::{MAX_BULK_KEYS, Transport};
use crate::ledger::Result;
use crate::publisher::FIRST_BATCH_KEYS;
use crate::{KeyFilter, Ledger, Mirror, Policy, Priority, QueueLine, Traffic};

/// In a backfill of all links, this many of the most clicked go ahead of the rest.
const HOTTEST_FIRST: usize = 10_000;
const DOLLARS_PER_WRITE: f64 = 5.0 / 1_000_000.0;
/// What batches are sized to take.
const SECONDS_PER_CALL: u64 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    /// Only this many of the most clicked links.
    pub top: Option<usize>,
    /// The most keys a second.
    pub rate: Option<NonZeroU32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Backfill {
    pub order: Order,
    started_at: Millis,
    phase: Phase,
    /// The last link that this phase has queued, as code and domain.
    after: Option<LinkKey>,
    total: u64,
    reached: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Phase {
    Gone,
    Hottest,
    All,
    Queued,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub started_at: Millis,
    pub done: u64,
    pub total: u64,
}

impl Backfill {
    /// `None` once it is finished.
    pub fn progress(&self, queue: &[QueueLine]) -> Option<Progress> {
        let waiting = filling(queue);
        let done = self.reached.saturating_sub(waiting).min(self.total);
        (self.phase != Phase::Queued || waiting > 0).then_some(Progress {
            started_at: self.started_at,
            done,
            total: self.total,
        })
    }
}

fn filling(queue: &[QueueLine]) -> u64 {
    queue.iter().filter(|line| line.priority.is_backfill()).map(|line| line.keys).sum()
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Estimate {
    pub keys: u64,
    pub api_calls: u64,
    pub seconds: u64,
    /// At the paid plan's price, before the writes that it includes.
    pub dollars: f64,
}

impl Estimate {
    pub fn of(keys: u64, rate: Option<NonZeroU32>, policy: &Policy) -> Self {
        let largest = rate.map_or(u64::MAX, |rate| rate.get().into()).min(MAX_BULK_KEYS as u64);
        let (mut api_calls, mut left, mut batch) = (0, keys, FIRST_BATCH_KEYS as u64);
        while batch < largest && left > 0 {
            (api_calls, left, batch) = (api_calls + 1, left.saturating_sub(batch), batch * 2);
        }
        api_calls += left.div_ceil(largest);
        let nights =
            policy.daily_writes.map_or(0, |limit| keys.saturating_sub(1) / (limit - policy.reserve()).max(1));
        Self {
            keys,
            api_calls,
            seconds: (api_calls * SECONDS_PER_CALL).max(nights * 86_400),
            dollars: keys as f64 * DOLLARS_PER_WRITE,
        }
    }
}

impl Order {
    fn within(self, policy: &Policy) -> Self {
        Self { top: self.top.into_iter().chain(policy.hot_keys).min(), ..self }
    }
}

impl<L: Ledger, T: Transport> Mirror<L, T> {
    pub async fn estimate(&self, order: Order, policy: &Policy, traffic: &impl Traffic) -> Result<Estimate> {
        let keys = match order.within(policy).top {
            Some(top) => traffic.hottest(top).await?.len() as u64,
            None => self.ledger.count_links().await?,
        };
        Ok(Estimate::of(keys, order.rate, policy))
    }

    /// Goes on with an unfinished backfill of the same links, unless `afresh`. Says whether it did.
    pub async fn order_backfill(&self, order: Order, afresh: bool, traffic: &impl Traffic) -> Result<bool> {
        let policy = self.standing().await?.policy;
        let (order, total) = (order.within(&policy), self.estimate(order, &policy, traffic).await?.keys);
        let (queue, started_at) = (self.ledger.queue(self.id()).await?, self.ledger.now());
        self.update_standing(|standing| match &mut standing.backfill {
            Some(earlier)
                if !afresh && earlier.order.top == order.top && earlier.progress(&queue).is_some() =>
            {
                earlier.order = order;
                true
            }
            backfill => {
                let phase = if order.top.is_some() { Phase::Hottest } else { Phase::Gone };
                *backfill = Some(Backfill { order, started_at, phase, after: None, total, reached: 0 });
                false
            }
        })
        .await
    }

    /// Takes the backfill's keys out of the queue, except those that must be written for another reason.
    pub async fn cancel_backfill(&self) -> Result<()> {
        // The rate goes with the record, so the queue is emptied both before and after it.
        self.unqueue_fill().await?;
        self.update_standing(|standing| standing.backfill = None).await?;
        self.unqueue_fill().await
    }

    async fn unqueue_fill(&self) -> Result<()> {
        for priority in Priority::ALL.into_iter().filter(|priority| priority.is_backfill()) {
            let keys = self.ledger.due(self.id(), priority, 4 * MAX_BULK_KEYS).await?;
            self.ledger.update_keys(self.id(), &keys, |_, state| state.unqueue_fill()).await?;
        }
        Ok(())
    }

    /// Whether one was ordered, finished or not, and was not cancelled.
    pub async fn has_backfill(&self) -> Result<bool> {
        Ok(self.standing().await?.backfill.is_some())
    }

    /// Queues one more page if the queue is running low, and gives the time to wait.
    pub(crate) async fn feed_backfill(&self, traffic: &impl Traffic) -> Result<Millis> {
        let Some(before) = self.standing().await?.backfill.filter(|backfill| backfill.phase != Phase::Queued)
        else {
            return Ok(2 * self.options.idle_poll);
        };
        if filling(&self.ledger.queue(self.id()).await?) >= 2 * MAX_BULK_KEYS as u64 {
            return Ok(self.options.idle_poll);
        }
        let mut next = before.clone();
        if before.phase == Phase::Hottest {
            let count = self.queue_hottest(&before, traffic).await?;
            (next.phase, next.reached) =
                if before.order.top.is_some() { (Phase::Queued, count) } else { (Phase::All, 0) };
        } else {
            let (only_gone, after) = (before.phase == Phase::Gone, before.after.clone());
            let keys = self.ledger.links_after(after.as_ref(), only_gone, MAX_BULK_KEYS).await?;
            self.queue(&before, &keys, |_| if only_gone { Priority::FillGone } else { Priority::Fill })
                .await?;
            next.reached += if only_gone { 0 } else { keys.len() as u64 };
            next.after = keys.last().filter(|_| keys.len() == MAX_BULK_KEYS).cloned();
            if next.after.is_none() {
                next.phase = if only_gone { Phase::Hottest } else { Phase::Queued };
            }
        }
        // If it was ordered afresh or cancelled meanwhile, that stands.
        self.update_standing(|standing| {
            if standing.backfill.as_ref() == Some(&before) {
                standing.backfill = Some(next);
            }
        })
        .await?;
        Ok(0)
    }

    async fn queue_hottest(&self, backfill: &Backfill, traffic: &impl Traffic) -> Result<u64> {
        let keys = match backfill.order.top {
            Some(top) if self.standing().await?.policy.hot_keys.is_some() => {
                self.choose_hot_links(traffic).await?;
                // Not simply the ranking: links that are in KV keep their place against slightly hotter ones.
                let ranks: HashMap<_, _> = traffic.hottest(top).await?.into_iter().zip(0..).collect();
                let mut kept = self.ledger.find_keys(self.id(), KeyFilter::Kept(None), usize::MAX).await?;
                kept.sort_by_key(|key| ranks.get(key).copied().unwrap_or(top));
                kept.truncate(top);
                kept
            }
            Some(top) => traffic.hottest(top).await?,
            // Here the ranking only sets the order, so a sink that is down must not hold the backfill up.
            None => traffic.hottest(HOTTEST_FIRST).await.unwrap_or_default(),
        };
        let links = self.ledger.current(&keys).await?;
        let is_gone = |index: usize| links[index].as_ref().is_some_and(|link| link.record == Record::Gone);
        self.queue(
            backfill,
            &keys,
            |index| if is_gone(index) { Priority::FillGone } else { Priority::FillHot },
        )
        .await?;
        Ok(keys.len() as u64)
    }

    async fn queue(
        &self,
        backfill: &Backfill,
        keys: &[LinkKey],
        priority: impl Fn(usize) -> Priority + Sync,
    ) -> Result<()> {
        // Due one after another in the recent past, so that they are sent in this order.
        let first_due = self.ledger.now() - keys.len() as Millis;
        self.ledger
            .update_keys(self.id(), keys, |index, state| {
                let written_since_the_start = state.attempted_at > backfill.started_at && state.is_present();
                if !written_since_the_start {
                    state.enqueue(priority(index), first_due + index as Millis);
                }
            })
            .await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn estimates_follow_the_batches_the_rate_and_the_daily_limit() {
        let figures = |keys, rate, daily_writes| {
            let estimate =
                Estimate::of(keys, NonZeroU32::new(rate), &Policy { hot_keys: None, daily_writes });
            (estimate.api_calls, estimate.seconds, (estimate.dollars * 100.0).round())
        };
        assert_eq!(figures(0, 0, None), (0, 0, 0.0));
        assert_eq!(figures(1_000_000, 0, None), (104, 104, 500.0));
        assert_eq!(figures(1_000, 100, None).1, 10);
        assert_eq!(figures(2_000, 0, Some(1_000)).1, 2 * 86_400);
    }
}
