//! A span for each statement of a traced request. Its text holds no values, so no span holds users' data.

use opentelemetry::global::{self, BoxedSpan};
use opentelemetry::trace::{Span, SpanKind, Status, TraceContextExt, Tracer};
use opentelemetry::{Context, KeyValue};

use crate::Result;

const LONGEST_TEXT: usize = 1_000;

pub(super) struct QuerySpan(Option<Box<BoxedSpan>>);

impl QuerySpan {
    pub fn start(text: &str) -> Self {
        let start = || {
            let (tracer, verb) =
                (global::tracer("hopline"), text.split_whitespace().next().unwrap_or_default());
            let text =
                KeyValue::new("db.query.text", text[..text.floor_char_boundary(LONGEST_TEXT)].to_owned());
            let span = tracer.span_builder(verb.to_owned()).with_kind(SpanKind::Client);
            Box::new(span.with_attributes([text]).start(&tracer))
        };
        Self(Context::map_current(|context| context.span().is_recording()).then(start))
    }

    pub fn end<T>(self, outcome: Result<T>) -> Result<T> {
        // The database's own message may quote a value.
        if let (Some(mut span), Err(_)) = (self.0, &outcome) {
            span.set_status(Status::error(""));
        }
        outcome
    }
}
