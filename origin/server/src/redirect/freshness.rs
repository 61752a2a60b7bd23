//! Keeps the cache current with changes that other processes make.

use std::sync::Arc;
use std::time::Duration;

use hopline_resolve::Millis;
use hopline_store::{Result, Store};

use super::LinkCache;

pub const POLL: Duration = Duration::from_millis(400);
/// A change is stamped before it commits, and perhaps by another clock, so polls look back this far.
const OVERLAP: Millis = 15_000;

pub async fn follow_changes(store: Store, cache: Arc<LinkCache>) {
    let mut seen_until = hopline_store::now();
    let mut failing = false;
    loop {
        tokio::time::sleep(POLL).await;
        let started = hopline_store::now();
        let outcome = poll(&store, &cache, seen_until - OVERLAP).await;
        match &outcome {
            Ok(()) => seen_until = started,
            Err(error) if !failing => {
                tracing::error!("the store is down; only cached links redirect: {error}")
            }
            Err(_) => {}
        }
        failing = outcome.is_err();
    }
}

async fn poll(store: &Store, cache: &LinkCache, since: Millis) -> Result<()> {
    for change in store.changes_since(since).await? {
        cache.forget_older(&change);
    }
    cache.reload_rules().await
}
