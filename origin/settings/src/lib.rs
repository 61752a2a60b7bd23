//! Every setting of Hopline's binaries, and the process set-up that they share.
//!
//! A setting is declared once, as a clap argument with a `HOPLINE_*` variable. That makes it a flag, a
//! variable and a key in `hopline.toml`, in that order of precedence.

mod abuse;
mod bucket;
mod cache;
mod clicks;
mod file;
mod in_force;
mod kafka;
mod life;
mod limits;
mod links;
mod oidc;
mod process;
mod publishing;
mod server;
mod store;
mod text;
mod traces;

pub use abuse::{AnonymousSettings, ScreeningSettings, Treatment};
pub use bucket::BucketSettings;
pub use cache::CacheSettings;
pub use clicks::{SamplingSettings, SinkSettings};
pub use in_force::InForce;
pub use kafka::KafkaSettings;
pub use life::LifeSettings;
pub use limits::{LimitSettings, Rate};
pub use links::{Aliases, LinkSettings};
pub use oidc::OidcSettings;
pub use process::{Completions, Report, metrics, run, stop_signal};
pub use publishing::PublishingSettings;
pub use server::ServerSettings;
pub use store::{StoreSettings, mysql_url};
pub use text::read_text;
pub use traces::TraceSettings;

/// One file serves both binaries, so each must know the other's keys to tell them from typing errors.
#[derive(clap::Parser)]
struct AllSettings {
    #[command(flatten)]
    store: StoreSettings,
    #[command(flatten)]
    server: ServerSettings,
    #[command(flatten)]
    links: LinkSettings,
    #[command(flatten)]
    anonymous: AnonymousSettings,
    #[command(flatten)]
    limits: LimitSettings,
    #[command(flatten)]
    life: LifeSettings,
    #[command(flatten)]
    oidc: OidcSettings,
    #[command(flatten)]
    publishing: PublishingSettings,
    #[command(flatten)]
    sampling: SamplingSettings,
    #[command(flatten)]
    sink: SinkSettings,
    #[command(flatten)]
    bucket: BucketSettings,
    #[command(flatten)]
    kafka: KafkaSettings,
    #[command(flatten)]
    metrics: metrics::MetricsSettings,
    #[command(flatten)]
    traces: TraceSettings,
    #[command(flatten)]
    logs: process::LogSettings,
}

/// An empty secret must never count as one.
fn non_empty(value: &Option<String>) -> Option<&str> {
    value.as_deref().map(str::trim).filter(|value| !value.is_empty())
}

/// For a setting that is on or off. The bare flag means on.
trait Switch {
    fn switch(self, default: &'static str) -> Self;
}

impl Switch for clap::Arg {
    fn switch(self, default: &'static str) -> Self {
        let arg = self.action(clap::ArgAction::Set).num_args(0..=1).require_equals(true).value_name("BOOL");
        let arg = arg.value_parser(clap::builder::BoolishValueParser::new()).hide_possible_values(true);
        arg.default_value(default).default_missing_value("true")
    }
}
