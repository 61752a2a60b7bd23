//! Hands out codes from ranges of one durable counter. A range is on disk before its first id is used,
//! so a crash leaks ids and never repeats one.

use std::ops::Range;

use hopline_resolve::Millis;
use hopline_store::{Result, Stage, Store, now};
use tokio::sync::Mutex;
use tokio::task::JoinHandle;

use super::counter::{self, FIRST_LONG_ID, RANGE_IDS, reserve};
use super::permutation::Permutation;
use super::words;
use crate::observe::COUNTERS;

const LOOK_AROUND: Millis = 1_000;
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(15);
const POOL_BATCH: usize = 1_000;

pub struct Generator {
    store: Store,
    permutation: Permutation,
    reclaims: bool,
    supply: Mutex<Supply>,
}

#[derive(Default)]
struct Supply {
    range: Range<u64>,
    next_range: Option<JoinHandle<Result<Range<u64>>>>,
    /// Reclaimed codes. Other instances may pick the same, and the store lets one have each.
    pool: Vec<String>,
    looked_at: Millis,
}

impl Generator {
    pub async fn open(store: Store, reclaims: bool) -> Result<Self> {
        let permutation = Permutation::new(&counter::key(&store).await?);
        Ok(Self { store, permutation, reclaims, supply: Mutex::default() })
    }

    pub async fn next(&self, domain: &str) -> Result<String> {
        // Whoever holds the lock may be waiting for a store that is down, and a queue must not wait that out in turn.
        let mut supply =
            tokio::time::timeout(PATIENCE, self.supply.lock()).await.map_err(hopline_store::Error::new)?;
        if now() - supply.looked_at >= LOOK_AROUND {
            self.look_around(&mut supply).await?;
        }
        loop {
            let code = match supply.pool.pop_if(|_| domain.is_empty()) {
                Some(code) => code,
                None => self.permutation.code(self.next_id(&mut supply).await?),
            };
            if !words::is_reserved(&code) && !words::is_offensive(&code) {
                return Ok(code);
            }
        }
    }

    /// Follows a jump to longer codes, and refills the pool.
    async fn look_around(&self, supply: &mut Supply) -> Result<()> {
        let is_long = counter::ids_issued(&self.store).await? >= FIRST_LONG_ID;
        if is_long && supply.range.start < FIRST_LONG_ID {
            *supply = Supply::default();
        }
        if self.reclaims && supply.pool.is_empty() {
            let looks_generated = |code: &str| {
                code.len() == 7 + usize::from(is_long)
                    && code.bytes().all(|byte| byte.is_ascii_alphanumeric())
            };
            let free = self.store.links_in_stage(Stage::Free, now(), POOL_BATCH).await?.into_iter();
            supply.pool = free
                .filter(|key| key.domain.is_empty() && looks_generated(&key.code))
                .map(|key| key.code)
                .collect();
            rand::seq::SliceRandom::shuffle(&mut supply.pool[..], &mut rand::rng());
        }
        supply.looked_at = now();
        Ok(())
    }

    async fn next_id(&self, supply: &mut Supply) -> Result<u64> {
        loop {
            if supply.range.end - supply.range.start < RANGE_IDS / 2 && supply.next_range.is_none() {
                supply.next_range = Some(tokio::spawn(reserve(self.store.clone())));
            }
            if let Some(id) = supply.range.next() {
                COUNTERS.code_range_left.set((supply.range.end - supply.range.start) as i64);
                return Ok(id);
            }
            if let Some(reserving) = supply.next_range.take() {
                supply.range = reserving.await.map_err(hopline_store::Error::new)??;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[tokio::test]
    async fn generators_on_one_store_never_repeat_a_code() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&folder.path().join("db")).await.unwrap();
        let first = Generator::open(store.clone(), false).await.unwrap();
        let second = Generator::open(store, false).await.unwrap();
        let mut codes = HashSet::new();
        for _ in 0..RANGE_IDS + 100 {
            assert!(
                codes.insert(first.next("").await.unwrap()) && codes.insert(second.next("").await.unwrap())
            );
        }
        assert!(!codes.iter().any(|code| words::is_offensive(code)));
    }
}
