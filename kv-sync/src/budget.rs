//! What one Cloudflare account may spend: API calls by the second, and writes and deletes by the day.
//!
//! Cloudflare allows 1,200 calls in five minutes and locks the whole account out when that is overrun.
//! The token bucket here gives at most 620. It is kept in the database, so that restarts, mirrors and
//! commands all draw on the same one.

use hopline_resolve::Millis;
use serde::{Deserialize, Serialize};

use crate::Policy;
use crate::policy::Allowance;

const REFILL: Millis = 500;
const BURST: i64 = 20;
const DAY: Millis = 86_400_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Write,
    Delete,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Budget {
    /// When the bucket will be full again.
    full_at: Millis,
    blocked_until: Millis,
    /// For writes and for deletes.
    quotas: [Quota; 2],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Quota {
    /// Cloudflare's quotas reset at 00:00 UTC.
    day: i64,
    used: u64,
    /// Cloudflare has said that it is spent. It is asked again then, in case the plan has changed.
    spent_until: Millis,
}

impl Budget {
    /// How long until a call can be made that leaves `spare` calls in the bucket.
    pub(crate) fn wait(&self, spare: i64, now: Millis) -> Millis {
        (self.blocked_until.max(self.full_at - (BURST - 1 - spare) * REFILL) - now).max(0)
    }

    /// Takes one call, or says how long to wait.
    pub(crate) fn take_call(&mut self, spare: i64, now: Millis) -> Result<(), Millis> {
        match self.wait(spare, now) {
            0 => {
                self.full_at = self.full_at.max(now) + REFILL;
                Ok(())
            }
            wait => Err(wait),
        }
    }

    pub(crate) fn block(&mut self, until: Millis) {
        self.blocked_until = self.blocked_until.max(until);
    }

    pub fn blocked_until(&self, now: Millis) -> Option<Millis> {
        Some(self.blocked_until).filter(|until| *until > now)
    }

    /// The calls that could be made at once.
    pub fn calls_left(&self, now: Millis) -> u64 {
        (0..BURST).filter(|spare| self.wait(*spare, now) == 0).count() as u64
    }

    pub(crate) fn is_low(&self, now: Millis) -> bool {
        self.wait(BURST / 2, now) > 0
    }

    pub(crate) fn used(&self, operation: Operation, now: Millis) -> u64 {
        self.quotas[operation as usize].on(now).used
    }

    /// `None` if there is no limit.
    pub(crate) fn left(&self, operation: Operation, policy: &Policy, now: Millis) -> Option<u64> {
        let quota = self.quotas[operation as usize].on(now);
        if now < quota.spent_until {
            Some(0)
        } else {
            policy.daily_writes.map(|limit| limit.saturating_sub(quota.used))
        }
    }

    pub(crate) fn allowance(&self, policy: &Policy, now: Millis) -> Allowance {
        let left = |operation| self.left(operation, policy, now).unwrap_or(u64::MAX);
        Allowance { writes: left(Operation::Write), deletes: left(Operation::Delete) }
    }

    /// A negative count gives back what a failed call did not use.
    pub(crate) fn spend(&mut self, operation: Operation, keys: i64, now: Millis) {
        let quota = self.today(operation, now);
        quota.used = quota.used.saturating_add_signed(keys);
    }

    pub(crate) fn exhaust(&mut self, operation: Operation, now: Millis, until: Millis) {
        self.today(operation, now).spent_until = until;
    }

    fn today(&mut self, operation: Operation, now: Millis) -> &mut Quota {
        let quota = &mut self.quotas[operation as usize];
        *quota = quota.on(now);
        quota
    }
}

impl Quota {
    fn on(self, now: Millis) -> Self {
        if now / DAY > self.day { Self { day: now / DAY, ..Self::default() } } else { self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_greedy_caller_gets_about_half_of_the_limit() {
        let mut budget = Budget::default();
        let calls = (1_000_000..1_300_000).filter(|now| budget.take_call(0, *now).is_ok()).count();
        assert!((600..=620).contains(&calls), "{calls}");
    }

    #[test]
    fn nothing_is_sent_while_blocked() {
        let mut budget = Budget::default();
        budget.block(5_000);
        assert_eq!(budget.take_call(0, 2_000), Err(3_000));
    }

    #[test]
    fn quotas_are_apart_and_reset_at_midnight() {
        let (mut budget, policy) = (Budget::default(), Policy { hot_keys: None, daily_writes: Some(10) });
        budget.spend(Operation::Write, 4, DAY - 1);
        budget.exhaust(Operation::Delete, DAY - 1, 2 * DAY);
        let left =
            |now| [Operation::Write, Operation::Delete].map(|operation| budget.left(operation, &policy, now));
        assert_eq!((left(DAY - 1), left(DAY)), ([Some(6), Some(0)], [Some(10), Some(10)]));
    }
}
