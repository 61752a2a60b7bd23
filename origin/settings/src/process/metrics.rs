//! Prometheus metrics, on a listener of their own so that no visitor can reach them.

use std::net::SocketAddr;

use anyhow::{Context, Result};
use axum::Router;
use axum::routing::get;
use prometheus::core::Collector;
use prometheus::{Histogram, HistogramOpts, TEXT_FORMAT, TextEncoder};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

/// The objectives' limits, 0.1, 0.2 and 0.5 s, must be among them.
const LATENCY_BUCKETS: [f64; 11] = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.5, 1.0, 2.5, 10.0];

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Monitoring")]
pub struct MetricsSettings {
    /// A private address and port at which to serve /metrics
    #[arg(long, env = "HOPLINE_METRICS_LISTEN", value_name = "ADDR", value_parser = crate::server::address)]
    pub metrics_listen: Option<SocketAddr>,
}

impl MetricsSettings {
    /// Serves until the handle is dropped. `refresh` sets the gauges, before each scrape.
    pub async fn serve<F: Future<Output = ()> + Send>(
        &self,
        refresh: impl Fn() -> F + Clone + Send + Sync + 'static,
    ) -> Result<Option<AbortOnDropHandle<()>>> {
        let Some(address) = self.metrics_listen else { return Ok(None) };
        let listener = TcpListener::bind(address).await.with_context(|| {
            format!("cannot serve metrics on {address}; give each process a `metrics_listen` of its own")
        })?;
        tracing::info!("metrics are at http://{}/metrics", listener.local_addr()?);
        let scrape = move || async move {
            refresh().await;
            let text = TextEncoder::new().encode_to_string(&prometheus::gather());
            ([("content-type", TEXT_FORMAT)], text.expect("the registry gives only whole metrics"))
        };
        let server = axum::serve(listener, Router::new().route("/metrics", get(scrape)));
        Ok(Some(AbortOnDropHandle::new(tokio::spawn(async { drop(server.await) }))))
    }
}

/// Registers a metric. Each name may come here once.
pub fn exported<M: Collector + Clone + 'static>(metric: prometheus::Result<M>) -> M {
    let metric = metric.expect("a metric's name and labels are constants");
    prometheus::register(Box::new(metric.clone())).expect("a metric is registered once");
    metric
}

pub fn latency(name: &str, help: &str) -> Histogram {
    exported(Histogram::with_opts(HistogramOpts::new(name, help).buckets(LATENCY_BUCKETS.into())))
}
