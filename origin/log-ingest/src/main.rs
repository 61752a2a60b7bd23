//! `hopline-ingest`: the only binary that links the AWS SDK and librdkafka.

// An optimised build lays out the commands' nested futures, which are deeper than the default allows.
#![recursion_limit = "256"]

mod bucket;
mod doctor;
mod ingest;
mod kafka;
mod metrics;

use anyhow::{Result, ensure};
use clap::{Args, Parser, Subcommand};
use hopline_clicks::files::Redo;
use hopline_settings::metrics::MetricsSettings;
use hopline_settings::{
    BucketSettings, Completions, KafkaSettings, Report, SamplingSettings, SinkSettings, StoreSettings,
    stop_signal,
};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::bucket::Bucket;
use crate::ingest::{Destination, Ingest};
use crate::kafka::Kafka;

/// Counts clicks from Cloudflare's Logpush files
#[derive(Parser)]
#[command(name = "hopline-ingest", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    store: StoreSettings,
}

#[derive(Subcommand)]
enum Command {
    /// Count new files from the bucket into Kafka or, with no brokers set, straight into the sink
    Run {
        /// Stop once the files that are there now are done
        #[arg(long)]
        once: bool,
        /// First try the files that were set aside again
        #[arg(long)]
        retry_set_aside: bool,
        #[command(flatten)]
        settings: IngestSettings,
        #[command(flatten)]
        metrics: MetricsSettings,
    },
    /// Count the files of a time range again, replacing what they gave before
    Replay {
        /// A date in UTC, or an RFC 3339 time
        #[arg(long, value_name = "TIME", value_parser = |text: &str| moment(text, Ok))]
        from: Timestamp,
        /// A date in UTC, which is included, or an RFC 3339 time, which is not
        #[arg(long, value_name = "TIME", value_parser = |text: &str| moment(text, Date::tomorrow))]
        to: Timestamp,
        #[command(flatten)]
        settings: IngestSettings,
    },
    /// Write Kafka's messages into the sink, as one of a consumer group
    Consume {
        /// Only some of the topics, for a consumer that runs in one region
        #[arg(long, value_name = "REGION")]
        only: Option<kafka::Region>,
        #[command(flatten)]
        kafka: KafkaSettings,
        #[command(flatten)]
        sink: SinkSettings,
        #[command(flatten)]
        metrics: MetricsSettings,
    },
    /// Send link events to Kafka. They are kept for it from its first run on
    Relay {
        /// Stop once the events that are due have been sent
        #[arg(long)]
        once: bool,
        #[command(flatten)]
        kafka: KafkaSettings,
        #[command(flatten)]
        metrics: MetricsSettings,
    },
    /// Check the database, the bucket, the logs' fields, Kafka and the sink
    Doctor {
        /// Print the results as JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        settings: IngestSettings,
    },
    /// Print a shell's completion script
    Completions(Completions),
    /// Print the stream as JSON lines
    Tail {
        #[command(flatten)]
        options: kafka::TailOptions,
        #[command(flatten)]
        kafka: KafkaSettings,
    },
    /// Create the topics that do not exist yet
    CreateTopics {
        /// Partitions for each topic
        #[arg(long, default_value_t = 6)]
        partitions: i32,
        /// Copies of each partition; -1 takes the broker's default
        #[arg(long, default_value_t = -1, allow_negative_numbers = true)]
        replication: i32,
        #[command(flatten)]
        kafka: KafkaSettings,
    },
}

#[derive(Args)]
struct IngestSettings {
    #[command(flatten)]
    bucket: BucketSettings,
    #[command(flatten)]
    kafka: KafkaSettings,
    #[command(flatten)]
    sampling: SamplingSettings,
    #[command(flatten)]
    sink: SinkSettings,
}

impl IngestSettings {
    async fn open(self, store: &StoreSettings) -> Result<Ingest> {
        let bucket = Bucket::connect(&self.bucket).await?;
        let store = store.open().await?;
        let destination = if self.kafka.kafka_brokers.is_empty() {
            Destination::Sink(self.sink.open(&store))
        } else {
            Destination::Kafka(Kafka::new(self.kafka)?.producer()?)
        };
        Ok(Ingest::new(store, bucket, self.sampling.sampling(), destination, self.bucket))
    }
}

fn main() -> std::process::ExitCode {
    hopline_settings::run(run)
}

async fn run(cli: Cli) -> Result<()> {
    match cli.command {
        Command::Run { once, retry_set_aside, settings, metrics } => {
            let redo = if retry_set_aside { Redo::SetAside } else { Redo::Nothing };
            let ingest = settings.open(&cli.store).await?;
            if once { ingest.run_once(redo).await } else { ingest.run(redo, &metrics, stop_signal()?).await }
        }
        Command::Replay { from, to, settings } => {
            ensure!(from < to, "--from must be before --to");
            settings.open(&cli.store).await?.replay(from.as_millisecond()..to.as_millisecond()).await
        }
        Command::Consume { only, kafka, sink, metrics } => {
            let kafka = Kafka::new(kafka)?;
            kafka.consume(&sink.open(&cli.store.open().await?), only, &metrics, stop_signal()?).await
        }
        Command::Relay { once, kafka, metrics } => {
            let _metrics = if once { None } else { metrics.serve(async || ()).await? };
            Kafka::new(kafka)?.relay(&cli.store.open().await?, (!once).then(stop_signal).transpose()?).await
        }
        Command::Doctor { json, settings } => doctor::examine(settings, &cli.store, Report::new(json)).await,
        Command::Completions(completions) => completions.print::<Cli>(),
        Command::Tail { options, kafka } => Kafka::new(kafka)?.tail(options).await,
        Command::CreateTopics { partitions, replication, kafka } => {
            Kafka::new(kafka)?.create_topics(partitions, replication).await
        }
    }
}

fn moment(text: &str, day_meant: fn(Date) -> Result<Date, jiff::Error>) -> Result<Timestamp, String> {
    hopline_clicks::stats::moment(text, &TimeZone::UTC, day_meant)
}
