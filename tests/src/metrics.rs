//! A process's Prometheus metrics.

use std::collections::BTreeMap;

use crate::{client, eventually, free_port};

pub struct Metrics {
    /// The value for `HOPLINE_METRICS_LISTEN`.
    pub address: String,
}

impl Metrics {
    pub fn on_a_free_port() -> Self {
        Self { address: format!("127.0.0.1:{}", free_port()) }
    }

    /// Values by their series, as `name{label="value"}`. Empty while nothing listens.
    pub async fn scrape(&self) -> BTreeMap<String, f64> {
        let text =
            async { client().get(format!("http://{}/metrics", self.address)).send().await?.text().await };
        let text = text.await.unwrap_or_default();
        let samples =
            text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.rsplit_once(' '));
        samples.map(|(series, value)| (series.into(), value.parse().unwrap())).collect()
    }

    pub async fn value(&self, series: &str) -> f64 {
        let all = self.scrape().await;
        *all.get(series).unwrap_or_else(|| panic!("{series} is not among {all:#?}"))
    }

    pub async fn wait_until(&self, series: &str, holds: impl Fn(f64) -> bool) {
        eventually(series, async || self.scrape().await.get(series).copied().is_some_and(&holds)).await;
    }
}
