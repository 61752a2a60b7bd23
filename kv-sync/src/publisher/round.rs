//! Chooses the next batch.

use hopline_resolve::{LinkKey, Millis};

use super::pace::Pace;
use crate::client::{MAX_BULK_KEYS, Transport};
use crate::ledger::Result;
use crate::{Ledger, Mirror, Priority};

const LIVE: &[Priority] = &[Priority::Urgent, Priority::Live];
const FILL: &[Priority] = &[Priority::FillGone, Priority::FillHot, Priority::Fill, Priority::Import];

impl<L: Ledger, T: Transport> Mirror<L, T> {
    /// Sends at most one batch, and gives the time to wait before the next round.
    pub(super) async fn round(&self, pace: &mut Pace) -> Result<Millis> {
        let dispatched = self.ledger.dispatch(MAX_BULK_KEYS).await?;
        let (budget, now) = (self.budget().await?, self.ledger.now());
        if let wait @ 1.. = budget.wait(0, now) {
            return Ok(wait.min(1_000));
        }
        for _ in 0..2 {
            let in_background = pace.backgrounds_turn;
            pace.backgrounds_turn = !in_background;
            let keys = match in_background {
                true => self.background_keys(pace, now).await?,
                false if now < pace.next_live_at && budget.is_low(now) => Vec::new(),
                false => self.due(LIVE, pace.batch_keys).await?,
            };
            if keys.is_empty() {
                continue;
            }
            if !in_background && keys.len() < pace.batch_keys {
                pace.next_live_at = now + self.options.live_gap;
            }
            self.publish(&keys, &budget, pace).await?;
            return Ok(pace.backoff());
        }
        Ok(if dispatched == 0 { self.options.idle_poll } else { 0 })
    }

    async fn background_keys(&self, pace: &mut Pace, now: Millis) -> Result<Vec<LinkKey>> {
        if let Some((_, keys)) = pace.suspects.pop_front_if(|(ready_at, _)| *ready_at <= now) {
            return Ok(keys);
        }
        for priority in [Priority::Retry, Priority::Repair] {
            let keys = self.due(&[priority], pace.batch_keys).await?;
            if !keys.is_empty() {
                return Ok(keys);
            }
        }
        if now < pace.next_fill_at {
            return Ok(Vec::new());
        }
        let mut keys = self.due(FILL, pace.batch_keys).await?;
        if !keys.is_empty()
            && let Some(rate) = self.standing().await?.backfill.and_then(|backfill| backfill.order.rate)
        {
            keys.truncate(rate.get() as usize);
            pace.next_fill_at = now + keys.len() as Millis * 1_000 / Millis::from(rate.get());
        }
        Ok(keys)
    }

    async fn due(&self, priorities: &[Priority], limit: usize) -> Result<Vec<LinkKey>> {
        let mut keys = Vec::new();
        for priority in priorities {
            keys.extend(self.ledger.due(self.id(), *priority, limit - keys.len()).await?);
        }
        Ok(keys)
    }
}
