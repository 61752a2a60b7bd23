//! What is known about one key in one namespace.
//!
//! KV has no conditional write, so a request that was never answered may land after a newer one. Each
//! attempt is therefore recorded before the link is read. If the next attempt finds it still open, the key
//! is written once more after a settling time, when the stray request can no longer arrive.

use hopline_resolve::Millis;

/// KV refuses a second write to a key within a second.
const WRITE_SPACING: Millis = 1_000;
const LONGEST_RETRY: Millis = 3_600_000;

/// Lower goes first. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// A link that must stop redirecting.
    Urgent = 0,
    Live = 1,
    /// Rewrites after a settling time.
    Repair = 2,
}

impl Priority {
    pub const ALL: [Self; 3] = [Self::Urgent, Self::Live, Self::Repair];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Queued {
    pub priority: Priority,
    pub since: Millis,
    pub due_at: Millis,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KeyState {
    pub queued: Option<Queued>,
    /// Queued again since the last attempt began, so that attempt may have read an older version.
    pub requeued: bool,
    /// The last attempt, until it is answered.
    pub open_attempt: Option<i64>,
    pub attempted_at: Millis,
    /// When the last attempt was answered or, failing that, begun.
    pub touched_at: Millis,
    /// A stray request may land until then, so only an attempt begun later is final.
    pub settles_at: Option<Millis>,
    pub published_version: Option<i64>,
    /// Whether KV may hold the key: from its first write until its delete has settled.
    pub present: bool,
    /// Refusals of this key in a row.
    pub failures: u32,
}

impl KeyState {
    pub fn enqueue(&mut self, priority: Priority, since: Millis) {
        let due_at = since.max(self.touched_at + WRITE_SPACING);
        self.queued = Some(match self.queued {
            Some(old) if old.priority <= priority => Queued { due_at: old.due_at.min(due_at), ..old },
            _ => Queued { priority, since, due_at },
        });
        self.requeued = true;
    }

    pub fn begin(&mut self, attempt: i64, now: Millis, settling_time: Millis) {
        if self.open_attempt.replace(attempt).is_some() {
            self.settles_at = self.settles_at.max(Some(self.attempted_at + settling_time));
        }
        self.attempted_at = now;
        self.requeued = false;
        self.present = true;
        // Queued until answered, even if another publisher has just finished with the key.
        self.queued.get_or_insert(Queued { priority: Priority::Repair, since: now, due_at: now });
        self.touch(now, WRITE_SPACING);
    }

    /// KV now holds `version`, or nothing.
    pub fn succeed(&mut self, attempt: i64, version: Option<i64>, now: Millis) {
        if !self.close(attempt) {
            return;
        }
        self.published_version = version;
        self.failures = 0;
        self.settles_at = self.settles_at.filter(|settles_at| *settles_at > self.attempted_at);
        self.present = version.is_some() || self.settles_at.is_some();
        if !self.requeued {
            self.queued =
                self.settles_at.map(|at| Queued { priority: Priority::Repair, since: at, due_at: at });
        }
        self.touch(now, WRITE_SPACING);
    }

    /// The request is over and did not succeed, through no fault of this key.
    pub fn withdraw(&mut self, attempt: i64, now: Millis) {
        if self.close(attempt) {
            self.touch(now, WRITE_SPACING);
        }
    }

    /// KV refused this key. It is tried again ever more slowly, and never given up.
    pub fn refuse(&mut self, attempt: i64, now: Millis) {
        if self.close(attempt) {
            self.touch(now, (WRITE_SPACING << self.failures.min(20)).min(LONGEST_RETRY));
            self.failures += 1;
        }
    }

    /// Nothing is left to remember about the key.
    pub fn is_idle(&self) -> bool {
        self.queued.is_none() && !self.present
    }

    /// An answer counts only while its attempt is the last one; a later attempt took it for lost.
    fn close(&mut self, attempt: i64) -> bool {
        self.open_attempt.take_if(|open| *open == attempt).is_some()
    }

    fn touch(&mut self, now: Millis, wait: Millis) {
        self.touched_at = now;
        if let Some(queued) = &mut self.queued {
            queued.due_at = queued.due_at.max(now + wait);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SETTLE: Millis = 600_000;

    fn attempted(at: Millis) -> KeyState {
        let mut state = KeyState::default();
        state.enqueue(Priority::Live, at);
        state.begin(1, at, SETTLE);
        state
    }

    #[test]
    fn a_change_during_a_write_is_written_a_second_later() {
        let mut state = attempted(10_000);
        state.enqueue(Priority::Live, 10_100);
        state.succeed(1, Some(1), 10_200);
        assert_eq!(state.queued.map(|queued| queued.due_at), Some(11_200));
    }

    #[test]
    fn an_unanswered_write_is_repeated_once_it_has_settled() {
        let mut state = attempted(10_000);
        state.begin(2, 20_000, SETTLE);
        state.succeed(2, Some(2), 20_100);
        // The first answer turns up after all, and must not undo the rewrite.
        state.succeed(1, Some(1), 30_000);
        assert_eq!(state.published_version, Some(2));
        assert_eq!(state.queued.map(|queued| queued.due_at), Some(10_000 + SETTLE));

        state.begin(3, 10_000 + SETTLE, SETTLE);
        state.succeed(3, Some(2), 10_100 + SETTLE);
        assert_eq!(state.queued, None);
    }

    #[test]
    fn a_key_is_present_until_its_delete_has_settled() {
        let mut state = attempted(10_000);
        state.begin(2, 20_000, SETTLE);
        state.succeed(2, None, 20_100);
        assert!(state.present);
        state.begin(3, 10_000 + SETTLE, SETTLE);
        state.succeed(3, None, 10_100 + SETTLE);
        assert!(state.is_idle());
    }
}
