//! Background work that one instance does for all.

use std::time::Duration;

use anyhow::Result;
use hopline_kv_sync::Lease;
use hopline_resolve::Millis;
use hopline_store::{Store, now};
use uuid::Uuid;

const LEASE: Millis = 15_000;
const RENEWAL: Duration = Duration::from_secs(5);

/// Runs `job` under the lease of this name. `None` if another process has the lease, or takes it over:
/// a job must be safe to stop anywhere.
pub async fn alone<T>(store: &Store, name: &str, job: impl Future<Output = Result<T>>) -> Result<Option<T>> {
    let (name, holder) = (format!("jobs/{name}"), Uuid::new_v4());
    let hold = || store.update_document(&name, |lease: &mut Lease| lease.hold(holder, now(), LEASE));
    if !hold().await? {
        return Ok(None);
    }
    let keep = async {
        loop {
            tokio::time::sleep(RENEWAL).await;
            if !hold().await? {
                return Ok(None);
            }
        }
    };
    let outcome = tokio::select! { outcome = job => outcome.map(Some), lost = keep => lost };
    store.update_document(&name, |lease: &mut Lease| lease.release(holder)).await?;
    outcome
}
