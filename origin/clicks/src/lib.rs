//! Counting clicks. Totals are exact; details are a weighted sample.
//!
//! Log files and direct visits both become [`Message`]s. A [`Sink`] takes those any number of times, in
//! any order, and ends with the same counts.

pub mod direct;
pub mod files;
pub mod logpush;
mod message;
mod sampling;
mod sink;
pub mod stats;
mod visitor;

use hopline_resolve::Millis;
pub use hopline_store::{Error, Result};
pub use message::{Click, Event, Message, Total, Visitor};
pub use sampling::Sampling;
pub use sink::{Retention, Sink, Surge};

/// Minutes since the Unix epoch: the finest step of the totals.
pub type Minute = i64;

const MINUTE: Millis = 60_000;
const DAY_MINUTES: Minute = 1_440;

fn minute_of(time: Millis) -> Minute {
    time.div_euclid(MINUTE)
}
