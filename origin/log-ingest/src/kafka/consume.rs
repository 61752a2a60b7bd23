//! From Kafka into the sink. Offsets are committed only after the write, so a crash repeats messages
//! and never skips one.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use hopline_clicks::{Message, Sink};
use hopline_settings::metrics::{MetricsSettings, exported};
use prometheus::IntCounter;
use rdkafka::consumer::{CommitMode, Consumer, StreamConsumer};
use rdkafka::error::KafkaError;
use rdkafka::message::{BorrowedMessage, Header, OwnedHeaders, OwnedMessage};
use rdkafka::producer::FutureRecord;
use rdkafka::{Message as _, Offset, TopicPartitionList};
use tokio::task::{block_in_place, spawn_blocking};
use tokio::time::{Instant, sleep, timeout_at};
use tokio_util::sync::CancellationToken;

use super::{Kafka, Producer, lag};

const BATCH_MESSAGES: usize = 5_000;
const BATCH_WAIT: Duration = Duration::from_millis(250);
const RETRY_PAUSE: Duration = Duration::from_secs(1);
/// A dead letter must fit the broker's limit, or it would block its partition.
const LONGEST_DEAD_LETTER: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Region {
    /// Only the topic of clicks from the EU
    Eu,
    /// All but that
    Other,
}

#[derive(Default)]
struct Batch {
    messages: Vec<Message>,
    unreadable: Vec<(OwnedMessage, String)>,
    next_offsets: HashMap<(String, i32), Offset>,
}

impl Kafka {
    pub async fn consume(
        &self,
        sink: &Sink,
        only: Option<Region>,
        metrics: &MetricsSettings,
        stop: CancellationToken,
    ) -> Result<()> {
        let group = format!("{}.sink", self.settings.kafka_prefix);
        let defaults = [("group.id", group.as_str()), ("auto.offset.reset", "earliest")];
        let consumer: Arc<StreamConsumer> =
            Arc::new(self.client(&defaults, &[("enable.auto.commit", "false")])?);
        let others =
            [&self.topics.clicks, &self.topics.totals].into_iter().filter(|_| only != Some(Region::Eu));
        let eu = self.topics.eu_clicks.iter().filter(|_| only != Some(Region::Other));
        let topics: Vec<_> = others.chain(eu).map(String::as_str).collect();
        anyhow::ensure!(!topics.is_empty(), "`--only eu` needs `kafka_eu_topic`");
        consumer.subscribe(&topics)?;
        let producer = self.producer()?;
        let dead_letters =
            exported(IntCounter::new("hopline_consumer_dead_letters_total", "Unreadable messages"));
        let watched = (lag::gauge(&topics), Arc::clone(&consumer));
        let refresh = move || {
            let (gauge, consumer) = watched.clone();
            async { drop(spawn_blocking(move || lag::refresh(&gauge, &consumer)).await) }
        };
        let _metrics = metrics.serve(refresh).await?;
        tracing::info!("consuming {}", topics.join(", "));
        let consume_for_ever = async {
            loop {
                let mut batch = receive(&consumer).await?;
                dead_letters.inc_by(batch.unreadable.len() as u64);
                while let Err(error) = self.store(&mut batch, sink, &producer).await {
                    tracing::error!("the consumer waits and will try again: {error}");
                    sleep(RETRY_PAUSE).await;
                }
                // If this fails, as in a rebalance, the batch only comes again. It waits, to hear if it did.
                let offsets = TopicPartitionList::from_topic_map(&batch.next_offsets)?;
                if let Err(error) = block_in_place(|| consumer.commit(&offsets, CommitMode::Sync)) {
                    tracing::warn!("cannot commit offsets: {error}");
                }
            }
        };
        stop.run_until_cancelled(consume_for_ever).await.unwrap_or(Ok(()))
    }

    async fn store(&self, batch: &mut Batch, sink: &Sink, producer: &Producer) -> hopline_clicks::Result<()> {
        sink.write(&batch.messages).await?;
        batch.messages.clear();
        while let Some((letter, reason)) = batch.unreadable.last() {
            let source = format!("{}/{}/{}", letter.topic(), letter.partition(), letter.offset());
            let reason = &reason[..reason.floor_char_boundary(1_000)];
            let headers = OwnedHeaders::new()
                .insert(Header { key: "source", value: Some(&source) })
                .insert(Header { key: "reason", value: Some(reason) });
            let [key, payload] = [letter.key(), letter.payload()].map(|part| {
                let part = part.unwrap_or_default();
                &part[..part.len().min(LONGEST_DEAD_LETTER)]
            });
            producer
                .send(FutureRecord::to(&self.topics.dead_letters).key(key).payload(payload).headers(headers))
                .await?;
            tracing::warn!("the message at {source} is unreadable, and went to {}", self.topics.dead_letters);
            batch.unreadable.pop();
        }
        Ok(())
    }
}

/// Waits for a message, then takes what else arrives within a moment.
async fn receive(consumer: &StreamConsumer) -> Result<Batch> {
    let mut batch = Batch::default();
    batch.add(&next(consumer).await?);
    let deadline = Instant::now() + BATCH_WAIT;
    while batch.messages.len() + batch.unreadable.len() < BATCH_MESSAGES {
        let Ok(message) = timeout_at(deadline, next(consumer)).await else { break };
        batch.add(&message?);
    }
    Ok(batch)
}

/// librdkafka recovers by itself from every error but a fatal one.
pub(super) async fn next(consumer: &StreamConsumer) -> Result<BorrowedMessage<'_>> {
    loop {
        match consumer.recv().await {
            Ok(message) => return Ok(message),
            Err(error @ KafkaError::MessageConsumptionFatal(_)) => bail!(error),
            Err(error) => tracing::warn!("Kafka: {error}"),
        }
    }
}

impl Batch {
    fn add(&mut self, received: &BorrowedMessage) {
        match Message::from_json(received.payload().unwrap_or_default()) {
            Ok(message) => self.messages.push(message),
            Err(reason) => self.unreadable.push((received.detach(), reason)),
        }
        self.next_offsets
            .insert((received.topic().into(), received.partition()), Offset::Offset(received.offset() + 1));
    }
}
