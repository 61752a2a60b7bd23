//! What a visitor sees when there is no redirect to give.

use crate::CachePolicy;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Page {
    NotFound,
    WrongMethod,
    Gone,
    Unavailable,
}

impl Page {
    pub fn status(self) -> u16 {
        match self {
            Self::NotFound => 404,
            Self::WrongMethod => 405,
            Self::Gone => 410,
            Self::Unavailable => 503,
        }
    }

    pub fn headers(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let own = match self {
            Self::WrongMethod => Some(("allow", "GET, HEAD")),
            Self::Unavailable => Some(("retry-after", "5")),
            Self::NotFound | Self::Gone => None,
        };
        [
            ("content-type", "text/html; charset=utf-8"),
            ("cache-control", CachePolicy::NO_STORE_HEADER),
            ("content-security-policy", "default-src 'none'; style-src 'unsafe-inline'"),
        ]
        .into_iter()
        .chain(own)
    }

    /// The page holds nothing from the request, so there is nothing to escape.
    pub fn html(self) -> String {
        let (title, advice) = match self {
            Self::NotFound => ("Link not found", "Check the address. Capital and small letters matter."),
            Self::WrongMethod => ("Method not allowed", "A short link answers GET and HEAD requests."),
            Self::Gone => ("This link is gone", "It has expired or was removed."),
            Self::Unavailable => {
                ("Back in a moment", "We cannot look this link up right now. Please try again.")
            }
        };
        format!(include_str!("page.html"), title = title, advice = advice)
    }
}
