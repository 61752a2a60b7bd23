use hopline_resolve::Millis;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// The right to do a job alone for a while. It saves work; correctness never depends on it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lease {
    holder: Uuid,
    until: Millis,
}

impl Lease {
    /// Takes or renews the lease, unless another holder has it.
    pub fn hold(&mut self, holder: Uuid, now: Millis, duration: Millis) -> bool {
        let free = self.holder == holder || !self.is_held(now);
        if free {
            *self = Self { holder, until: now + duration };
        }
        free
    }

    pub fn release(&mut self, holder: Uuid) {
        if self.holder == holder {
            self.until = 0;
        }
    }

    pub fn is_held(&self, now: Millis) -> bool {
        now < self.until
    }
}
