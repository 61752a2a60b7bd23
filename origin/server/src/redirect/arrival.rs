//! Whether a visit came through the Worker, and so which of its headers to believe.

use std::sync::atomic::{AtomicI64, Ordering};

use hopline_resolve::{Millis, header};
use http::header::HOST;
use http::{HeaderMap, HeaderName};
use subtle::ConstantTimeEq;

const EDGE_HOST: HeaderName = HeaderName::from_static(header::HOST);
const EDGE_SECRET: HeaderName = HeaderName::from_static(header::EDGE_SECRET);
const REPORT_INTERVAL: Millis = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    Direct,
    /// From the Worker, with the secret.
    Edge,
    /// With a passed-on host, but no secret that matches.
    Unverified,
}

pub struct EdgeSecrets {
    accepted: Vec<String>,
    reported_at: AtomicI64,
}

impl EdgeSecrets {
    pub fn new(accepted: Vec<String>) -> Self {
        Self { accepted, reported_at: AtomicI64::new(0) }
    }

    /// Also gives the host that the visitor asked for.
    pub fn arrival<'a>(&self, headers: &'a HeaderMap) -> (Arrival, &'a str) {
        let passed_on = headers.get(EDGE_HOST);
        let host =
            passed_on.or_else(|| headers.get(HOST)).and_then(|host| host.to_str().ok()).unwrap_or_default();
        let secret = headers.get(EDGE_SECRET).map(|secret| secret.as_bytes());
        if secret
            .is_some_and(|secret| self.accepted.iter().any(|known| known.as_bytes().ct_eq(secret).into()))
        {
            return (Arrival::Edge, host);
        }
        if secret.is_some() || (passed_on.is_some() && !self.accepted.is_empty()) {
            self.report_mismatch();
        }
        (if passed_on.is_some() { Arrival::Unverified } else { Arrival::Direct }, host)
    }

    fn report_mismatch(&self) {
        let now = hopline_store::now();
        let due = |last| (now - last >= REPORT_INTERVAL).then_some(now);
        if self.reported_at.fetch_update(Ordering::Relaxed, Ordering::Relaxed, due).is_ok() {
            tracing::error!(
                "a visit came with a wrong edge secret or none. Links keep working, but uncached. \
                 Give the Worker's EDGE_SECRET and this server's HOPLINE_EDGE_SECRET the same value."
            );
        }
    }
}
