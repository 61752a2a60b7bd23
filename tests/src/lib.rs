//! The harness for end-to-end tests and benchmarks: real binaries and real wasm, on loopback.
//! It panics on anything unexpected, as a test should.

pub mod fake_kv;
mod http;
pub mod logs;
mod metrics;
mod origin;
mod process;
pub mod services;
mod stub;
mod workerd;
mod wrangler;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use http::{Api, Reply, client, send, visit};
pub use metrics::Metrics;
pub use origin::{EDGE_SECRET, Origin, error_of, hopline_command, stdout_of};
pub use process::{Process, binary, free_port};
pub use stub::Stub;
pub use workerd::{Kv, Script, Workerd};
pub use wrangler::Wrangler;

const PATIENCE: Duration = Duration::from_secs(90);

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().into()
}

/// Waits until `condition` holds.
pub async fn eventually(what: &str, mut condition: impl AsyncFnMut() -> bool) {
    let started = Instant::now();
    while !condition().await {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}

/// The RFC 3339 time this many milliseconds from now.
pub fn time_in(millis: i64) -> String {
    jiff::Timestamp::from_millisecond(hopline_store::now() + millis).unwrap().to_string()
}
