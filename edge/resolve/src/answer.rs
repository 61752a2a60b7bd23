//! The redirect decision.

use std::borrow::Cow;

use crate::{Millis, Page, Record, Visit, forward, rules};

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
    /// Borrowed if it is a stored destination, unchanged.
    pub location: Cow<'a, str>,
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

impl<'a> Redirect<'a> {
    /// To somewhere other than a link's destination. Its status is how logs tell it from a click.
    pub fn fallback(location: impl Into<Cow<'a, str>>) -> Self {
        Self { status: 303, location: location.into(), cache: CachePolicy::NoStore }
    }

    pub fn is_fallback(&self) -> bool {
        self.status == 303
    }
}

pub fn resolve<'a>(record: &'a Record, visit: &impl Visit, now: Millis) -> Answer<'a> {
    let link = match record {
        Record::Link(link) => link,
        Record::Gone => return Answer::Page(Page::Gone),
        Record::Paused => return Answer::Page(Page::NotAvailable),
        Record::AskOrigin => return Answer::AskOrigin,
    };
    let routing = &link.routing;
    let left = link.expires_at.map_or(Millis::MAX, |end| end.saturating_sub(now));
    if left <= 0 {
        let fallback = routing.expired_url.as_deref().map(Redirect::fallback);
        return fallback.map_or(Answer::Page(Page::Gone), Answer::Redirect);
    }
    if routing.starts_at.is_some_and(|start| now < start) {
        return Answer::Page(Page::NotAvailable);
    }
    let (destination, cache) = if routing.rules.is_empty() && routing.split.is_empty() {
        // Rounded down, so that no cached copy outlives the link.
        let max_age_seconds = (left / 1000).min(MAX_AGE_SECONDS.into()) as u8;
        (link.destination.as_str(), CachePolicy::Public { max_age_seconds })
    } else {
        (rules::destination(link, visit, now), CachePolicy::NoStore)
    };
    let path = if routing.forward_path { visit.path() } else { "" };
    let query = if routing.forward_query { visit.query() } else { "" };
    Answer::Redirect(Redirect {
        status: routing.status.unwrap_or(302),
        location: forward(destination, path, query),
        cache,
    })
}
