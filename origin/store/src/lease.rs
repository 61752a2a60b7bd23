//! Work that one process does for all.

use std::time::Duration;

use hopline_kv_sync::Lease;
use hopline_resolve::Millis;
use uuid::Uuid;

use crate::{Error, Store, now};

const LEASE: Millis = 10_000;
const RENEWAL: Duration = Duration::from_secs(3);

impl Store {
    /// Runs `job` under the lease of this name. `None` if another process has the lease, or takes it
    /// over: a job must be safe to stop anywhere.
    pub async fn alone<T, E: From<Error>>(
        &self,
        name: &str,
        job: impl Future<Output = Result<T, E>>,
    ) -> Result<Option<T>, E> {
        let (name, holder) = (format!("jobs/{name}"), Uuid::new_v4());
        let hold = || self.update_document(&name, move |lease: &mut Lease| lease.hold(holder, now(), LEASE));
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
        self.update_document(&name, |lease: &mut Lease| lease.release(holder)).await?;
        outcome
    }
}
