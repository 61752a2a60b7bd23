use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use http::StatusCode;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{Queue, Target};
use crate::app::{App, AppState};
use crate::http::{Code, Problem, decode, read_json, to_the_end};
use crate::keys::Admin;
use crate::links::{Addressed, DomainParam};

const BODY_BYTES: usize = 4_096;

#[derive(Serialize, ToSchema)]
struct Changed {
    /// How many links changed.
    links: u64,
}

pub fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new()
        .routes(routes!(abuse_queue))
        .routes(routes!(dismiss_reports))
        .routes(routes!(take_down))
        .routes(routes!(release))
}

/// Reported links, held links and bans
///
/// Needs a key with scope admin.
#[utoipa::path(get, path = "/api/v1/abuse/queue", tag = "Abuse", responses((status = 200, body = Queue)))]
async fn abuse_queue(app: AppState, _: Admin) -> Result<Json<Queue>, Problem> {
    super::queue(&app.links, &app.clicks).await.map(Json)
}

/// Dismiss a link's reports
///
/// Needs a key with scope admin. A takedown closes them too.
#[utoipa::path(
    delete, path = "/api/v1/abuse/reports/{code}", tag = "Abuse", params(Code, DomainParam), responses((status = 204)),
)]
async fn dismiss_reports(app: AppState, _: Admin, Addressed(key): Addressed) -> Result<StatusCode, Problem> {
    app.store.dismiss_reports(&key).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Take down a link, or all links to a domain or of an owner
///
/// Needs a key with scope admin.
#[utoipa::path(
    post, path = "/api/v1/abuse/takedown", tag = "Abuse", request_body = Target, responses((status = 200, body = Changed)),
)]
async fn take_down(
    State(app): AppState,
    Admin { caller }: Admin,
    body: Body,
) -> Result<Json<Changed>, Problem> {
    let target = decode(read_json(body, BODY_BYTES).await?)?;
    let links = to_the_end(async move { super::take_down(&app.links, &caller, target).await }).await?;
    Ok(Json(Changed { links }))
}

/// Release a held or blocked link, or lift a ban
///
/// Needs a key with scope admin.
#[utoipa::path(
    post, path = "/api/v1/abuse/release", tag = "Abuse", request_body = Target, responses((status = 200, body = Changed)),
)]
async fn release(
    State(app): AppState,
    Admin { caller }: Admin,
    body: Body,
) -> Result<Json<Changed>, Problem> {
    let target = decode(read_json(body, BODY_BYTES).await?)?;
    let links = to_the_end(async move { super::release(&app.links, &caller, target).await }).await?;
    Ok(Json(Changed { links }))
}
