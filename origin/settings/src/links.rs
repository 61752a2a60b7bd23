use clap::{ValueEnum, value_parser};
use url::Url;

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
    #[arg(long, env = "HOPLINE_ALLOW_PRIVATE_HOSTS", value_name = "BOOL", default_value = "false")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true", action = clap::ArgAction::Set)]
    #[arg(value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    pub allow_private_hosts: bool,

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
