//! What a publisher learns while it holds the lease. Losing it costs only speed.

use std::collections::VecDeque;

use hopline_resolve::{LinkKey, Millis};

use crate::client::{KvError, MAX_BULK_KEYS};

pub const FIRST_BATCH_KEYS: usize = 500;
const LONGEST_BACKOFF: Millis = 15_000;

pub struct Pace {
    pub batch_keys: usize,
    /// Live and background batches take turns, so that neither starves the other.
    pub backgrounds_turn: bool,
    pub next_live_at: Millis,
    pub next_fill_at: Millis,
    /// Halves of batches that KV rejected whole, each with the time at which it may be sent.
    pub suspects: VecDeque<(Millis, Vec<LinkKey>)>,
    failures: u32,
}

impl Default for Pace {
    fn default() -> Self {
        Self {
            batch_keys: FIRST_BATCH_KEYS,
            backgrounds_turn: false,
            next_live_at: 0,
            next_fill_at: 0,
            suspects: VecDeque::new(),
            failures: 0,
        }
    }
}

impl Pace {
    /// Aims at calls of about a second, since a live change waits for the call before it.
    pub fn learn(&mut self, keys: usize, took: Millis, error: Option<&KvError>) {
        match error {
            // A smaller batch may still fit, and little is put in doubt when the quota is next tried.
            Some(KvError::QuotaSpent) => self.batch_keys = 10,
            _ if took > 2_000 && keys > 100 => self.batch_keys = self.batch_keys.min(keys) / 2,
            None if took < 1_000 && keys >= self.batch_keys => {
                self.batch_keys = (keys * 2).min(MAX_BULK_KEYS)
            }
            _ => {}
        }
        self.failures = match error {
            None | Some(KvError::Rejected(_) | KvError::QuotaSpent) => 0,
            Some(_) => self.failures + 1,
        };
    }

    pub fn backoff(&self) -> Millis {
        if self.failures == 0 { 0 } else { (250 << self.failures.min(10)).min(LONGEST_BACKOFF) }
    }
}
