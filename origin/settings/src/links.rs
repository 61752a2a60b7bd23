use clap::{ValueEnum, value_parser};
use url::Url;

use crate::Switch;

/// Each of these runs code or reads files on the visitor's machine.
const FORBIDDEN_SCHEMES: [&str; 4] = ["javascript", "data", "vbscript", "file"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Aliases {
    /// 4 to 20 characters with a - or _, which keeps them apart from generated codes
    Separated,
    /// 1 to 64 characters
    Any,
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Links")]
pub struct LinkSettings {
    /// What short URLs start with, such as https://go.example.com [default: the server's address]
    #[arg(long, env = "HOPLINE_PUBLIC_URL", value_name = "URL", value_parser = origin_of)]
    pub public_url: Option<String>,

    /// Which aliases are accepted
    #[arg(long, env = "HOPLINE_ALIASES", default_value = "separated")]
    pub aliases: Aliases,

    /// The longest destination, up to 8192
    #[arg(long, env = "HOPLINE_MAX_URL_BYTES", value_name = "BYTES", default_value_t = 2048)]
    #[arg(value_parser = value_parser!(u16).range(32..=8192))]
    pub max_url_bytes: u16,

    /// Schemes to accept besides http and https, such as tel,mailto
    #[arg(long, env = "HOPLINE_ALLOW_SCHEMES", value_name = "LIST", value_delimiter = ',', value_parser = scheme)]
    pub allow_schemes: Vec<String>,

    /// Accept destinations on private and loopback addresses
    #[arg(long, env = "HOPLINE_ALLOW_PRIVATE_HOSTS", switch = "false")]
    pub allow_private_hosts: bool,

    /// How long a new link lasts if it is given no expiry [default: for good]
    #[arg(long, env = "HOPLINE_DEFAULT_LIFETIME_DAYS", value_name = "DAYS", value_parser = crate::life::days(1))]
    pub default_lifetime_days: Option<u32>,

    /// Give the codes of old tombstones to new links. Whatever still prints one then leads to the new link
    #[arg(long, env = "HOPLINE_RECLAIM_CODES", switch = "false")]
    pub reclaim_codes: bool,

    #[command(flatten)]
    pub cache: crate::CacheSettings,

    #[command(flatten)]
    pub screening: crate::ScreeningSettings,
}

fn scheme(text: &str) -> Result<String, &'static str> {
    let scheme = text.trim().trim_end_matches([':', '/']).to_ascii_lowercase();
    if FORBIDDEN_SCHEMES.contains(&scheme.as_str()) {
        Err("this scheme can never be allowed")
    } else {
        Ok(scheme)
    }
}

fn origin_of(text: &str) -> Result<String, &'static str> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("give a URL such as https://go.example.com")?;
    let origin = url.origin().ascii_serialization();
    if url.as_str().trim_end_matches('/') == origin {
        Ok(origin)
    } else {
        Err("give only a scheme and a host; codes are served from the root")
    }
}
