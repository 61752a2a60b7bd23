use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use http::StatusCode;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use uuid::Uuid;

use super::{ErasureOrder, ErasureStatus};
use crate::app::{App, AppState};
use crate::http::{Code, Problem, decode, read_json, to_the_end};
use crate::keys::Admin;

pub fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new().routes(routes!(erase)).routes(routes!(erasure_status))
}

/// Erase a link or an owner, for good
///
/// Needs a key with scope admin.
#[utoipa::path(
    post, path = "/api/v1/erasures", tag = "Admin", request_body = ErasureOrder, responses((status = 202, body = ErasureStatus)),
)]
async fn erase(
    State(app): AppState,
    Admin { caller }: Admin,
    body: Body,
) -> Result<(StatusCode, Json<ErasureStatus>), Problem> {
    let order = decode(read_json(body, 4_096).await?)?;
    let status = to_the_end(async move { status(&app, app.life.order_erasure(&caller, order).await?).await });
    Ok((StatusCode::ACCEPTED, status.await?))
}

/// How far an erasure has come
///
/// Needs a key with scope admin.
#[utoipa::path(
    get, path = "/api/v1/erasures/{id}", tag = "Admin", params(("id" = String, Path)), responses((status = 200, body = ErasureStatus)),
)]
async fn erasure_status(
    app: AppState,
    _: Admin,
    Code { code: id }: Code,
) -> Result<Json<ErasureStatus>, Problem> {
    status(&app, id.parse().unwrap_or_default()).await
}

async fn status(app: &App, id: Uuid) -> Result<Json<ErasureStatus>, Problem> {
    let status = app.life.erasure_status(id).await?;
    status
        .map(Json)
        .ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "not_found", "No erasure has this id."))
}
