//! From the bucket to Kafka or the sink.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use hopline_clicks::files::{Counter, LogFile, Outcome, Output, Redo, Standing, Summary};
use hopline_clicks::{Message, Sampling, Sink};
use hopline_resolve::Millis;
use hopline_settings::BucketSettings;
use hopline_settings::metrics::MetricsSettings;
use hopline_store::{Store, now};
use tokio_util::sync::CancellationToken;

use crate::bucket::Bucket;
use crate::kafka::Producer;
use crate::metrics::Metrics;

const HOUR: Millis = 3_600_000;
/// How long past the look-back window the ledger keeps a counted file.
const LEDGER_MARGIN: Millis = 30 * 24 * HOUR;
const BUSY_PAUSE: Duration = Duration::from_millis(500);

pub enum Destination {
    Kafka(Producer),
    Sink(Sink),
}

impl Output for Destination {
    async fn deliver(&self, messages: &[Message]) -> hopline_clicks::Result<()> {
        match self {
            Self::Kafka(producer) => producer.deliver(messages).await,
            Self::Sink(sink) => sink.deliver(messages).await,
        }
    }
}

pub struct Ingest {
    store: Store,
    bucket: Bucket,
    counter: Counter<Destination>,
    settings: BucketSettings,
    metrics: Arc<Metrics>,
}

impl Ingest {
    pub fn new(
        store: Store,
        bucket: Bucket,
        sampling: Sampling,
        to: Destination,
        settings: BucketSettings,
    ) -> Self {
        Self {
            counter: Counter::new(store.clone(), sampling, to),
            store,
            bucket,
            settings,
            metrics: Metrics::register(),
        }
    }

    /// Stopping in mid-file is safe: the next run does that file again.
    pub async fn run(
        &self,
        mut redo: Redo,
        settings: &MetricsSettings,
        stop: CancellationToken,
    ) -> Result<()> {
        let metrics = Arc::clone(&self.metrics);
        let _metrics = settings
            .serve(move || {
                metrics.refresh();
                async {}
            })
            .await?;
        tracing::info!("watching {}", self.bucket);
        let poll_for_ever = async {
            loop {
                match self.poll(std::mem::replace(&mut redo, Redo::Nothing)).await {
                    Ok(summary) if summary.files_counted > 0 => tracing::info!("{summary}"),
                    Ok(_) => {}
                    Err(error) => tracing::error!("{error:#}"),
                }
                tokio::time::sleep(Duration::from_secs(self.settings.poll_seconds.into())).await;
            }
        };
        stop.run_until_cancelled(poll_for_ever).await;
        Ok(())
    }

    pub async fn run_once(&self, redo: Redo) -> Result<()> {
        conclude(&self.poll(redo).await?)
    }

    pub async fn replay(&self, span: Range<Millis>) -> Result<()> {
        let redo = Redo::Before(now());
        let files = self.bucket.files(span).await?;
        ensure!(!files.is_empty(), "{} has no log file in that range", self.bucket);
        conclude(&self.count_all(files, redo).await)
    }

    async fn poll(&self, redo: Redo) -> Result<Summary> {
        // The window reaches back from the last whole poll, so that a long stop leaves no gap.
        let polled_document = format!("clicks/polled/{}", self.bucket);
        let started = now();
        let polled: Option<Millis> = self.store.document(&polled_document).await?;
        let look_back_hours = self.settings.look_back_hours;
        if polled.is_none() {
            tracing::info!("starting with the last {look_back_hours} hours; `replay` counts older files");
        }
        let window_start = polled.unwrap_or(started).min(started) - Millis::from(look_back_hours) * HOUR;

        let ledger = &self.counter.ledger;
        let mut files = self.bucket.files(window_start..Millis::MAX).await?;
        files.extend(ledger.loose_ends().await?.into_iter().filter(|file| self.bucket.holds(file)));
        // The sort is stable, so a file that is still listed keeps its fingerprint of today.
        files.sort_by(|a, b| a.location.cmp(&b.location));
        files.dedup_by(|a, b| a.location == b.location);
        let summary = self.count_all(ledger.unfinished_among(files, redo).await?, redo).await;

        if !summary.had_errors {
            self.store.update_document(&polled_document, |polled| *polled = Some(started)).await?;
            self.metrics.caught_up_to(started);
        }
        ledger.forget_counted_before(window_start - LEDGER_MARGIN).await?;
        Ok(summary)
    }

    /// Comes back to the files that another process is at, in case it has died.
    async fn count_all(&self, mut files: Vec<LogFile>, redo: Redo) -> Summary {
        let mut summary = Summary::default();
        loop {
            let mut busy = Vec::new();
            for file in files {
                match self.counter.count(&file, redo, self.bucket.download(&file)).await {
                    Ok(Outcome::Left(Standing::Busy)) => busy.push(file),
                    outcome => {
                        self.metrics.add(&outcome);
                        summary.add(&file, &outcome);
                    }
                }
            }
            if busy.is_empty() {
                return summary;
            }
            files = busy;
            tokio::time::sleep(BUSY_PAUSE).await;
        }
    }
}

fn conclude(summary: &Summary) -> Result<()> {
    println!("{summary}");
    ensure!(summary.files_not_counted == 0, "files not counted: {}", summary.files_not_counted);
    Ok(())
}
