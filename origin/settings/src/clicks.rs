use hopline_clicks::{Sampling, Sink};
use hopline_store::Store;
use url::Url;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Clicks")]
pub struct SamplingSettings {
    /// How many clicks of each link in each log file all keep their details; 0 samples at a flat rate
    #[arg(long, env = "HOPLINE_KEEP_FIRST", value_name = "CLICKS", default_value_t = Sampling::default().keep_first)]
    keep_first: u32,

    /// The share of the other clicks that keep their details, as 0.01 or 1%
    #[arg(long, env = "HOPLINE_SAMPLE_RATE", value_name = "RATE", default_value = "0.01", value_parser = one_in)]
    sample_rate: u32,
}

impl SamplingSettings {
    pub fn sampling(&self) -> Sampling {
        Sampling { keep_first: self.keep_first, one_in: self.sample_rate }
    }
}

/// Weights are whole numbers, so that every sink and consumer sums them to the same figure.
fn one_in(text: &str) -> Result<u32, &'static str> {
    let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |percent| (percent, 100.0));
    let weight = whole / number.trim().parse::<f64>().unwrap_or_default();
    if (1.0..=Sampling::HEAVIEST.into()).contains(&weight) && (weight / weight.round() - 1.0).abs() < 0.002 {
        Ok(weight.round() as u32)
    } else {
        Err("give one in a whole number, such as 1, 0.5, 0.05 or 0.01")
    }
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Clicks")]
pub struct SinkSettings {
    /// Keep clicks in ClickHouse, at http(s)://USER:PASSWORD@HOST:PORT/DATABASE, rather than in the store
    #[arg(long, env = "HOPLINE_CLICKHOUSE_URL", value_name = "URL", hide_env_values = true, value_parser = http_url)]
    clickhouse_url: Option<Url>,

    /// A ClickHouse of their own for sampled clicks from the EU
    #[arg(long, env = "HOPLINE_EU_CLICKHOUSE_URL", value_name = "URL", hide_env_values = true, value_parser = http_url)]
    eu_clickhouse_url: Option<Url>,
}

impl SinkSettings {
    pub fn open(&self, store: &Store) -> Sink {
        Sink::new(store.clone(), self.clickhouse_url.as_ref(), self.eu_clickhouse_url.as_ref())
    }
}

pub(crate) fn http_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or("give a URL that starts with http:// or https://")
}
