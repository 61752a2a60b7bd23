//! librdkafka's mock cluster or, with `HOPLINE_TEST_DURABLE_BROKER` set, Tansu on disk.

use std::process::Command;
use std::time::{Duration, Instant};

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::message::OwnedMessage;
use rdkafka::mocking::MockCluster;
use rdkafka::producer::{DefaultProducerContext, FutureProducer, FutureRecord};
use rdkafka::{ClientConfig, Offset, TopicPartitionList};
use tempfile::TempDir;

use crate::{Origin, PATIENCE, Process, free_port, hopline_command, stdout_of};

pub const CLICKS: &str = "hopline.clicks";
pub const EU_CLICKS: &str = "hopline.clicks-eu";
pub const LINKS: &str = "hopline.links";
pub const TOTALS: &str = "hopline.totals";
pub const DEAD_LETTERS: &str = "hopline.dead-letters";
const PARTITIONS: i32 = 3;

pub struct Broker {
    pub address: String,
    kind: Kind,
}

enum Kind {
    Mock(MockCluster<'static, DefaultProducerContext>),
    Durable { process: Process, port: u16, folder: TempDir },
}

impl Broker {
    pub async fn start() -> Self {
        if std::env::var_os("HOPLINE_TEST_DURABLE_BROKER").is_none() {
            let cluster = MockCluster::new(1).unwrap();
            for topic in [CLICKS, EU_CLICKS, TOTALS, LINKS, DEAD_LETTERS] {
                cluster.create_topic(topic, PARTITIONS, 1).unwrap();
            }
            return Self { address: cluster.bootstrap_servers(), kind: Kind::Mock(cluster) };
        }
        Self::durable().await
    }

    pub async fn durable() -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        let (process, address) = (tansu(port, &folder).await, format!("127.0.0.1:{port}"));
        let mut create = hopline_command("hopline-ingest", folder.path());
        create.args([
            "create-topics",
            "--kafka-eu-topic",
            "--replication",
            "1",
            "--kafka-brokers",
            &address,
            "--partitions",
        ]);
        stdout_of(create.arg(PARTITIONS.to_string()));
        Self { address, kind: Kind::Durable { process, port, folder } }
    }

    /// With short timeouts, so that a test need not wait long for a failure to be noticed.
    pub fn attach(&self, origin: &mut Origin) {
        origin.set("HOPLINE_KAFKA_BROKERS", &self.address);
        let timeouts = "message.timeout.ms=5000; session.timeout.ms=4000; heartbeat.interval.ms=500";
        // Tansu stops storing when an idempotent producer outlives its restart. The sinks do not need one.
        let idempotence = matches!(self.kind, Kind::Mock(_));
        let properties =
            format!("{timeouts}; reconnect.backoff.max.ms=500; enable.idempotence={idempotence}");
        origin.set("HOPLINE_KAFKA_PROPERTIES", &properties);
    }

    /// The mock cluster has none.
    pub fn process(&mut self) -> Option<&mut Process> {
        match &mut self.kind {
            Kind::Mock(_) => None,
            Kind::Durable { process, .. } => Some(process),
        }
    }

    pub fn stop(&mut self) {
        match &mut self.kind {
            Kind::Mock(cluster) => cluster.broker_down(1).unwrap(),
            Kind::Durable { process, .. } => process.kill(),
        }
    }

    pub async fn resume(&mut self) {
        match &mut self.kind {
            Kind::Mock(cluster) => cluster.broker_up(1).unwrap(),
            Kind::Durable { process, port, folder } => *process = tansu(*port, folder).await,
        }
    }

    pub async fn produce(&self, topic: &str, payload: &str) {
        let producer: FutureProducer = self.config().create().unwrap();
        producer.send(FutureRecord::to(topic).key("key").payload(payload), PATIENCE).await.unwrap();
    }

    /// Everything that is on the topic now.
    pub fn messages(&self, topic: &str) -> Vec<OwnedMessage> {
        let consumer = self.consumer();
        consumer.assign(&partitions(&[topic], Offset::Beginning)).unwrap();
        let (mut messages, mut ended, started) =
            (Vec::new(), std::collections::HashSet::new(), Instant::now());
        while ended.len() < PARTITIONS as usize {
            assert!(started.elapsed() < PATIENCE, "{topic} never ended");
            match consumer.poll(Duration::from_millis(100)) {
                Some(Err(KafkaError::PartitionEOF(partition))) => drop(ended.insert(partition)),
                Some(message) => messages.push(message.unwrap().detach()),
                None => {}
            }
        }
        messages
    }

    /// Whether `hopline-ingest consume` has committed all that was produced.
    pub fn is_consumed(&self) -> bool {
        let consumer = self.consumer();
        let committed =
            consumer.committed_offsets(partitions(&[CLICKS, TOTALS], Offset::Invalid), PATIENCE).unwrap();
        committed.elements().iter().all(|at| {
            let (_, end) = consumer.fetch_watermarks(at.topic(), at.partition(), PATIENCE).unwrap();
            at.offset().to_raw().unwrap().max(0) >= end
        })
    }

    fn consumer(&self) -> BaseConsumer {
        let mut config = self.config();
        config
            .set("group.id", "hopline.sink")
            .set("enable.auto.commit", "false")
            .set("enable.partition.eof", "true");
        config.create().unwrap()
    }

    fn config(&self) -> ClientConfig {
        ClientConfig::new()
            .set("bootstrap.servers", &self.address)
            .set("enable.metrics.push", "false")
            .clone()
    }
}

fn partitions(topics: &[&str], offset: Offset) -> TopicPartitionList {
    let all = topics
        .iter()
        .flat_map(|topic| (0..PARTITIONS).map(|partition| ((topic.to_string(), partition), offset)));
    TopicPartitionList::from_topic_map(&all.collect()).unwrap()
}

async fn tansu(port: u16, folder: &TempDir) -> Process {
    let url = format!("tcp://127.0.0.1:{port}");
    let mut tansu = Command::new("tansu");
    tansu.current_dir(folder).args(["broker", "--storage-engine", "sqlite://broker.db"]);
    Process::listening(tansu.args(["--listener-url", &url, "--advertised-listener-url", &url]), port).await
}
