//! Sheds requests under overload. Only those that wait for the store count, and the API gives way first.

use std::sync::atomic::{AtomicU32, Ordering};

#[derive(Clone, Copy)]
pub enum Work {
    Lookup,
    Api,
}

pub struct Load {
    pending: AtomicU32,
    most: u32,
}

/// A place among the pending requests, until it is dropped.
pub struct Turn<'a>(&'a Load);

impl Load {
    pub fn new(most: u32) -> Self {
        Self { pending: AtomicU32::new(0), most }
    }

    pub fn admit(&self, work: Work) -> Option<Turn<'_>> {
        let most = match work {
            Work::Lookup => self.most,
            Work::Api => self.most / 4,
        };
        let (earlier, turn) = (self.pending.fetch_add(1, Ordering::Relaxed), Turn(self));
        (earlier < most).then_some(turn)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.pending.fetch_sub(1, Ordering::Relaxed);
    }
}
