//! A question about clicks and its answer, for the API and the dashboard alike.

use axum::response::{IntoResponse, Response};
use hopline_clicks::stats::{Counts, Interval, Period, Request, Scope, Stats};
use hopline_resolve::{LinkKey, Millis};
use http::StatusCode;
use http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::app::App;
use crate::http::Problem;
use crate::keys::Caller;

const DEFAULT_LIMIT: usize = 100;
const LARGEST_LIMIT: usize = 10_000;

#[derive(Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct StatsParams {
    /// A date or an RFC 3339 time. By default: all time by day, 31 days by hour, 24 hours by minute.
    pub from: Option<String>,
    /// A date, which is included, or a time, which is not. By default, now.
    pub to: Option<String>,
    #[param(inline)]
    pub interval: Option<Interval>,
    /// An IANA time zone. By default, UTC.
    pub tz: Option<String>,
    /// Break bots' clicks down rather than people's.
    pub bots: Option<bool>,
    /// The most values in each breakdown, and the most top links.
    #[param(minimum = 1, maximum = 10000, default = 100)]
    pub limit: Option<usize>,
    #[param(inline)]
    pub format: Option<Format>,
    /// For one link: its domain.
    pub domain: Option<String>,
    /// Across links: whose. By default the key's owner, or everyone for an admin key.
    pub owner: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Json,
    Csv,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    #[serde(flatten)]
    pub stats: Stats,
    /// Only across links. Most clicked first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub top_links: Option<Vec<TopLink>>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct TopLink {
    short_code: String,
    pub short_url: String,
    domain: Option<String>,
    #[serde(flatten)]
    pub counts: Counts,
}

impl TopLink {
    pub fn key(&self) -> LinkKey {
        LinkKey::new(&self.short_code, self.domain.as_deref().unwrap_or_default())
    }
}

/// Across links: those of `owner`, or else all that the caller sees.
pub fn scope_of(caller: &Caller, owner: Option<&str>) -> Result<Scope, Problem> {
    match owner.or(caller.confined_to()) {
        Some(owner) if caller.sees(owner) => Ok(Scope::Owner(owner.into())),
        Some(_) => Err(Problem::new(
            StatusCode::FORBIDDEN,
            "insufficient_scope",
            "Another owner's stats need a key with scope admin.",
        )),
        None => Ok(Scope::Everyone),
    }
}

pub async fn report(
    app: &App,
    scope: Scope,
    exists_since: Millis,
    params: &StatsParams,
) -> Result<Report, Problem> {
    let invalid = |(field, detail): (&str, String)| Problem::invalid("invalid_query", field, detail);
    let limit = params.limit.unwrap_or(DEFAULT_LIMIT);
    if !(1..=LARGEST_LIMIT).contains(&limit) {
        return Err(invalid(("limit", format!("limit must be 1 to {LARGEST_LIMIT}."))));
    }
    let span = [&params.from, &params.to, &params.tz].map(Option::as_deref);
    let period = Period::parse(span, params.interval.unwrap_or_default(), exists_since, hopline_store::now());
    let across_links = !matches!(scope, Scope::Link(_));
    let request =
        Request { scope, period: period.map_err(invalid)?, bots: params.bots.unwrap_or_default(), limit };
    let mut stats = app.clicks.stats(request).await?;
    let top_links = stats.top_links.drain(..).map(|(key, counts)| TopLink {
        short_url: app.links.short_url(&key),
        short_code: key.code,
        domain: Some(key.domain).filter(|domain| !domain.is_empty()),
        counts,
    });
    Ok(Report { top_links: Some(top_links.collect()).filter(|_| across_links), stats })
}

pub fn csv_response(report: &Report, params: &StatsParams) -> Result<Response, Problem> {
    let headers = [
        (CONTENT_TYPE, "text/csv; charset=utf-8"),
        (CONTENT_DISPOSITION, "attachment; filename=\"stats.csv\""),
    ];
    Ok((headers, super::csv::table(report, params.bots.unwrap_or_default()).map_err(Problem::unavailable)?)
        .into_response())
}
