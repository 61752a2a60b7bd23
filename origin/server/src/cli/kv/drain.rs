//! Waits for a namespace's queue to empty. A publisher runs meanwhile, which takes the lease only if no
//! server has it, so commands work the same with or without one.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use hopline_clicks::Sink;
use hopline_kv_sync::{Publisher, Status};
use hopline_store::{Store, now};
use tokio_util::sync::CancellationToken;

use super::Mirror;

const POLL: Duration = Duration::from_millis(400);

pub async fn drain(
    store: &Store,
    mirror: &Mirror,
    sink: &Sink,
    interrupted: &CancellationToken,
    mut report: impl FnMut(&Status),
) -> Result<()> {
    let (stop, started) = (CancellationToken::new(), now());
    let publisher = tokio::spawn(Publisher::new(mirror.clone(), sink.clone()).run(stop.clone()));
    let watch = async {
        let mut all_queued_at = None;
        loop {
            let status = Status::of(store, mirror.id()).await?;
            report(&status);
            if status.backfill.is_none() && status.is_done_up_to(*all_queued_at.get_or_insert_with(now)) {
                let (count, keys) = (status.set_aside, status.set_aside_keys.join(" "));
                ensure!(count == 0, "KV keeps refusing {count} of the keys, which are set aside: {keys}");
                return Ok(());
            }
            if let Some(failure) = status.paused().filter(|failure| failure.at >= started) {
                bail!("{}", failure.message);
            }
            tokio::time::sleep(POLL).await;
        }
    };
    let outcome = interrupted.run_until_cancelled(watch).await;
    stop.cancel();
    publisher.await?;
    outcome.unwrap_or_else(|| {
        bail!("interrupted. A running server goes on with the work; otherwise run this again")
    })
}

/// What is holding the queue up, if anything.
pub fn hindrance(status: &Status) -> String {
    let [(_, writes_left), _] = status.today;
    match &status.last_failure {
        Some(failure) if failure.lasts => format!("({})", failure.message),
        _ if writes_left.is_some_and(|left| left <= status.policy.reserve()) => {
            "(waiting for tomorrow's writes)".into()
        }
        _ => String::new(),
    }
}
