//! How far the consumer is behind. The brokers are asked, so that it rises while the consumer is stuck too.

use std::collections::BTreeMap;
use std::time::Duration;

use hopline_settings::metrics::exported;
use prometheus::{IntGaugeVec, Opts};
use rdkafka::Offset;
use rdkafka::consumer::{Consumer, StreamConsumer};
use rdkafka::error::KafkaResult;

const TIMEOUT: Duration = Duration::from_secs(2);

pub fn gauge(topics: &[&str]) -> IntGaugeVec {
    let options =
        Opts::new("hopline_consumer_lag_messages", "Not yet in the sink, of this process's partitions");
    let gauge = exported(IntGaugeVec::new(options, &["topic"]));
    topics.iter().for_each(|topic| gauge.with_label_values(&[topic]).set(0));
    gauge
}

/// Blocks. After an error the gauge keeps its values.
pub fn refresh(gauge: &IntGaugeVec, consumer: &StreamConsumer) -> KafkaResult<()> {
    let mut lags: BTreeMap<_, _> =
        consumer.subscription()?.elements().iter().map(|at| (at.topic().to_owned(), 0)).collect();
    for at in consumer.committed(TIMEOUT)?.elements() {
        let (first, end) = consumer.fetch_watermarks(at.topic(), at.partition(), TIMEOUT)?;
        let next = if let Offset::Offset(next) = at.offset() { next.max(first) } else { first };
        *lags.entry(at.topic().into()).or_default() += (end - next).max(0);
    }
    lags.into_iter().for_each(|(topic, lag)| gauge.with_label_values(&[topic]).set(lag));
    Ok(())
}
