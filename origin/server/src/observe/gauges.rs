//! What is read from the store when Prometheus asks. Every instance reports the same.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::Result;
use hopline_clicks::Surge;
use hopline_kv_sync::Status;
use hopline_resolve::Millis;
use hopline_settings::metrics::exported;
use hopline_store::now;
use prometheus::{Gauge, GaugeVec, IntCounter, IntGauge, Opts};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};

use super::COUNTERS;
use crate::app::App;

/// Well within Prometheus's own 10 s, so that a store that hangs does not take the other metrics with it.
const STORE_TIMEOUT: Duration = Duration::from_secs(3);
const SURGE_DOCUMENT: &str = "clicks/surge";
const SURGE_INTERVAL: Millis = 60_000;
const ALARMING_SURGE: f64 = 100.0;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct LastLook {
    at: Millis,
    surge: Option<Surge>,
}

pub struct Gauges {
    app: Arc<App>,
    /// Scrapes take turns, or two could each add the same lost clicks.
    turn: Mutex<()>,
    store_up: IntGauge,
    code_space_left: Gauge,
    clicks_lost: IntCounter,
    surge: Gauge,
    publish_lag: GaugeVec,
    pending_changes: GaugeVec,
    drift: GaugeVec,
}

impl Gauges {
    pub fn register(app: Arc<App>) -> Arc<Self> {
        LazyLock::force(&COUNTERS);
        let gauge = |name: &str, help: &str| exported(Gauge::new(name, help));
        let by =
            |name: &str, help: &str, labels: &[&str]| exported(GaugeVec::new(Opts::new(name, help), labels));
        Arc::new(Self {
            app,
            turn: Mutex::default(),
            store_up: exported(IntGauge::new("hopline_store_up", "Whether the store answers")),
            code_space_left: gauge(
                "hopline_code_space_left",
                "Codes of the present length that nobody has reserved",
            ),
            clicks_lost: exported(IntCounter::new(
                "hopline_clicks_lost_total",
                "While the sink was down for long",
            )),
            surge: gauge("hopline_link_surge_ratio", "The most that any link is above its usual rate"),
            publish_lag: by(
                "hopline_publish_lag_seconds",
                "Of the oldest change not yet in KV",
                &["namespace"],
            ),
            pending_changes: by("hopline_publish_pending_changes", "Changes not yet in KV", &["namespace"]),
            drift: by("hopline_kv_drift_keys", "That differ from the store", &["namespace", "kind"]),
        })
    }

    /// While the store is down, the gauges that come from it keep their values.
    pub async fn refresh(self: Arc<Self>) {
        let _turn = self.turn.lock().await;
        self.clicks_lost.inc_by(self.app.clicks.direct.lost() - self.clicks_lost.get());
        self.store_up.set(matches!(timeout(STORE_TIMEOUT, self.read_store()).await, Ok(Ok(()))).into());
    }

    async fn read_store(&self) -> Result<()> {
        let store = &self.app.store;
        self.code_space_left.set(crate::codes::space_left(store).await? as f64);
        let look: LastLook = store.document(SURGE_DOCUMENT).await?;
        let surge = look.surge.filter(|_| now() - look.at < 5 * SURGE_INTERVAL);
        self.surge.set(surge.map_or(0.0, |surge| surge.ratio));
        let mut statuses = Vec::new();
        for namespace in store.namespaces().await?.into_iter().filter(|namespace| namespace.in_use) {
            statuses.push((Status::of(store, &namespace.id).await?, namespace.id));
        }
        [&self.publish_lag, &self.pending_changes, &self.drift].into_iter().for_each(GaugeVec::reset);
        for (status, id) in statuses {
            let lag = status.oldest_change_at.map_or(0, |oldest| (now() - oldest).max(0));
            self.publish_lag.with_label_values(&[&id]).set(lag as f64 / 1_000.0);
            self.pending_changes.with_label_values(&[&id]).set(status.changes as f64);
            let found = status.last_check.map(|pass| pass.findings).unwrap_or_default();
            let counts = [found.missing.count, found.stale.count, found.unknown.count, status.set_aside];
            for (kind, count) in ["missing", "stale", "unknown", "refused"].into_iter().zip(counts) {
                self.drift.with_label_values(&[id.as_str(), kind]).set(count as f64);
            }
        }
        Ok(())
    }

    /// The query is too heavy for a scrape, so one instance runs it each minute for all.
    pub async fn watch_for_surges(self: Arc<Self>) {
        loop {
            if let Err(error) = self.look_for_surge().await {
                tracing::warn!("cannot compare links with their usual rates: {error}");
            }
            sleep(Duration::from_millis(SURGE_INTERVAL.unsigned_abs())).await;
        }
    }

    async fn look_for_surge(&self) -> hopline_store::Result<()> {
        let (App { store, clicks, links, .. }, at) = (&*self.app, now());
        let take_turn = |last: &mut LastLook| {
            let is_due = at - last.at >= SURGE_INTERVAL;
            last.at = if is_due { at } else { last.at };
            is_due
        };
        if !store.update_document(SURGE_DOCUMENT, take_turn).await? {
            return Ok(());
        }
        let surge = clicks.sink.surge(at).await?;
        if let Some(Surge { link, ratio }) = surge.as_ref().filter(|surge| surge.ratio >= ALARMING_SURGE) {
            tracing::warn!("{} has {ratio:.0} times its usual clicks", links.short_url(link));
        }
        store.update_document(SURGE_DOCUMENT, |last: &mut LastLook| last.surge = surge).await
    }
}
