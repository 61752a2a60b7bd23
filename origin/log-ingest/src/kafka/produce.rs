use anyhow::Result;
use futures_util::future::try_join_all;
use hopline_clicks::files::Output;
use hopline_clicks::{Error, Event, Message};
use rdkafka::producer::{FutureProducer, FutureRecord, Producer as _};
use rdkafka::util::Timeout;

use super::{Kafka, Topics};

pub struct Producer {
    client: FutureProducer,
    topics: Topics,
}

impl Kafka {
    pub fn producer(&self) -> Result<Producer> {
        let defaults = [
            ("enable.idempotence", "true"),
            ("acks", "all"),
            ("compression.type", "lz4"),
            ("message.timeout.ms", "60000"),
            // As Java's producer does it, so that others can join on the key.
            ("partitioner", "murmur2_random"),
        ];
        Ok(Producer { client: self.client(&defaults, &[])?, topics: self.topics.clone() })
    }
}

impl Producer {
    /// Returns once the broker has acknowledged the record.
    pub(super) async fn send(&self, record: FutureRecord<'_, [u8], [u8]>) -> hopline_clicks::Result<()> {
        let topic = record.topic;
        let Err((error, _)) = self.client.send(record, Timeout::Never).await else { return Ok(()) };
        if let Some((_, reason)) = self.client.client().fatal_error() {
            // This client can never send again. Nothing is finished unacknowledged, so a restart is safe.
            tracing::error!("stopping, because Kafka's producer has failed for good: {reason}");
            std::process::exit(1);
        }
        Err(Error::new(format!("Kafka did not take a message for {topic}: {error}")))
    }

    async fn send_message(&self, topic: &str, message: &Message) -> hopline_clicks::Result<()> {
        let key = message.place().map_or_else(|| message.file.clone(), |(link, _)| link.kv_key());
        self.send(FutureRecord::to(topic).key(key.as_bytes()).payload(&message.to_json()[..])).await
    }
}

impl Output for Producer {
    async fn deliver(&self, messages: &[Message]) -> hopline_clicks::Result<()> {
        let Topics { clicks, eu_clicks, totals, .. } = &self.topics;
        // A generation may have clicks for only one of two topics, and the other must hear of it too.
        let generations: Vec<_> = Message::generations_of(messages).filter(|_| eu_clicks.is_some()).collect();
        let mut sends = Vec::with_capacity(messages.len());
        for message in messages.iter().chain(&generations) {
            let topics = match message.event {
                Event::Click(_) => {
                    [eu_clicks.as_ref().filter(|_| message.is_eu_click()).or(Some(clicks)), None, None]
                }
                Event::Total(_) => [Some(totals), None, None],
                Event::File => [Some(clicks), Some(totals), eu_clicks.as_ref()],
            };
            sends.extend(topics.into_iter().flatten().map(|topic| self.send_message(topic, message)));
        }
        try_join_all(sends).await.map(drop)
    }
}
