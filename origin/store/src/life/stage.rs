//! How a link moves from its end to a tombstone, and perhaps to a code that is free again.

use hopline_resolve::Millis;
use uuid::Uuid;

use crate::{Content, Error, Link, Result, State};

/// The numbers are stored. `Link::stage_at` says since when, or for `Expiring`, from when.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Nothing is to happen to it.
    Lasting = 0,
    Expiring = 1,
    /// Deleted or expired, and in its grace period.
    Ended = 2,
    /// A tombstone.
    Purged = 3,
    /// No link any more, but KV and the sinks may still know the code.
    Retiring = 4,
    /// The code may be given to another link.
    Free = 5,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Expire,
    Purge {
        ended_by: Millis,
    },
    Retire {
        purged_by: Millis,
    },
    Free,
    /// As part of this erasure.
    Erase(Uuid),
}

impl Stage {
    pub(crate) fn numbered(number: i64) -> Result<Self> {
        let all = [Self::Lasting, Self::Expiring, Self::Ended, Self::Purged, Self::Retiring, Self::Free];
        all.into_iter()
            .find(|stage| *stage as i64 == number)
            .ok_or_else(|| Error::new("a link is in an unknown stage"))
    }

    pub(crate) fn first_for(content: &Content) -> (Self, Millis) {
        content.expires_at.map_or((Self::Lasting, 0), |end| (Self::Expiring, end))
    }
}

impl Link {
    /// After an edit. One that touches how the link ends starts its way there afresh.
    pub(crate) fn restage(&mut self, before: &Self, now: Millis) {
        let ending = |link: &Self| {
            (link.is_deleted(), link.content.expires_at, link.content.routing.expired_url.is_some())
        };
        if self.stage < Stage::Purged && ending(self) != ending(before) {
            (self.stage, self.stage_at) =
                if self.is_deleted() { (Stage::Ended, now) } else { Stage::first_for(&self.content) };
        }
    }

    /// `None` if the link is not ready for the step: an edit may have overtaken the job that chose it.
    pub(super) fn advanced(mut self, step: Step, now: Millis) -> Option<Self> {
        self.stage = match (step, self.stage) {
            // Its fallback is still in use, however old the link gets.
            (Step::Expire, Stage::Expiring)
                if self.stage_at <= now && self.content.routing.expired_url.is_some() =>
            {
                Stage::Lasting
            }
            (Step::Expire, Stage::Expiring) if self.stage_at <= now => Stage::Ended,
            (Step::Purge { ended_by }, Stage::Ended) if self.stage_at <= ended_by => {
                let Content { title, tags, expires_at, .. } = self.content;
                self.content = Content { title, tags, expires_at, ..Content::default() };
                Stage::Purged
            }
            (Step::Retire { purged_by }, Stage::Purged) if self.stage_at <= purged_by => {
                self.forget();
                Stage::Retiring
            }
            (Step::Free, Stage::Retiring) => Stage::Free,
            (Step::Erase(_), stage) if stage < Stage::Retiring => {
                self.forget();
                Stage::Purged
            }
            _ => return None,
        };
        Some(Self { stage_at: now, ..self })
    }

    fn forget(&mut self) {
        let blank = Self::new(self.key.clone(), self.id, String::new(), Content::default(), self.created_at);
        *self = Self { state: State::Deleted, version: self.version, ..blank };
    }
}
