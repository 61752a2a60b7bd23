//! What `run` exports: its own progress, and the edge's health as the logs show it.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use hopline_clicks::files::Outcome;
use hopline_clicks::logpush::{EdgeTraffic, LineCounts};
use hopline_resolve::Millis;
use hopline_settings::metrics::{exported, latency};
use hopline_store::now;
use prometheus::{Gauge, Histogram, IntCounter, IntCounterVec, Opts};

/// Counters tell of now, so an older file, as in a backlog, would raise alarms about the past.
const RECENT: Millis = 3_600_000;

pub struct Metrics {
    caught_up: Age,
    newest_line: Age,
    files: IntCounterVec,
    dropped: IntCounterVec,
    clicks: IntCounter,
    sampled: IntCounter,
    sample_rate: Gauge,
    edge_requests: IntCounterVec,
    edge_duration: Histogram,
    edge_fallthroughs: IntCounter,
}

/// The time since a moment, or since the start if there has been none.
struct Age {
    gauge: Gauge,
    started: Millis,
    moment: AtomicI64,
}

impl Age {
    fn new(name: &str, help: &str) -> Self {
        Self { gauge: exported(Gauge::new(name, help)), started: now(), moment: AtomicI64::new(0) }
    }

    fn refresh(&self) {
        let moment = Some(self.moment.load(Ordering::Relaxed)).filter(|moment| *moment > 0);
        self.gauge.set((now() - moment.unwrap_or(self.started)).max(0) as f64 / 1_000.0);
    }
}

impl Metrics {
    pub fn register() -> Arc<Self> {
        let counter = |name: &str, help: &str| exported(IntCounter::new(name, help));
        // A series that is born above zero would hide its first rise.
        let by = |name: &str, help: &str, label, values: &[&str]| {
            let counters = exported(IntCounterVec::new(Opts::new(name, help), &[label]));
            values.iter().for_each(|value| counters.with_label_values(&[value]).reset());
            counters
        };
        Arc::new(Self {
            caught_up: Age::new(
                "hopline_ingest_lag_seconds",
                "Since the last look that left no file waiting",
            ),
            newest_line: Age::new("hopline_ingest_newest_line_age_seconds", "Of the newest visit counted"),
            files: by(
                "hopline_ingest_files_total",
                "Log files",
                "outcome",
                &["counted", "set_aside", "failed"],
            ),
            dropped: by(
                "hopline_ingest_dropped_lines_total",
                "Lines that are not clicks",
                "reason",
                &["too_long", "malformed", "missing_field", "bad_time"],
            ),
            clicks: counter("hopline_ingest_clicks_total", "Clicks of people and bots"),
            sampled: counter("hopline_ingest_sampled_clicks_total", "Clicks that kept their details"),
            sample_rate: exported(Gauge::new("hopline_ingest_sample_rate", "Their share in the last file")),
            edge_requests: by(
                "hopline_edge_requests_total",
                "Visits at the edge",
                "status",
                &["302", "500", "503"],
            ),
            edge_duration: latency("hopline_edge_duration_seconds", "Their time to the first byte"),
            edge_fallthroughs: counter("hopline_edge_fallthroughs_total", "Those that asked the origin"),
        })
    }

    pub fn refresh(&self) {
        self.caught_up.refresh();
        self.newest_line.refresh();
    }

    pub fn caught_up_to(&self, time: Millis) {
        self.caught_up.moment.store(time, Ordering::Relaxed);
    }

    pub fn add(&self, outcome: &hopline_clicks::Result<Outcome>) {
        let name = match outcome {
            Ok(Outcome::Counted(lines, traffic)) => {
                self.add_lines(lines);
                self.add_traffic(traffic);
                "counted"
            }
            Ok(Outcome::SetAside(_)) => "set_aside",
            Ok(Outcome::Left(_)) => return,
            Err(_) => "failed",
        };
        self.files.with_label_values(&[name]).inc();
    }

    fn add_lines(&self, lines: &LineCounts) {
        self.clicks.inc_by(lines.clicks);
        self.sampled.inc_by(lines.sampled);
        if lines.clicks > 0 {
            self.sample_rate.set(lines.sampled as f64 / lines.clicks as f64);
        }
        for (reason, count) in &lines.dropped {
            self.dropped.with_label_values(&[hopline_store::sql::name(reason)]).inc_by(*count);
        }
    }

    fn add_traffic(&self, traffic: &EdgeTraffic) {
        let Some(newest) = traffic.newest else { return };
        self.newest_line.moment.fetch_max(newest.min(now()), Ordering::Relaxed);
        if newest < now() - RECENT {
            return;
        }
        for (status, count) in &traffic.statuses {
            self.edge_requests.with_label_values(&[status.min(&999).to_string()]).inc_by(*count);
        }
        self.edge_fallthroughs.inc_by(traffic.fallthroughs);
        let durations = self.edge_duration.local();
        for (millis, count) in traffic.durations.iter().enumerate() {
            (0..*count).for_each(|_| durations.observe(millis as f64 / 1_000.0));
        }
        durations.flush();
    }
}
