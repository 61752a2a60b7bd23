//! The one durable counter of ids. It never moves back.

use std::ops::Range;

use hopline_resolve::Millis;
use hopline_store::{Result, Store};
use serde::{Deserialize, Serialize};

use crate::observe::COUNTERS;

const DOCUMENT: &str = "codes";
pub(super) const RANGE_IDS: u64 = 2_000;
pub(super) const FIRST_LONG_ID: u64 = 62_u64.pow(7);
const LEAST_JUMP: u64 = 1_000_000_000;
/// More than one SQLite store can keep up.
const JUMP_PER_MILLISECOND: u64 = 10;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Counter {
    next_id: u64,
    key: Option<[u8; 32]>,
}

pub(super) async fn key(store: &Store) -> Result<[u8; 32]> {
    store
        .update_document(DOCUMENT, |counter: &mut Counter| *counter.key.get_or_insert_with(rand::random))
        .await
}

pub(super) async fn reserve(store: Store) -> Result<Range<u64>> {
    let advance = |counter: &mut Counter| {
        counter.next_id += RANGE_IDS;
        counter.next_id - RANGE_IDS..counter.next_id
    };
    store.update_document(DOCUMENT, advance).await.inspect_err(|_| COUNTERS.code_reservation_failures.inc())
}

pub async fn ids_issued(store: &Store) -> Result<u64> {
    Ok(store.document::<Counter>(DOCUMENT).await?.next_id)
}

/// How many ids are left before codes grow by a character.
pub async fn space_left(store: &Store) -> Result<u64> {
    let issued = ids_issued(store).await?;
    Ok(62_u64.saturating_pow(issued.max(FIRST_LONG_ID - 1).ilog(62) + 1) - issued)
}

/// Makes generated codes 8 characters long. `false` if they are already.
pub async fn lengthen(store: &Store) -> Result<bool> {
    let jump = |counter: &mut Counter| {
        let is_short = counter.next_id < FIRST_LONG_ID;
        counter.next_id = counter.next_id.max(FIRST_LONG_ID);
        is_short
    };
    store.update_document(DOCUMENT, jump).await
}

/// After a restore of a backup this old. The random part keeps two restores of one backup apart.
pub async fn jump_past_lost_ids(store: &Store, known_issued: u64, age: Millis) -> Result<()> {
    let jump = rand::random_range(LEAST_JUMP..10 * LEAST_JUMP) + age.unsigned_abs() * JUMP_PER_MILLISECOND;
    store
        .update_document(DOCUMENT, |counter: &mut Counter| {
            counter.next_id = counter.next_id.max(known_issued) + jump
        })
        .await
}
