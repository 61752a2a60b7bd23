//! The changes of the last half hour, which decide whether a copy of a link may be believed.
//!
//! A copy was right at some time. It still is if every change since then is known here, and none of them
//! is newer than it. So no clock needs to be exact, and no invalidation needs to arrive.

use std::collections::HashMap;

use hopline_resolve::Millis;

/// A change is stamped before it commits, and perhaps by another clock, so it may be this much off.
pub const OVERLAP: Millis = 15_000;
pub const HORIZON: Millis = 30 * 60_000;
pub const MOST_CHANGES: usize = 100_000;

pub struct Recent {
    /// The latest version of each changed link, and when it was made.
    versions: HashMap<String, (i64, Millis)>,
    known_since: Millis,
}

impl Recent {
    /// It vouches for nothing until it has been told since when it knows.
    pub fn new() -> Self {
        Self { versions: HashMap::new(), known_since: Millis::MAX }
    }

    pub fn knows_since(&mut self, time: Millis) {
        self.known_since = time;
    }

    /// Says whether it is news.
    pub fn note(&mut self, name: &str, version: i64, at: Millis) -> bool {
        let is_news = self.versions.get(name).is_none_or(|(known, _)| *known < version);
        if is_news {
            self.versions.insert(name.into(), (version, at));
        }
        // A command never polls, and so would never trim.
        if self.versions.len() > 2 * MOST_CHANGES {
            self.trim(at);
        }
        is_news
    }

    pub fn vouches_for(&self, name: &str, version: i64, as_of: Millis) -> bool {
        as_of - OVERLAP >= self.known_since
            && self.versions.get(name).is_none_or(|(latest, _)| version >= *latest)
    }

    /// Forgets the oldest changes, and with them its trust in copies that old.
    pub fn trim(&mut self, now: Millis) {
        let mut cutoff = now - HORIZON;
        if self.versions.len() > MOST_CHANGES {
            let mut times: Vec<_> = self.versions.values().map(|(_, at)| *at).collect();
            cutoff = cutoff.max(*times.select_nth_unstable(self.versions.len() - MOST_CHANGES / 2).1 + 1);
        } else if cutoff - 60_000 < self.known_since {
            return;
        }
        self.versions.retain(|_, (_, at)| *at >= cutoff);
        self.known_since = self.known_since.max(cutoff);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outdated_copy_is_never_believed_whether_or_not_its_change_is_remembered() {
        let (mut recent, start) = (Recent::new(), 10 * HORIZON);
        assert!(!recent.vouches_for("a", 1, start));
        recent.knows_since(start - HORIZON);
        recent.note("a", 2, start + 1);
        assert!(recent.vouches_for("a", 2, start) && recent.vouches_for("b", 1, start));
        assert!(!recent.vouches_for("a", 1, start));

        for number in 0..=MOST_CHANGES {
            recent.note(&number.to_string(), 2, start + 2 + number as Millis);
        }
        recent.trim(start + 200_000);
        assert!(!recent.versions.contains_key("a") && !recent.vouches_for("a", 1, start));
        recent.trim(start + 2 * HORIZON);
        assert!(recent.versions.is_empty() && !recent.vouches_for("7", 1, start));
        assert!(recent.vouches_for("a", 2, start + 2 * HORIZON));
    }
}
