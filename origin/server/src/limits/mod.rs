//! Rate limits. Each counts in a window that opens with a subject's first request.

mod window;

use hopline_settings::{LimitSettings, Rate};
use http::StatusCode;

use self::window::Windows;
use crate::http::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Limit {
    Requests,
    Aliases,
    Links,
    Anonymous,
    Misses,
    Reports,
    Passwords,
}

/// By default, only passwords are limited.
#[derive(Default)]
pub struct Limits {
    settings: Option<LimitSettings>,
    windows: Windows,
}

impl Limits {
    pub fn new(settings: LimitSettings) -> Self {
        Self { settings: Some(settings).filter(|settings| settings.rate_limits), ..Self::default() }
    }

    /// Counts `cost` against the subject, unless that would pass the limit.
    pub async fn take(&self, limit: Limit, subject: &str, cost: usize) -> Result<(), Problem> {
        let (Rate::Per { count, seconds }, 1..) = (self.rate(limit).0, cost) else { return Ok(()) };
        let cost = u32::try_from(cost).unwrap_or(u32::MAX);
        let taken = self.windows.take(limit, subject, cost, (count, seconds), hopline_store::now());
        taken.map_err(|wait| self.refusal(limit, wait))
    }

    /// Refuses a subject that has been refused in its present window. It counts nothing.
    pub fn check(&self, limit: Limit, subject: &str) -> Result<(), Problem> {
        self.windows
            .refused_for(limit, subject, hopline_store::now())
            .map_or(Ok(()), |wait| Err(self.refusal(limit, wait)))
    }

    fn refusal(&self, limit: Limit, seconds: u32) -> Problem {
        let (rate, what) = self.rate(limit);
        let code = if limit == Limit::Links { "quota_exceeded" } else { "rate_limited" };
        let detail = format!("That would pass the limit of {rate} on {what}. Try again in {seconds} s.");
        Problem::new(StatusCode::TOO_MANY_REQUESTS, code, detail).retry_after(seconds)
    }

    fn rate(&self, limit: Limit) -> (Rate, &'static str) {
        match (limit, &self.settings) {
            // It is what makes a short password worth having, so no setting lifts it.
            (Limit::Passwords, _) => (Rate::Per { count: 10, seconds: 60 }, "password attempts"),
            (_, None) => (Rate::Off, ""),
            (Limit::Requests, Some(set)) => (set.limit_requests, "a key's requests (limit_requests)"),
            (Limit::Aliases, Some(set)) => (set.limit_aliases, "a key's aliases (limit_aliases)"),
            (Limit::Links, Some(set)) => (set.limit_links, "an owner's new links (limit_links)"),
            (Limit::Anonymous, Some(set)) => (set.limit_anonymous, "links without a key"),
            (Limit::Misses, Some(set)) => (set.limit_misses, "unknown codes"),
            (Limit::Reports, Some(set)) => (set.limit_reports, "reports"),
        }
    }
}
