//! Which links belong in KV, and what to do with a queued key given the day's allowance.

use serde::{Deserialize, Serialize};

use crate::{KeyState, Wish};

/// This share of each day's writes and deletes is held back to keep what is in KV current.
const RESERVED_SHARE: u64 = 5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Policy {
    /// Publish only this many of the most clicked links, rather than all.
    pub hot_keys: Option<usize>,
    /// The most writes in a UTC day, and also the most deletes.
    pub daily_writes: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Write,
    Delete,
    /// The key belongs in KV but cannot be brought up to date. Without it, the origin answers.
    DeleteInstead,
    Wait,
    /// The key is not in KV and should not be.
    Drop,
}

/// What is left of the day's writes and deletes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Allowance {
    pub writes: u64,
    pub deletes: u64,
}

impl Policy {
    pub(crate) fn wants(&self, state: &KeyState) -> bool {
        match state.wish {
            Wish::Usual => self.hot_keys.is_none(),
            Wish::Keep => true,
            Wish::Remove => false,
        }
    }

    /// The writes that only keeping KV current may use.
    pub fn reserve(&self) -> u64 {
        self.daily_writes.map_or(0, |limit| limit / RESERVED_SHARE)
    }

    /// Takes what the action costs out of `left`.
    pub(crate) fn action(&self, state: &KeyState, left: &mut Allowance) -> Action {
        let stale = state.may_be_stale();
        let floor = if stale { 0 } else { self.reserve() };
        let take = |left: &mut u64| (*left > floor).then(|| *left -= 1).is_some();
        // Every other try at a key that KV keeps refusing goes to taking its old value down.
        let refused = stale && state.failures >= KeyState::SET_ASIDE_AFTER && state.failures % 2 == 1;
        match self.wants(state) {
            true if !refused && take(&mut left.writes) => Action::Write,
            true if stale && take(&mut left.deletes) => Action::DeleteInstead,
            false if !state.is_present() => Action::Drop,
            false if take(&mut left.deletes) => Action::Delete,
            false if stale && state.wish != Wish::Remove && take(&mut left.writes) => Action::Write,
            _ => Action::Wait,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Priority;

    #[test]
    fn the_reserve_and_then_deletes_keep_kv_from_going_stale() {
        let policy = Policy { hot_keys: Some(10), daily_writes: Some(100) };
        for (wish, published_version, priority, [writes, deletes], expected) in [
            (Wish::Keep, None, Priority::FillHot, [21, 0], Action::Write),
            (Wish::Keep, None, Priority::FillHot, [20, 99], Action::Wait),
            (Wish::Keep, Some(1), Priority::Live, [1, 0], Action::Write),
            (Wish::Keep, Some(1), Priority::Live, [0, 1], Action::DeleteInstead),
            (Wish::Keep, Some(1), Priority::Fill, [0, 99], Action::Wait),
            (Wish::Usual, None, Priority::Live, [99, 99], Action::Drop),
            (Wish::Usual, Some(1), Priority::Fill, [99, 21], Action::Delete),
            (Wish::Usual, Some(1), Priority::Fill, [99, 20], Action::Wait),
            (Wish::Usual, Some(1), Priority::Urgent, [1, 0], Action::Write),
        ] {
            let mut state = KeyState { wish, published_version, ..KeyState::default() };
            state.enqueue(priority, 0);
            assert_eq!(policy.action(&state, &mut Allowance { writes, deletes }), expected, "{state:?}");
        }
    }
}
