use clap::value_parser;
use url::Url;

/// A century, so that no sum with a time can overflow.
const MOST_DAYS: i64 = 36_500;

pub(crate) fn days(least: i64) -> clap::builder::RangedI64ValueParser<u32> {
    value_parser!(u32).range(least..=MOST_DAYS)
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Life cycle")]
pub struct LifeSettings {
    /// How long an expired or deleted link keeps its destination
    #[arg(long, env = "HOPLINE_PURGE_AFTER_DAYS", value_name = "DAYS", default_value_t = 30, value_parser = days(0))]
    pub purge_after_days: u32,

    /// With --reclaim-codes, how long a tombstone keeps its code
    #[arg(long, env = "HOPLINE_RECLAIM_AFTER_DAYS", value_name = "DAYS", default_value_t = 365, value_parser = days(1))]
    pub reclaim_after_days: u32,

    /// How long sampled clicks keep their raw user agent; 0 is for good
    #[arg(long, env = "HOPLINE_KEEP_USER_AGENTS_DAYS", value_name = "DAYS", default_value_t = 30, value_parser = days(0))]
    pub keep_user_agents_days: u32,

    /// How long sampled clicks are kept; 0 is for good
    #[arg(long, env = "HOPLINE_KEEP_DETAILS_DAYS", value_name = "DAYS", default_value_t = 90, value_parser = days(0))]
    pub keep_details_days: u32,

    /// How long totals are kept; 0 is for good
    #[arg(long, env = "HOPLINE_KEEP_TOTALS_DAYS", value_name = "DAYS", default_value_t = 0, value_parser = days(0))]
    pub keep_totals_days: u32,

    /// How long you keep files in the log bucket, for an erasure's status
    #[arg(long, env = "HOPLINE_LOGS_RETENTION_DAYS", value_name = "DAYS", default_value_t = 90, value_parser = days(0))]
    pub logs_retention_days: u32,

    /// How long you keep messages in Kafka, for an erasure's status
    #[arg(long, env = "HOPLINE_KAFKA_RETENTION_DAYS", value_name = "DAYS", default_value_t = 7, value_parser = days(0))]
    pub kafka_retention_days: u32,

    /// Where to send link events; several each get all
    #[arg(
        long,
        env = "HOPLINE_WEBHOOK_URL",
        value_name = "URL",
        value_delimiter = ',',
        hide_env_values = true
    )]
    #[arg(value_parser = crate::clicks::http_url)]
    pub webhook_url: Vec<Url>,

    /// The secret that signs them, as whsec_BASE64; during a rotation, two
    #[arg(
        long,
        env = "HOPLINE_WEBHOOK_SECRET",
        value_name = "SECRET",
        value_delimiter = ',',
        hide_env_values = true
    )]
    pub webhook_secret: Vec<String>,
}
