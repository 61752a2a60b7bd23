use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use hopline_clicks::Message;
use rdkafka::consumer::{Consumer, StreamConsumer};
use rdkafka::{Message as _, Offset, TopicPartitionList};

use super::Kafka;

#[derive(clap::Args)]
pub struct TailOptions {
    /// Only this link's messages: its code, or code@host on a domain other than the default one
    #[arg(long, value_name = "CODE")]
    link: Option<String>,
    /// Print the exact totals rather than the sampled clicks
    #[arg(long)]
    totals: bool,
    /// Start with the oldest message that Kafka still has, rather than the next new one
    #[arg(long)]
    from_start: bool,
}

impl Kafka {
    /// Joins no group and commits nothing, so it disturbs no consumer.
    pub async fn tail(&self, options: TailOptions) -> Result<()> {
        let group = format!("{}.tail", self.settings.kafka_prefix);
        let consumer: StreamConsumer =
            self.client(&[("group.id", &group)], &[("enable.auto.commit", "false")])?;
        let topic = if options.totals { &self.topics.totals } else { &self.topics.clicks };
        let metadata =
            consumer.fetch_metadata(Some(topic), Duration::from_secs(10)).context(super::UNREACHABLE)?;
        let start = if options.from_start { Offset::Beginning } else { Offset::End };
        let mut partitions = TopicPartitionList::new();
        for partition in metadata.topics().iter().flat_map(|topic| topic.partitions()) {
            partitions.add_partition_offset(topic, partition.id(), start)?;
        }
        ensure!(partitions.count() > 0, "there is no topic {topic}; `hopline-ingest create-topics` makes it");
        consumer.assign(&partitions)?;
        loop {
            let received = super::consume::next(&consumer).await?;
            let Ok(message) = Message::from_json(received.payload().unwrap_or_default()) else { continue };
            let is_of = |wanted: &String| {
                message.place().is_some_and(|(link, _)| {
                    *wanted == link.kv_key() || (link.domain.is_empty() && *wanted == link.code)
                })
            };
            if options.link.as_ref().is_none_or(is_of) {
                std::io::stdout().write_all(&[&message.to_json()[..], b"\n"].concat())?;
            }
        }
    }
}
