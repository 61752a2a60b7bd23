//! The pace of calls to one Cloudflare account.
//!
//! Cloudflare allows 1,200 calls in five minutes and locks the whole account out when that is overrun.
//! This is a token bucket that gives at most 620, kept in the database so that restarts and commands
//! draw on the same one.

use hopline_resolve::Millis;
use serde::{Deserialize, Serialize};

const REFILL: Millis = 500;
const BURST: i64 = 20;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Budget {
    /// When the bucket will be full again.
    full_at: Millis,
    blocked_until: Millis,
}

impl Budget {
    /// Takes one call, or says how long to wait.
    pub fn take(&mut self, now: Millis) -> Result<(), Millis> {
        let allowed_at = self.blocked_until.max(self.full_at - (BURST - 1) * REFILL);
        if now < allowed_at {
            return Err(allowed_at - now);
        }
        self.full_at = self.full_at.max(now) + REFILL;
        Ok(())
    }

    pub fn block(&mut self, until: Millis) {
        self.blocked_until = self.blocked_until.max(until);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_greedy_caller_gets_about_half_of_the_limit() {
        let mut budget = Budget::default();
        let calls = (1_000_000..1_300_000).filter(|now| budget.take(*now).is_ok()).count();
        assert!((600..=620).contains(&calls), "{calls}");
    }

    #[test]
    fn nothing_is_sent_while_blocked() {
        let mut budget = Budget::default();
        budget.block(5_000);
        assert_eq!(budget.take(2_000), Err(3_000));
    }
}
