//! Bounds the open connections. When they are full the longest unused make room, so that clients who
//! only hold a connection, or feed it slowly, cannot keep anyone else out.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use tokio::task::{AbortHandle, Id, JoinSet};

/// File descriptors left for the store, the outgoing connections and the metrics.
const SPARE_DESCRIPTORS: u64 = 256;
/// One in this many is closed at a time, so that the search for them is rare.
const CLOSED_SHARE: usize = 16;

/// When a connection was opened, or last brought a request.
pub struct LastUse {
    epoch: Instant,
    micros: AtomicU64,
}

impl LastUse {
    pub fn set(&self, now: Instant) {
        self.micros.store(now.duration_since(self.epoch).as_micros() as u64, Ordering::Relaxed);
    }
}

pub struct Connections {
    most: usize,
    epoch: Instant,
    tasks: JoinSet<()>,
    open: HashMap<Id, (Arc<LastUse>, AbortHandle)>,
}

impl Connections {
    /// Raises the process's limit on open files to fit, as far as the system lets it.
    pub fn new(wanted: u32) -> Self {
        let needed = u64::from(wanted) + SPARE_DESCRIPTORS;
        // Twice that, so that a full table is still well below the limit.
        let allowed = rlimit::increase_nofile_limit(2 * needed).unwrap_or(needed);
        let most = allowed.saturating_sub(SPARE_DESCRIPTORS).max(allowed / 2).min(wanted.into());
        if most < wanted.into() {
            tracing::warn!(
                "the limit of {allowed} open files leaves room for {most} connections, not {wanted}"
            );
        }
        Self { most: most as usize, epoch: Instant::now(), tasks: JoinSet::new(), open: HashMap::new() }
    }

    pub async fn spawn<F: Future<Output: Send> + Send + 'static>(
        &mut self,
        serve: impl FnOnce(Arc<LastUse>) -> F,
    ) {
        while let Some(ended) = self.tasks.try_join_next_with_id() {
            self.open.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
        }
        if self.open.len() >= self.most {
            self.make_room().await;
        }
        let last_use = Arc::new(LastUse { epoch: self.epoch, micros: AtomicU64::new(0) });
        last_use.set(Instant::now());
        let serving = serve(Arc::clone(&last_use));
        let task = self.tasks.spawn(async { drop(serving.await) });
        self.open.insert(task.id(), (last_use, task));
    }

    async fn make_room(&mut self) {
        let mut by_use: Vec<_> =
            self.open.values().map(|(at, task)| (at.micros.load(Ordering::Relaxed), task)).collect();
        let count = by_use.len().div_ceil(CLOSED_SHARE);
        by_use.select_nth_unstable_by_key(count - 1, |(at, _)| *at);
        by_use[..count].iter().for_each(|(_, task)| task.abort());
        let left = by_use.len() - count;
        while self.open.len() > left
            && let Some(ended) = self.tasks.join_next_with_id().await
        {
            self.open.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
        }
    }
}
