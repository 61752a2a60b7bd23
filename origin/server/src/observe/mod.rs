//! Metrics and traces. No label or attribute names a link or a visitor.

mod counters;
mod gauges;
mod traces;

pub use counters::{COUNTERS, Tier};
pub use gauges::Gauges;
pub use traces::{Tracing, end_span};

/// What a request is for, as far as metrics and traces tell requests apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Visit,
    Mint,
    BulkMint,
    Api,
    Dashboard,
    Service,
}

impl Purpose {
    pub fn of(path: &str) -> Self {
        match path {
            _ if !hopline_resolve::is_origin_route(path) => Self::Visit,
            "/api/v1/shorten" => Self::Mint,
            "/api/v1/shorten/bulk" => Self::BulkMint,
            _ if path.starts_with("/api") => Self::Api,
            _ if path.starts_with("/admin") => Self::Dashboard,
            _ => Self::Service,
        }
    }

    /// A path may hold a private code, so spans get only this.
    fn route(self) -> &'static str {
        match self {
            Self::Visit => "/{code}",
            Self::Mint => "/api/v1/shorten",
            Self::BulkMint => "/api/v1/shorten/bulk",
            Self::Api => "/api/*",
            Self::Dashboard => "/admin/*",
            Self::Service => "/-/*",
        }
    }
}
