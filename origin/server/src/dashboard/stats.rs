//! Clicks as a chart and breakdowns, over the range that the URL names.

use askama::Template;
use hopline_clicks::stats::{Breakdown, Counts, Dimension, Interval, Scope, Share, Stats};
use hopline_resolve::Millis;
use hopline_store::{DAY, now};
use jiff::Timestamp;

use super::form::Form;
use super::page::{count, path_of, without_scheme};
use super::session::Viewer;
use crate::app::App;
use crate::http::Problem;
use crate::stats::{Report, StatsParams};
use crate::time::Time;

/// Each with its label, and how many days it reaches back.
const RANGES: [(&str, &str, Option<i64>); 5] = [
    ("24h", "24 hours", Some(0)),
    ("7d", "7 days", Some(6)),
    ("", "30 days", Some(29)),
    ("90d", "90 days", Some(89)),
    ("all", "All time", None),
];
const SHOWN_VALUES: usize = 8;

#[derive(Template)]
#[template(path = "parts/stats.html")]
pub struct StatsPanel<'a> {
    viewer: &'a Viewer,
    query: Form,
    /// `None` if the query is refused, or the sink is down.
    report: Option<Report>,
}

impl askama::filters::HtmlSafe for StatsPanel<'_> {}

/// The same question for the page and for its CSV.
pub fn params(viewer: &Viewer, query: &Form) -> StatsParams {
    let (from, to) = (query.given("from"), query.given("to"));
    let days = RANGES.iter().find(|(name, ..)| *name == query.get("range")).map_or(Some(29), |range| range.2);
    let (from, interval) = match days {
        _ if from.is_some() || to.is_some() => {
            (from.clone(), if from == to { Interval::Hour } else { Interval::Day })
        }
        Some(0) => (Some(Time(now() - DAY).to_string()), Interval::Hour),
        days => (days.map(|days| viewer.format(now() - days * DAY, "%F")), Interval::Day),
    };
    StatsParams {
        from,
        to,
        interval: Some(interval),
        tz: Some(viewer.zone_name().into()),
        bots: Some(query.has("bots")),
        ..StatsParams::default()
    }
}

impl<'a> StatsPanel<'a> {
    pub async fn new(
        app: &App,
        viewer: &'a Viewer,
        query: &Form,
        scope: Scope,
        exists_since: Millis,
    ) -> Self {
        let params = StatsParams { limit: Some(SHOWN_VALUES), ..params(viewer, query) };
        match crate::stats::report(app, scope, exists_since, &params).await {
            Ok(report) => Self { viewer, query: query.clone(), report: Some(report) },
            Err(problem) => {
                Self { viewer, query: query.clone().refused(unavailable_in_words(problem)), report: None }
            }
        }
    }

    fn of(&self, counts: &Counts) -> u64 {
        if self.query.has("bots") { counts.bot_clicks } else { counts.clicks }
    }

    /// Each one's label, its address, and whether it is the present one.
    fn ranges(&self) -> impl Iterator<Item = (&'static str, String, bool)> {
        let mut undated = self.query.clone();
        undated.values.retain(|(name, _)| name != "from" && name != "to");
        let is_custom = self.query.has("from") || self.query.has("to");
        RANGES.into_iter().map(move |(name, label, _)| {
            (
                label,
                undated.link(&self.viewer.path, "range", name),
                !is_custom && undated.get("range") == name,
            )
        })
    }

    fn chart(&self, stats: &Stats) -> Chart {
        Chart::new(self.viewer, stats, |counts| self.of(counts))
    }
}

fn unavailable_in_words(problem: Problem) -> Problem {
    if problem.status == 503 {
        Problem::later("Clicks cannot be read right now. Try again shortly.")
    } else {
        problem
    }
}

fn heading(dimension: &Dimension) -> &'static str {
    match dimension {
        Dimension::Country => "Countries",
        Dimension::City => "Cities",
        Dimension::Referrer => "Referrers",
        Dimension::Device => "Devices",
        Dimension::Browser => "Browsers",
        Dimension::Os => "Systems",
        Dimension::EdgeLocation => "Edge locations",
    }
}

fn percent_of_top(share: &Share, breakdown: &Breakdown) -> u64 {
    100 * share.clicks / breakdown.values.first().map_or(1, |top| top.clicks.max(1))
}

#[derive(Template)]
#[template(path = "parts/chart.html")]
pub struct Chart {
    bars: Vec<(String, u64)>,
    most: u64,
}

impl askama::filters::HtmlSafe for Chart {}

impl Chart {
    pub fn new(viewer: &Viewer, stats: &Stats, of: impl Fn(&Counts) -> u64) -> Self {
        let pattern = match stats.interval {
            Interval::Minute => "%H:%M",
            Interval::Hour => "%-d %b, %H:%M",
            Interval::Day => "%-d %b %Y",
        };
        let label = |start: &str| viewer.format(start.parse().map_or(0, Timestamp::as_millisecond), pattern);
        let bars: Vec<_> =
            stats.series.iter().map(|bucket| (label(&bucket.start), of(&bucket.counts))).collect();
        Self { most: bars.iter().map(|(_, clicks)| *clicks).max().unwrap_or_default(), bars }
    }

    /// Of 100. Any click shows.
    fn height(&self, clicks: &u64) -> u64 {
        (100 * clicks).div_ceil(self.most.max(1))
    }
}

/// The points of a polyline in a box 100 wide and 24 high.
pub fn sparkline(values: &[u64]) -> String {
    let (most, steps) = (values.iter().copied().max().unwrap_or_default().max(1), values.len().max(2) - 1);
    values
        .iter()
        .enumerate()
        .map(|(index, value)| format!("{},{} ", 100 * index / steps, 22 - 20 * value / most))
        .collect()
}
