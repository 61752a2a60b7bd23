//! What a link's owner and the operator may each do to its state.

use hopline_resolve::Millis;
use serde::{Deserialize, Serialize};

use super::Link;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Active,
    Paused,
    /// Waits for an admin's review.
    Held,
    /// Taken down.
    Blocked,
    Deleted,
}

/// A link's state, with its times and its click limit taken into account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Active,
    Scheduled,
    Paused,
    Held,
    Expired,
    Exhausted,
    Deleted,
    Blocked,
}

/// What the operator has done to a link. Each restraint is lifted by itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    /// The state that the owner has chosen, which holds once no restraint does.
    chosen: State,
    /// `Held` or `Blocked`, and why.
    restraints: Vec<(State, String)>,
    /// The reasons that an admin has released this very link from.
    pardoned: Vec<String>,
}

impl Link {
    pub fn status(&self, now: Millis) -> Status {
        match self.state {
            State::Deleted => Status::Deleted,
            State::Blocked => Status::Blocked,
            State::Held => Status::Held,
            State::Paused => Status::Paused,
            State::Active if self.clicks_left() == Some(0) => Status::Exhausted,
            State::Active if self.content.expires_at.is_some_and(|end| end <= now) => Status::Expired,
            State::Active if self.content.routing.starts_at.is_some_and(|start| now < start) => {
                Status::Scheduled
            }
            State::Active => Status::Active,
        }
    }

    /// By its owner, even if a takedown still shows.
    pub fn is_deleted(&self) -> bool {
        self.review.as_ref().map_or(self.state, |review| review.chosen) == State::Deleted
    }

    /// The latest reason for its being held or blocked.
    pub fn restraint(&self) -> Option<&str> {
        let mut restraints = self.review.as_ref()?.restraints.iter();
        restraints.rfind(|(state, _)| *state == self.state).map(|(_, reason)| reason.as_str())
    }

    pub fn is_pardoned_for(&self, reason: &str) -> bool {
        self.review.as_ref().is_some_and(|review| review.pardoned.iter().any(|pardoned| pardoned == reason))
    }

    /// The owner's choice. It lifts no restraint, but a held link may be deleted.
    pub fn choose(&mut self, chosen: State) {
        match self.review {
            Some(_) => self.amend(|review| review.chosen = chosen),
            None => self.state = chosen,
        }
    }

    /// To `Held` or `Blocked`. A deleted link stays as it is.
    pub fn restrain(&mut self, state: State, reason: &str) {
        let restraint = (state, reason.to_owned());
        if self.state != State::Deleted {
            self.amend(|review| {
                // One hold is as good as many.
                review.restraints.retain(|other| state != State::Held || other.0 != State::Held);
                if !review.restraints.contains(&restraint) {
                    review.restraints.push(restraint);
                }
            });
        }
    }

    /// Lifts the blocks with these reasons, and leaves any other restraint.
    pub fn unblock(&mut self, is_lifted: impl Fn(&str) -> bool) {
        if self.review.is_some() {
            self.amend(|review| {
                review.restraints.retain(|(state, reason)| *state == State::Held || !is_lifted(reason))
            });
        }
    }

    /// Lifts every restraint.
    pub fn release(&mut self) {
        if self.review.is_some() {
            self.amend(|review| {
                review.pardoned.extend(review.restraints.drain(..).map(|(_, reason)| reason))
            });
        }
    }

    fn amend(&mut self, change: impl FnOnce(&mut Review)) {
        let review = self.review.get_or_insert(Review {
            chosen: self.state,
            restraints: Vec::new(),
            pardoned: Vec::new(),
        });
        change(review);
        let has = |wanted| review.restraints.iter().any(|(state, _)| *state == wanted);
        self.state = match review.chosen {
            _ if has(State::Blocked) => State::Blocked,
            State::Active | State::Paused if has(State::Held) => State::Held,
            chosen => chosen,
        };
    }
}
