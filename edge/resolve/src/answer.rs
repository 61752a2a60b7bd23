//! The redirect decision.

use std::borrow::Cow;

use crate::{Millis, Page, Record};

const MAX_AGE_SECONDS: u8 = 60;

#[derive(Debug, PartialEq, Eq)]
pub enum Answer<'a> {
    Redirect(Redirect<'a>),
    Page(Page),
    AskOrigin,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Redirect<'a> {
    pub status: u16,
    pub location: &'a str,
    pub cache: CachePolicy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CachePolicy {
    Public { max_age_seconds: u8 },
    NoStore,
}

impl CachePolicy {
    /// What a link gets until its last minute.
    pub const FULL: Self = Self::Public { max_age_seconds: MAX_AGE_SECONDS };
    pub const NO_STORE_HEADER: &str = "private, no-store";

    /// The value of `Cache-Control`.
    pub fn header(self) -> Cow<'static, str> {
        match self {
            Self::FULL => Cow::Borrowed("public, max-age=60"),
            Self::Public { max_age_seconds } => Cow::Owned(format!("public, max-age={max_age_seconds}")),
            Self::NoStore => Cow::Borrowed(Self::NO_STORE_HEADER),
        }
    }
}

pub fn resolve(record: &Record, now: Millis) -> Answer<'_> {
    let link = match record {
        Record::Link(link) => link,
        Record::Gone => return Answer::Page(Page::Gone),
        Record::AskOrigin => return Answer::AskOrigin,
    };
    let left = link.expires_at.map_or(Millis::MAX, |end| end.saturating_sub(now));
    if left <= 0 {
        return Answer::Page(Page::Gone);
    }
    // Rounded down, so that no cached copy outlives the link.
    let max_age_seconds = (left / 1000).min(MAX_AGE_SECONDS.into()) as u8;
    Answer::Redirect(Redirect {
        status: 302,
        location: &link.destination,
        cache: CachePolicy::Public { max_age_seconds },
    })
}
