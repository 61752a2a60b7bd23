//! What is known about one key in one namespace.
//!
//! KV has no conditional write, so a request that was never answered may land after a newer one. Each
//! attempt is therefore recorded before the link is read. If the next attempt finds it still open, the key
//! is written once more after a settling time, when the stray request can no longer arrive.

#[cfg(test)]
mod tests;

use hopline_resolve::Millis;

/// KV refuses a second write to a key within a second.
pub(crate) const WRITE_SPACING: Millis = 1_000;
const LONGEST_RETRY: Millis = 3_600_000;

/// Lower goes first. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// A link that must stop redirecting.
    Urgent = 0,
    Live = 1,
    /// Keys that KV has refused. They travel apart, so that they cannot spoil others' batches.
    Retry = 2,
    /// Rewrites after a settling time, and drift that a check has found.
    Repair = 3,
    FillGone = 4,
    FillHot = 5,
    Fill = 6,
    /// New links that came in bulk.
    Import = 7,
}

impl Priority {
    pub const ALL: [Self; 8] = [
        Self::Urgent,
        Self::Live,
        Self::Retry,
        Self::Repair,
        Self::FillGone,
        Self::FillHot,
        Self::Fill,
        Self::Import,
    ];

    /// Whether the key is queued only to get it into KV, with no reason to think that KV is wrong.
    pub fn is_fill(self) -> bool {
        self >= Self::FillGone
    }

    /// Whether the key counts towards a backfill, and leaves the queue if that is cancelled.
    pub fn is_backfill(self) -> bool {
        self.is_fill() && self != Self::Import
    }
}

/// The numbers are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wish {
    /// In KV if all links are published.
    #[default]
    Usual = 0,
    /// Chosen as a hot link.
    Keep = 1,
    /// A key that is no link's.
    Remove = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Queued {
    pub priority: Priority,
    pub since: Millis,
    pub due_at: Millis,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KeyState {
    pub wish: Wish,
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
    /// The version that KV is known to hold; 0 if it holds something else.
    pub published_version: Option<i64>,
    /// Refusals of this key in a row.
    pub failures: u32,
}

impl KeyState {
    /// After this many refusals a key is reported. It is still tried, ever more slowly.
    pub const SET_ASIDE_AFTER: u32 = 3;

    /// The link has changed.
    pub fn change(&mut self, is_gone: bool, changed_at: Millis) {
        if self.wish == Wish::Remove {
            self.wish = Wish::Usual;
        }
        self.failures = 0;
        self.enqueue(if is_gone { Priority::Urgent } else { Priority::Live }, changed_at);
    }

    /// The link has been imported. It can wait, unless KV may hold something else under its key.
    pub fn import(&mut self, imported_at: Millis) {
        if self.is_present() || self.wish == Wish::Remove {
            self.change(false, imported_at);
        } else {
            self.enqueue(Priority::Import, imported_at);
        }
    }

    pub fn enqueue(&mut self, priority: Priority, since: Millis) {
        let due_at = since.max(self.touched_at + WRITE_SPACING);
        self.queued = Some(match self.queued {
            // A backfill reaches a hot link twice, and it keeps its place.
            Some(old) if old.priority <= priority && old.priority.is_fill() => old,
            Some(old) if old.priority <= priority => {
                Queued { since: old.since.min(since), due_at: old.due_at.min(due_at), ..old }
            }
            _ => Queued { priority, since, due_at },
        });
        self.requeued = true;
    }

    /// KV does not hold what it should: `found` says whether it holds anything.
    pub fn distrust(&mut self, found: bool, now: Millis) {
        if found || self.published_version.is_some() {
            self.published_version = Some(0);
        }
        self.enqueue(Priority::Repair, now);
    }

    pub fn unqueue_fill(&mut self) {
        if self.wish == Wish::Usual && self.open_attempt.is_none() && self.settles_at.is_none() {
            self.queued.take_if(|queued| queued.priority.is_backfill());
        }
    }

    pub fn may_begin(&self, now: Millis) -> bool {
        self.queued.is_some() && now >= self.touched_at + WRITE_SPACING
    }

    pub fn begin(&mut self, attempt: i64, now: Millis, settling_time: Millis) {
        if self.open_attempt.replace(attempt).is_some() {
            self.settles_at = self.settles_at.max(Some(self.attempted_at + settling_time));
        }
        self.attempted_at = now;
        self.requeued = false;
        self.touched_at = now;
        self.queued = self.queued.map(|queued| Queued { due_at: now + WRITE_SPACING, ..queued });
    }

    /// KV now holds `version`, or nothing, as it should.
    pub fn succeed(&mut self, attempt: i64, version: Option<i64>, now: Millis) {
        if self.land(attempt, version, now) {
            self.failures = 0;
            if !self.requeued {
                self.queued =
                    self.settles_at.map(|at| Queued { priority: Priority::Repair, since: at, due_at: at });
                self.postpone(now + WRITE_SPACING);
            }
        }
    }

    /// The key was deleted because it could not be written. It stays queued for when it can be.
    pub fn stand_down(&mut self, attempt: i64, now: Millis, retry_at: Millis) {
        if self.land(attempt, None, now) {
            self.postpone(retry_at);
        }
    }

    /// The request is over and wrote nothing, through no fault of this key.
    pub fn withdraw(&mut self, attempt: i64, now: Millis, wait: Millis) {
        if self.close(attempt) {
            self.touch(now, if self.requeued { WRITE_SPACING } else { wait.max(WRITE_SPACING) });
        }
    }

    /// KV refused this key.
    pub fn refuse(&mut self, attempt: i64, now: Millis) {
        if !self.close(attempt) {
            return;
        }
        self.touch(now, (WRITE_SPACING << self.failures.min(20)).min(LONGEST_RETRY));
        self.failures += 1;
        if let Some(queued) = &mut self.queued {
            queued.priority = Priority::Retry;
        }
    }

    pub fn postpone(&mut self, until: Millis) {
        if let Some(queued) = &mut self.queued {
            queued.due_at = queued.due_at.max(until);
        }
    }

    /// Whether KV may hold the key: from its first attempt until its delete has settled.
    pub fn is_present(&self) -> bool {
        self.published_version.is_some() || self.open_attempt.is_some() || self.settles_at.is_some()
    }

    /// Whether KV may hold something other than the link as it is now.
    pub fn may_be_stale(&self) -> bool {
        self.queued.is_some_and(|queued| !queued.priority.is_fill())
            && (self.published_version.is_some()
                || self.settles_at.is_some()
                || (self.open_attempt.is_some() && self.requeued))
    }

    /// Nothing is left to remember about the key.
    pub fn is_idle(&self) -> bool {
        self.queued.is_none() && !self.is_present() && self.wish != Wish::Keep
    }

    fn land(&mut self, attempt: i64, version: Option<i64>, now: Millis) -> bool {
        let counts = self.close(attempt);
        if counts {
            self.published_version = version;
            self.settles_at = self.settles_at.filter(|settles_at| *settles_at > self.attempted_at);
            self.touch(now, WRITE_SPACING);
        }
        counts
    }

    /// An answer counts only while its attempt is the last one; a later attempt took it for lost.
    fn close(&mut self, attempt: i64) -> bool {
        self.open_attempt.take_if(|open| *open == attempt).is_some()
    }

    fn touch(&mut self, now: Millis, wait: Millis) {
        self.touched_at = now;
        self.postpone(now + wait);
    }
}
