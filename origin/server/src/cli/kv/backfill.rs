use std::num::{NonZeroU32, NonZeroUsize};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Args;
use futures_util::future::join_all;
use hopline_clicks::Sink;
use hopline_kv_sync::{Estimate, Order, Status};
use hopline_store::Store;
use indicatif::{HumanDuration, MultiProgress, ProgressBar, ProgressStyle};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::drain::{drain, hindrance};
use super::{Mirror, Target};
use crate::cli::Output;

/// Where there is no terminal for a bar, progress is logged this often.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Args)]
pub struct Backfill {
    /// Only this many links: those with the most clicks in the last seven days, hottest first
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,
    /// The most keys to write in a second
    #[arg(long, value_name = "KEYS")]
    rate: Option<NonZeroU32>,
    /// Only print the keys, API calls, time and cost that it would take
    #[arg(long)]
    dry_run: bool,
    /// Start from the beginning rather than resume
    #[arg(long)]
    restart: bool,
    /// Stop the backfill that is under way
    #[arg(long, conflicts_with_all = ["top", "rate", "dry_run", "restart"])]
    cancel: bool,
    #[command(flatten)]
    target: Target,
}

impl Backfill {
    pub(super) async fn run(self, store: &Store, output: Output) -> Result<()> {
        let (mirrors, sink) = (self.target.mirrors(store)?, self.target.sink.open(store));
        let (interrupted, bars) = (hopline_settings::stop_signal()?, MultiProgress::new());
        let each = async |mirror: &Mirror| {
            let id = mirror.id();
            if self.cancel {
                mirror.cancel_backfill().await?;
                return output
                    .print(json!({ "namespace": id, "cancelled": true }), format_args!("{id}: cancelled"));
            }
            let policy = self.target.publishing.policy()?.unwrap_or(mirror.standing().await?.policy);
            let estimate = mirror.estimate(self.order(), &policy, &sink).await?;
            if self.dry_run {
                return output
                    .print(json!({ "namespace": id, "estimate": estimate }), describe(id, &estimate));
            }
            self.target.adopt(store, mirror).await?;
            let bar = bars.add(ProgressBar::new(estimate.keys).with_prefix(id.to_owned()));
            self.fill(store, mirror, &sink, &interrupted, bar)
                .await
                .with_context(|| format!("the backfill of {id} is unfinished"))?;
            output.print(
                json!({ "namespace": id, "keys": estimate.keys }),
                format_args!("{id}: backfilled {} keys", estimate.keys),
            )
        };
        // Side by side, so that a namespace that is down holds no other back.
        join_all(mirrors.iter().map(each)).await.into_iter().collect()
    }

    fn order(&self) -> Order {
        Order { top: self.top.map(NonZeroUsize::get), rate: self.rate }
    }

    async fn fill(
        &self,
        store: &Store,
        mirror: &Mirror,
        sink: &Sink,
        interrupted: &CancellationToken,
        bar: ProgressBar,
    ) -> Result<()> {
        if mirror.order_backfill(self.order(), self.restart, sink).await? {
            tracing::info!("resuming the backfill of {}", mirror.id());
        }
        let template = "{prefix} {wide_bar} {human_pos}/{human_len}, {per_sec:0}, {eta} left {msg}";
        bar.set_style(ProgressStyle::with_template(template)?);
        let (mut logged_at, mut is_first) = (Instant::now(), true);
        let report = |status: &Status| {
            let Some(progress) = status.backfill else { return };
            bar.set_position(progress.done);
            if std::mem::take(&mut is_first) {
                bar.reset_eta();
            }
            bar.set_message(hindrance(status));
            if bar.is_hidden() && logged_at.elapsed() > LOG_INTERVAL {
                logged_at = Instant::now();
                let (rate, left) = (bar.per_sec(), HumanDuration(bar.eta()));
                tracing::info!(
                    "{}: {} of {} keys, {rate:.0} a second, {left} left {}",
                    mirror.id(),
                    progress.done,
                    progress.total,
                    bar.message()
                );
            }
        };
        let outcome = drain(store, mirror, sink, interrupted, report).await;
        bar.finish_and_clear();
        outcome?;
        ensure!(mirror.has_backfill().await?, "it was cancelled");
        Ok(())
    }
}

fn describe(id: &str, estimate: &Estimate) -> String {
    let Estimate { keys, api_calls, seconds, dollars } = *estimate;
    format!(
        "Namespace {id}\n  Keys       {keys}\n  API calls  {api_calls}\n  Duration   about {}\n  \
         Cost       ${dollars:.2} at $5 a million writes, before the million a month that the paid plan includes",
        HumanDuration(Duration::from_secs(seconds))
    )
}
