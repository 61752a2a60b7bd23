//! Logs on stderr, as text for people or as JSON lines.

use std::fmt;
use std::io::IsTerminal;

use opentelemetry::Context;
use opentelemetry::trace::TraceContextExt;
use serde_json::json;
use tracing::{Event, Subscriber};
use tracing_serde::fields::AsMap;
use tracing_subscriber::EnvFilter;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

#[derive(Clone, Copy, Default, clap::Args)]
#[command(next_help_heading = "Monitoring")]
pub(crate) struct LogSettings {
    /// How logs are written
    #[arg(long, env = "HOPLINE_LOG_FORMAT", value_name = "FORMAT", default_value = "text", global = true)]
    log_format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

impl LogSettings {
    pub(super) fn start(self) {
        let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| "warn,hopline=info".into());
        let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
        // Its report of a failed write would panic when stderr is a file on a full disk.
        let logs = logs.log_internal_errors(false);
        match self.log_format {
            Format::Text => logs.with_ansi(std::io::stderr().is_terminal()).with_target(false).init(),
            Format::Json => logs.event_format(JsonLines).init(),
        }
    }

    /// For the error that ends the process.
    pub(super) fn last_words(self, error: &anyhow::Error) {
        match self.log_format {
            Format::Text => eprintln!("error: {error:#}"),
            Format::Json => tracing::error!("{error:#}"),
        }
    }
}

struct JsonLines;

impl<S, N> FormatEvent<S, N> for JsonLines
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        _: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let mut line = serde_json::to_value(event.field_map()).map_err(|_| fmt::Error)?;
        line["time"] = json!(jiff::Timestamp::now());
        line["level"] = json!(event.metadata().level().as_str().to_lowercase());
        let span = Context::map_current(|context| context.span().span_context().clone());
        if span.is_valid() {
            line["trace_id"] = json!(span.trace_id().to_string());
        }
        writeln!(writer, "{line}")
    }
}
