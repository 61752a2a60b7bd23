//! The question that a sink is asked, and its answer.

use std::collections::{BTreeMap, HashMap};
use std::ops::{AddAssign, Range};

use hopline_resolve::LinkKey;
use serde::Serialize;
use utoipa::ToSchema;

use super::Details;
use crate::Minute;

/// Every zone in use today is a whole number of these from UTC.
pub const QUARTER_MINUTES: Minute = 15;

#[derive(Clone, Debug)]
pub enum Scope {
    Link(LinkKey),
    Owner(String),
    Everyone,
}

pub struct Question {
    pub scope: Scope,
    pub minutes: Range<Minute>,
    /// Whether totals are needed by the minute rather than by the quarter of an hour.
    pub by_minute: bool,
    pub bots: bool,
}

impl Question {
    pub fn step(&self) -> Minute {
        if self.by_minute { 1 } else { QUARTER_MINUTES }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    /// People's clicks, exactly.
    pub clicks: u64,
    pub bot_clicks: u64,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.clicks += other.clicks;
        self.bot_clicks += other.bot_clicks;
    }
}

#[derive(Default)]
pub struct Sums {
    /// By the first minute of each step.
    pub by_time: BTreeMap<Minute, Counts>,
    pub by_link: HashMap<LinkKey, Counts>,
    pub details: Details,
}

impl Sums {
    pub fn add_totals(&mut self, link: LinkKey, totals: impl IntoIterator<Item = (Minute, Counts)>) {
        let of_link = self.by_link.entry(link).or_default();
        for (minute, counts) in totals {
            *self.by_time.entry(minute).or_default() += counts;
            *of_link += counts;
        }
    }

    pub fn total(&self) -> Counts {
        let mut total = Counts::default();
        self.by_time.values().for_each(|counts| total += *counts);
        total
    }
}
