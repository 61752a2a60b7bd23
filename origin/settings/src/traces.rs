use std::num::NonZeroU32;

use url::Url;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Monitoring")]
pub struct TraceSettings {
    /// An OpenTelemetry collector that takes OTLP over HTTP, such as http://127.0.0.1:4318
    #[arg(long, env = "HOPLINE_OTLP_URL", value_name = "URL", hide_env_values = true, value_parser = crate::clicks::http_url)]
    pub otlp_url: Option<Url>,

    /// Of the requests that do not come through the Worker, trace one in this many
    #[arg(long, env = "HOPLINE_TRACE_ONE_IN", value_name = "NUMBER", default_value = "100")]
    pub trace_one_in: NonZeroU32,
}
