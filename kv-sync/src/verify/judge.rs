//! Whether one key has drifted.

use hopline_resolve::Millis;

use crate::{Current, KeyState, Policy};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Right,
    /// It differs, but KV may only be lagging.
    TooRecent,
    Lost,
    Unpublished,
    Stale,
    /// No link has this key.
    Unknown,
}

pub struct Sighting<'a> {
    /// What KV gave.
    pub value: Option<&'a str>,
    pub link: Option<&'a Current>,
    pub state: &'a KeyState,
}

impl Sighting<'_> {
    /// Whatever was done before `visible_until` must show in KV by now. A change that has waited longer
    /// than that in the queue is drift too: visitors get the old answer.
    pub fn verdict(&self, policy: &Policy, visible_until: Millis, deleted_recently: bool) -> Verdict {
        let Self { value, link, state } = *self;
        let Some(link) = link else {
            return match value {
                None => Verdict::Right,
                Some(_) if deleted_recently => Verdict::TooRecent,
                Some(_) => Verdict::Unknown,
            };
        };
        let wanted = policy.wants(state);
        let written_recently =
            state.touched_at > visible_until && state.published_version == Some(link.version);
        let queued_recently =
            state.queued.is_some_and(|queued| queued.priority.is_fill() && queued.since > visible_until);
        match value {
            None if !wanted => Verdict::Right,
            // A copy that the publisher does not know of is right today, but would never be updated.
            Some(value) if value == link.record.to_json() && (wanted || state.is_present()) => Verdict::Right,
            _ if link.changed_at > visible_until || written_recently => Verdict::TooRecent,
            Some(_) if deleted_recently && !state.is_present() => Verdict::TooRecent,
            Some(_) => Verdict::Stale,
            None if queued_recently => Verdict::TooRecent,
            None if state.published_version.is_some() => Verdict::Lost,
            None => Verdict::Unpublished,
        }
    }
}
