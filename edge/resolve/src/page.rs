//! What a visitor sees when there is no redirect to give.

use crate::CachePolicy;

pub const PAGE_HEADERS: [(&str, &str); 4] = [
    ("x-content-type-options", "nosniff"),
    ("content-type", "text/html; charset=utf-8"),
    ("cache-control", CachePolicy::NO_STORE_HEADER),
    ("content-security-policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"),
];

/// Nothing is escaped here: `form` is markup, and the rest is text that is in the program.
pub fn html(title: &'static str, advice: &'static str, form: &str) -> String {
    format!(include_str!("page.html"), title = title, advice = advice, form = form)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Page {
    NotFound,
    /// Paused, held, or not yet started.
    NotAvailable,
    WrongMethod,
    Gone,
    TooManyRequests,
    Unavailable,
}

impl Page {
    pub fn status(self) -> u16 {
        match self {
            Self::NotFound | Self::NotAvailable => 404,
            Self::WrongMethod => 405,
            Self::Gone => 410,
            Self::TooManyRequests => 429,
            Self::Unavailable => 503,
        }
    }

    pub fn headers(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let own = match self {
            Self::WrongMethod => Some(("allow", "GET, HEAD")),
            Self::TooManyRequests => Some(("retry-after", "60")),
            Self::Unavailable => Some(("retry-after", "5")),
            Self::NotFound | Self::NotAvailable | Self::Gone => None,
        };
        PAGE_HEADERS.into_iter().chain(own)
    }

    pub fn html(self) -> String {
        let (title, advice) = match self {
            Self::NotFound => ("Link not found", "Check the address. Capital and small letters matter."),
            Self::NotAvailable => ("This link is not available", "It may be later. Please try again then."),
            Self::WrongMethod => ("Method not allowed", "A short link answers GET and HEAD requests."),
            Self::Gone => ("This link is gone", "It has expired or was removed."),
            Self::TooManyRequests => ("Too many requests", "Please wait a minute, then try again."),
            Self::Unavailable => {
                ("Back in a moment", "We cannot look this link up right now. Please try again.")
            }
        };
        html(title, advice, "")
    }
}

pub const DEFAULT_HSTS_SECONDS: u32 = 31_536_000;

/// The value of `Strict-Transport-Security`; none for 0. Subdomains are not Hopline's to speak for.
pub fn hsts(seconds: u32) -> Option<String> {
    (seconds > 0).then(|| format!("max-age={seconds}"))
}
