//! How the edge answered one file's visits. The origin sees too few of them to tell.

use foldhash::HashMap;
use hopline_resolve::Millis;

/// Slower answers count as this slow.
const SLOWEST_MILLIS: usize = 30_000;

#[derive(Debug, Default)]
pub struct EdgeTraffic {
    pub statuses: HashMap<u16, u64>,
    /// How many took 0 ms, 1 ms, and so on.
    pub durations: Vec<u64>,
    pub fallthroughs: u64,
    pub newest: Option<Millis>,
}

impl EdgeTraffic {
    pub(super) fn add_duration(&mut self, millis: usize) {
        let millis = millis.min(SLOWEST_MILLIS);
        self.durations.resize(self.durations.len().max(millis + 1), 0);
        self.durations[millis] += 1;
    }
}
