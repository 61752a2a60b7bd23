use std::path::PathBuf;

use clap::ValueEnum;
use url::Url;

use crate::clicks::http_url;

use crate::Switch;

/// What becomes of a link that is in doubt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Treatment {
    Accept,
    /// Make the link, and keep it from redirecting until an admin releases it
    Hold,
    Refuse,
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Abuse")]
pub struct ScreeningSettings {
    /// Files of domains and URLs to refuse: plain, hosts or URLhaus CSV
    #[arg(long, env = "HOPLINE_BLOCK_LISTS", value_name = "FILES", value_delimiter = ',')]
    pub block_lists: Vec<PathBuf>,

    /// Files of domains and URLs to trust
    #[arg(long, env = "HOPLINE_ALLOW_LISTS", value_name = "FILES", value_delimiter = ',')]
    pub allow_lists: Vec<PathBuf>,

    /// For a destination that is on no list
    #[arg(long, env = "HOPLINE_UNLISTED", default_value = "accept")]
    pub unlisted: Treatment,

    /// A Google Web Risk API key, to have destinations looked up there
    #[arg(long, env = "HOPLINE_WEB_RISK_KEY", value_name = "KEY", hide_env_values = true)]
    pub web_risk_key: Option<String>,

    /// Web Risk's address
    #[arg(long, env = "HOPLINE_WEB_RISK_URL", value_name = "URL", value_parser = http_url)]
    #[arg(default_value = "https://webrisk.googleapis.com/v1/uris:search")]
    pub web_risk_url: Url,

    /// For a destination that Web Risk flags
    #[arg(long, env = "HOPLINE_SUSPICIOUS", default_value = "hold")]
    pub suspicious: Treatment,

    /// For a destination that Web Risk could not be asked about
    #[arg(long, env = "HOPLINE_UNCHECKED", default_value = "hold")]
    pub unchecked: Treatment,
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Abuse")]
pub struct AnonymousSettings {
    /// Let anyone make plain links, with no key
    #[arg(long, env = "HOPLINE_ANONYMOUS", switch = "false")]
    pub anonymous: bool,

    /// A Turnstile widget's secret key, to have anonymous requests prove a solved challenge
    #[arg(long, env = "HOPLINE_TURNSTILE_SECRET", value_name = "SECRET", hide_env_values = true)]
    pub turnstile_secret: Option<String>,

    /// Where Turnstile tokens are verified
    #[arg(long, env = "HOPLINE_TURNSTILE_URL", value_name = "URL", value_parser = http_url)]
    #[arg(default_value = "https://challenges.cloudflare.com/turnstile/v0/siteverify")]
    pub turnstile_url: Url,
}
