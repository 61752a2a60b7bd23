use askama::Template;
use hopline_clicks::stats::Interval;
use hopline_store::now;

use super::form::Form;
use super::page::{Page, count, show};
use super::session::Viewer;
use super::stats::{self, Chart, StatsPanel};
use crate::app::AppState;
use crate::stats::{StatsParams, csv_response, report, scope_of};
use crate::time::Time;

const RECENT_MINUTES: i64 = 30;

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview<'a> {
    viewer: &'a Viewer,
    stats: StatsPanel<'a>,
    /// The last minutes' clicks, unless the sink is down.
    recent: Option<(u64, Chart)>,
}

pub async fn overview(app: AppState, viewer: Viewer, query: Form) -> Page {
    let scope = || scope_of(&viewer.caller, query.given("owner").as_deref());
    if query.get("format") == "csv" {
        let params = stats::params(&viewer, &query);
        return Ok(csv_response(&report(&app, scope()?, now(), &params).await?, &params)?);
    }
    let from = Some(Time(now() - (RECENT_MINUTES - 1) * 60_000).to_string());
    let lately =
        StatsParams { from, interval: Some(Interval::Minute), limit: Some(1), ..StatsParams::default() };
    let recent = report(&app, scope()?, now(), &lately).await.ok();
    let recent = recent.map(|report| {
        (report.stats.total.clicks, Chart::new(&viewer, &report.stats, |counts| counts.clicks))
    });
    show(&Overview {
        viewer: &viewer,
        stats: StatsPanel::new(&app, &viewer, &query, scope()?, now()).await,
        recent,
    })
}
