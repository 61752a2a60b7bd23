//! Rows that are validated, and go to the store together.

use crate::keys::Caller;
use crate::links::Links;
use crate::transfer::candidate::Candidate;
use crate::transfer::read::Row;
use crate::transfer::survey::Plan;

/// Rows between chances for other work to go on.
const ROWS_PER_TURN: usize = 32;

#[derive(Default)]
pub struct Batch {
    pub rows: usize,
    pub items: Vec<Item>,
    /// For the rows that are rejected, by their places.
    pub reasons: Vec<(usize, String)>,
}

pub struct Item {
    /// Its row's, in the window.
    pub place: usize,
    pub line: u64,
    pub candidate: Candidate,
}

impl Batch {
    pub async fn of(rows: &[Row], first_place: usize, links: &Links, plan: &Plan, caller: &Caller) -> Self {
        let (policy, now) = (links.policy(), hopline_store::now());
        let mut batch = Self { rows: rows.len(), items: Vec::with_capacity(rows.len()), reasons: Vec::new() };
        for (row, place) in rows.iter().zip(first_place..) {
            let item = |candidate| Item { place, line: row.line, candidate };
            match Candidate::all_of(row, plan, &policy, caller, now) {
                Ok(candidates) => batch.items.extend(candidates.into_iter().map(item)),
                Err(reason) => batch.reasons.push((place, reason)),
            }
            if place % ROWS_PER_TURN == 0 {
                tokio::task::yield_now().await;
            }
        }
        batch
    }
}
