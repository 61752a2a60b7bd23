//! Kafka: the topics, and the clients that use them.

mod consume;
mod lag;
mod produce;
mod relay;
mod tail;

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
pub use consume::Region;
use hopline_settings::KafkaSettings;
pub use produce::Producer;
use rdkafka::ClientConfig;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::client::DefaultClientContext;
use rdkafka::config::FromClientConfig;
use rdkafka::error::KafkaError;
use rdkafka::types::RDKafkaErrorCode;
pub use tail::TailOptions;

/// librdkafka reports a refused login or certificate to these callers only as a timeout.
const UNREACHABLE: &str =
    "cannot use Kafka; check `kafka_brokers`, the password, and for TLS `ssl.ca.location`";

const ADMIN_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
struct Topics {
    clicks: String,
    eu_clicks: Option<String>,
    totals: String,
    links: String,
    dead_letters: String,
}

impl Topics {
    fn all(&self) -> impl Iterator<Item = &String> {
        [&self.clicks, &self.totals, &self.links, &self.dead_letters].into_iter().chain(&self.eu_clicks)
    }
}

pub struct Kafka {
    settings: KafkaSettings,
    topics: Topics,
}

impl Kafka {
    pub fn new(settings: KafkaSettings) -> Result<Self> {
        ensure!(!settings.kafka_brokers.is_empty(), "set `kafka_brokers` to a broker's HOST:PORT");
        let topic = |name| format!("{}.{name}", settings.kafka_prefix);
        let topics = Topics {
            clicks: topic("clicks"),
            eu_clicks: settings.kafka_eu_topic.then(|| topic("clicks-eu")),
            totals: topic("totals"),
            links: topic("links"),
            dead_letters: topic("dead-letters"),
        };
        Ok(Self { settings, topics })
    }

    /// The user's properties outrank `defaults`. Nothing outranks `fixed`, which correctness rests on.
    fn client<T: FromClientConfig>(&self, defaults: &[(&str, &str)], fixed: &[(&str, &str)]) -> Result<T> {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", self.settings.kafka_brokers.join(","));
        config.set("client.id", "hopline-ingest").set("enable.metrics.push", "false");
        for (name, value) in [defaults, &self.settings.properties()?, fixed].concat() {
            config.set(name, value);
        }
        config.create().map_err(|error| match error {
            // Its own text would show the value, which may be a secret.
            KafkaError::ClientConfig(_, cause, name, _) => {
                anyhow::anyhow!("the Kafka property {name} is wrong: {cause}")
            }
            error => error.into(),
        })
    }

    /// Asks for every topic at once, since asking for one by name may create it.
    pub fn check_topics(&self) -> Result<String> {
        let admin: AdminClient<DefaultClientContext> = self.client(&[], &[])?;
        let cluster = admin.inner().fetch_metadata(None, ADMIN_TIMEOUT).context(UNREACHABLE)?;
        let is_absent = |name: &&str| cluster.topics().iter().all(|topic| topic.name() != *name);
        let absent: Vec<_> = self.topics.all().map(String::as_str).filter(is_absent).collect();
        ensure!(
            absent.is_empty(),
            "there is no topic {}; run `hopline-ingest create-topics`, or check `kafka_prefix` and the user's rights",
            absent.join(", ")
        );
        Ok(format!("every topic exists, on {} brokers", cluster.brokers().len()))
    }

    pub async fn create_topics(&self, partitions: i32, replication: i32) -> Result<()> {
        let admin: AdminClient<DefaultClientContext> = self.client(&[], &[])?;
        let names = self.topics.all();
        let topics: Vec<_> =
            names.map(|name| NewTopic::new(name, partitions, TopicReplication::Fixed(replication))).collect();
        let options = AdminOptions::new().request_timeout(Some(ADMIN_TIMEOUT));
        for outcome in admin.create_topics(&topics, &options).await.context(UNREACHABLE)? {
            match outcome {
                Ok(name) => println!("Created {name}"),
                Err((name, RDKafkaErrorCode::TopicAlreadyExists)) => println!("{name} exists already"),
                Err((name, error)) => bail!("cannot create {name}: {error}"),
            }
        }
        Ok(())
    }
}
