use std::net::SocketAddr;

use crate::non_empty;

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

    /// A MaxMind-format database, for the country of visits that do not come through the edge
    #[arg(long, env = "HOPLINE_GEOIP_FILE", value_name = "FILE")]
    pub geoip_file: Option<std::path::PathBuf>,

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

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    text.replacen("localhost:", "127.0.0.1:", 1)
        .parse()
        .map_err(|_| "give an address and a port, such as 0.0.0.0:8080")
}
