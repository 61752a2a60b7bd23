//! W3C trace context in, OTLP out. The Worker samples its own requests, and is believed only with its secret.

use std::collections::HashMap;

use anyhow::{Context as _, Result};
use axum::response::Response;
use hopline_resolve::header::TRACE_PARENT;
use hopline_settings::TraceSettings;
use http::request::Parts;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{SpanKind, Status, TraceContextExt, Tracer};
use opentelemetry::{Context, KeyValue, global};
use opentelemetry_otlp::{SpanExporter, WithExportConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::SdkTracerProvider;

use super::Purpose;
use crate::http::Arrival;

pub struct Tracing {
    exporter: Option<SdkTracerProvider>,
    one_in: u32,
}

impl Tracing {
    pub fn start(settings: &TraceSettings) -> Result<Self> {
        let exporter = settings.otlp_url.as_ref().map(|url| {
            let base = url.as_str().trim_end_matches('/').trim_end_matches("/v1/traces");
            let spans =
                SpanExporter::builder().with_http().with_endpoint(format!("{base}/v1/traces")).build();
            let mut resource = Resource::builder()
                .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")));
            if std::env::var_os("OTEL_SERVICE_NAME").is_none() {
                resource = resource.with_service_name("hopline");
            }
            let provider = SdkTracerProvider::builder().with_resource(resource.build());
            spans.map(|spans| provider.with_batch_exporter(spans).build()).context("cannot use `otlp_url`")
        });
        let exporter =
            exporter.transpose()?.inspect(|provider| global::set_tracer_provider(provider.clone()));
        Ok(Self { exporter, one_in: settings.trace_one_in.get() })
    }

    /// `None` unless the request is sampled. With no exporter the Worker's id still reaches the logs.
    pub fn start_span(&self, request: &Parts, arrival: Arrival, purpose: Purpose) -> Option<Context> {
        let parent = if arrival == Arrival::Edge {
            let header = request.headers.get(TRACE_PARENT)?.to_str().ok()?;
            TraceContextPropagator::new()
                .extract(&HashMap::from([(TRACE_PARENT.to_owned(), header.to_owned())]))
        } else if self.exporter.is_some() && purpose != Purpose::Service && rand::random_ratio(1, self.one_in)
        {
            Context::new()
        } else {
            return None;
        };
        let (tracer, route) = (global::tracer("hopline"), purpose.route());
        let method = format!("{:.16}", request.method.as_str());
        let span = tracer.span_builder(format!("{method} {route}")).with_kind(SpanKind::Server);
        let span = span.with_attributes([
            KeyValue::new("http.request.method", method),
            KeyValue::new("http.route", route),
        ]);
        Some(parent.with_span(span.start_with_context(&tracer, &parent)))
    }

    /// Sends the spans that are still held.
    pub async fn stop(&self) {
        if let Some(exporter) = self.exporter.clone()
            && let Ok(Err(error)) = tokio::task::spawn_blocking(move || exporter.shutdown()).await
        {
            tracing::warn!("the last spans were not sent: {error}");
        }
    }
}

pub fn end_span(context: &Context, response: &Response) {
    let span = context.span();
    span.set_attribute(KeyValue::new("http.response.status_code", i64::from(response.status().as_u16())));
    if response.status().is_server_error() {
        span.set_status(Status::error(""));
    }
    span.end();
}
