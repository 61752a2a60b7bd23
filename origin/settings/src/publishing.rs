use hopline_kv_sync::Namespace;

use crate::non_empty;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Workers KV")]
pub struct PublishingSettings {
    /// The base URL of the KV namespace to publish to
    #[arg(long, env = "HOPLINE_KV_URL", value_name = "URL")]
    pub kv_url: Option<Namespace>,

    /// A Cloudflare API token that may edit Workers KV
    #[arg(long, env = "HOPLINE_KV_TOKEN", value_name = "TOKEN", hide_env_values = true)]
    kv_token: Option<String>,
}

impl PublishingSettings {
    pub fn token(&self) -> Option<&str> {
        non_empty(&self.kv_token)
    }
}
