use std::net::{IpAddr, SocketAddr};

use ipnet::IpNet;

use crate::{Switch, non_empty};

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Server")]
pub struct ServerSettings {
    /// The address and port to listen on
    #[arg(long, env = "HOPLINE_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8080", value_parser = address)]
    pub listen: SocketAddr,

    /// The Worker's EDGE_SECRET
    #[arg(long, env = "HOPLINE_EDGE_SECRET", value_name = "SECRET", hide_env_values = true)]
    edge_secret: Option<String>,

    /// A former edge secret, still accepted while the Worker moves to the new one
    #[arg(long, env = "HOPLINE_EDGE_SECRET_PREVIOUS", value_name = "SECRET", hide_env_values = true)]
    edge_secret_previous: Option<String>,

    /// Refuse requests that lack the edge secret, but for /-/health, /-/ready and /-/edge
    #[arg(long, env = "HOPLINE_REQUIRE_EDGE_SECRET", switch = "false")]
    pub require_edge_secret: bool,

    /// The proxies whose X-Forwarded-For is believed, as addresses or networks
    #[arg(long, env = "HOPLINE_TRUSTED_PROXIES", value_name = "LIST", value_delimiter = ',', value_parser = network)]
    pub trusted_proxies: Vec<IpNet>,

    /// How long browsers keep to HTTPS, if the public URL has it; 0 sends no HSTS header
    #[arg(long, env = "HOPLINE_HSTS_SECONDS", value_name = "SECONDS", default_value_t = hopline_resolve::DEFAULT_HSTS_SECONDS)]
    pub hsts_seconds: u32,

    /// A MaxMind-format database, for the country of visits that do not come through the edge
    #[arg(long, env = "HOPLINE_GEOIP_FILE", value_name = "FILE")]
    pub geoip_file: Option<std::path::PathBuf>,

    /// A MySQL replica to read links from for redirects
    #[arg(long, env = "HOPLINE_REPLICA_URL", value_name = "URL", hide_env_values = true, value_parser = crate::mysql_url)]
    pub replica_url: Option<url::Url>,

    /// Run the background jobs. Without them, run `hopline job` on a schedule
    #[arg(long, env = "HOPLINE_JOBS", switch = "true")]
    pub jobs: bool,

    /// How many visits may wait for the store before more get 503. API requests get it from a quarter of that
    #[arg(long, env = "HOPLINE_MAX_PENDING", value_name = "REQUESTS", default_value_t = 4096)]
    #[arg(value_parser = clap::value_parser!(u32).range(4..))]
    pub max_pending: u32,

    /// How many connections may be open before the longest unused are closed
    #[arg(long, env = "HOPLINE_MAX_CONNECTIONS", value_name = "NUMBER", default_value_t = 10_000)]
    #[arg(value_parser = clap::value_parser!(u32).range(16..))]
    pub max_connections: u32,

    /// The most memory that cached links may take
    #[arg(long, env = "HOPLINE_CACHE_MEGABYTES", value_name = "MB", default_value_t = 64)]
    pub cache_megabytes: u32,
}

impl ServerSettings {
    pub fn edge_secrets(&self) -> Vec<String> {
        [&self.edge_secret, &self.edge_secret_previous]
            .into_iter()
            .filter_map(non_empty)
            .map(Into::into)
            .collect()
    }
}

pub(crate) fn address(text: &str) -> Result<SocketAddr, &'static str> {
    text.replacen("localhost:", "127.0.0.1:", 1)
        .parse()
        .map_err(|_| "give an address and a port, such as 0.0.0.0:8080")
}

fn network(text: &str) -> Result<IpNet, &'static str> {
    let text = text.trim();
    let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
    network.map_err(|_| "give an address or a network, such as 127.0.0.1 or 10.0.0.0/8")
}
