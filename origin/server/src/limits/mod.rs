//! Rate limits. Each counts in a window that opens with a subject's first request.

mod window;

use std::sync::Arc;

use hopline_settings::{LimitSettings, Rate};
use http::StatusCode;

use self::window::Windows;
use crate::http::Problem;
use crate::valkey::Valkey;

/// As `Windows::take` does it. Gives the seconds to wait, or 0.
const TAKE: &str = "redis.call('SET', KEYS[1], 0, 'NX', 'EX', ARGV[3])
if redis.call('GET', KEYS[1]) + ARGV[1] > 0 + ARGV[2] then return math.max(redis.call('TTL', KEYS[1]), 1) end
redis.call('INCRBY', KEYS[1], ARGV[1])
return 0";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Limit {
    Requests,
    Aliases,
    Links,
    Anonymous,
    Misses,
    Reports,
    Passwords,
    SignIns,
}

/// By default, only passwords are limited.
#[derive(Default)]
pub struct Limits {
    settings: Option<LimitSettings>,
    windows: Windows,
    valkey: Option<Arc<Valkey>>,
}

impl Limits {
    pub fn new(settings: LimitSettings, valkey: Option<Arc<Valkey>>) -> Self {
        Self { settings: Some(settings).filter(|settings| settings.rate_limits), valkey, ..Self::default() }
    }

    /// Counts `cost` against the subject, unless that would pass the limit.
    pub async fn take(&self, limit: Limit, subject: &str, cost: usize) -> Result<(), Problem> {
        let (Rate::Per { count, seconds }, 1..) = (self.rate(limit).0, cost) else { return Ok(()) };
        let cost = u32::try_from(cost).unwrap_or(u32::MAX);
        let now = hopline_store::now();
        // Counted here too, so that a limit still holds on each instance while the shared cache is down.
        let taken = match self.take_shared(limit, subject, [cost, count, seconds]).await {
            None => self.windows.take(limit, subject, cost, (count, seconds), now),
            Some(0) => self.windows.take(limit, subject, cost, (count, seconds), now).or(Ok(())),
            Some(wait) => Err(self.windows.refuse(limit, subject, wait, now)),
        };
        taken.map_err(|wait| self.refusal(limit, wait))
    }

    async fn take_shared(&self, limit: Limit, subject: &str, arguments: [u32; 3]) -> Option<u32> {
        let valkey = self.valkey.as_ref()?;
        let name = valkey.name(&format!("limit:{limit:?}:{subject}"));
        valkey.ask(redis::cmd("EVAL").arg(TAKE).arg(1).arg(name).arg(&arguments)).await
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
            (Limit::SignIns, _) => (Rate::Per { count: 120, seconds: 60 }, "sign-ins"),

            (Limit::Requests, Some(set)) => (set.limit_requests, "a key's requests (limit_requests)"),
            (Limit::Aliases, Some(set)) => (set.limit_aliases, "a key's aliases (limit_aliases)"),
            (Limit::Links, Some(set)) => (set.limit_links, "an owner's new links (limit_links)"),
            (Limit::Anonymous, Some(set)) => (set.limit_anonymous, "links without a key"),
            (Limit::Misses, Some(set)) => (set.limit_misses, "unknown codes"),
            (Limit::Reports, Some(set)) => (set.limit_reports, "reports"),
        }
    }
}
