use std::sync::Arc;

use axum::Json;
use axum::response::{IntoResponse, Response};
use hopline_clicks::stats::{Counts, Interval, Period, Request, Scope, Stats};
use hopline_resolve::Millis;
use http::header::{ACCEPT, CONTENT_DISPOSITION, CONTENT_TYPE};
use http::{HeaderMap, StatusCode};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::app::{App, AppState};
use crate::http::{Code, Params, Problem};
use crate::keys::Reader;

const DEFAULT_LIMIT: usize = 100;
const LARGEST_LIMIT: usize = 10_000;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct StatsParams {
    /// A date or an RFC 3339 time. By default: all time by day, 31 days by hour, 24 hours by minute.
    from: Option<String>,
    /// A date, which is included, or a time, which is not. By default, now.
    to: Option<String>,
    #[param(inline)]
    interval: Option<Interval>,
    /// An IANA time zone. By default, UTC.
    tz: Option<String>,
    /// Break bots' clicks down rather than people's.
    bots: Option<bool>,
    /// The most values in each breakdown, and the most top links.
    #[param(minimum = 1, maximum = 10000, default = 100)]
    limit: Option<usize>,
    #[param(inline)]
    format: Option<Format>,
    /// For one link: its domain.
    domain: Option<String>,
    /// Across links: whose. By default the key's owner, or everyone for an admin key.
    owner: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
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

pub fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new().routes(routes!(link_stats)).routes(routes!(owner_stats))
}

/// One link's clicks
#[utoipa::path(
    get, path = "/api/v1/urls/{code}/stats", tag = "Stats", params(Code, StatsParams),
    responses((status = 200, content((Report = "application/json"), (String = "text/csv")))),
)]
async fn link_stats(
    app: AppState,
    Reader { caller }: Reader,
    Code { code }: Code,
    Params(params): Params<StatsParams>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    if params.owner.is_some() {
        return Err(Problem::invalid("invalid_query", "owner", "owner applies only to /api/v1/stats."));
    }
    let link = app.links.find(&caller, code, params.domain.as_deref()).await?;
    report(&app, Scope::Link(link.key), link.created_at, params, &headers).await
}

/// Clicks across an owner's links, with the top links
#[utoipa::path(
    get, path = "/api/v1/stats", tag = "Stats", params(StatsParams),
    responses((status = 200, content((Report = "application/json"), (String = "text/csv")))),
)]
async fn owner_stats(
    app: AppState,
    Reader { caller }: Reader,
    Params(params): Params<StatsParams>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    if params.domain.is_some() {
        return Err(Problem::invalid("invalid_query", "domain", "domain applies only to one link's stats."));
    }
    let scope = match params.owner.as_deref().or(caller.confined_to()) {
        Some(owner) if caller.sees(owner) => Scope::Owner(owner.into()),
        Some(_) => {
            let detail = "Another owner's stats need a key with scope admin.";
            return Err(Problem::new(StatusCode::FORBIDDEN, "insufficient_scope", detail));
        }
        None => Scope::Everyone,
    };
    report(&app, scope, hopline_store::now(), params, &headers).await
}

async fn report(
    app: &App,
    scope: Scope,
    exists_since: Millis,
    params: StatsParams,
    headers: &HeaderMap,
) -> Result<Response, Problem> {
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
    let report = Report { top_links: Some(top_links.collect()).filter(|_| across_links), stats };

    let accepts_csv = headers.get(ACCEPT).is_some_and(|accept| accept.as_bytes().starts_with(b"text/csv"));
    if params.format.map_or(accepts_csv, |format| format == Format::Csv) {
        let headers = [
            (CONTENT_TYPE, "text/csv; charset=utf-8"),
            (CONTENT_DISPOSITION, "attachment; filename=\"stats.csv\""),
        ];
        Ok((
            headers,
            super::csv::table(&report, params.bots.unwrap_or_default()).map_err(Problem::unavailable)?,
        )
            .into_response())
    } else {
        Ok(Json(report).into_response())
    }
}
