//! What a link's owner and the operator may each do to its state.

use hopline_resolve::Millis;
use serde::{Deserialize, Serialize};

use super::Link;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(rename_all = "lowercase")]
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

/// Why a link is, or last was, held or blocked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    pub reason: String,
    /// The state that its owner has chosen, which a release restores.
    pub resumes_as: State,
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

    /// The reason, while the link is held or blocked.
    pub fn restraint(&self) -> Option<&str> {
        let review = self.review.as_ref().filter(|_| matches!(self.state, State::Held | State::Blocked))?;
        Some(&review.reason)
    }

    /// The owner's choice. It lifts no restraint, but a held link may be deleted.
    pub fn choose(&mut self, chosen: State) {
        match (self.state, &mut self.review) {
            (State::Held, _) if chosen == State::Deleted => self.state = chosen,
            (State::Held | State::Blocked, Some(review)) => review.resumes_as = chosen,
            _ => self.state = chosen,
        }
    }

    /// To `Held` or `Blocked`. A link that is gone already stays as it is.
    pub fn restrain(&mut self, state: State, reason: &str) {
        let resumes_as = match (self.state, &self.review) {
            (State::Deleted | State::Blocked, _) => return,
            (State::Held, Some(review)) => review.resumes_as,
            (chosen, _) => chosen,
        };
        (self.state, self.review) = (state, Some(Review { reason: reason.into(), resumes_as }));
    }

    pub fn release(&mut self) {
        if let (State::Held | State::Blocked, Some(review)) = (self.state, &self.review) {
            self.state = review.resumes_as;
        }
    }
}
