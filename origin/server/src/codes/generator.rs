//! Hands out codes from ranges of one durable counter. A range is on disk before its first id is used,
//! so a crash leaks ids and never repeats one.

use std::ops::Range;

use hopline_store::{Result, Store};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use tokio::task::JoinHandle;

use super::permutation::Permutation;
use super::words;

const DOCUMENT: &str = "codes";
const RANGE_IDS: u64 = 2_000;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Counter {
    next_id: u64,
    key: Option<[u8; 32]>,
}

pub struct Generator {
    store: Store,
    permutation: Permutation,
    ids: Mutex<Ids>,
}

struct Ids {
    range: Range<u64>,
    next_range: Option<JoinHandle<Result<Range<u64>>>>,
}

impl Generator {
    pub async fn open(store: Store) -> Result<Self> {
        let key = |counter: &mut Counter| *counter.key.get_or_insert_with(rand::random);
        let permutation = Permutation::new(&store.update_document(DOCUMENT, key).await?);
        Ok(Self { store, permutation, ids: Mutex::new(Ids { range: 0..0, next_range: None }) })
    }

    pub async fn next(&self) -> Result<String> {
        loop {
            let code = self.permutation.code(self.next_id().await?);
            if !words::is_reserved(&code) && !words::is_offensive(&code) {
                return Ok(code);
            }
        }
    }

    async fn next_id(&self) -> Result<u64> {
        let mut ids = self.ids.lock().await;
        loop {
            if ids.range.end - ids.range.start < RANGE_IDS / 2 && ids.next_range.is_none() {
                ids.next_range = Some(tokio::spawn(reserve(self.store.clone())));
            }
            if let Some(id) = ids.range.next() {
                return Ok(id);
            }
            if let Some(reserving) = ids.next_range.take() {
                ids.range = reserving.await.map_err(hopline_store::Error::new)??;
            }
        }
    }
}

async fn reserve(store: Store) -> Result<Range<u64>> {
    let advance = |counter: &mut Counter| {
        counter.next_id += RANGE_IDS;
        counter.next_id - RANGE_IDS..counter.next_id
    };
    store.update_document(DOCUMENT, advance).await
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[tokio::test]
    async fn generators_on_one_store_never_repeat_a_code() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&folder.path().join("db")).await.unwrap();
        let first = Generator::open(store.clone()).await.unwrap();
        let second = Generator::open(store).await.unwrap();
        let mut codes = HashSet::new();
        for _ in 0..RANGE_IDS + 100 {
            assert!(codes.insert(first.next().await.unwrap()) && codes.insert(second.next().await.unwrap()));
        }
        assert!(!codes.iter().any(|code| words::is_offensive(code)));
    }
}
