use std::sync::Arc;

use axum::Json;
use axum::response::{IntoResponse, Response};
use hopline_clicks::stats::Scope;
use hopline_resolve::Millis;
use http::HeaderMap;
use http::header::ACCEPT;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::report::{Format, Report, StatsParams, csv_response, report, scope_of};
use crate::app::{App, AppState};
use crate::http::{Code, Params, Problem};
use crate::keys::Reader;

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
    answer(&app, Scope::Link(link.key), link.created_at, params, &headers).await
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
    let scope = scope_of(&caller, params.owner.as_deref())?;
    answer(&app, scope, hopline_store::now(), params, &headers).await
}

async fn answer(
    app: &App,
    scope: Scope,
    exists_since: Millis,
    params: StatsParams,
    headers: &HeaderMap,
) -> Result<Response, Problem> {
    let report = report(app, scope, exists_since, &params).await?;
    let accepts_csv = headers.get(ACCEPT).is_some_and(|accept| accept.as_bytes().starts_with(b"text/csv"));
    if params.format.map_or(accepts_csv, |format| format == Format::Csv) {
        csv_response(&report, &params)
    } else {
        Ok(Json(report).into_response())
    }
}
