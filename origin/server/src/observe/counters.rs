//! What is counted as it happens. Each series is looked up once, since a redirect cannot afford to.

use std::sync::LazyLock;
use std::time::Duration;

use axum::response::Response;
use hopline_settings::metrics::{exported, latency};
use prometheus::{Histogram, IntCounter, IntCounterVec, IntGauge, Opts};

use super::Purpose;
use crate::http::Arrival;

pub static COUNTERS: LazyLock<Counters> = LazyLock::new(Counters::register);

#[derive(Clone, Copy)]
pub enum Tier {
    Process,
    Shared,
    Replica,
    Primary,
}

pub struct Counters {
    /// Direct, and then through the edge.
    redirects: [[IntCounter; 7]; 2],
    redirect_duration: Histogram,
    mints: [IntCounter; 5],
    mint_duration: Histogram,
    lookups: [[IntCounter; 2]; 4],
    pub code_range_left: IntGauge,
    pub code_reservation_failures: IntCounter,
    pub edge_secret_mismatches: IntCounter,
}

impl Counters {
    fn register() -> Self {
        let by = |name: &str, help: &str, labels: &[&str]| {
            exported(IntCounterVec::new(Opts::new(name, help), labels))
        };
        let redirects = by("hopline_redirects_total", "Visits that the origin answered", &["via", "outcome"]);
        let mints = by("hopline_mints_total", "API requests to make links", &["outcome"]);
        let lookups = by("hopline_cache_lookups_total", "Looks for a visited link", &["tier", "result"]);
        Self {
            redirects: ["direct", "edge"].map(|via| {
                ["redirect", "fallback", "not_found", "gone", "limited", "unavailable", "other"]
                    .map(|outcome| redirects.with_label_values(&[via, outcome]))
            }),
            redirect_duration: latency("hopline_redirect_duration_seconds", "Of visits, at the origin"),
            mints: ["created", "replayed", "refused", "limited", "unavailable"]
                .map(|outcome| mints.with_label_values(&[outcome])),
            mint_duration: latency("hopline_mint_duration_seconds", "Of requests to make one link"),
            lookups: ["process", "shared", "replica", "primary"]
                .map(|tier| ["miss", "hit"].map(|result| lookups.with_label_values(&[tier, result]))),
            code_range_left: exported(IntGauge::new(
                "hopline_code_range_left",
                "Ids reserved and not yet used",
            )),
            code_reservation_failures: exported(IntCounter::new(
                "hopline_code_reservation_failures_total",
                "Times that the store gave no range of ids",
            )),
            edge_secret_mismatches: exported(IntCounter::new(
                "hopline_edge_secret_mismatches_total",
                "Requests that were passed on with a wrong edge secret or none",
            )),
        }
    }

    pub fn answered(&self, purpose: Purpose, arrival: Arrival, response: &Response, took: Duration) {
        let status = response.status().as_u16();
        match purpose {
            Purpose::Visit => {
                let [redirect, fallback, not_found, gone, limited, unavailable, other] =
                    &self.redirects[usize::from(arrival != Arrival::Direct)];
                let outcome = match status {
                    303 => fallback,
                    300..400 => redirect,
                    404 => not_found,
                    410 => gone,
                    429 => limited,
                    500.. => unavailable,
                    _ => other,
                };
                outcome.inc();
                self.redirect_duration.observe(took.as_secs_f64());
            }
            Purpose::Mint | Purpose::BulkMint => {
                let [created, replayed, refused, limited, unavailable] = &self.mints;
                let outcome = match status {
                    ..300 if response.headers().contains_key("idempotency-replayed") => replayed,
                    ..300 => created,
                    429 => limited,
                    500.. => unavailable,
                    _ => refused,
                };
                outcome.inc();
                if purpose == Purpose::Mint {
                    self.mint_duration.observe(took.as_secs_f64());
                }
            }
            Purpose::Api | Purpose::Dashboard | Purpose::Service => {}
        }
    }

    /// Hands on what a tier gave.
    pub fn looked_up<T>(&self, tier: Tier, found: Option<T>) -> Option<T> {
        self.lookups[tier as usize][usize::from(found.is_some())].inc();
        found
    }
}
