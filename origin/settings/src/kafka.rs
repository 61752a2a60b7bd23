use crate::Switch;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Kafka")]
pub struct KafkaSettings {
    /// The brokers to start from, as HOST:PORT
    #[arg(long, env = "HOPLINE_KAFKA_BROKERS", value_name = "LIST", value_delimiter = ',')]
    pub kafka_brokers: Vec<String>,

    /// librdkafka properties, separated by semicolons, such as security.protocol=sasl_ssl
    #[arg(long, env = "HOPLINE_KAFKA_PROPERTIES", value_name = "NAME=VALUE", hide_env_values = true)]
    kafka_properties: Vec<String>,

    /// The SASL password, which may hold any character
    #[arg(long, env = "HOPLINE_KAFKA_PASSWORD", value_name = "SECRET", hide_env_values = true)]
    kafka_password: Option<String>,

    /// What the names of the topics and of the consumer group start with
    #[arg(long, env = "HOPLINE_KAFKA_PREFIX", value_name = "NAME", default_value = "hopline")]
    pub kafka_prefix: String,

    /// Give sampled clicks from the EU a topic of their own
    #[arg(long, env = "HOPLINE_KAFKA_EU_TOPIC", switch = "false")]
    pub kafka_eu_topic: bool,
}

impl KafkaSettings {
    pub fn properties(&self) -> anyhow::Result<Vec<(&str, &str)>> {
        let entries = self
            .kafka_properties
            .iter()
            .flat_map(|list| list.split(';'))
            .filter(|entry| !entry.trim().is_empty());
        let properties = entries.map(|entry| match entry.split_once('=') {
            Some((name, value)) => Ok((name.trim(), value.trim())),
            // The entry is not quoted: it may be part of a secret.
            None => anyhow::bail!("each entry of `kafka_properties` must be NAME=VALUE"),
        });
        properties
            .chain(self.kafka_password.as_deref().map(|password| Ok(("sasl.password", password))))
            .collect()
    }
}
