//! Checks the way from the bucket to the sink. It counts nothing.

use std::io::Seek;

use anyhow::{Context, Result, anyhow};
use hopline_clicks::Sampling;
use hopline_clicks::files::LogFile;
use hopline_clicks::logpush::{self, Parser};
use hopline_resolve::Millis;
use hopline_settings::{Report, StoreSettings};
use hopline_store::now;

use crate::IngestSettings;
use crate::bucket::Bucket;
use crate::kafka::Kafka;

pub async fn examine(settings: IngestSettings, store: &StoreSettings, mut report: Report) -> Result<()> {
    let store = report.database(store).await;

    let mut newest = None;
    let list = async {
        let (bucket, hours) = (Bucket::connect(&settings.bucket).await?, settings.bucket.look_back_hours);
        let mut files = bucket.files(now() - Millis::from(hours) * 3_600_000..Millis::MAX).await.map_err(|error| {
            anyhow!("{error:#}; check `logs_url`, `logs_endpoint`, and that the access key may read the bucket")
        })?;
        let found = format!("{bucket} has {} log files from the last {hours} hours", files.len());
        let file = files.pop().with_context(|| {
            format!(
                "{found}; check that the Logpush job is enabled and writes there. A new job takes some \
                 15 minutes, and needs a visit to log"
            )
        })?;
        newest = Some((bucket, file));
        Ok(found)
    };
    report.check("bucket", list).await;
    match newest {
        Some((bucket, file)) => check_fields(&bucket, &file, &mut report).await,
        None => report.skip("log fields", "there is no file to read"),
    }

    if settings.kafka.kafka_brokers.is_empty() {
        report.skip("Kafka", "`kafka_brokers` is not set, so clicks go straight to the sink");
    } else {
        report.check("Kafka", async { Kafka::new(settings.kafka)?.check_topics() }).await;
    }

    match store {
        Some(store) => {
            report.sink(&settings.sink.open(&store)).await;
            store.close().await;
        }
        None => report.skip("sink", "it needs the database"),
    }
    report.conclude()
}

async fn check_fields(bucket: &Bucket, file: &LogFile, report: &mut Report) {
    let read = async {
        let mut content = bucket.download(file).await?;
        let digest = Parser::new(Sampling::default()).digest(&file.name, &content, &Default::default())?;
        content.rewind()?;
        anyhow::Ok((digest.counts, logpush::absent_fields(content)?))
    };
    match read.await.with_context(|| format!("cannot count {}", file.location)) {
        Ok((_, absent)) if !absent.is_empty() => report.warn(
            "log fields",
            format!(
                "clicks count, but for every breakdown and metric add {} to the Logpush job's field_names",
                absent.join(", ")
            ),
        ),
        read => report.note("log fields", read.map(|(counts, _)| format!("{} has {counts}", file.name))),
    }
}
