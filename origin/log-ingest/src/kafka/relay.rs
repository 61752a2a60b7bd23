//! From the store's link events to their topic.

use std::time::Duration;

use anyhow::{Result, ensure};
use hopline_store::{LinkEvent, Store, now};
use rdkafka::producer::FutureRecord;
use tokio_util::sync::CancellationToken;

use super::{Kafka, Producer};

const SUBSCRIBER: &str = "kafka";
const PAUSE: Duration = Duration::from_millis(500);

impl Kafka {
    /// With no `stop`, only until what is due has been sent.
    pub async fn relay(&self, store: &Store, stop: Option<CancellationToken>) -> Result<()> {
        let producer = self.producer()?;
        store.subscribe(SUBSCRIBER).await?;
        let Some(stop) = stop else { return self.relay_due(store, &producer).await };
        tracing::info!("relaying link events to {}", self.topics.links);
        let for_ever = async {
            loop {
                if let Err(error) = self.relay_due(store, &producer).await {
                    tracing::error!("{error:#}");
                }
                tokio::time::sleep(PAUSE).await;
            }
        };
        stop.run_until_cancelled(for_ever).await;
        Ok(())
    }

    async fn relay_due(&self, store: &Store, producer: &Producer) -> Result<()> {
        if store.links_with_events(SUBSCRIBER, now()).await?.is_empty() {
            return Ok(());
        }
        let send = |event: LinkEvent| async move {
            let key = event.key.kv_key();
            let record =
                FutureRecord::to(&self.topics.links).key(key.as_bytes()).payload(event.body.as_bytes());
            producer.send(record).await.inspect_err(|error| tracing::warn!("{error}")).is_ok()
        };
        let outcome = store.alone("relay", store.relay(SUBSCRIBER, send)).await?;
        ensure!(
            outcome.is_none_or(|(_, held_up)| held_up == 0),
            "some link events were refused, and will be sent again"
        );
        Ok(())
    }
}
