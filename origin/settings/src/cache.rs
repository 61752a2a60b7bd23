use url::Url;

use crate::Switch;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Shared cache")]
pub struct CacheSettings {
    /// Valkey or Redis, as redis://:PASSWORD@HOST:PORT, or rediss:// for TLS; for a cluster, some of its nodes
    #[arg(long, env = "HOPLINE_CACHE_URL", value_name = "URL", value_delimiter = ',', hide_env_values = true, value_parser = cache_url)]
    pub cache_url: Vec<Url>,

    /// Whether it is a cluster
    #[arg(long, env = "HOPLINE_CACHE_CLUSTER", switch = "false")]
    pub cache_cluster: bool,

    /// How long a request waits for it
    #[arg(long, env = "HOPLINE_CACHE_TIMEOUT_MS", value_name = "MS", default_value_t = 50)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    pub cache_timeout_ms: u16,
}

fn cache_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(&text.strip_prefix("valkey").map_or(text.into(), |rest| format!("redis{rest}")));
    url.ok()
        .filter(|url| matches!(url.scheme(), "redis" | "rediss"))
        .ok_or("give a URL such as redis://127.0.0.1:6379")
}
